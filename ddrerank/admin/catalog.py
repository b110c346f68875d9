"""Look up the catalog's items and column values, as an admin, who sees them all."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ddrerank.admin.labels import Label, item_labels
from ddrerank.blend.formula import NO_BOOSTS
from ddrerank.limits import MAX_FACET_SIZE
from ddrerank.names import plain_name
from ddrerank.online.assignment import Assignment
from ddrerank.online.results import Result
from ddrerank.online.search import Request
from ddrerank.online.services import Services
from ddrerank.query.plan import Plan
from ddrerank.text.filters import known_column
from ddrerank.text.tags import column_tag
from ddrerank.text.values import ID_COLUMNS

_OFFERED = 8


@dataclass(frozen=True)
class ColumnValue:
    column: str
    value: str
    items: int  # How many have it.
    label: Label | None = None  # Where the value is an item's id.


class CatalogLookup:
    def __init__(self, services: Services) -> None:
        self._services, self._reader = services, services.store.reader

    def items(self, text: str) -> list[Label]:
        """Those that an id, a name or the start of one may mean."""
        if not (text := text.strip()):
            return []
        manifest = self._services.watcher.current().manifest
        exact = [item.id for item in self._reader.items(manifest, [text])]
        hits = self._found(Request(text, _OFFERED, suggesting=True)).hits
        ids = list(dict.fromkeys([*exact, *(hit.id for hit in hits)]))[:_OFFERED]
        labels = item_labels(self._reader, manifest, ids)
        return [labels[item] for item in ids]

    def values(self, column: str, text: str = "") -> list[ColumnValue]:
        """The column's commonest values that hold this text, in any case."""
        column = known_column(column, self._services.watcher.current().manifest.columns)
        facet = self._found(Request(size=0, facets=[column], facet_size=MAX_FACET_SIZE)).facets
        part = text.strip().casefold()
        named = [item.id for item in self.items(text)] if column in ID_COLUMNS else []
        holding = [value for value in facet[column] if part in value.casefold()][:_OFFERED]
        found = self.counted((column, value) for value in dict.fromkeys([*named, *holding]))
        return [each for each in found if each.items][:_OFFERED]

    def counted(self, values: Iterable[tuple[str, str]]) -> list[ColumnValue]:
        """For each column and value, how many items a rule on it would match."""
        manifest, pairs = self._services.watcher.current().manifest, list(values)
        ids = (value for column, value in pairs if value and plain_name(column) in ID_COLUMNS)
        labels = item_labels(self._reader, manifest, ids)

        def counted(column: str, value: str) -> ColumnValue:
            tag = column_tag(plain_name(column), value)
            plan = Plan([tag], NO_BOOSTS, size=0, count_up_to=manifest.items + 1)
            label = labels.get(value) if plain_name(column) in ID_COLUMNS else None
            return ColumnValue(column, value, self._reader.search(manifest, plan).total, label)

        return list(itertools.starmap(counted, pairs))

    def _found(self, request: Request) -> Result:
        """With no house rule, which could hide the very item that is wanted."""
        served = self._services.watcher.current()
        unruled, anyone = (
            served.under(served.tuning.but(rules=[])),
            Assignment(None, None, served.weights),
        )
        return self._services.ranking.for_user(unruled, anyone, replace(request, by_admin=True))
