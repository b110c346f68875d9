"""Read and change the tuning."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ddrerank.admin.revisions import HistoryEntry, Revisions
from ddrerank.admin.what_if import WhatIf
from ddrerank.blend.tuning import Revision, Rule, Tuning, rule_tag
from ddrerank.config import validated
from ddrerank.errors import InputError
from ddrerank.online.served import Served
from ddrerank.online.services import Services
from ddrerank.types import Json


@dataclass(frozen=True)
class WeightInfo:
    value: float
    source: Literal["pinned", "fitted", "default"]
    meaning: str
    unpinned: float  # The value that `reset` returns to.


class Tuner:
    """Each change takes `note`, `author` and `base` as keywords.

    `base` is the revision that the change was made against. If another has been saved since, the
    change raises ConflictError. One that changes nothing saves nothing.
    """

    def __init__(self, services: Services) -> None:
        self._revisions, self._watcher = Revisions(services), services.watcher
        self.what_if = WhatIf(services)

    def show(self) -> dict[str, WeightInfo]:
        return weights_of(self._watcher.refresh())

    def current(self) -> Revision:
        return self._revisions.latest()

    def set(
        self,
        weights: Mapping[str, float] | None = None,
        *,
        boosts: Mapping[str, float] | None = None,
        synonyms: Mapping[str, Sequence[str]] | None = None,
        rules: Iterable[tuple[str, str, float]] = (),
        **change: Any,
    ) -> Revision:
        """An empty list removes a synonym, and a factor of 1 a rule."""
        given = [
            validated(Rule, dict(zip(Rule.model_fields, rule, strict=True)), "rule.")
            for rule in rules
        ]

        def merged(old: Tuning) -> Json:
            by_tag = {rule_tag(rule): rule for rule in (*old.rules, *given)}
            words = {**old.synonyms, **(synonyms or {})}
            return {
                "pins": {**old.pins, **(weights or {})},
                "boosts": {**old.boosts, **(boosts or {})},
                "synonyms": {word: meanings for word, meanings in words.items() if meanings},
                "rules": [rule for rule in by_tag.values() if rule.factor != 1],
            }

        return self._retune(merged, **change)

    def reset(self, *signals: str, text: bool = False, **change: Any) -> Revision:
        """Unpin these signals, or all of them. With `text`, also clear the text side and rules."""
        manifest = self._watcher.refresh().manifest

        def unpinned(old: Tuning) -> Json:
            manifest.require_signals(name for name in signals if name not in old.pins)
            kept = {name: pin for name, pin in old.pins.items() if signals and name not in signals}
            return ({} if text else old.model_dump()) | {"pins": kept}

        return self._retune(unpinned, **change)

    def replace(self, tuning: Tuning, **change: Any) -> Revision:
        return self._retune(lambda _: tuning.model_dump(), **change)

    def revert(self, number: int, **change: Any) -> Revision:
        """Save the tuning of an earlier revision as a new one. Revision 0 is the untuned state."""
        if (earlier := self._revisions.numbered(number)) is None:
            raise InputError(f"There is no revision {number}. See `ddrerank weights history`.")
        change["note"] = change.get("note") or f"Revert to revision {number}"
        return self._revisions.save(lambda _: {"tuning": earlier.tuning}, **change)

    def fit(self) -> dict[str, float]:
        """Propose weights from the served build's past searches. Nothing is changed."""
        return self.what_if.fit()

    def history(self, count: int = 50) -> list[HistoryEntry]:
        """The latest revisions, newest first, each with what it changed."""
        return list(itertools.islice(self._revisions.history(), max(count, 0)))

    def _retune(self, values: Callable[[Tuning], Json], **change: Any) -> Revision:
        def checked(old: Revision) -> Json:
            tuning = validated(Tuning, values(old.tuning))
            tuning.check(self._watcher.current().manifest, accepted=old.tuning)
            return {"tuning": tuning}

        return self._revisions.save(checked, **change)


def weights_of(served: Served) -> dict[str, WeightInfo]:
    unpinned = Tuning().weights(served.manifest)
    return {
        name: WeightInfo(served.weights[name], _source(served, name), each.meaning, unpinned[name])
        for name, each in served.manifest.signals.items()
    }


def _source(served: Served, signal: str) -> Literal["pinned", "fitted", "default"]:
    if signal in served.tuning.pins:
        return "pinned"
    return "fitted" if signal in served.manifest.fitted else "default"
