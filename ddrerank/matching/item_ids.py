"""Find the item that an event means, when its id is not spelt as the catalog's."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from ddrerank.matching.matchers.names import path_tags
from ddrerank.names import several
from ddrerank.text.table_names import Parts, name_parts, whole_table

NAMING_COLUMNS = ("name", "parent_id", "aliases", "file")
DBT_FILES = (".sql", ".py", ".csv")


class Resolved(NamedTuple):
    items: dict[str, str]  # By the id that was given.
    ambiguous: set[str]


def resolve(
    ids: Collection[str], items: Iterable[Mapping[str, Any]], parents: Collection[str] = ()
) -> Resolved:
    """Each id's item, if only one fits best. `items` must include all that could fit.

    `parents` are the items that have children. A table called `crm` is not the schema `crm`.
    """
    index = _Index({parts[-1] for given in ids for parts in _readings(given)}, parents)
    for item in items:
        index.add(item)
    found = Resolved({}, set())
    for given in ids:
        if len(best := index.best(given)) == 1:
            found.items[given] = best.pop()
        elif best:
            found.ambiguous.add(given)
    return found


def candidate_tags(given: str) -> set[str]:
    """An item that could fit this id has one of these."""
    return {tag for parts in _readings(given) for tag in path_tags(".".join(parts))}


class _Index:
    """Holds only the names whose last part some id has."""

    def __init__(self, last_parts: Collection[str], parents: Collection[str]) -> None:
        self._wanted, self._parents = last_parts, parents
        self._exact: dict[str, set[str]] = defaultdict(set)
        self._whole: dict[Parts, set[str]] = defaultdict(set)
        self._endings: dict[Parts, set[str]] = defaultdict(set)
        self._fullest: dict[Parts, set[str]] = defaultdict(set)

    def add(self, item: Mapping[str, Any]) -> None:
        own, aliases = item["item_id"], several(item.get("aliases"))
        for exact in filter(None, (*aliases, item.get("file"))):
            self._exact[str(exact)].add(own)
        names = {_item_parts(name) for name in (own, *aliases)}
        for parts in names:
            self._whole[parts].add(own)
        names.add(name_parts(item.get("parent_id") or "") + _item_parts(item["name"]))
        for parts in (parts for parts in names if parts and parts[-1] in self._wanted):
            for length in range(1, len(parts) + 1):
                self._endings[parts[-length:]].add(own)
            # Where an item is known to be `prod.crm.party`, `dev.crm.party` is another table.
            is_fullest = not any(other != parts == other[-len(parts) :] for other in names)
            if is_fullest and not (len(parts) == 1 and own in self._parents):
                self._fullest[parts].add(own)

    def best(self, given: str) -> set[str]:
        return set(next(filter(None, self._fits(given)), ()))

    def _fits(self, given: str) -> Iterator[set[str] | None]:
        """The closest kind of fit first."""
        yield self._exact.get(given)
        for parts in _readings(given):
            yield self._whole.get(parts)
            yield self._endings.get(parts)
            yield from (self._fullest.get(parts[start:]) for start in range(1, len(parts)))


def _readings(given: str) -> list[Parts]:
    if "/" in given and given.endswith(DBT_FILES):
        return [name_parts(PurePosixPath(given).stem)[-1:] or ("",)]
    return list(dict.fromkeys(filter(None, map(name_parts, (given, whole_table(given))))))


def _item_parts(name: str) -> Parts:
    """Catalogs list a sharded table as `events_*` or `events_`."""
    return name_parts(name.rstrip("_*") or name)
