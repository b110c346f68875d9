"""What a query matches, and the text score of a match.

The text score is the geometric mean, over the query's words, of the boost of the best field that
holds each word, times a boost for the exact name. Its logarithm is therefore a sum of constant
points, which an engine adds natively and which does not depend on shards or replicas.
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

import regex

from ddrerank.errors import InputError
from ddrerank.limits import MAX_QUERY_WORDS
from ddrerank.text.conditions import Condition, Resembles, StartsWith, all_of, any_of
from ddrerank.text.tags import Field, tag
from ddrerank.text.words import MAX_WORD_CHARACTERS, chunks, fold, humps, squash, stemmer

DEFAULT_BOOSTS = {"exact_name": 7.0, "name": 50.0, "parent": 2.0, "summary": 1.5}

# More than the text and the signals can give together.
QUALIFIED_POINTS = 50.0
# A word as typed beats a synonym, a stem or a guess in the same field.
_AS_TYPED_POINTS = 0.25
_BOOSTED_FIELDS = {"name": Field.NAME, "parent": Field.PARENT, "summary": Field.SUMMARY}
_MAX_EXACT_SPELLINGS = 16
_MAX_LOOSE_WORDS = 16  # More could pass the engines' limit on clauses.
_PATH_SEPARATOR = regex.compile(r"[./\\:]")

Phrase = tuple[str, ...]
Synonyms = Mapping[str, Sequence[Phrase]]


class Matching(StrEnum):
    """How loosely words match. A search tries each in turn until one finds something."""

    EXACT = "exact"
    PREFIX = "prefix"
    FUZZY = "fuzzy"


@dataclass(frozen=True, slots=True)
class Points:
    """What an item earns by meeting a condition. `source` is the boost that it stands for."""

    condition: Condition
    amount: float
    source: str


@dataclass(frozen=True, slots=True)
class _Term:
    word: str
    chunk: str
    synonyms: Sequence[Phrase]
    stem: str | None

    def found_in(self, field: Field, matching: Matching) -> Condition:
        ways: list[Condition] = [field + self.word]
        if self.chunk != self.word:
            ways.append(field + self.chunk)
        if self.stem:
            ways.append(field + self.stem)
        ways += (all_of(*(field + word for word in phrase)) for phrase in self.synonyms)
        if matching is not Matching.EXACT:
            ways.append(StartsWith(field + self.word))
        if matching is Matching.FUZZY and len(self.word) >= 4:
            ways.append(Resembles(field.value, self.word, 1 if len(self.word) < 8 else 2))
        return any_of(*ways)


class TextQuery:
    """A user's query, reduced to words. No character of it is syntax."""

    def __init__(
        self, text: str, *, language: str | None = None, synonyms: Synonyms | None = None
    ) -> None:
        stem = stemmer(language) if language else lambda _: None
        self._terms = [
            _Term(
                word, fold(chunk)[:MAX_WORD_CHARACTERS], (synonyms or {}).get(word, ()), stem(word)
            )
            for chunk in chunks(text)
            for word in humps(chunk)
        ]
        if len(self._terms) > MAX_QUERY_WORDS:
            raise InputError(f"query has {len(self._terms)} words; the limit is {MAX_QUERY_WORDS}.")
        self._path = path_of(text)

    def __bool__(self) -> bool:
        return bool(self._terms)

    @property
    def synonyms(self) -> dict[str, list[str]]:
        """What stood in for each word that has synonyms."""
        return {t.word: list(map(" ".join, t.synonyms)) for t in self._terms if t.synonyms}

    def matchings(self) -> list[Matching]:
        return list(Matching) if len(self._terms) <= _MAX_LOOSE_WORDS else [Matching.EXACT]

    def required(self, matching: Matching) -> list[Condition]:
        found = [term.found_in(Field.ANYWHERE, matching) for term in self._terms]
        if matching is Matching.EXACT:
            return found
        # `party address` then also finds a name that was written without a break.
        return [any_of(all_of(*found), self._exact_name())]

    def points(self, matching: Matching, boosts: Mapping[str, float]) -> list[Points]:
        earned = [Points(self._exact_name(), math.log(boosts["exact_name"]), "exact_name")]
        if len(self._terms) > 1:
            qualified = tag(Field.QUALIFIED_NAME, ".".join(self._path))
            earned.append(Points(qualified, QUALIFIED_POINTS, "qualified_name"))
        earned += self._word_points(matching, boosts)
        return [points for points in earned if points.amount > 0]

    def _word_points(self, matching: Matching, boosts: Mapping[str, float]) -> Iterator[Points]:
        share = 1 / len(self._terms)
        for term in self._terms:
            for name, field in _BOOSTED_FIELDS.items():
                yield Points(term.found_in(field, matching), share * math.log(boosts[name]), name)
            if term.synonyms or term.stem or matching is not Matching.EXACT:
                yield Points(Field.ANYWHERE + term.word, share * _AS_TYPED_POINTS, "as_typed")

    def _exact_name(self) -> Condition:
        choices = [[term.word, *map("".join, term.synonyms)] for term in self._terms]
        names = itertools.islice(itertools.product(*choices), _MAX_EXACT_SPELLINGS)
        return any_of(*(tag(Field.WHOLE_NAME, "".join(name)) for name in names))


def path_of(text: str) -> list[str]:
    """
    >>> path_of("CRM.Party_Address")
    ['crm', 'partyaddress']
    """
    return [step for step in map(squash, _PATH_SEPARATOR.split(text)) if step]
