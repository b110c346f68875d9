"""The command `queries`."""

from collections.abc import Sequence
from typing import Annotated

import typer

from ddrerank.admin.queries import DEFAULT_DAYS, DEFAULT_SIZE, Period, QuerySummary, query_report
from ddrerank.cli import options as opt
from ddrerank.cli.output import print_json, print_line, print_table
from ddrerank.online.clock import spelt
from ddrerank.ranker import Ranker

app = typer.Typer()

_COUNTS = ("searches", "found nothing", "unopened")
_LONGEST_QUERY = 60


@app.command()
def queries(
    days: Annotated[int, typer.Option(help="How many days back, today included.")] = DEFAULT_DAYS,
    size: Annotated[int, typer.Option(help="How many queries in each list.")] = DEFAULT_SIZE,
    store: opt.Store = None,
    name: opt.Name = None,
    as_json: opt.AsJson = False,
) -> None:
    """List the most frequent queries, those that found nothing, and those that nobody opened."""
    with Ranker(store, name) as ranker:
        report = query_report(ranker.services, days, size)
    if as_json:
        print_json(report)
    elif not report.counts.searches:
        print_line("No search was logged in that time. Backends log them with log_searches = true.")
    else:
        _print_periods(report.periods)
        _print_queries("Most frequent", report.frequent)
        _print_queries("Found nothing", report.found_nothing)
        _print_queries("Nobody opened a hit", report.unopened)
        if not report.has_opens:
            print_line()
            print_line("No hit was opened at all. Check that the backend calls `record`.")


def _print_periods(periods: Sequence[Period]) -> None:
    rows = [(_day(p.start), *vars(p.counts).values()) for p in periods if p.counts.searches]
    print_table([("From (UTC)", *_COUNTS), *rows])


def _print_queries(title: str, summaries: Sequence[QuerySummary]) -> None:
    rows = [
        (_cut(s.query), *vars(s.counts).values(), s.people, _day(s.last), _cut(s.retried_as or ""))
        for s in summaries
    ]
    if rows:
        print_line()
        print_table([(title, *_COUNTS, "people", "last", "then searched for"), *rows])


def _cut(query: str) -> str:
    """One pasted page must not widen every row."""
    return query if len(query) <= _LONGEST_QUERY else f"{query[:_LONGEST_QUERY]}..."


def _day(time: float) -> str:
    return spelt(time).split()[0]
