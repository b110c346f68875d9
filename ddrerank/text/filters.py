"""A caller's filters, as conditions. Filters enforce access, so anything unclear is refused."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

from ddrerank.errors import InputError
from ddrerank.limits import MAX_FILTER_BRANCHES, MAX_FILTER_VALUES, checked_text
from ddrerank.names import plain_name
from ddrerank.text.conditions import NOTHING, Condition, Not, all_of, any_of, on_parent
from ddrerank.text.ranges import BOUNDS, Range, range_of
from ddrerank.text.tags import Field, column_tag, loose_column_tags, tag

Filters = Mapping[str, Any]

OR, AND, GROUP = "$or", "$and", "$group"
CREATED = "created_at"  # It takes ranges only.

_TESTS = ("any_of", "none_of", *BOUNDS)
_MAX_VALUE_CHARACTERS = 10_000


@dataclass(frozen=True, slots=True)
class Either:
    """Met by an item that meets all of some branch."""

    branches: tuple[tuple["Filter", ...], ...]


# A condition needs only an item's tags. A range, also inside `Either`, needs its columns.
Filter: TypeAlias = Condition | Range | Either


def read_filters(filters: Filters | None, columns: Collection[str]) -> list[Filter]:
    """An item must meet all that this returns. `docs/searching.md` has the forms."""
    if filters is None:
        return []
    _refuse_too_many_branches(filters)
    return list(_read(filters, columns))


def access_filters(filters: Filters | None, access_columns: Collection[str]) -> Filters | None:
    """Of filters that have been read, those that decide who may see what.

    They are the ones that name an access column or, if there are no such columns, all.
    """
    if not access_columns:
        return filters
    entries = [{name: wanted} for name, wanted in (filters or {}).items()]
    covered = set().union(*(_covered(entry, access_columns) for entry in entries))
    for column in sorted(set(access_columns) - covered):
        raise InputError(
            f"This catalog is filtered by {column!r} for access. Give a filter on that column, "
            f"such as filters={{{column!r}: [...]}}. In $or, each branch needs an access column."
        )
    on_access = (entry for entry in entries if not _named(entry).isdisjoint(access_columns))
    return {name: wanted for entry in on_access for name, wanted in entry.items()}


def parent_meets(wanted: Filter) -> Condition:
    """An item has its parent's tags but not its numbers, so a range on the parent fails closed."""
    match wanted:
        case Range():
            return NOTHING
        case Either(branches):
            return any_of(*(all_of(*map(parent_meets, branch)) for branch in branches))
        case _:
            return on_parent(wanted)


def known_column(name: str, columns: Collection[str]) -> str:
    if plain_name(name) not in columns:
        raise InputError(f"Cannot select by {name!r}. Use one of: {', '.join(columns)}.")
    return plain_name(name)


def _read(filters: Filters, columns: Collection[str]) -> Iterator[Filter]:
    for name, wanted in filters.items():
        if name == OR:
            yield Either(tuple(tuple(_read(branch, columns)) for branch in wanted))
        elif name == AND:
            yield from (each for branch in wanted for each in _read(branch, columns))
        elif name == GROUP:
            yield any_of(*(tag(Field.GROUP, str(key)) for key in _values(GROUP, wanted)))
        else:
            column = CREATED if plain_name(name) == CREATED else known_column(name, columns)
            yield from _tests(column, wanted if isinstance(wanted, Mapping) else {"any_of": wanted})


def _tests(column: str, tests: Mapping[str, Any]) -> Iterator[Filter]:
    """Both lists fail closed: `any_of` needs the very value, and `none_of` refuses any like it."""
    allowed = BOUNDS if column == CREATED else _TESTS
    if not tests or not set(tests) <= set(allowed):
        raise InputError(f"The filter on {column!r} takes the keys {', '.join(allowed)}.")
    if "any_of" in tests:
        yield any_of(*(column_tag(column, value) for value in _values(column, tests["any_of"])))
    if "none_of" in tests:
        # Two conditions, since an engine limits the tags in one.
        alike = (loose_column_tags(column, v) for v in _values(column, tests["none_of"]))
        yield from (Not(any_of(*tags)) for tags in zip(*alike, strict=True))
    if bounds := {name: tests[name] for name in BOUNDS if name in tests}:
        yield range_of(column, bounds)


def _values(column: str, values: object) -> list[object]:
    listed = list(values) if isinstance(values, list | tuple | set | frozenset) else [values]
    if len(listed) > MAX_FILTER_VALUES:
        raise InputError(f"The filter on {column!r} has more than {MAX_FILTER_VALUES:,} values.")
    for value in listed:
        if not isinstance(value, Real) or value != value:  # NaN is pandas' missing value.
            checked_text(f"A value in the filter on {column!r}", value, _MAX_VALUE_CHARACTERS)
    return listed


def _refuse_too_many_branches(filters: object) -> None:
    """And any that is no filter. An empty branch would let everything through."""
    if not isinstance(filters, Mapping):
        raise InputError("filters must map columns to values, such as {'type': 'table'}.")
    found = [filters]
    for each in found:  # It grows as the branches are found.
        for name in (name for name in (OR, AND) if name in each):
            branches = each[name] if isinstance(each[name], list | tuple) else ()
            if not (branches and all(b and isinstance(b, Mapping) for b in branches)):
                raise InputError(f"{name} takes a list of filters, none of them empty.")
            found += branches
        if len(found) - 1 > MAX_FILTER_BRANCHES:
            raise InputError(f"filters have more than {MAX_FILTER_BRANCHES} branches.")


def _named(filters: Filters) -> set[str]:
    branches: Sequence[Filters] = [*filters.get(OR, ()), *filters.get(AND, ())]
    return set(map(plain_name, filters)).union(*map(_named, branches))


def _covered(filters: Filters, access_columns: Collection[str]) -> set[str]:
    """The access columns that are filtered on. A branch of `$or` with none is a way around all."""
    found = set(map(plain_name, filters)).intersection(access_columns)
    found.update(*(_covered(branch, access_columns) for branch in filters.get(AND, ())))
    either = [_covered(branch, access_columns) for branch in filters.get(OR, ())]
    return found.union(*either) if all(either) else found
