"""Where in an item's text a query's words matched. Offsets count code points, as Python does."""

import itertools
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from ddrerank.matching.matcher import Matching, Term
from ddrerank.matching.matchers import MATCHERS
from ddrerank.matching.parser import QueryParser
from ddrerank.matching.tagger import column_names
from ddrerank.text.stop_words import STOP_WORDS
from ddrerank.text.words import squash
from ddrerank.types import Json

Span = tuple[int, int]

PASSAGE_CHARACTERS = 200

_FIELDS = ("name", "parent_id", "description", "keywords", "item_id")
_LEAD_IN = 40  # Characters of a passage before its first match.
_RUN = regex.compile(r"[\p{L}\p{N}\p{M}]+")
_CHARACTER = regex.compile(r"\X")
_CACHED_RUNS = 2**15


class Highlights(NamedTuple):
    spans: dict[str, list[Span]]  # By column, for those with a match.
    passage: Span | None  # The part of the description to show.
    columns: list[str]  # Those of the table's columns that matched.


class _Match(NamedTuple):
    span: Span
    term: Term
    strength: float


class _Wanted(NamedTuple):
    """One reason to mark the words with some stem."""

    term: Term
    strength: float
    together: tuple[str, ...]  # The stems that must all be in the text.
    inside: str | None  # The part to mark, where the typed word lies inside a longer one.


class Highlighter:
    def __init__(self, terms: Collection[Term], parser: QueryParser) -> None:
        self._words_by_stem = parser.words_by_stem
        self._only_stop_words = all(term.word in STOP_WORDS for term in terms)
        self._wanted: dict[str, list[_Wanted]] = defaultdict(list)
        for term in terms:
            for each in term.expansions:
                is_inside = each.matching is Matching.FUZZY and each.name_share < 1
                wanted = _Wanted(term, each.strength, each.stems, term.word if is_inside else None)
                for stem in each.stems:
                    self._wanted[stem].append(wanted)

    def of(self, item: Json, used_columns: Collection[str] = ()) -> Highlights:
        """`used_columns` are listed first."""
        found: dict[str, list[_Match]] = {}
        best: dict[str, float] = {}
        for field in _FIELDS:
            if isinstance(text := item.get(field), str):
                matches = self._name_matches(text) if field == "name" else self._prose_matches(text)
                found[field] = _strongest(matches, best)
        description = item.get("description")
        return Highlights(
            {field: _merged(matches) for field, matches in found.items() if matches},
            _passage(description, found["description"]) if description else None,
            self._columns(item, set(map(squash, used_columns))),
        )

    def _columns(self, item: Json, used: set[str]) -> list[str]:
        """The more of the query a column has, and the less else, the earlier it comes."""
        ranked = {}
        for column in column_names(item):
            if matches := _strongest(self._prose_matches(column), {}):
                share = sum({m.term.word: m.term.share * m.strength for m in matches}.values())
                covered = sum(end - start for start, end in _merged(matches)) / len(column)
                ranked[column] = squash(column) not in used, -round(share, 6), -covered
        return sorted(ranked, key=ranked.__getitem__)

    def _name_matches(self, name: str) -> list[_Match]:
        """A name may also match as a whole, by its initials."""
        added = (stem for matcher in MATCHERS for stem in matcher.name_stems(name))
        whole = (each for stem in added for each in self._wanted.get(stem, ()))
        return [*self._matches(name), *(_Match((0, len(name)), *each[:2]) for each in whole)]

    def _prose_matches(self, text: str) -> list[_Match]:
        found = self._matches(text)
        return [m for m in found if self._only_stop_words or m.term.word not in STOP_WORDS]

    def _matches(self, text: str) -> Iterator[_Match]:
        runs = {run: self._words_by_stem(run) for run in set(_RUN.findall(text))}
        held = {stem for words in runs.values() for stem in words if stem in self._wanted}
        in_run = {
            run: list(self._matches_in_run(run, words, held))
            for run, words in runs.items()
            if not held.isdisjoint(words)
        }
        for found in _RUN.finditer(text) if in_run else ():
            for match in in_run.get(found[0], ()):
                start, end = match.span
                yield match._replace(span=(found.start() + start, found.start() + end))

    def _matches_in_run(
        self, run: str, words: Mapping[str, Sequence[str]], held: set[str]
    ) -> Iterator[_Match]:
        for stem in held.intersection(words):
            for wanted in self._wanted[stem]:
                for word in words[stem] if held.issuperset(wanted.together) else ():
                    part = wanted.inside if wanted.inside and wanted.inside in word else word
                    yield from (_Match(span, *wanted[:2]) for span in _spans(part, run))


@lru_cache(_CACHED_RUNS)
def _spans(word: str, run: str) -> list[Span]:
    """Of a folded word in unfolded text. Folding changes lengths, as from `ß` to `ss`."""
    characters = _CHARACTER.findall(run)
    folded = list(map(squash, characters))
    places, in_folded = (
        list(itertools.accumulate(map(len, each), initial=0)) for each in (characters, folded)
    )
    return [
        (places[bisect_right(in_folded, m.start()) - 1], places[bisect_left(in_folded, m.end())])
        for m in regex.finditer(regex.escape(word), "".join(folded))
    ]


def _strongest(matches: Sequence[_Match], best: dict[str, float]) -> list[_Match]:
    """Once `date` itself is found, `data` is not marked as its typo. `best` carries that on."""
    for match in matches:
        best[match.term.word] = max(match.strength, best.get(match.term.word, 0))
    return [match for match in matches if match.strength >= best[match.term.word]]


def _merged(matches: Sequence[_Match]) -> list[Span]:
    spans: list[Span] = []
    for start, end in sorted(match.span for match in matches):
        if spans and start < spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def _passage(text: str, matches: Sequence[_Match]) -> Span:
    """The earliest stretch that has the most of the query, cut between words."""
    if len(text) <= PASSAGE_CHARACTERS:
        return 0, len(text)
    ordered = sorted(matches, key=lambda match: match.span)
    starts = [match.span[0] for match in ordered]

    def share_from(first: int) -> float:
        end = bisect_left(starts, starts[first] + PASSAGE_CHARACTERS - 2 * _LEAD_IN)
        return round(sum({m.term.word: m.term.share for m in ordered[first:end]}.values()), 6)

    anchor = starts[max(range(len(starts)), key=share_from)] if starts else 0
    start = max(0, min(anchor - _LEAD_IN, len(text) - PASSAGE_CHARACTERS))
    end = start + PASSAGE_CHARACTERS
    if start:
        start = text.find(" ", start - 1, anchor) + 1 or start
    if end < len(text) and (space := text.rfind(" ", end - _LEAD_IN, end + 1)) > 0:
        end = space
    return start, end
