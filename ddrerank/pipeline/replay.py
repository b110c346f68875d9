"""Turn logged searches into training examples, using nothing that happened at or after each."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ddrerank.blend.examples import DEPTH, Example
from ddrerank.blend.formula import Boosts, best_first, signal_columns
from ddrerank.blend.manifest import Manifest
from ddrerank.data.log import Dataset
from ddrerank.features.items import ItemTable
from ddrerank.features.users import Profile
from ddrerank.pipeline.local_search import LocalSearch, Matches
from ddrerank.pipeline.logged_queries import LoggedQuery
from ddrerank.pipeline.parallel import in_parallel
from ddrerank.pipeline.signal_training import item_numbers, learned_tables
from ddrerank.pipeline.trained_models import TrainedModels
from ddrerank.signals import found_items, signal_values
from ddrerank.signals.base import ByItem, Context, Values, Vector
from ddrerank.types import Floats, Ints, Json

# A served search sees popularity and the like as the last build left them. The replay imitates
# that, by working them out afresh only this many times.
_SIMULATED_BUILDS = 8
_CANDIDATES = 100


class _User(NamedTuple):
    context: Context
    values: dict[str, Values]  # Of the signals that do not depend on the query.


class Replay:
    """`models` must have been trained on events before `start`, which no search may precede."""

    def __init__(
        self,
        data: Dataset,
        start: float,
        models: TrainedModels,
        search: LocalSearch,
        manifest: Manifest,
        seed: int,
    ) -> None:
        self.start = start
        self._data, self._models, self._search, self._manifest = data, models, search, manifest
        self._seed = seed
        self._defaults = {name: signal.default for name, signal in manifest.signals.items()}

    @contextmanager
    def running(self, searches: Sequence[LoggedQuery]) -> Iterator[Iterator[Example]]:
        """Start on the examples: one for each search that finds the item that was opened."""
        step = math.ceil(len(searches) / _SIMULATED_BUILDS) or 1

        def period(first: int) -> list[Example]:
            rng = np.random.default_rng([self._seed, first])
            return self._period(searches[first : first + step], rng)

        # A search by meaning runs the encoder, whose threads do not survive a fork.
        may_fork = not self._manifest.semantic
        with in_parallel(period, range(0, len(searches), step), may_fork=may_fork) as periods:
            yield itertools.chain.from_iterable(periods)

    def examples(self, searches: Sequence[LoggedQuery]) -> list[Example]:
        with self.running(searches) as examples:
            return list(examples)

    def _period(self, searches: Sequence[LoggedQuery], rng: Generator) -> list[Example]:
        """The searches that one simulated build serves."""
        earlier = self._data.before(built := searches[0].at)
        items = self._models.table(item_numbers(earlier, built))
        learned = learned_tables(earlier, self._manifest.user_key)
        user_at = cache(partial(self._user, learned=learned))
        by_query = sorted(searches, key=lambda each: each.query)  # Repeats then hit the cache.
        examples = (self._example(s, user_at(s.user, s.at), items, rng) for s in by_query)
        return list(filter(None, examples))

    def _user(self, user: int, at: float, learned: Json) -> _User:
        context = Context(self._profile(user, at), at, learned.get)
        signals = (each for each in self._manifest.signals.values() if not each.reads_query)
        return _User(context, signal_values(signals, context))

    def _profile(self, user: int, at: float) -> Profile:
        if user < 0:
            return Profile()
        log = self._data.log
        events = log.events_of(user)
        earlier = events[: np.searchsorted(log.time[events], at)]
        return self._models.profile(user, log, earlier, self._data.teams)

    def _example(
        self, search: LoggedQuery, user: _User, items: ItemTable, rng: Generator
    ) -> Example | None:
        signals, asking = self._manifest.signals, replace(user.context, query=search.query)
        values = user.values | signal_values((s for s in signals.values() if s.reads_query), asking)
        matches = self._search.matches(search.query, found_items(values, signals, self._defaults))
        target = int(np.searchsorted(matches.rows, search.item))
        if search.item not in matches.rows[target:][:1] or items.created[search.item] > search.at:
            return None
        kept, represents = self._candidates(matches, target, values, items, search.at, rng)
        rows = matches.rows[kept]
        ids = [self._data.catalog.ids[row] for row in rows.tolist()]
        return Example(
            user=self._data.log.users[search.user] if search.user >= 0 else "",
            query=search.query,
            at=search.at,
            held_out=search.held_out,
            items=ids,
            target=int(np.searchsorted(kept, target)),
            text=self._search.features(matches.text, rows),
            signals=signal_columns(_among(values, set(ids)), items, rows),
            represents=represents,
        )

    def _candidates(
        self,
        matches: Matches,
        target: int,
        values: Mapping[str, Values],
        items: ItemTable,
        at: float,
        rng: Generator,
    ) -> tuple[Ints, Floats]:
        """A sample of the matches, and how many matches each stands for.

        This is priority sampling: a match that would score high is certain to be kept, and a few of
        the others are drawn to stand for the rest.
        """
        is_later = matches.selection.of(items.created) > at
        if len(is_later) - np.count_nonzero(is_later) <= _CANDIDATES:
            existing = np.flatnonzero(~is_later)
            return existing, np.ones(len(existing))
        cheap = {name: each for name, each in values.items() if not isinstance(each, Vector)}
        boosts = Boosts.of(cheap, self._defaults, self._manifest.dimensions)
        text = np.where(is_later, -np.inf, matches.logs)
        scores = text + boosts.exponents(items, matches.selection)
        likelihood = np.exp(np.maximum(scores - scores.max(), -60), dtype=np.float32) * ~is_later
        # The ten best by text alone are always kept, so that MRR@10 by text is exact.
        likelihood[[target, *best_first(text, DEPTH)]] = np.inf
        priority = likelihood / (1 - rng.random(len(text), np.float32))
        *kept, cut = best_first(priority, _CANDIDATES + 1)
        kept.sort()
        return np.array(kept), np.maximum(1, priority[cut] / likelihood[kept])


def _among(values: Mapping[str, Values], ids: set[str]) -> dict[str, Values]:
    """The values without those of items that are not among `ids`, which saves look-ups."""
    narrowed = {
        name: ByItem({item: each.values[item] for item in each.values.keys() & ids})
        for name, each in values.items()
        if isinstance(each, ByItem)
    }
    return {**values, **narrowed}
