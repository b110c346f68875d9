"""Conditions on an item's tags. Each store knows how to evaluate them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

from ddrerank.text.tags import item_tag


@dataclass(frozen=True, slots=True)
class StartsWith:
    prefix: str


@dataclass(frozen=True, slots=True)
class Resembles:
    """A tag of this field whose word is within `edits` typos of `word`."""

    field: str
    word: str
    edits: int


@dataclass(frozen=True, slots=True)
class AllOf:
    parts: tuple["Condition", ...]


@dataclass(frozen=True, slots=True)
class AnyOf:
    parts: tuple["Condition", ...]


@dataclass(frozen=True, slots=True)
class Not:
    part: "Condition"


# A plain string is a tag that the item must have.
Condition: TypeAlias = str | StartsWith | Resembles | AllOf | AnyOf | Not


def all_of(*parts: Condition) -> Condition:
    return parts[0] if len(parts) == 1 else AllOf(parts)


def any_of(*parts: Condition) -> Condition:
    return parts[0] if len(parts) == 1 else AnyOf(parts)


def one_of_items(ids: Iterable[str]) -> Condition:
    return any_of(*map(item_tag, ids))
