"""Score a proposed tuning on the served build's past searches, and fit weights to them."""

import itertools
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ddrerank.admin.labels import Label, item_labels
from ddrerank.admin.verdict import Verdict, paired_verdict
from ddrerank.blend.examples import Example, Examples, reciprocal_ranks
from ddrerank.blend.fit import MIN_EXAMPLES, fit_weights
from ddrerank.blend.formula import NO_BOOSTS, RuleEffects
from ddrerank.blend.manifest import Manifest
from ddrerank.blend.tuning import Tuning
from ddrerank.errors import InputError
from ddrerank.limits import MAX_PAGE_SIZE
from ddrerank.online.served import Served
from ddrerank.online.services import Services
from ddrerank.query.plan import Plan
from ddrerank.stores.base import Reader, stored_examples
from ddrerank.text.conditions import one_of_items
from ddrerank.types import Floats, Mask

_WORST_SHOWN = 5
_NO_SEARCHES = Verdict("unclear", "The served build had too few searches to hold any out.")


@dataclass(frozen=True)
class Moved:
    user: str
    query: str
    item: str
    before: int
    after: int
    label: Label


@dataclass(frozen=True)
class Comparison:
    """Held-out searches under the served tuning and a proposed one."""

    searches: int
    before: float = 0.0  # MRR@10
    after: float = 0.0
    better: int = 0
    worse: int = 0
    worst: tuple[Moved, ...] = ()
    made_up_queries: bool = False
    verdict: Verdict = _NO_SEARCHES


class WhatIf:
    """Synonyms change what a query matches, which frozen searches cannot show."""

    def __init__(self, services: Services) -> None:
        self._services, self._lock = services, threading.Lock()
        self._loaded: _Loaded | None = None

    def compare(self, proposed: Tuning) -> Comparison:
        served = self._services.watcher.refresh()
        proposed.check(served.manifest, accepted=served.tuning)
        loaded = self._load(served.manifest)
        if loaded.held_out is None:
            return Comparison(searches=0)
        before, after = (loaded.ranks(loaded.held_out, each) for each in (served.tuning, proposed))
        old, new = reciprocal_ranks(before), reciprocal_ranks(after)
        examples = loaded.held_out.examples
        falls = np.argsort(new - old, kind="stable")[: int((new < old).sum())]
        return Comparison(
            searches=len(old),
            before=float(old.mean()),
            after=float(new.mean()),
            better=int((new > old).sum()),
            worse=len(falls),
            worst=self._worst(served, ((examples[n], before[n], after[n]) for n in falls)),
            made_up_queries=served.manifest.made_up_queries,
            verdict=paired_verdict(old, new, [example.user for example in examples]),
        )

    def fit(self, tuning: Tuning | None = None) -> dict[str, float]:
        """Propose weights for these boosts and rules, or the served ones. Nothing is changed."""
        served = self._services.watcher.current()
        loaded, tuning = self._load(served.manifest), tuning or served.tuning
        if (training := loaded.training) is None or len(training.examples) < MIN_EXAMPLES:
            raise InputError(
                "The served build has too few past searches to fit on. Build again later."
            )
        rules = loaded.rule_effects(training, tuning)
        return fit_weights(training, served.manifest, tuning.field_boosts, rules)

    def _worst(
        self, served: Served, falls: Iterable[tuple[Example, float, float]]
    ) -> tuple[Moved, ...]:
        worst: dict[tuple[str, str, str], tuple[int, int]] = {}
        for example, before, after in falls:
            # A user may have been erased since the searches were loaded.
            state = self._services.users.current(served.manifest, served.people.key(example.user))
            if state.built.uses:
                search = (example.user, example.query, example.items[example.target])
                worst.setdefault(search, (round(before), round(after)))
            if len(worst) == _WORST_SHOWN:
                break
        labels = item_labels(self._services.store.reader, served.manifest, (s[2] for s in worst))
        return tuple(Moved(*search, *ranks, labels[search[2]]) for search, ranks in worst.items())

    def _load(self, manifest: Manifest) -> "_Loaded":
        with self._lock:
            if self._loaded is None or self._loaded.manifest != manifest:
                self._loaded = _Loaded(self._services.store.reader, manifest)
            return self._loaded


class _Loaded:
    def __init__(self, reader: Reader, manifest: Manifest) -> None:
        self.manifest, self._reader = manifest, reader
        stored = stored_examples(reader, manifest)
        parts = ([each for each in stored if each.held_out == part] for part in (False, True))
        self.training, self.held_out = (Examples(p, manifest.signals) if p else None for p in parts)
        self._masks: dict[tuple[Examples, str], Mask] = {}

    def ranks(self, examples: Examples, tuning: Tuning) -> Floats:
        rules = self.rule_effects(examples, tuning)
        return examples.ranks(tuning.weights(self.manifest), tuning.field_boosts, rules)

    def rule_effects(self, examples: Examples, tuning: Tuning) -> RuleEffects:
        return examples.rule_effects(tuning.rule_factors, partial(self._having, examples))

    def _having(self, examples: Examples, tag: str) -> Mask:
        """Which candidates have the tag."""
        if (examples, tag) not in self._masks:
            distinct, found = iter(set(examples.items)), set()
            while batch := list(itertools.islice(distinct, MAX_PAGE_SIZE)):
                plan = Plan([tag, one_of_items(batch)], NO_BOOSTS, size=len(batch))
                found.update(self._reader.search(self.manifest, plan).ids)
            self._masks[examples, tag] = np.array([item in found for item in examples.items])
        return self._masks[examples, tag]
