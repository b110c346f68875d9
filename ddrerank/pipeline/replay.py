"""Turn past searches into cases, using nothing that happened at or after each."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ddrerank.blend.examples import DEPTH, TEXT_COLUMNS, Example, text_coefficients
from ddrerank.blend.formula import Boosts, best_first, signal_values
from ddrerank.blend.items import ItemTable
from ddrerank.blend.manifest import Manifest
from ddrerank.blend.signals import Form
from ddrerank.blend.taste import Taste, user_taste
from ddrerank.data.log import Dataset
from ddrerank.errors import InputError
from ddrerank.pipeline.logged_queries import LoggedQuery
from ddrerank.pipeline.statistics import item_statistics
from ddrerank.pipeline.trained_models import TrainedModels
from ddrerank.text.index import TagIndex
from ddrerank.text.query import DEFAULT_BOOSTS, Matching, TextQuery
from ddrerank.types import Floats, Ints

# Statistics are as old as the last build when a search is served, so they are here too.
_SIMULATED_BUILDS = 8
_CANDIDATES = 100
_CACHED_QUERIES = 64


def text_matches(tags: TagIndex, typed: str, language: str | None) -> tuple[Ints, Floats, Floats]:
    """The rows that match, their TEXT_COLUMNS, and their points at the default boosts.

    An empty query matches everything.
    """
    try:
        query = TextQuery(typed, language=language)
    except InputError:  # Too long to be served.
        query = TextQuery("")
    has_no_words = bool(typed) and not query
    rows = np.zeros(0, int) if has_no_words else tags.rows_meeting(query.required(Matching.EXACT))
    text = np.zeros((len(rows), len(TEXT_COLUMNS)), np.float32)
    # With every boost at e, a field's points are the share of the query that it matched.
    shares = query.points(Matching.EXACT, dict.fromkeys(DEFAULT_BOOSTS, math.e)) if query else []
    for points in shares:
        column = TEXT_COLUMNS.index(points.source if points.source in DEFAULT_BOOSTS else "other")
        text[:, column] += tags.earned([points], rows)
    return rows, text, text @ text_coefficients(DEFAULT_BOOSTS)


class Replay:
    """`trained_models` must have been learned from before `start`, which no search may precede."""

    def __init__(
        self,
        data: Dataset,
        start: float,
        trained_models: TrainedModels,
        manifest: Manifest,
        seed: int,
    ) -> None:
        self.start = start
        self._data, self._trained_models, self._manifest = data, trained_models, manifest
        self._rng = np.random.default_rng(seed)
        self._defaults = {name: signal.default for name, signal in manifest.signals.items()}
        self._matches = lru_cache(_CACHED_QUERIES)(
            lambda typed: text_matches(trained_models.tags, typed, manifest.language)
        )

    def cases(self, searches: Sequence[LoggedQuery]) -> Iterator[Example]:
        """One for each search whose query matches the item that was opened."""
        step = math.ceil(len(searches) / _SIMULATED_BUILDS) or 1
        for first in range(0, len(searches), step):
            built = searches[first].at
            items = self._trained_models.table(item_statistics(self._data.before(built), built))
            for search in sorted(searches[first : first + step], key=lambda each: each.query):
                if case := self._case(search, items):
                    yield case

    def _taste(self, user: int, at: float) -> Taste:
        log = self._data.log
        if user < 0:
            return Taste()
        events = log.events_of(user)
        earlier = events[: np.searchsorted(log.time[events], at)]
        return user_taste(self._trained_models.profile(user, log, earlier), at)

    def _case(self, search: LoggedQuery, items: ItemTable) -> Example | None:
        rows, text, points = self._matches(search.query)
        existing = np.flatnonzero(~(items.created[rows] > search.at))
        if search.item not in rows[existing]:
            return None
        taste = self._taste(search.user, search.at)
        kept, represents = self._candidates(
            rows[existing], points[existing], search.item, taste, items
        )
        rows, text = rows[existing[kept]], text[existing[kept]]
        ids = [self._data.catalog.ids[row] for row in rows.tolist()]
        values = signal_values(self._among(taste, set(ids)), items, rows, self._manifest)
        return Example(
            user=self._data.log.users[search.user] if search.user >= 0 else "",
            query=search.query,
            at=search.at,
            held_out=search.held_out,
            items=ids,
            target=int(np.searchsorted(rows, search.item)),
            features=np.c_[text, values],
            represents=represents,
        )

    def _among(self, taste: Taste, ids: set[str]) -> Taste:
        """Without the user's other items, which would be looked up for nothing."""
        narrowed = {
            name: {item: values[item] for item in values.keys() & ids}
            for name, values in taste.maps.items()
            if self._manifest.signals[name].form is Form.ITEMS
        }
        return replace(taste, maps=taste.maps | narrowed)

    def _candidates(
        self, rows: Ints, points: Floats, target: int, taste: Taste, items: ItemTable
    ) -> tuple[Ints, Floats]:
        """Priority sampling: the likely matches for certain, and the rest standing for others."""
        if len(rows) <= _CANDIDATES:
            return np.arange(len(rows)), np.ones(len(rows))
        without_vectors = Taste(taste.maps)
        boosts = Boosts.of(without_vectors, self._defaults, self._manifest)
        scores = points + boosts.exponents(items, rows)
        likelihood = np.exp(scores - scores.max(), dtype=np.float32) + 1e-30
        # The text order's first page is kept too, so that its rank is exact where it counts.
        likelihood[[np.searchsorted(rows, target), *best_first(points, DEPTH)]] = np.inf
        priority = likelihood / (1 - self._rng.random(len(rows), np.float32))
        *kept, cut = best_first(priority, _CANDIDATES + 1)
        kept.sort()
        return np.array(kept), np.maximum(1, priority[cut] / likelihood[kept])
