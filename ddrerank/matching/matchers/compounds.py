"""Words that are run together in the query, or in the catalog, but not in both."""

import math
from collections.abc import Iterator, Sequence

from ddrerank.matching.matcher import LIKELY, POSSIBLE, Expansion, Matcher, Matching
from ddrerank.text.stop_words import STOP_WORDS
from ddrerank.text.vocabulary import Vocabulary
from ddrerank.text.words import is_unspaced, pieces

_SHORTEST_INSIDE = 4
_MOST_PARTS = 4
# Chinese characters and Korean syllables mean something apart. The kana and Thai letters, which
# come before them in Unicode, do not.
_FIRST_IDEOGRAPH = "\u3400"
# Shorter parts would spell any nonsense.
_LEAST_MEAN_LETTERS = 3


class Compounds(Matcher):
    def expand(self, word: str, is_last: bool, vocabulary: Vocabulary) -> Iterator[Expansion]:
        if is_unspaced(word):
            if min(word) >= _FIRST_IDEOGRAPH:
                yield Expansion(tuple(pieces(word)), POSSIBLE, Matching.FUZZY)
            return
        parts = split_compound(word, vocabulary)
        if 0 < len(parts) <= _MOST_PARTS and STOP_WORDS.isdisjoint(parts[-1:]):
            yield Expansion(tuple(map(vocabulary.stem, parts)), LIKELY, Matching.EXACT)
        if len(word) >= _SHORTEST_INSIDE and word.isalpha():
            root = min(word, vocabulary.stem(word), key=len)
            inside = root if len(root) >= _SHORTEST_INSIDE else word
            for other in filter(str.isalpha, vocabulary.words.containing(inside)):
                share = len(root) / len(other)
                yield Expansion((vocabulary.stem(other),), POSSIBLE, Matching.FUZZY, share)

    def expand_together(self, words: Sequence[str], vocabulary: Vocabulary) -> Expansion | None:
        return Expansion((vocabulary.stem("".join(words)),), 1.0, Matching.EXACT, 1 / len(words))


def split_compound(word: str, vocabulary: Vocabulary) -> tuple[str, ...]:
    """The likeliest way to spell the word from the catalog's others, if there is one."""
    best: dict[int, tuple[float, tuple[str, ...]]] = {0: (0.0, ())}  # By the letters covered.
    for end in range(1, len(word) + 1):
        ways = [
            (cost - math.log(chance), (*parts, word[start:end]))
            for start, (cost, parts) in best.items()
            if (chance := _chance(word, start, end, vocabulary))
        ]
        if ways:
            best[end] = min(ways)
    parts = best.get(len(word), (0, ()))[1]
    lengths = [len(part) for part in parts if part.isalpha()]
    has_digits = len(lengths) < len(parts)
    return parts if has_digits or sum(lengths) >= _LEAST_MEAN_LETTERS * len(lengths) else ()


def _chance(word: str, start: int, end: int, vocabulary: Vocabulary) -> float:
    part, is_last = word[start:end], end == len(word)
    splits_a_number = not is_last and word[end - 1 : end + 1].isdigit()
    if part == word or splits_a_number or (len(part) == 1 and not part.isdigit()):
        return 0
    # Only the last part takes an ending that the catalog may lack.
    return vocabulary.chance(part) if is_last or vocabulary.has_spelling(part) else 0
