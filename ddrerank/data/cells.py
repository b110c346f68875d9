"""An item's own columns, as JSON can hold them. Filters rely on these, so none is guessed at."""

import datetime
import decimal
import re
from typing import Any

import numpy as np
import pandas as pd

from ddrerank.data.lists import LIST_START, UnreadableListError, listed
from ddrerank.data.table import Table
from ddrerank.errors import InputError
from ddrerank.matching.item_text import SEARCHED_ONLY

_SEPARATOR = re.compile("[,;|]")


def read_cells(
    table: Table, column: str, separator: str | None, *, may_be_list: bool
) -> "pd.Series[Any]":
    values = table.frame[column]
    if separator is None and pd.api.types.is_string_dtype(values):
        text = values.str.strip()
        if not (may_be_list and text.str.match(LIST_START).any()):
            return text

    def cell(row: int, value: Any) -> Any:
        try:
            is_text = isinstance(value, str) and may_be_list
            return _plain(_list_or_text(value.strip(), separator) if is_text else value)
        except UnreadableListError:
            if column in SEARCHED_ONLY:
                return value.strip()
            raise InputError(
                f"{table.origin}, row {row}: {column} {value[:80]!r} looks like a list, but cannot "
                f'be read as one. Write it as ["a", "b"], or name the column in text_columns.'
            ) from None

    cells = list(map(cell, values.index, values.astype(object)))
    return pd.Series(cells, values.index, dtype=object)


def refuse_joined_values(item: str, column: str, cell: object) -> None:
    """Refuse `a;b` in an access column. Read as one value, a filter on `a` would not hide it."""
    if isinstance(cell, str) and (found := _SEPARATOR.search(cell)):
        raise InputError(
            f"The item {item!r} has {cell[:80]!r} in {column!r}, which may be several values. "
            f'Under [items], set list_columns = {{ {column} = "{found[0]}" }} or text_columns = '
            f'["{column}"].'
        )


def _list_or_text(text: str, separator: str | None) -> Any:
    try:
        found = listed(text)
    except UnreadableListError:
        if not (separator and separator in text and text[0] + text[-1] in ("[]", "{}")):
            raise
        found = text[1:-1]
    if separator and isinstance(found, str):
        return [part.strip() for part in found.split(separator) if part.strip()]
    return found


def _plain(value: Any) -> Any:
    match value:
        case str():
            return value.strip()
        case list() | tuple() | set() | frozenset() | np.ndarray():
            return [_plain(part) for part in value]
        case dict():
            return {str(key): _plain(part) for key, part in value.items()}
        case _ if pd.isna(value):
            return None
        case datetime.date() | datetime.time():
            return value.isoformat()
        case np.generic():
            return _plain(value.item())
        case decimal.Decimal() | float():
            return float(value)
        case _:
            return value if isinstance(value, int) and abs(value) < 2**63 else str(value)
