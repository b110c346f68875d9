"""Print results as JSON, or as text in which nobody's data can steer the terminal."""

import re
from collections.abc import Iterable, Sequence

import orjson
import typer
from pydantic import BaseModel

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def print_json(value: object) -> None:
    options = orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS
    typer.echo(orjson.dumps(value, default=BaseModel.model_dump, option=options))


def print_line(text: str = "", *, error: bool = False) -> None:
    typer.echo(_CONTROL.sub(" ", text).rstrip(), err=error)


def print_table(rows: Iterable[Sequence[object]]) -> None:
    """Columns are padded and never cut, so that ids can be copied and piped."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print_line("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)))
