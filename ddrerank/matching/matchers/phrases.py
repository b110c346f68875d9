"""Words that stand together in a description or a column beat the same words scattered."""

import itertools
from collections.abc import Iterator

from ddrerank.matching.matcher import Matcher, ParsedQuery
from ddrerank.matching.text_score import Points
from ddrerank.text.stop_words import STOP_WORDS
from ddrerank.text.tags import tag
from ddrerank.text.words import is_unspaced, squash

_PAIR, _COLUMN = "b:", "k:"
# For a query of two words that are adjacent. Measured.
_PAIR_POINTS = 2.0
# Chosen so that a whole column counts about as much as its words would in the name.
_COLUMN_POINTS = 3.0


class Phrases(Matcher):
    def keyword_tags(self, column: str) -> list[str]:
        return [_column_tag(column)]

    def bonuses(self, query: ParsedQuery) -> Iterator[list[Points]]:
        terms = [query.terms.get(word) for word in query.words if word not in STOP_WORDS]
        shares = {
            pair_tag((first.expansions[0].stems[-1], second.expansions[0].stems[0])): (
                first.share + second.share
            )
            for first, second in itertools.pairwise(terms)
            if first and second and not is_unspaced(first.word)
        }
        for pair, share in itertools.islice(shares.items(), len(query.terms)):
            yield [Points(pair, "phrase", _PAIR_POINTS * share)]

    def substitutes(self, query: ParsedQuery) -> Iterator[Points]:
        if len(query.words) > 1:
            yield Points(_column_tag(query.text), "column", _COLUMN_POINTS)


def pair_tag(stems: tuple[str, str]) -> str:
    return _PAIR + "+".join(stems)


def _column_tag(name: str) -> str:
    return tag(_COLUMN, squash(name))
