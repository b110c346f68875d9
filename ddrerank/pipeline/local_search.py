"""Match queries against a catalog that is in memory, as a store would once it is built."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ddrerank.blend.examples import Examples
from ddrerank.blend.formula import RuleEffects
from ddrerank.blend.tuning import Tuning
from ddrerank.limits import MAX_QUERY_CHARACTERS
from ddrerank.matching.parser import QueryParser
from ddrerank.matching.query import TextQuery
from ddrerank.matching.text_score import NO_TEXT, TextScore
from ddrerank.pipeline.indexed import IndexedCatalog
from ddrerank.text.index import Selection
from ddrerank.types import Floats, Ints

_CACHED_QUERIES, _CACHED_MATCHES = 4_096, 32


class Matches(NamedTuple):
    rows: Ints
    selection: Selection
    text: TextScore
    logs: Floats  # Of the rows' text scores.


class LocalSearch:
    """Under the admins' field boosts and synonyms."""

    def __init__(self, indexed: IndexedCatalog, tuning: Tuning) -> None:
        self.tuning, self._indexed = tuning, indexed
        self._parser = QueryParser(indexed.vocabulary)
        self._query = lru_cache(_CACHED_QUERIES)(self._understand)
        self.matches = lru_cache(_CACHED_MATCHES)(self._matches)

    def features(self, text: TextScore, rows: Ints) -> dict[str, Floats]:
        return text.features(Selection(self._indexed.index, rows), self._indexed.meanings)

    def text_features(self, query: str, rows: Ints) -> dict[str, Floats]:
        """For any rows, whether the query matches them or not."""
        return self.features(self._text_score(self._query(query), ()), rows) if query else {}

    def rule_effects(self, examples: Examples) -> RuleEffects:
        rules, index = self.tuning.rule_factors, self._indexed.index
        rows = self._indexed.catalog.rows(examples.items if rules else [])
        return examples.rule_effects(rules, lambda tag: index.mask(tag)[rows] & (rows >= 0))

    def _matches(self, typed: str, chosen: tuple[str, ...] = ()) -> Matches:
        """An empty query matches everything. `chosen` are the ids that signals find."""
        index = self._indexed.index
        if typed:
            query = self._query(typed)
            rows = np.flatnonzero(index.mask(query.matches(chosen)))
            text = self._text_score(query, chosen)
        else:
            rows, text = np.arange(index.size), NO_TEXT
        selection = Selection(index, rows)
        return Matches(rows, selection, text, text.logs(selection, self._indexed.meanings))

    def _understand(self, typed: str) -> TextQuery:
        meanings = sentences.meanings if (sentences := self._indexed.sentences) else None
        served = typed if len(typed) <= MAX_QUERY_CHARACTERS else ""
        return TextQuery.of(served, self._parser, self.tuning.phrases, meanings)

    def _text_score(self, query: TextQuery, chosen: Sequence[str]) -> TextScore:
        has_rival = query.rival_name and self._indexed.index.counts([query.rival_name])[0]
        return query.score(self.tuning.field_boosts, chosen, outright=not has_rival)
