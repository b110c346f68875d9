"""Split identifiers and prose into words that ignore case and accents."""

import itertools
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

import regex
import Stemmer

from ddrerank.errors import SettingsError

MAX_WORD_CHARACTERS = 60

# These scripts have no spaces between words, or join words freely, as Korean does.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED_CHARACTER = regex.compile(rf"[{_UNSPACED}]\p{{M}}*")
_RUN = regex.compile(rf"(?V1)(?:[{_UNSPACED}]\p{{M}}*)+|[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+")
_ASCII_RUN = re.compile(r"[A-Za-z0-9]+")  # Four times quicker than `_RUN`, for ASCII text.
_HUMP = regex.compile(r"(?V1)(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
_DIGITS_OR_LETTERS = regex.compile(r"\d+|\D+")
# A word that changes between digits and letters more often is a hash, and its pieces mean nothing.
_MOST_PIECES = 4
_ACCENTS = regex.compile(r"[\u0300-\u036f]")
_STROKED = str.maketrans(
    {"ł": "l", "ø": "o", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}
)


def tokens(text: str) -> list[str]:
    """Runs of letters and digits, without accents but still in their case.

    A script without spaces gives each two adjacent characters, as the engines' CJK analysers do.

    >>> tokens("crm.Účet_2 客户表")
    ['crm', 'Ucet', '2', '客户', '户表']
    """
    runs = _runs(text)
    return runs if text.isascii() else [token for run in runs for token in _bigrams(run)]


def fold(token: str) -> str:
    return token.casefold().translate(_STROKED)[:MAX_WORD_CHARACTERS]


def is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(_UNSPACED_CHARACTER.match(word))


@lru_cache(maxsize=2**17)
def camel_case_words(token: str) -> tuple[str, ...]:
    """
    >>> camel_case_words("partyIDAddress")
    ('party', 'id', 'address')
    """
    return tuple(map(fold, _HUMP.split(token)))


def words(text: str) -> list[str]:
    """
    >>> words("CRM.partyAddress_Účet")
    ['crm', 'party', 'address', 'ucet']
    """
    return [word for token in tokens(text) for word in camel_case_words(token)]


def typed_words(query: str) -> list[str]:
    """A query's words. Capitals split none of them, so that case cannot change what matches."""
    return list(map(fold, tokens(query)))


def pieces(word: str) -> list[str]:
    """The parts of a word that need no dictionary to be found.

    >>> pieces("erc20"), pieces("客户"), pieces("party")
    (['erc', '20'], ['客', '户'], ['party'])
    """
    found = (_UNSPACED_CHARACTER if is_unspaced(word) else _DIGITS_OR_LETTERS).findall(word)
    return found if len(found) <= _MOST_PIECES else [word]


@lru_cache(maxsize=2**15)
def spellings(token: str) -> list[str]:
    """Every word by which a token can be found.

    >>> spellings("addressLine2")
    ['addressline2', 'address', 'line2', 'line', '2']
    """
    parts = camel_case_words(token)
    return list(dict.fromkeys([fold(token), *parts, *itertools.chain(*map(pieces, parts))]))


def squash(text: str) -> str:
    """One spelling for `party address`, `PARTY_ADDRESS` and `partyAddress`."""
    squashed = "".join(_runs(text)).casefold()
    return squashed if squashed.isascii() else squashed.translate(_STROKED)


@lru_cache
def stemmer(language: str | None) -> Callable[[str], str]:
    """A function from a word to its stem. English is the default, as names are so often in it."""
    if language and language not in Stemmer.algorithms():
        known = ", ".join(Stemmer.algorithms())
        raise SettingsError(f"Setting 'language': {language!r} is not one of {known}.")
    # A Stemmer must not be shared between threads, and costs little to make.
    return lambda word: str(Stemmer.Stemmer(language or "english", 0).stemWord(word)) or word


def _runs(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_RUN.findall(text)
    unaccented = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return _RUN.findall(unicodedata.normalize("NFC", unaccented))


def _bigrams(run: str) -> list[str]:
    characters = _UNSPACED_CHARACTER.findall(run)
    return list(map("".join, itertools.pairwise(characters))) or [run]
