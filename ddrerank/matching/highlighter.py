"""Where in an item's text a query's words matched. Offsets count code points, as Python does."""

import itertools
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache, lru_cache
from operator import attrgetter, itemgetter
from typing import NamedTuple

import regex

from ddrerank.matching.item_text import column_names
from ddrerank.matching.matcher import Expansion, Matching, Term
from ddrerank.matching.matchers import MATCHERS
from ddrerank.matching.parser import QueryParser
from ddrerank.text.stop_words import STOP_WORDS
from ddrerank.text.words import squash
from ddrerank.types import Json

Span = tuple[int, int]

PASSAGE_CHARACTERS = 200

_OTHER_FIELDS = ("parent_id", "description", "keywords")
_LEAD_IN = 40  # Characters of a passage before its first match.
_RUN = regex.compile(r"[\p{L}\p{N}\p{M}]+")
_CHARACTER = regex.compile(r"\X")
_CACHED_RUNS = 2**15


class Highlights(NamedTuple):
    spans: dict[str, list[Span]]  # By column, for those with a match.
    passage: Span | None  # The part of the description to show.
    columns: list[str]  # Those of the table's columns that matched.


class _Match(NamedTuple):
    start: int
    end: int
    stem: str
    term: Term
    expansion: Expansion


class Highlighter:
    """For the hits of one query, which repeat many words and texts."""

    def __init__(self, terms: Collection[Term], parser: QueryParser) -> None:
        self._words_by_stem = parser.words_by_stem
        self._in_run, self._in_text = cache(self._read_run), cache(self._read_text)
        self._has_content = any(term.word not in STOP_WORDS for term in terms)
        self._wanted: dict[str, list[tuple[Term, Expansion]]] = defaultdict(list)
        for term in terms:
            for expansion in term.expansions:
                for stem in expansion.stems:
                    self._wanted[stem].append((term, expansion))

    def of(self, item: Json, used_columns: Collection[str] = ()) -> Highlights:
        """`used_columns` are listed first."""
        name, description, best = item["name"], item.get("description"), dict[str, float]()
        found = {"name": _strongest(self._in_text(name) or self._as_a_whole(name), best)}
        says_more = item["item_id"] != f"{item.get('parent_id')}.{name}"
        for field in _OTHER_FIELDS + ("item_id",) * says_more:
            if isinstance(text := item.get(field), str) and (matches := self._in_text(text)):
                found[field] = _strongest(self._without_stop_words(matches), best)
        return Highlights(
            {field: _merged(matches) for field, matches in found.items() if matches},
            _passage(description, found.get("description", ())) if description else None,
            self._columns(item, set(map(squash, used_columns))),
        )

    def _columns(self, item: Json, used: set[str]) -> list[str]:
        """The more of the query a column's name has, and the less else, the earlier it comes."""
        about, ranked = item.get("column_descriptions"), {}
        for column in column_names(item.get("keywords")):
            in_name = self._without_stop_words(self._in_text(column))
            text = about.get(column) if isinstance(about, dict) else None
            in_text = self._without_stop_words(self._in_text(str(text or "")))
            if in_name or in_text:
                covered = sum(end - start for start, end in _merged(in_name)) / len(column)
                is_unused = squash(column) not in used
                ranked[column] = is_unused, -_share(in_name), -covered, -_share(in_text)
        return sorted(ranked, key=ranked.__getitem__)

    def _as_a_whole(self, name: str) -> list[_Match]:
        """Such as by its initials."""
        stems = (stem for matcher in MATCHERS for stem in matcher.name_stems(name))
        return [_Match(0, len(name), s, *way) for s in stems for way in self._wanted.get(s, ())]

    def _without_stop_words(self, matches: list[_Match]) -> list[_Match]:
        return [m for m in matches if not (self._has_content and m.term.word in STOP_WORDS)]

    def _read_text(self, text: str) -> list[_Match]:
        """In order of place."""
        found = [
            _Match(run.start() + start, run.start() + end, stem, term, expansion)
            for run in _RUN.finditer(text)
            for start, end, stem, term, expansion in self._in_run(run[0])
        ]
        held = {match.stem for match in found}
        return [match for match in found if held.issuperset(match.expansion.stems)]

    def _read_run(self, run: str) -> list[_Match]:
        found = [
            _Match(*span, stem, term, expansion)
            for stem, words in self._words_by_stem(run).items()
            for term, expansion in self._wanted.get(stem, ())
            for word in words
            for span in _spans(term.word if _is_inside(term, expansion, word) else word, run)
        ]
        return sorted(found, key=attrgetter("start"))


def _is_inside(term: Term, expansion: Expansion, word: str) -> bool:
    return expansion.matching is Matching.FUZZY and expansion.name_share < 1 and term.word in word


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
        best[match.term.word] = max(match.expansion.strength, best.get(match.term.word, 0))
    return [match for match in matches if match.expansion.strength >= best[match.term.word]]


def _share(matches: Sequence[_Match]) -> float:
    """How much of the query these matches cover."""
    best = _strongest(matches, {})
    return round(sum({m.term.word: m.term.share * m.expansion.strength for m in best}.values()), 6)


def _merged(matches: Sequence[_Match]) -> list[Span]:
    spans: list[Span] = []
    for start, end in map(itemgetter(0, 1), matches):
        if spans and start < spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def _passage(text: str, matches: Sequence[_Match]) -> Span:
    """The earliest stretch that has the most of the query, cut between words."""
    if len(text) <= PASSAGE_CHARACTERS:
        return 0, len(text)
    starts = [match.start for match in matches]

    def share_from(first: int) -> float:
        end = bisect_left(starts, starts[first] + PASSAGE_CHARACTERS - 2 * _LEAD_IN)
        return _share(matches[first:end])

    anchor = starts[max(range(len(starts)), key=share_from)] if starts else 0
    start = max(0, min(anchor - _LEAD_IN, len(text) - PASSAGE_CHARACTERS))
    end = start + PASSAGE_CHARACTERS
    if start:
        start = text.find(" ", start - 1, anchor) + 1 or start
    if end < len(text) and (space := text.rfind(" ", end - _LEAD_IN, end + 1)) > 0:
        end = space
    return start, end
