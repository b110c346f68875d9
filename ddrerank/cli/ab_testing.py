"""The commands under `experiment`."""

from typing import Annotated

import typer

from ddrerank.admin.experiments import Run
from ddrerank.admin.online_metrics import Report
from ddrerank.cli import options as opt
from ddrerank.cli.output import print_json, print_line, print_table
from ddrerank.cli.weights import Base, print_revisions
from ddrerank.errors import InputError
from ddrerank.intervals import Interval
from ddrerank.online.clock import spelt
from ddrerank.ranker import Ranker

app = typer.Typer(help="Run an A/B test.", no_args_is_help=True)

Number = Annotated[int | None, typer.Argument(help="From `history`.", show_default="the latest")]


@app.command()
def start(
    title: str,
    pins: opt.Pins = None,
    impersonal: Annotated[
        bool, typer.Option("--no-personalization", help="The variant ignores each user's history.")
    ] = False,
    author: opt.Author = None,
    store: opt.Store = None,
    name: opt.Name = None,
) -> None:
    """Give half of the users other weights, or no personalisation."""
    if bool(pins) == impersonal:
        raise InputError("Give either the variant's weights or --no-personalization.")
    with Ranker(store, name) as ranker:
        saved = ranker.experiments.start(title, opt.numbers(pins) or None, author=author)
    print_revisions([saved])


@app.command()
def stop(
    author: opt.Author = None, base: Base = None, store: opt.Store = None, name: opt.Name = None
) -> None:
    """Give everyone the tuned weights again."""
    with Ranker(store, name) as ranker:
        print_revisions([ranker.experiments.stop(author=author, base=base)])


@app.command()
def adopt(
    number: Number = None, author: opt.Author = None, store: opt.Store = None, name: opt.Name = None
) -> None:
    """Give everyone the arm that won, and stop the experiment."""
    with Ranker(store, name) as ranker:
        print_revisions([ranker.experiments.adopt(number, author=author)])


@app.command()
def history(store: opt.Store = None, name: opt.Name = None, as_json: opt.AsJson = False) -> None:
    """List the experiments, newest first."""
    with Ranker(store, name) as ranker:
        runs = ranker.experiments.history()
    print_json(runs) if as_json else print_table(map(_run_row, runs))


@app.command()
def report(
    number: Number = None,
    store: opt.Store = None,
    name: opt.Name = None,
    as_json: opt.AsJson = False,
) -> None:
    """Compare the arms of an experiment."""
    with Ranker(store, name) as ranker:
        found = ranker.experiments.report(number)
    if found is None:
        raise InputError("There has been no experiment. Run `ddrerank experiment start`.")
    print_json(found) if as_json else _print_report(found)


def _run_row(run: Run) -> tuple[object, ...]:
    experiment = run.experiment
    end = spelt(experiment.stopped) if experiment.stopped else "running"
    return run.number, experiment.name, spelt(experiment.started), end, run.author


def _print_report(found: Report) -> None:
    def spread(interval: Interval) -> str:
        return f"{interval.value:.3f} ({interval.low:.3f} to {interval.high:.3f})"

    counts = {"users": found.users, "lists": found.lists}
    print_line(f"{found.experiment.name}: {found.verdict}")
    for note in found.notes:
        print_line(note)
    print_table(
        [
            ("", *found.users, "difference"),
            *((label, *arms.values(), "") for label, arms in counts.items()),
            ("catalog_clicked", *(f"{share:.1%}" for share in found.catalog_clicked.values()), ""),
            *(
                (label, *map(spread, vars(metric).values()))
                for label, metric in found.metrics.items()
            ),
        ]
    )
