"""Ranges of numbers and of times, over a column's values."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime
from enum import StrEnum
from numbers import Real

from ddrerank.errors import InputError
from ddrerank.types import DAY

BOUNDS = ("at_least", "above", "at_most", "below")

_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}([,'’\s])[0-9]{3}(?:\1[0-9]{3})*(?:\.[0-9]+)?")
_PADDED = re.compile(r"[-+]?[1-9][0-9]{0,2}\.[0-9]{2}0")
_BELOW_A_THOUSAND = re.compile(r"[-+]?[1-9][0-9]{0,2}")
_DAY = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_SWAPPED_MARKS = str.maketrans(".,", ",.")
_FROM_FULL_WIDTH = str.maketrans("＋，－．０１２３４５６７８９", "+,-.0123456789")
_LARGEST = 1e308


class Scale(StrEnum):
    """A number is never compared with a time."""

    NUMBER = "number"
    TIME = "time"


@dataclass(frozen=True, slots=True)
class Range:
    """Met by an item with a value from `lowest` to `highest`, both included."""

    column: str
    scale: Scale
    lowest: float
    highest: float


def measured(value: object, decimal_comma: bool = False) -> tuple[Scale, float] | None:
    """A number or an ISO time, also as text. A time counts in seconds, in UTC if it has no zone.

    >>> measured("1e3")[1], measured("1970-01-02")[1], measured("n/a"), measured(True)
    (1000.0, 86400.0, None, None)
    >>> measured("1,200")[1], measured("1 200 000.5")[1], measured("1,20"), measured("0,125")
    (1200.0, 1200000.5, None, None)
    >>> [measured(each, decimal_comma=True)[1] for each in ("1,200", "1.200,5", "２.５", 1.125)]
    [1.2, 1200.5, 2.5, 1.125]
    """
    if isinstance(value, bool) or not isinstance(value, str | Real | date):
        return None
    text = (value.isoformat() if isinstance(value, date) else str(value)).strip()
    if text[:1].isalpha():
        return None
    text = text.translate(_FROM_FULL_WIDTH)
    may_swap = decimal_comma and isinstance(value, str)
    for reading in [text.translate(_SWAPPED_MARKS)] * may_swap + [text]:
        if (number := _number(reading)) is not None:
            return Scale.NUMBER, number
    if not _DAY.match(text):
        return None
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        return None
    return Scale.TIME, time.replace(tzinfo=time.tzinfo or UTC).timestamp()


def has_decimal_commas(cells: Iterable[str]) -> bool:
    """Whether a column's cells are written with a comma for decimals and a point for thousands.

    >>> has_decimal_commas(["1,250", "0,5"]), has_decimal_commas(["1,250", "350", "n/a"])
    (True, False)
    >>> has_decimal_commas(["1.200", "350"]), has_decimal_commas(["1.200", "350.000"])
    (True, False)
    """
    cells = [cell.translate(_FROM_FULL_WIDTH) for cell in cells]
    readings = ((_number(cell.translate(_SWAPPED_MARKS)), _number(cell)) for cell in cells)
    if lead := sum((point is None) - (comma is None) for comma, point in readings):
        return lead > 0
    # A program that writes 1.2 as `1.200` would write 350 as `350.000`.
    return any(map(_PADDED.fullmatch, cells)) and any(map(_BELOW_A_THOUSAND.fullmatch, cells))


def range_of(column: str, bounds: Mapping[str, object]) -> Range:
    """A day as a bound is the whole day: `at_most` includes its evening, and `above` does not."""
    lowest, highest, scales = -_LARGEST, _LARGEST, set()
    for name, bound in bounds.items():
        if not (found := measured(bound)):
            raise InputError(
                f"{name} in the filter on {column!r} must be a number or a time such as "
                f"2024-01-31, not {bound!r:.80}."
            )
        scale, first = found
        is_day = _DAY.fullmatch(str(bound).strip())
        last = math.nextafter(first + DAY, -math.inf) if is_day else first
        scales.add(scale)
        match name:
            case "at_least":
                lowest = max(lowest, first)
            case "above":
                lowest = max(lowest, math.nextafter(last, math.inf))
            case "at_most":
                highest = min(highest, last)
            case "below":
                highest = min(highest, math.nextafter(first, -math.inf))
    if len(scales) > 1:
        raise InputError(f"The filter on {column!r} mixes a number with a time.")
    return Range(column, scales.pop(), lowest, highest)


def _number(text: str) -> float | None:
    """With a point for decimals, and any other mark between thousands."""
    if grouped := _THOUSANDS.fullmatch(text):
        text = text.replace(grouped[1], "")
    return float(text) if _NUMBER.fullmatch(text) and abs(float(text)) < _LARGEST else None
