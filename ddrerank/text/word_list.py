"""Find, in a long list of words, the few that are worth comparing with a query's word."""

from bisect import bisect_left

import numpy as np
from numpy.typing import NDArray

from ddrerank.lazy import cached_property
from ddrerank.types import Mask

_LAST_CHARACTER = chr(0x10FFFF)
_ONE, _BITS = np.uint64(1), 64


class WordList:
    """Holds each word's set of letters as the bits of one number, and compares those.

    Some letters share a bit, so the methods that give candidates may give too many, but never too
    few.

    >>> words = WordList(["cost", "cst", "customer", "locust"])
    >>> words.starting_with("cu"), words.containing("cust")
    (['customer'], ['locust'])
    >>> words.typo_candidates("cust", 1), words.contraction_candidates("cust")
    (['cost', 'cst'], ['cst', 'customer'])
    """

    def __init__(self, in_order: list[str]) -> None:
        self._words = in_order

    def __len__(self) -> int:
        return len(self._words)

    def starting_with(self, start: str) -> list[str]:
        return self._words[self._span(start)]

    def containing(self, part: str) -> list[str]:
        """The words that contain `part` after their first letter."""
        ours = _letters_of(part)
        candidates = self._chosen(self._span(""), self._letters & ours == ours)
        return [word for word in candidates if part in word[1:]]

    def contraction_candidates(self, word: str) -> list[str]:
        """Those with the same first letter that have all of the word's letters, or no others."""
        span, ours = self._span(word[0]), _letters_of(word)
        shared = self._letters[span] & ours
        return self._chosen(span, (shared == ours) | (shared == self._letters[span]))

    def typo_candidates(self, word: str, edits: int, start: str = "") -> list[str]:
        """With each edit, at most one letter goes and one comes."""
        span, ours = self._span(start), _letters_of(word)
        gone, come = ours & ~self._letters[span], self._letters[span] & ~ours
        return self._chosen(span, _at_most(edits, gone) & _at_most(edits, come))

    def _span(self, start: str) -> slice:
        return slice(*(bisect_left(self._words, each) for each in (start, start + _LAST_CHARACTER)))

    def _chosen(self, span: slice, which: Mask) -> list[str]:
        return list(map(self._words.__getitem__, (span.start + np.flatnonzero(which)).tolist()))

    @cached_property
    def _letters(self) -> NDArray[np.uint64]:
        lengths = np.fromiter(map(len, self._words), int, len(self))
        characters = np.frombuffer("".join(self._words).encode("utf-32-le"), np.uint32)
        bits = _ONE << (characters % _BITS).astype(np.uint64)
        return np.bitwise_or.reduceat(bits, lengths.cumsum() - lengths)


def _letters_of(word: str) -> np.uint64:
    return np.uint64(sum({1 << ord(letter) % _BITS for letter in word}))


def _at_most(count: int, letters: NDArray[np.uint64]) -> Mask:
    for _ in range(count):
        letters = letters & (letters - _ONE)  # Takes one letter away.
    return np.asarray(letters == 0)
