"""Conditions on an item's tags. Each store knows how to evaluate them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TypeAlias

from ddrerank.text.tags import BORROWED, item_tag


@dataclass(frozen=True, slots=True)
class AllOf:
    parts: tuple["Condition", ...]


@dataclass(frozen=True, slots=True)
class AnyOf:
    """At least `count` of the parts."""

    parts: tuple["Condition", ...]
    count: int = 1


@dataclass(frozen=True, slots=True)
class Not:
    part: "Condition"


# A plain string is a tag that the item must have.
Condition: TypeAlias = str | AllOf | AnyOf | Not

NOTHING = AnyOf(())


@dataclass(frozen=True, slots=True)
class Impact:
    """Met to a degree, from 0 to 1: the item's impact for this tag."""

    tag: str


def all_of(*parts: Condition) -> Condition:
    return parts[0] if len(parts) == 1 else AllOf(parts)


def any_of(*parts: Condition) -> Condition:
    flat: list[Condition] = []
    for part in parts:
        flat += part.parts if isinstance(part, AnyOf) and part.count == 1 else [part]
    return flat[0] if len(flat) == 1 else AnyOf(tuple(flat))


def on_parent(condition: Condition) -> Condition:
    """The same condition, on the column values of the item's parent."""
    match condition:
        case str():
            return BORROWED + condition
        case AllOf(parts) | AnyOf(parts):
            return replace(condition, parts=tuple(map(on_parent, parts)))
        case Not(part):
            return Not(on_parent(part))


def one_of_items(ids: Iterable[str]) -> Condition:
    return any_of(*map(item_tag, ids))
