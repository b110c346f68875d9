"""The options that commands share."""

import json
import re
from datetime import datetime
from typing import Annotated, Any

import typer

from ddrerank.errors import InputError
from ddrerank.text.filters import AND
from ddrerank.text.ranges import BOUNDS


def _time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter("write it as 2024-01-31T17:45:00Z") from None


Store = Annotated[
    str | None, typer.Option(help="A cluster's URL, or a folder.", show_default=".ddrerank")
]
Name = Annotated[str | None, typer.Option(help="The catalog's name.", show_default="ddrerank")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Items = Annotated[str | None, typer.Option(help="A file, folder or glob of items.")]
Events = Annotated[str | None, typer.Option(help="A file, folder or glob of events.")]
SeveralEvents = Annotated[
    list[str] | None, typer.Option("--events", help="A file, folder or glob. Repeat it for more.")
]
Users = Annotated[str | None, typer.Option(help="A file of users, with their teams and aliases.")]
Lineage = Annotated[str | None, typer.Option(help="A file of items and their upstream items.")]
Device = Annotated[str | None, typer.Option(metavar="auto|cpu|cuda", help="Where models train.")]
DEFAULT_PORT = 8421
Port = Annotated[int, typer.Option(min=0, max=65_535)]
Pins = Annotated[list[str] | None, typer.Argument(metavar="SIGNAL=VALUE...")]
Author = Annotated[str | None, typer.Option(help="Who, if not the account that runs this.")]
Size = Annotated[int, typer.Option(help="How many hits to show.")]
Offset = Annotated[int, typer.Option(help="How many hits to skip.")]
Explain = Annotated[bool, typer.Option("--explain", help="Show what each score is made of.")]
At = Annotated[
    datetime | None, typer.Option(parser=_time, metavar="TIME", help="The clock, if not now.")
]
Filter = Annotated[
    list[str] | None,
    typer.Option(
        "--filter",
        metavar="COLUMN=VALUE",
        help="Or with !=, >=, >, <= or <, or as JSON. Repeat it for more columns or values.",
    ),
]
Facets = Annotated[
    list[str] | None, typer.Option("--facet", metavar="COLUMN", help="Count a column's values.")
]
FacetSize = Annotated[int, typer.Option(help="How many values each facet shows.")]
Selected = Annotated[
    list[str] | None,
    typer.Option("--select", metavar="COLUMN=VALUE", help="As --filter, but its facet ignores it."),
]
Highlight = Annotated[bool, typer.Option("--highlight", help="Mark what matched.")]
Group = Annotated[bool, typer.Option("--group", help="Show one of a table's shards and versions.")]

_TESTS = {
    "=": "any_of",
    "!=": "none_of",
    ">=": "at_least",
    ">": "above",
    "<=": "at_most",
    "<": "below",
}
_FILTER = re.compile(rf"(?s)(.+?)({'|'.join(_TESTS)})(.*)")


def pair(text: str, form: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals or not key:
        raise InputError(f"Write {text!r} as {form}.")
    return key, value


def filters(texts: list[str] | None) -> dict[str, Any]:
    """
    >>> filters(["type=view", "type=table", "rows>=10"])
    {'type': {'any_of': ['view', 'table']}, 'rows': {'at_least': '10'}}
    """
    parsed: dict[str, Any] = {}
    for text in texts or ():
        if text.lstrip().startswith("{"):
            parsed.setdefault(AND, []).append(_json(text))
            continue
        if not (found := _FILTER.fullmatch(text)):
            raise InputError(f"Write {text!r} as COLUMN=VALUE, or with !=, >=, >, <= or <.")
        tests, test, value = parsed.setdefault(found[1], {}), _TESTS[found[2]], found[3]
        if test not in BOUNDS:
            tests.setdefault(test, []).append(value)
        elif tests.setdefault(test, value) != value:
            raise InputError(f"{found[1]}{found[2]} is given twice. Keep one.")
    return parsed


def _json(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError as error:
        raise InputError(f"The filter {text!r} is not JSON: {error}.") from None


def number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{text!r} is not a number. Write it like 0.5.") from None


def numbers(texts: list[str] | None) -> dict[str, float]:
    return {key: number(value) for key, value in (pair(t, "NAME=NUMBER") for t in texts or ())}
