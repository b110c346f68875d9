"""A caller's filters, as conditions. Filters enforce access, so anything unclear is refused."""

from collections.abc import Collection, Mapping
from numbers import Real
from typing import Any

from ddrerank.errors import InputError
from ddrerank.limits import MAX_FILTER_VALUES, checked_text
from ddrerank.names import plain_name
from ddrerank.text.conditions import Condition, Not, any_of
from ddrerank.text.tags import column_tag, loose_column_tags

Filters = Mapping[str, Any]

_MAX_VALUE_CHARACTERS = 10_000


def filter_conditions(filters: Filters | None, columns: Collection[str]) -> list[Condition]:
    """Each filter is a value, a list of values, or `{"any_of": [...], "none_of": [...]}`.

    Both tests fail closed: `any_of` needs the very value, and `none_of` refuses any like it.
    """
    if filters is None:
        return []
    if not isinstance(filters, Mapping):
        raise InputError("filters must map columns to values, such as {'type': 'table'}.")
    conditions: list[Condition] = []
    for name, wanted in filters.items():
        column = known_column(name, columns)
        tests = wanted if isinstance(wanted, Mapping) else {"any_of": wanted}
        if not tests or not set(tests) <= {"any_of", "none_of"}:
            raise InputError(f"The filter on {column!r} takes the keys any_of and none_of.")
        if "any_of" in tests:
            values = _values(column, tests["any_of"])
            conditions.append(any_of(*(column_tag(column, value) for value in values)))
        if "none_of" in tests:
            # Two conditions, since an engine limits the tags in one.
            alike = (loose_column_tags(column, v) for v in _values(column, tests["none_of"]))
            conditions += (Not(any_of(*tags)) for tags in zip(*alike, strict=True))
    return conditions


def access_filters(filters: Filters | None, access_columns: Collection[str]) -> Filters | None:
    """The filters that decide who may see what: those on the access columns, or else all."""
    if not access_columns:
        return filters
    on_access = {
        name: f for name, f in (filters or {}).items() if plain_name(name) in access_columns
    }
    for column in set(access_columns) - set(map(plain_name, on_access)):
        raise InputError(
            f"This catalog is filtered by {column!r} for access. Give a filter on that column, "
            f"such as filters={{{column!r}: [...]}}."
        )
    return on_access


def known_column(name: str, columns: Collection[str]) -> str:
    if plain_name(name) not in columns:
        raise InputError(f"Cannot select by {name!r}. Use one of: {', '.join(columns)}.")
    return plain_name(name)


def _values(column: str, values: object) -> list[object]:
    listed = list(values) if isinstance(values, list | tuple | set | frozenset) else [values]
    if len(listed) > MAX_FILTER_VALUES:
        raise InputError(f"The filter on {column!r} has more than {MAX_FILTER_VALUES:,} values.")
    for value in listed:
        if not isinstance(value, Real) or value != value:  # NaN is pandas' missing value.
            checked_text(f"A value in the filter on {column!r}", value, _MAX_VALUE_CHARACTERS)
    return listed
