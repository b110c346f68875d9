"""Which items one call may return."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from ddrerank.errors import InputError
from ddrerank.names import plain_name
from ddrerank.text.conditions import Not, one_of_items
from ddrerank.text.filters import Filter, Filters, access_filters, read_filters


@dataclass(frozen=True, slots=True)
class Scope:
    allowed: list[Filter]  # The backend's filters, which apply to everything.
    access: list[Filter]  # Those of them that decide what this user may see.
    selected: dict[str, list[Filter]]  # The user's own choices, by column.

    @classmethod
    def of(
        cls,
        filters: Filters | None,
        selected: Filters | None,
        exclude: Sequence[str],
        columns: Collection[str],
        access_columns: Collection[str] | None,
    ) -> "Scope":
        """With `access_columns` None, the caller may see every item."""
        allowed = read_filters(filters, columns)
        on_access = None if access_columns is None else access_filters(filters, access_columns)
        access = list(allowed) if on_access is filters else read_filters(on_access, columns)
        if exclude:
            allowed.append(Not(one_of_items(exclude)))
        return cls(allowed, access, _choices(selected, columns))

    def chosen(self, besides: str | None = None) -> list[Filter]:
        """A facet's counts leave out the choice on its own column."""
        return [each for name, tests in self.selected.items() if name != besides for each in tests]


def _choices(selected: Filters | None, columns: Collection[str]) -> dict[str, list[Filter]]:
    if selected is not None and not isinstance(selected, Mapping):
        raise InputError("selected must map columns to values, such as {'type': ['table']}.")
    found: dict[str, list[Filter]] = {}
    for name, wanted in (selected or {}).items():
        tests = read_filters({name: wanted}, columns)
        # A facet with nothing ticked is no choice. In `filters`, an empty list matches nothing.
        is_unticked = isinstance(wanted, list | tuple | set) and not wanted
        found.setdefault(plain_name(name), []).extend([] if is_unticked else tests)
    return found
