"""The options that commands share."""

from datetime import datetime
from typing import Annotated, Any

import typer

from ddrerank.errors import InputError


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
        help="Or COLUMN!=VALUE. Repeat it for more columns, or for any of several values.",
    ),
]


def pair(text: str, form: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals or not key:
        raise InputError(f"Write {text!r} as {form}.")
    return key, value


def filters(texts: list[str] | None) -> dict[str, Any]:
    parsed: dict[str, dict[str, list[str]]] = {}
    for text in texts or ():
        column, value = pair(text, "COLUMN=VALUE or COLUMN!=VALUE")
        test = "none_of" if column.endswith("!") else "any_of"
        parsed.setdefault(column.removesuffix("!"), {}).setdefault(test, []).append(value)
    return parsed


def number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{text!r} is not a number. Write it like 0.5.") from None


def numbers(texts: list[str] | None) -> dict[str, float]:
    return {key: number(value) for key, value in (pair(t, "NAME=NUMBER") for t in texts or ())}
