"""The commands that build. They import the pipeline late, so that the others start quickly."""

import signal
from typing import TYPE_CHECKING, Annotated

import typer

from ddrerank import extras
from ddrerank.cli import options as opt
from ddrerank.cli.output import print_json, print_line, print_table
from ddrerank.online.clock import spelt
from ddrerank.pipeline.stand_ins import MADE_UP_QUERIES

if TYPE_CHECKING:
    from ddrerank.pipeline.held_changes import HeldChange
    from ddrerank.pipeline.summary import Summary

app = typer.Typer()

_LOOPBACK = "127.0.0.1"


@app.command()
def init(
    paths: Annotated[
        list[str] | None,
        typer.Argument(help="A dbt project, and files of tables, history, staff or lineage."),
    ] = None,
    as_json: opt.AsJson = False,
) -> None:
    """Look at a dbt project or at the files given, and write ddrerank.toml."""
    from ddrerank.pipeline.first_settings import write_first_settings

    findings = write_first_settings(paths or [])
    if as_json:
        return print_json(findings)
    rows = [("Found", each) for each in findings.found]
    rows += [("Would help", each) for each in findings.would_help]
    return print_table([*rows, ("Wrote", "ddrerank.toml. Now run `ddrerank build`.")])


@app.command()
def build(
    items: opt.Items = None,
    events: opt.SeveralEvents = None,
    users: opt.Users = None,
    lineage: opt.Lineage = None,
    force: Annotated[
        bool, typer.Option("--force", help="Publish even if it looks broken.")
    ] = False,
    device: opt.Device = None,
    store: opt.Store = None,
    name: opt.Name = None,
    as_json: opt.AsJson = False,
) -> None:
    """Learn from items and events, fit the weights, and publish."""
    from ddrerank.pipeline.build import build as run

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it clears up as on Ctrl-C.
    summary = run(
        items, events or None, store, name, users=users, lineage=lineage, force=force, device=device
    )
    print_json(summary) if as_json else print_summary(summary)


@app.command("items")
def change_items(
    put: Annotated[str | None, typer.Option(help="A file of new and changed items.")] = None,
    remove: Annotated[list[str] | None, typer.Option(help="The id of an item to remove.")] = None,
    drop: Annotated[list[str] | None, typer.Option(help="Stop holding this item's change.")] = None,
    store: opt.Store = None,
    name: opt.Name = None,
    as_json: opt.AsJson = False,
) -> None:
    """Add, change and remove items between builds. With no option, list the held changes."""
    from ddrerank.pipeline import item_changes

    if drop:
        item_changes.drop_changes(drop, store, name)
        print_line("The next build takes these items from its export.", error=True)
    if put or remove:
        done = item_changes.change_items(put, remove or (), store, name)
        text = f"Added {done.added:,}, changed {done.changed:,} and removed {done.removed:,} items."
        return print_json(done) if as_json else print_line(text)
    held = item_changes.held_changes(store, name)
    if as_json:
        return print_json(held)
    rows = [(each.id, spelt(each.at), _described(each)) for each in held]
    return print_table(rows) if rows else print_line("No change is held.")


@app.command()
def demo(
    console: Annotated[
        bool, typer.Option("--console", help="Then serve the console and an example search page.")
    ] = False,
    port: opt.Port = opt.DEFAULT_PORT,
    store: opt.Store = None,
    name: Annotated[
        str | None, typer.Option(show_default="ddrerank, or demo if that is taken")
    ] = None,
    as_json: opt.AsJson = False,
) -> None:
    """Build a made-up bank's dictionary, and show two people's results for `party`."""
    from ddrerank.pipeline.demo import QUERY, build_demo, compared

    if console:
        extras.require("server", "The console")
    name, summary = build_demo(store, name)
    columns = compared(store, name)
    if as_json:
        print_json(columns)
    else:
        print_line(f"Searching {summary.items:,} items for '{QUERY}':")
        rows = enumerate(zip(*columns.values(), strict=True), 1)
        print_table([("", *columns), *((rank, *row) for rank, row in rows)])
    if console:
        from ddrerank.server.app import run
        from ddrerank.server.example_page import app_with_example

        run(app_with_example(store, name, _LOOPBACK), _LOOPBACK, port)


def print_summary(summary: "Summary") -> None:
    from ddrerank.data.joining import described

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
        rows += [("Note", MADE_UP_QUERIES)] * quality.made_up_queries
    if summary.unmatched:
        rows.append(("Ids", f"Many events found no item. {described(summary.unmatched)}."))
    if summary.lineage_skipped:
        rows.append(
            ("Lineage", f"{summary.lineage_skipped:,} edges name an item that is not found.")
        )
    if summary.teams:
        rows.append(("Teams", f"{summary.teams:,} have three or more members with history."))
    if alike := summary.users_alike:
        remedy = "If each pair is one person, set ignore_user_case = true."
        rows.append(
            ("Users", f"{'; '.join(map(' and '.join, alike))} differ only in case. {remedy}")
        )
    if future := summary.events_from_the_future:
        remedy = "Check their time zone and unit, and this machine's clock."
        rows.append(("Future", f"{future:,} events are dated later than tomorrow. {remedy}"))
    if held := summary.held_changes:
        rows.append(("Held", f"{held:,} item changes that the export lacks; see `ddrerank items`."))
    if summary.outliers:
        remedy = "List scanners and service accounts in exclude_users, under [events]."
        rows.append(("Outliers", f"{_counts(summary.outliers)}. {remedy}"))
    print_table(rows)


def _described(change: "HeldChange") -> str:
    item = change.item
    return " ".join(f"{c}={item[c]}" for c in change.columns) if item else "removed"


def _counts(events: dict[str, int]) -> str:
    return ", ".join(f"{count:,} events ({label})" for label, count in events.items())
