"""The `ddrerank` command. Results go to standard output; progress and errors to standard error."""

import logging
import sys

import typer

from ddrerank.cli import building, searching
from ddrerank.cli.output import print_line
from ddrerank.errors import DdrerankError

app = typer.Typer(
    help="Personalised search for data dictionaries.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (building, searching):
    app.add_typer(commands.app)


def main() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("ddrerank").setLevel(logging.INFO)
    try:
        app(prog_name="ddrerank")
    except DdrerankError as error:
        print_line(f"Error: {error}", error=True)
        sys.exit(1)
