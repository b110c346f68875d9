"""A wrong, missing, extra or swapped letter: `ivnoice` finds `invoice`."""

from collections.abc import Iterator

from rapidfuzz import process
from rapidfuzz.distance import OSA

from ddrerank.matching.matcher import LIKELY, POSSIBLE, Expansion, Matcher, Matching
from ddrerank.text.tags import Field
from ddrerank.text.vocabulary import Vocabulary

_SHORTEST_WITH_ONE_TYPO, _SHORTEST_WITH_TWO = 4, 8


class Typos(Matcher):
    def expand(self, word: str, is_last: bool, vocabulary: Vocabulary) -> Iterator[Expansion]:
        if len(word) < _SHORTEST_WITH_ONE_TYPO or any(map(str.isdigit, word[:2])):
            return
        stem = vocabulary.stem(word)
        # Few typos are in the first letter, so the other words are searched only if needed.
        found = _near(word, vocabulary, start=word[0])
        if not found and not vocabulary.knows(word):
            found = _near(word, vocabulary)
        for other, edits in found:
            other_stem = vocabulary.stem(other)
            if _may_be_misspelt(stem, other_stem, vocabulary):
                yield Expansion((other_stem,), LIKELY if edits == 1 else POSSIBLE, Matching.FUZZY)


def _near(word: str, vocabulary: Vocabulary, start: str = "") -> list[tuple[str, int]]:
    most = 1 if len(word) < _SHORTEST_WITH_TWO else 2
    words = vocabulary.words.typo_candidates(word, most, start)
    found = process.extract(word, words, scorer=OSA.distance, score_cutoff=most, limit=None)
    # Another number is another thing, not a typo.
    return [(other, edits) for other, edits, _ in found if _digits(other) == _digits(word)]


def _may_be_misspelt(stem: str, other: str, vocabulary: Vocabulary) -> bool:
    """Catalogs have typos too, and one of them must not hide the right spelling."""
    margin = 5 if vocabulary.occurs_in(Field.NAME, stem) else 1
    return vocabulary.count(other) >= margin * vocabulary.count(stem)


def _digits(word: str) -> str:
    return "".join(filter(str.isdigit, word))
