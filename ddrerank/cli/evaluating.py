"""The command `evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from ddrerank.cli import options as opt
from ddrerank.cli.output import print_json, print_line, print_table
from ddrerank.errors import InputError
from ddrerank.types import Json

app = typer.Typer()

_COLUMNS_IN_A_TERMINAL = 6


@app.command()
def evaluate(
    events: opt.Events = None,
    items: opt.Items = None,
    queries: Annotated[
        str | None, typer.Option(help="A file of judged queries: query, item_id and grade.")
    ] = None,
    task: Annotated[
        str | None,
        typer.Option(
            metavar="search|next|rating|judged", show_default="search; with --queries, judged"
        ),
    ] = None,
    models: Annotated[str, typer.Option(help="Names with commas between, or all.")] = "",
    split: Annotated[
        str | None, typer.Option(metavar="time|last|kfold", show_default="time; for rating, kfold")
    ] = None,
    folds: Annotated[int | None, typer.Option(show_default="5")] = None,
    last: Annotated[
        int | None, typer.Option(help="Events per user to hold out.", show_default="25")
    ] = None,
    k: Annotated[
        int | None, typer.Option(help="Where lists are cut.", show_default="10; next, 25")
    ] = None,
    tune: Annotated[bool, typer.Option("--tune", help="Try a few settings of each model.")] = False,
    report: Annotated[Path | None, typer.Option(dir_okay=False, help="Write an HTML page.")] = None,
    seed: int | None = None,
    device: opt.Device = None,
    store: opt.Store = None,
    name: opt.Name = None,
    as_json: opt.AsJson = False,
) -> None:
    """Compare models with plain rivals on your own log, or on judged queries."""
    from ddrerank.evaluation.evaluate import evaluate as run
    from ddrerank.evaluation.report import page
    from ddrerank.evaluation.tables import metric_rows, signal_rows, tuned_rows

    if report and not report.parent.is_dir():
        raise InputError(f"The folder of {report} does not exist. Create it first.")
    given = {"by": split, "folds": folds, "last": last}
    splitting = {key: value for key, value in given.items() if value is not None}
    settings: Json = {"store": store, "name": name, "seed": seed, "device": device}
    found = run(
        events, items, task, models, queries=queries, split=splitting, k=k, tune=tune, **settings
    )
    if report:
        try:
            report.write_text(page(found), "utf-8")
        except OSError as error:
            raise InputError(f"Cannot write {report}: {error.strerror}.") from None
    if found.caveat:
        print_line(found.caveat, error=as_json)
    if as_json:
        print_json(found.metrics)
    else:
        print_line(found.verdict)
        print_line(found.method)
        shown = metric_rows(found, found.columns()[:_COLUMNS_IN_A_TERMINAL])
        for rows in filter(None, (shown, signal_rows(found), tuned_rows(found))):
            print_line()
            print_table(rows)
