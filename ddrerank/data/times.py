"""Read a column of times, however they are spelt, and refuse to guess where it matters."""

from collections.abc import Iterator
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from ddrerank.config import Source
from ddrerank.data.table import Table
from ddrerank.data.time_spellings import respelt, without_zone_names, zone_called
from ddrerank.types import DAY, Floats

_NUMBER = r"\d+(\.\d+)?([eE]\+?\d\d?)?"
_COMPACT_DATE = r"(19|20)\d\d[01]\d[0-3]\d(\d{6})?"
_YEAR_FIRST = r"\d{4}[-/.]?\d\d?[-/.]?\d"
_YEAR_LAST = r"^(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(\d{4}|\d\d)\b"
_MONTH_IN_WORDS = r"(?i)(.*\b)?(\d\d?\w*[ -]\w{3,9}\.?,?[ -]\d\d|\w{3,9}\.? \d\d?\w*,? .*\d{4})"
_ZONE = r"(?i)[:t]\d\d+(?:[.,]\d+)? ?(?:[ap]m)? ?(?:z|utc|gmt|[-+]\d\d:?\d*)(?: \d{4})?$"
_PAST_THE_HOUR = r"( \d\d?):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?\b"
_SPREADSHEET_DAYS = (20_000, 80_000)  # 1954 to 2119
_SPREADSHEET_EPOCH = pd.Timestamp("1899-12-30")
_EPOCH = pd.Timestamp(0, unit="s", tz="UTC")
_LATEST = pd.Timestamp("9999-12-31", tz="UTC").timestamp()


def read_times(table: Table, column: str, source: Source) -> Floats:
    """Seconds since 1970; NaN where the cell is empty or the column absent."""
    if column not in table:
        return np.full(len(table), np.nan)
    if pd.api.types.is_datetime64_any_dtype(table.frame[column]):
        return _seconds(table.frame[column], source.time_zone).to_numpy()
    text = table.text(column)
    numeric = text.str.fullmatch(_NUMBER) & ~text.str.fullmatch(_COMPACT_DATE)
    written, zones = without_zone_names(respelt(text[~numeric & (text != "")]))
    written = _year_first(table, column, written, source)
    has_offset, is_named = written.str.contains(_ZONE), written.index.isin(zones.index)
    parts = [
        _from_numbers(text[numeric].astype(float), source.time_zone),
        _seconds(_parse(written[has_offset]), source.time_zone),
        _seconds(_parse(written[~has_offset & ~is_named]).dt.tz_localize(None), source.time_zone),
        *_in_named_zones(table, column, written[~has_offset & is_named], zones, source.time_zone),
    ]
    seconds = pd.concat(parts).reindex(text.index)
    table.refuse(
        ~(seconds <= _LATEST) & (text != ""),
        column,
        "is not a time. Write it as 2024-01-31 17:45:00",
    )
    return seconds.to_numpy()


def _in_named_zones(
    table: Table, column: str, text: "pd.Series[str]", names: "pd.Series[str]", default: ZoneInfo
) -> Iterator["pd.Series[float]"]:
    for name, local in text.groupby(names):
        if (zone := zone_called(str(name), default)) is None:
            problem = f"has the zone {name}, which is not one place. Set time_zone to the one meant"
            table.refuse(local != "", column, problem)
        yield _seconds(_parse(local).dt.tz_localize(None), zone or default)


def _year_first(
    table: Table, column: str, text: "pd.Series[str]", source: Source
) -> "pd.Series[str]":
    """Rewrite 31/01/2024 as 2024-01-31. The column as a whole must show which part is the day."""
    dates = text[text.str.match(_YEAR_LAST)]
    if dates.empty:
        return text
    first, mark, second, year = (part for _, part in dates.str.extract(_YEAR_LAST).items())
    day_first, month_first = first.astype(int) > 12, second.astype(int) > 12
    order = source.date_order
    if order is None and day_first.any() != month_first.any():
        order = "dmy" if day_first.any() else "mdy"
    elif order is None and (mark == ".").all():
        order = "dmy"
    elif order is None:
        problem = "could be day first or month first. Set date_order to 'dmy' or 'mdy'"
        table.refuse(first.astype(int) != second.astype(int), column, problem)
    day, month = (first, second) if order == "dmy" else (second, first)
    century = np.where(year.str.len() == 4, "", np.where(year < "69", "20", "19"))
    rest = dates.str.replace(_YEAR_LAST, "", regex=True)
    rewritten = century + year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + rest
    table.refuse(month.astype(int) > 12, column, f"does not fit the date order '{order}'")
    return text.where(~text.index.isin(dates.index), rewritten)


def _parse(text: "pd.Series[str]") -> "pd.Series[pd.Timestamp]":
    # pandas would also take "now", "10:15" or "March", and fill in the rest from the clock.
    dated = text.str.match(_YEAR_FIRST)
    times = pd.to_datetime(text.where(dated), format="ISO8601", errors="coerce", utc=True)
    left = times.isna() & (dated | text.where(~dated, "").str.match(_MONTH_IN_WORDS))
    return times.dt.as_unit("us").where(~left, _parse_any_spelling(text[left]))


def _parse_any_spelling(text: "pd.Series[str]") -> "pd.Series[pd.Timestamp]":
    """This parser is slow, so it gets each whole hour once, and the rest is added."""
    minutes, seconds = text.str.extract(_PAST_THE_HOUR)[[1, 2]].astype(float).fillna(0).T.to_numpy()
    codes, hours = pd.factorize(text.str.replace(_PAST_THE_HOUR, r"\1:00", n=1, regex=True))
    parsed = pd.to_datetime(hours, format="mixed", errors="coerce", utc=True).as_unit("us")
    past = np.rint(1e6 * (60 * minutes + seconds)).astype("timedelta64[us]")
    return pd.Series(parsed[codes] + past, text.index)


def _from_numbers(numbers: "pd.Series[float]", zone: ZoneInfo) -> "pd.Series[float]":
    if len(numbers) and numbers.between(*_SPREADSHEET_DAYS).all():
        return _seconds(_SPREADSHEET_EPOCH + pd.to_timedelta((numbers * DAY).round(), "s"), zone)
    # Milli-, micro- and nanoseconds are told from seconds by their size.
    thousands = np.searchsorted([1e11, 1e14, 1e17], numbers)
    return numbers / 1000.0**thousands


def _seconds(times: "pd.Series[Any]", zone: ZoneInfo) -> "pd.Series[float]":
    if times.dt.tz is None:
        in_summer_time = np.ones(len(times), bool)
        times = times.dt.tz_localize(zone, ambiguous=in_summer_time, nonexistent="shift_forward")
    seconds: pd.Series[float] = (times - _EPOCH).dt.total_seconds()
    return seconds
