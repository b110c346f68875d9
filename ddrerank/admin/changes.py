"""What differs between two tunings, and how to apply one admin's changes on top of another's."""

from dataclasses import dataclass
from typing import Any

from ddrerank.blend.tuning import Revision, Rule, Tuning, rule_tag
from ddrerank.config import validated
from ddrerank.validation import plain_number

# One weight, boost, synonym or rule: the field of `Tuning` that holds it, and its key there.
_Key = tuple[str, str]

_LABELS = {"pins": "weight", "boosts": "boost", "synonyms": "synonym", "rules": "rule"}
_UNSET = {"pins": "not pinned", "boosts": "default", "synonyms": "none", "rules": "none"}


@dataclass(frozen=True)
class Change:
    setting: str
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.setting}: {self.before} -> {self.after}"


def tuning_changes(before: Tuning, after: Tuning) -> list[Change]:
    """
    >>> print(*tuning_changes(Tuning(pins={"recency": 1}), Tuning(boosts={"name": 9})), sep="; ")
    weight recency: 1 -> not pinned; boost name: default -> 9
    """
    old, new = _settings(before), _settings(after)
    return [_change(key, old, new) for key in _differing(old, new)]


def revision_changes(before: Revision, after: Revision) -> list[Change]:
    """Those of the tuning, and an experiment that was started or stopped."""
    changes = tuning_changes(before.tuning, after.tuning)
    if after.experiment and after.experiment != before.experiment:
        states = ("not started", "running") if after.running else ("running", "stopped")
        changes.append(Change(f"experiment {after.experiment.name}", *states))
    return changes


def rebased(base: Tuning, mine: Tuning, theirs: Tuning) -> tuple[Tuning, list[Change]]:
    """`theirs` with what `mine` changed since `base`, and those of their changes that it undoes."""
    old, own, other = map(_settings, (base, mine, theirs))
    changed = _differing(old, own)
    contested = set(_differing(old, other)) & set(_differing(own, other))
    merged: dict[str, Any] = {field: {} for field in _LABELS}
    for (field, name), value in (other | {key: own.get(key) for key in changed}).items():
        if value is not None:
            merged[field][name] = value
    tuning = validated(Tuning, merged | {"rules": list(merged["rules"].values())})
    return tuning, [_change(key, other, own) for key in changed if key in contested]


def _settings(tuning: Tuning) -> dict[_Key, Any]:
    fields = dict(tuning) | {"rules": {rule_tag(rule): rule for rule in tuning.rules}}
    return {(field, name): value for field in _LABELS for name, value in fields[field].items()}


def _differing(old: dict[_Key, Any], new: dict[_Key, Any]) -> list[_Key]:
    return [key for key in old | new if old.get(key) != new.get(key)]


def _change(key: _Key, old: dict[_Key, Any], new: dict[_Key, Any]) -> Change:
    (field, name), values = key, (old.get(key), new.get(key))
    if isinstance(rule := values[1] or values[0], Rule):
        name = f"{rule.column}={rule.value}"
    before, after = (_UNSET[field] if value is None else _spelt(value) for value in values)
    return Change(f"{_LABELS[field]} {name}", before, after)


def _spelt(value: float | list[str] | Rule) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    return plain_number(value.factor if isinstance(value, Rule) else value)
