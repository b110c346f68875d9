"""Read and change the tuning. Every change is a numbered revision."""

import getpass
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ddrerank.admin.what_if import WhatIf
from ddrerank.blend.tuning import TUNING_DOCUMENT, Revision, Rule, Tuning, rule_tag
from ddrerank.config import validated
from ddrerank.errors import ConflictError, InputError
from ddrerank.online.served import Served
from ddrerank.online.services import Services
from ddrerank.stores.base import stored_revision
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
    change raises ConflictError.
    """

    def __init__(self, services: Services) -> None:
        self._documents, self._watcher = services.store.documents, services.watcher
        self.what_if = WhatIf(services)

    def show(self) -> dict[str, WeightInfo]:
        served = self._watcher.refresh()
        unpinned = Tuning().weights(served.manifest)
        return {
            name: WeightInfo(
                served.weights[name], _source(served, name), signal.meaning, unpinned[name]
            )
            for name, signal in served.manifest.signals.items()
        }

    def current(self) -> Revision:
        self._watcher.current()
        return stored_revision(self._documents)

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
        if (earlier := self._revision(number, self.current())) is None:
            raise InputError(f"There is no revision {number}. See `ddrerank weights history`.")
        change["note"] = change.get("note") or f"Revert to revision {number}"
        return self.save(lambda _: {"tuning": earlier.tuning}, **change)

    def fit(self) -> dict[str, float]:
        """Propose weights from the served build's past searches. Nothing is changed."""
        return self.what_if.fit()

    def history(self, count: int = 50) -> list[Revision]:
        """The latest revisions, newest first."""
        latest = self.current()
        numbers = range(latest.number, max(latest.number - count, 0), -1)
        return [found for number in numbers if (found := self._revision(number, latest))]

    def save(
        self,
        update: Callable[[Revision], Json],
        *,
        note: str = "",
        author: str | None = None,
        base: int | None = None,
    ) -> Revision:
        """Save a revision with the fields that `update` gives for the latest one."""
        self._watcher.refresh()  # Refuses a store that is not built, or is of a newer format.
        stored, version = self._documents.get(TUNING_DOCUMENT)
        old = Revision(**stored or {})
        if base is not None and base != old.number:
            raise ConflictError(
                f"{old.author or 'Someone'} has saved revision {old.number} since revision {base}. "
                f"Look at it, then make the change again."
            )
        signed = {"number": old.number + 1, "at": time.time(), "note": note}
        signed["author"] = author or getpass.getuser()
        new = validated(Revision, dict(old) | update(old) | signed)
        # Archived first: it is the same whoever writes it, and the swap decides who goes on.
        self._documents.put(f"{TUNING_DOCUMENT}-{old.number}", old.model_dump())
        self._documents.swap(TUNING_DOCUMENT, new.model_dump(), version)
        self._watcher.refresh()
        return new

    def _retune(self, values: Callable[[Tuning], Json], **change: Any) -> Revision:
        def checked(old: Revision) -> Json:
            tuning = validated(Tuning, values(old.tuning))
            tuning.check(self._watcher.current().manifest, accepted=old.tuning)
            return {"tuning": tuning}

        return self.save(checked, **change)

    def _revision(self, number: int, latest: Revision) -> Revision | None:
        if number == latest.number:
            return latest
        stored = self._documents.get(f"{TUNING_DOCUMENT}-{number}")[0]
        return Revision(**stored) if stored else None


def _source(served: Served, signal: str) -> Literal["pinned", "fitted", "default"]:
    if signal in served.tuning.pins:
        return "pinned"
    return "fitted" if signal in served.manifest.fitted else "default"
