"""The `ddrerank` command. Results go to standard output; progress and errors to standard error."""

import gc
import io
import logging
import sys

import typer

from ddrerank.cli import (
    ab_testing,
    building,
    evaluating,
    operating,
    people,
    queries,
    searching,
    weights,
)
from ddrerank.cli.output import print_line
from ddrerank.errors import REFUSED_EXIT_CODE, BuildRefusedError, DdrerankError
from ddrerank.pipeline.garbage import rare_collections

app = typer.Typer(
    help="Personalised search for data dictionaries.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (building, searching, evaluating, operating, people, queries):
    app.add_typer(commands.app)
app.add_typer(weights.app, name="weights")
app.add_typer(ab_testing.app, name="experiment")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("ddrerank").setLevel(logging.INFO)
    # It logs a traceback for each retry, and the error that follows says it better.
    logging.getLogger("elastic_transport").setLevel(logging.ERROR)
    try:
        with rare_collections():
            app(prog_name="ddrerank")
    except DdrerankError as error:
        print_line(f"Error: {error}", error=True)
        sys.exit(REFUSED_EXIT_CODE if isinstance(error, BuildRefusedError) else 1)
    finally:
        gc.freeze()  # Spares the second that Python would take to free a build's objects on exit.
