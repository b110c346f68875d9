"""Changes to items that were made between builds, and that outlast an export which lacks them.

A changed column is held until an export changes that column of that item. A removal is held until
an export drops the item or changes it.
"""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace

from ddrerank.stores.base import Documents
from ddrerank.stores.tables import Tables
from ddrerank.text.values import spelling
from ddrerank.types import Json

_TABLE = "held"


@dataclass(frozen=True)
class HeldChange:
    id: str
    at: float
    item: Json | None  # All its columns after the change; None if it was removed.
    columns: list[str]  # The columns that the change set.
    stale: list[Json | None]  # How exports had the item before the change; None if they lacked it.

    def applied_to(self, item: Json | None) -> Json | None:
        if self.item is None or item is None:
            return self.item
        return item | {c: self.item[c] for c in self.columns if not _agree(item, self.item, c)}

    def after_export(self, exported: Json | None) -> "HeldChange | None":
        """What is still held, given the item in an export that was read after the change."""
        if exported is None:
            return self if self.item and None in self.stale else None
        stale = [each for each in self.stale if each]
        if self.item is None:
            is_stale = any(all(_agree(s, exported, c) for c in s.keys() & exported) for s in stale)
            return self if is_stale else None
        columns = [
            column
            for column in self.columns
            if any(_agree(each, exported, column) for each in stale)
            and not _agree(self.item, exported, column)
        ]
        return replace(self, columns=columns) if columns else None

    def beside_export(self, exported: Json | None) -> "HeldChange":
        """Note the item as it is in an export that was read before the change.

        Such an export cannot have caught up with the change, so the change stays held.
        """
        return self if exported in self.stale else replace(self, stale=[*self.stale, exported])


Held = dict[str, HeldChange]
ById = dict[str, Json | None]  # Each item's columns; None for one that is not there.


def with_held(items: ById, held: Held) -> ById:
    return {item: held[item].applied_to(x) if item in held else x for item, x in items.items()}


def read_held(documents: Documents) -> Held:
    return _held(Tables(documents).get(_TABLE))


def change_held(documents: Documents, change: Callable[[Held], Held]) -> None:
    def stored(old: Json) -> Json:
        return {item: asdict(each) for item, each in change(_held(old)).items()}

    Tables(documents).change(_TABLE, stored)


def after_build(held: Held, earlier: Held, exported: Callable[[str], Json | None]) -> Held:
    """What is still held after a build. `earlier` was held before its export was read."""
    kept = (
        each.after_export(exported(item))
        if each == earlier.get(item)
        else each.beside_export(exported(item))
        for item, each in held.items()
    )
    return {each.id: each for each in kept if each}


def _held(table: Json) -> Held:
    return {item: HeldChange(**each) for item, each in table.items()}


def _agree(one: Mapping[str, object], other: Mapping[str, object], column: str) -> bool:
    return _values(one.get(column)) == _values(other.get(column))


def _values(cell: object) -> list[str]:
    """A cell in a form that compares equal whether it came from a file or a DataFrame."""
    listed = cell if isinstance(cell, list) else [cell]
    return sorted(spelling(value) for value in listed if value not in (None, ""))
