"""Split identifiers and prose into words that ignore case and accents."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

import regex
import Stemmer

from ddrerank.errors import SettingsError

MAX_WORD_CHARACTERS = 60
STEM_MARK = "~"

# Scripts written without spaces are searched by the character.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_CHUNK = regex.compile(rf"(?V1)[{_UNSPACED}]\p{{M}}*|[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+")
_ASCII_CHUNK = re.compile(r"[A-Za-z0-9]+")  # Several times quicker.
_HUMP = regex.compile(r"(?V1)(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
_DIGITS = regex.compile(r"\d+|\D+")
_ACCENTS = regex.compile(r"[\u0300-\u036f]")
_STROKED = str.maketrans(
    {"ł": "l", "ø": "o", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}
)


def chunks(text: str) -> list[str]:
    """Runs of letters and digits, without accents but still in their case."""
    if text.isascii():
        return _ASCII_CHUNK.findall(text)
    return _CHUNK.findall(_ACCENTS.sub("", unicodedata.normalize("NFKD", text)))


def fold(chunk: str) -> str:
    return chunk.casefold().translate(_STROKED)


@lru_cache(maxsize=2**17)
def humps(chunk: str) -> tuple[str, ...]:
    """The words of one chunk.

    >>> humps("partyIDAddress")
    ('party', 'id', 'address')
    """
    return tuple(fold(part)[:MAX_WORD_CHARACTERS] for part in _HUMP.split(chunk))


def words(text: str) -> list[str]:
    """
    >>> words("CRM.partyAddress_Účet")
    ['crm', 'party', 'address', 'ucet']
    """
    return [word for chunk in chunks(text) for word in humps(chunk)]


def squash(text: str) -> str:
    """One spelling for `party address`, `PARTY_ADDRESS` and `partyAddress`."""
    return fold("".join(chunks(text)))


@lru_cache(maxsize=2**17)
def spellings(chunk: str) -> tuple[str, ...]:
    """Every word by which a chunk can be found.

    >>> spellings("addressLine2")
    ('addressline2', 'address', 'line2', 'line', '2')
    """
    parts = humps(chunk)
    pieces = [piece for part in parts for piece in _DIGITS.findall(part)]
    return tuple(dict.fromkeys([fold(chunk)[:MAX_WORD_CHARACTERS], *parts, *pieces]))


@lru_cache
def stemmer(language: str) -> Callable[[str], str]:
    """A function from a word to its stem, marked so that it never equals a word."""
    if language not in Stemmer.algorithms():
        known = ", ".join(Stemmer.algorithms())
        raise SettingsError(f"Setting 'language': {language!r} is not one of {known}.")

    @lru_cache(maxsize=2**17)
    def stem(word: str) -> str:
        # A Stemmer must not be shared between threads, and costs little to make.
        return f"{STEM_MARK}{Stemmer.Stemmer(language, 0).stemWord(word)}"

    return stem
