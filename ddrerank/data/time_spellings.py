"""Rewrite the times that warehouses print in their own ways, so that the date parser reads them."""

import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo, available_timezones

import pandas as pd

_CLOCK = r"(\d\d?)\.(\d\d)\.(\d\d)"
_REWRITES = {
    r"\s+": " ",
    rf"^(\d{{4}}-\d\d-\d\d)-{_CLOCK}": r"\1 \2:\3:\4",  # Db2
    rf" {_CLOCK}(?=[., ]|$)": r" \1:\2:\3",  # Oracle
    r"(\d:\d\d:\d\d)[:,](\d+)": r"\1.\2",  # SQL Server's 109 and 113, and a decimal comma
    r"(\.\d{6})\d+": r"\1",
    r"(?i)(\d)([ap]m)\b": r"\1 \2",
    # With two digits for its year, the parser would take the day for one.
    r"^(\d\d?)-([A-Za-z]{3})-([0-6]\d)\b": r"\1 \2 20\3",
    r"^(\d\d?)-([A-Za-z]{3})-([7-9]\d)\b": r"\1 \2 19\3",
}
# The date parser would read these with the sign reversed, as POSIX does. No export means that.
_NAMED_OFFSET = r"(?i)(?<!/)\(?(?:utc|gmt) ?([-+])(\d\d?):?(\d\d)?\)?(?: \(.*\))?"
_ZONE_NAME = r"(?<=[\d mM])\[?\b((?![AP]M\b)[A-Z]{2,5}|[A-Za-z]+/[\w/+-]+)\]?(?= \d{4}$|$)"
# Hours from UTC. Those that mean several zones, such as CST and IST, are left out.
_ABBREVIATIONS = {
    "UTC": 0,
    "GMT": 0,
    "WET": 0,
    "WEST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "EST": -5,
    "EDT": -4,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "MSK": 3,
    "SGT": 8,
    "HKT": 8,
    "JST": 9,
    "KST": 9,
    "AEST": 10,
    "AEDT": 11,
    "NZST": 12,
    "NZDT": 13,
}
_ISO = r"\d{4}-\d\d-\d\d([ T][\d:]{5,8}(\.\d+)?(Z| ?[-+][\d:]+)?)?"


def respelt(text: "pd.Series[str]") -> "pd.Series[str]":
    unusual = text[~text.str.fullmatch(_ISO)]
    if unusual.empty:
        return text
    for pattern, replacement in _REWRITES.items():
        unusual = unusual.str.replace(pattern, replacement, regex=True)
    if unusual.str.contains(r"(?i)(?:utc|gmt) ?[-+]").any():
        unusual = unusual.str.replace(_NAMED_OFFSET, _as_iso_offset, regex=True)
    return text.where(~text.index.isin(unusual.index), unusual)


def without_zone_names(text: "pd.Series[str]") -> tuple["pd.Series[str]", "pd.Series[str]"]:
    """The times without a name such as `CET` or `Europe/Prague`, and those names."""
    names = text[text.str.contains(r"[A-Za-z]{2}\S*(?: \d{4})?$")].str.extract(_ZONE_NAME)[0]
    names = names.dropna()
    bare = text[names.index].str.replace(_ZONE_NAME, "", regex=True).str.replace("  ", " ")
    return text.where(~text.index.isin(names.index), bare.str.strip()), names


def zone_called(name: str, default: ZoneInfo) -> ZoneInfo | None:
    """An abbreviation is first looked for in the source's own `time_zone`."""
    if "/" in name:
        known = {zone.upper(): zone for zone in available_timezones()}
        return ZoneInfo(known[name.upper()]) if name.upper() in known else None
    year = datetime.now(UTC).year
    if name in {datetime(year, month, 1, tzinfo=default).tzname() for month in (1, 7)}:
        return default
    hours = _ABBREVIATIONS.get(name)
    return None if hours is None else ZoneInfo(f"Etc/GMT{-hours:+d}")


def _as_iso_offset(found: re.Match[str]) -> str:
    return f"{found[1]}{found[2]:0>2}:{found[3] or '00'}"
