"""The commands that build. They import the pipeline late, so that the others start quickly."""

from typing import TYPE_CHECKING, Annotated

import typer

from ddrerank.cli import options as opt
from ddrerank.cli.output import print_json, print_line, print_table
from ddrerank.ranker import Ranker

if TYPE_CHECKING:
    from ddrerank.pipeline.summary import Summary

app = typer.Typer()

DEMO_NAME = "demo"
_DEMO_QUERY = "party"


@app.command()
def build(
    items: opt.Items = None,
    events: opt.Events = None,
    device: opt.Device = None,
    store: opt.Store = None,
    name: opt.Name = None,
    as_json: opt.AsJson = False,
) -> None:
    """Learn from items and events, fit the weights, and publish."""
    from ddrerank.pipeline.build import build as run

    summary = run(items, events, store, name, device=device)
    print_json(summary) if as_json else print_summary(summary)


@app.command()
def demo(
    store: opt.Store = None,
    name: Annotated[str, typer.Option(help="The demo catalog's name.")] = DEMO_NAME,
    as_json: opt.AsJson = False,
) -> None:
    """Build a made-up bank's dictionary, and show two people's results for `party`."""
    from ddrerank.pipeline.demo import SHOWN_USERS, bank
    from ddrerank.pipeline.build import build as run

    summary = run(*bank(), store, name)
    with Ranker(store, name) as ranker:
        results = {user: ranker.search(user, _DEMO_QUERY, size=5) for user in SHOWN_USERS}
    ids = {who: [hit.id for hit in result.hits] for who, result in results.items()}
    if as_json:
        return print_json(ids)
    print_line(f"{summary.items:,} items, {summary.events_used:,} events.")
    print_table([("", *ids), *zip(range(1, 6), *ids.values(), strict=True)])
    return None


def print_summary(summary: "Summary") -> None:
    weights = ", ".join(f"{name} {weight:g}" for name, weight in summary.weights.items())
    events = f"{summary.events_read:,} exported and {summary.events_recorded:,} recorded events"
    rows = [
        ("Published", f"build {summary.build} in {summary.seconds:g} s"),
        ("Read", f"{summary.items:,} items, {events}"),
        ("Skipped", _counts(summary.skipped) or "nothing"),
        ("Learned", f"{summary.users:,} profiles from {summary.events_used:,} events"),
        (
            "Weights",
            f"{'fitted' if summary.fitted else 'defaults (too few events to fit)'}: {weights}",
        ),
    ]
    if quality := summary.quality:
        gain = f"{quality.text_mrr:.3f} by text, {quality.personal_mrr:.3f} personalised"
        rows.append(("MRR@10", f"{gain}, on {quality.searches:,} held-out searches"))
    if summary.outliers:
        remedy = "List scanners and service accounts in exclude_users, under [events]."
        rows.append(("Outliers", f"{_counts(summary.outliers)}. {remedy}"))
    print_table(rows)


def _counts(events: dict[str, int]) -> str:
    return ", ".join(f"{count:,} events ({label})" for label, count in events.items())
