"""Score a proposed tuning on the served build's past searches, and fit weights to them."""

import itertools
import threading
from dataclasses import dataclass

import numpy as np

from ddrerank.blend.examples import Examples, reciprocal_ranks
from ddrerank.blend.fit import MIN_EXAMPLES, fit_weights
from ddrerank.blend.formula import Boosts
from ddrerank.blend.manifest import Manifest
from ddrerank.blend.taste import Taste
from ddrerank.blend.tuning import Tuning
from ddrerank.errors import InputError
from ddrerank.limits import MAX_PAGE_SIZE
from ddrerank.online.services import Services
from ddrerank.query.plan import Plan
from ddrerank.stores.base import Reader, stored_examples
from ddrerank.text.conditions import one_of_items
from ddrerank.types import Floats

_WORST_SHOWN = 5


@dataclass(frozen=True)
class Moved:
    user: str
    query: str
    item: str
    before: int
    after: int


@dataclass(frozen=True)
class Comparison:
    """Held-out searches under the served tuning and a proposed one."""

    searches: int
    before: float = 0.0  # MRR@10
    after: float = 0.0
    better: int = 0
    worse: int = 0
    worst: tuple[Moved, ...] = ()


class WhatIf:
    """Synonyms change what a query matches, which frozen searches cannot show."""

    def __init__(self, services: Services) -> None:
        self._services, self._lock = services, threading.Lock()
        self._loaded: _Loaded | None = None

    def compare(self, proposed: Tuning) -> Comparison:
        served = self._services.watcher.current()
        proposed.check(served.manifest, accepted=served.tuning)
        loaded = self._load(served.manifest)
        if loaded.held_out is None:
            return Comparison(searches=0)
        before, after = (loaded.ranks(loaded.held_out, each) for each in (served.tuning, proposed))
        old, new = reciprocal_ranks(before), reciprocal_ranks(after)
        worst: dict[tuple[str, ...], Moved] = {}
        for n in np.argsort(new - old, kind="stable")[: int((new < old).sum())]:
            case = loaded.held_out.cases[n]
            search = (case.user, case.query, case.items[case.target])
            # A user may have been erased since the searches were loaded.
            if self._services.users.current(served.manifest, case.user).built.uses:
                worst.setdefault(search, Moved(*search, round(before[n]), round(after[n])))
            if len(worst) == _WORST_SHOWN:
                break
        counts = int((new > old).sum()), int((new < old).sum())
        return Comparison(
            len(old), float(old.mean()), float(new.mean()), *counts, tuple(worst.values())
        )

    def fit(self, tuning: Tuning | None = None) -> dict[str, float]:
        """Propose weights for these field boosts, or the served ones. Nothing is changed."""
        served = self._services.watcher.current()
        training = self._load(served.manifest).training
        if len(training) < MIN_EXAMPLES:
            raise InputError(
                "The served build has too few past searches to fit on. Build again later."
            )
        return fit_weights(
            Examples(training), served.manifest, (tuning or served.tuning).field_boosts
        )

    def _load(self, manifest: Manifest) -> "_Loaded":
        with self._lock:
            if self._loaded is None or self._loaded.manifest != manifest:
                self._loaded = _Loaded(self._services.store.reader, manifest)
            return self._loaded


class _Loaded:
    def __init__(self, reader: Reader, manifest: Manifest) -> None:
        self.manifest, self._reader = manifest, reader
        cases = stored_examples(reader, manifest)
        self.training = [case for case in cases if not case.held_out]
        held_out = [case for case in cases if case.held_out]
        self.held_out = Examples(held_out) if held_out else None
        self._covered: dict[str, np.ndarray] = {}

    def ranks(self, cases: Examples, tuning: Tuning) -> Floats:
        rules = [(self._having(cases, tag), factor) for tag, factor in tuning.rule_factors.items()]
        return cases.ranks(tuning.weights(self.manifest), tuning.field_boosts, rules)

    def _having(self, cases: Examples, tag: str) -> np.ndarray:
        """Which candidates have the tag."""
        if tag not in self._covered:
            candidates = [item for case in cases.cases for item in case.items]
            distinct, found = iter(set(candidates)), set()
            no_boosts = Boosts.of(Taste(), {}, self.manifest)
            while batch := list(itertools.islice(distinct, MAX_PAGE_SIZE)):
                plan = Plan([tag, one_of_items(batch)], no_boosts, size=len(batch))
                found.update(self._reader.search(self.manifest, plan).ids)
            self._covered[tag] = np.array([item in found for item in candidates])
        return self._covered[tag]
