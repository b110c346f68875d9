"""A caller's filters, as conditions. Filters enforce access, so anything unclear is refused."""

from collections.abc import Collection, Mapping
from numbers import Real
from typing import Any

from ddrerank.errors import InputError
from ddrerank.limits import MAX_FILTER_VALUES, checked_text
from ddrerank.names import plain_name
from ddrerank.text.conditions import Condition, Not, any_of
from ddrerank.text.tags import column_tag

Filters = Mapping[str, Any]

_MAX_VALUE_CHARACTERS = 10_000


def filter_conditions(filters: Filters | None, columns: Collection[str]) -> list[Condition]:
    """Each filter is a value, a list of values, or `{"any_of": [...], "none_of": [...]}`."""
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
        for test, values in tests.items():
            condition = any_of(*_tags(column, values))
            conditions.append(condition if test == "any_of" else Not(condition))
    return conditions


def known_column(name: str, columns: Collection[str]) -> str:
    if plain_name(name) not in columns:
        raise InputError(f"Cannot select by {name!r}. Use one of: {', '.join(columns)}.")
    return plain_name(name)


def _tags(column: str, values: object) -> list[str]:
    listed = values if isinstance(values, list | tuple | set | frozenset) else [values]
    if len(listed) > MAX_FILTER_VALUES:
        raise InputError(f"The filter on {column!r} has more than {MAX_FILTER_VALUES:,} values.")
    for value in listed:
        if not isinstance(value, Real):
            checked_text(f"A value in the filter on {column!r}", value, _MAX_VALUE_CHARACTERS)
    return [column_tag(column, value) for value in listed]
