"""Shortened words, both ways: `customer` finds `cust`, and `acct` finds `account`."""

import re
from collections.abc import Iterator

from rapidfuzz.distance import LCSseq

from ddrerank.matching.matcher import POSSIBLE, Expansion, Matcher, Matching, expansions_to
from ddrerank.text.vocabulary import Vocabulary

_SHORTEST = 3
_LEAST_SHARE_OF_LETTERS = 0.3
_VOWEL = re.compile("[aeiou]")
# Common abbreviations that cannot be made by leaving out letters of their word.
_IRREGULAR = (("txn", "transaction"), ("trx", "transaction"), ("xref", "reference"))


class Abbreviations(Matcher):
    """A query word that is the start of a longer one is left to `Prefixes`."""

    def expand(self, word: str, is_last: bool, vocabulary: Vocabulary) -> list[Expansion]:
        if len(word) < _SHORTEST or not (word.isalpha() and word.isascii()):
            return []
        found = (w for w in _related(word, vocabulary) if len(vocabulary.stem(w)) >= _SHORTEST)
        return expansions_to(found, POSSIBLE, Matching.FUZZY, vocabulary)


def _related(word: str, vocabulary: Vocabulary) -> Iterator[str]:
    starts = (word[:length] for length in range(_SHORTEST, len(word) - 1))
    yield from (s for s in starts if len(s) >= _LEAST_SHARE_OF_LETTERS * len(word))
    for other in vocabulary.words.contraction_candidates(word):
        short, long = (other, word) if len(other) < len(word) else (word, other)
        if LCSseq.similarity(short, long) == len(short) and is_contraction(short, long):
            yield other
    for pair in _IRREGULAR:
        if vocabulary.stem(word) in map(vocabulary.stem, pair):
            yield from pair


def is_contraction(short: str, long: str) -> bool:
    """Given that `short` has some of the letters of `long`, in order.

    >>> pairs = {"pymt": "payment", "dept": "department", "msg": "message", "qty": "quantity"}
    >>> all(is_contraction(*pair) for pair in pairs.items())
    True
    >>> is_contraction("cost", "consultant"), is_contraction("atc", "article")
    (False, False)
    """
    if len(short) < max(_SHORTEST, _LEAST_SHARE_OF_LETTERS * len(long)) or not long.isalpha():
        return False
    skeleton = long[0] + _VOWEL.sub("", long[1:].removesuffix("s"))
    if _VOWEL.search(short, 1):
        return short in (long[:_SHORTEST] + skeleton[-1], skeleton + long[-1])
    # Any three of a word's consonants would match by chance.
    return len(short) > _SHORTEST or short[-1] == skeleton[-1] or skeleton.startswith(short)
