"""The commands that look after a store, and serve it."""

import logging
import os
import sys
from contextlib import closing
from typing import Annotated

import typer

from ddrerank import extras
from ddrerank.admin import status as health
from ddrerank.admin.jobs import JobLog
from ddrerank.cli import options as opt
from ddrerank.cli.output import print_json, print_line, print_table
from ddrerank.config import PREFIX
from ddrerank.errors import SettingsError, StoreError
from ddrerank.online.clock import spelt
from ddrerank.stores import open_store

app = typer.Typer()

UNHEALTHY_EXIT_CODE = 2

HostIdField = Annotated[str, typer.Option(help="The host's field that holds each item_id.")]


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="Any but loopback needs a token.")] = "127.0.0.1",
    port: opt.Port = opt.DEFAULT_PORT,
    store: opt.Store = None,
    name: opt.Name = None,
) -> None:
    """Serve the HTTP API and the console."""
    extras.require("server", "ddrerank serve")
    from ddrerank.server.app import serve as run

    run(store, name, host, port)


@app.command()
def attach(
    index: Annotated[str, typer.Option(help="The host's index, alias or pattern.")],
    id_field: HostIdField = "_id",
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show what would change.")
    ] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Remove the fields again.")] = False,
    store: opt.Store = None,
    name: opt.Name = None,
    as_json: opt.AsJson = False,
) -> None:
    """Add the per-item fields to a host's documents."""
    from ddrerank.admin.attach import attach as run

    done = run(index, id_field, store, name, dry_run=dry_run, undo=undo)
    if as_json:
        return print_json(done)
    verb = "Would change" if dry_run else "Changed"
    mapping = ", and add the field 'ddrerank' to the mapping" if done.mapping and dry_run else ""
    print_line(f"{verb} {done.changed:,} documents of {index}{mapping}.")
    left = {
        "up to date": done.up_to_date,
        "not in the build": done.unknown,
        "kept changing": done.contended,
    }
    return print_table((f"{count:,}", why) for why, count in left.items() if count)


@app.command()
def status(
    max_age: Annotated[
        float, typer.Option(help="Hours after which a build is too old.")
    ] = health.DEFAULT_MAX_AGE_HOURS,
    store: opt.Store = None,
    name: opt.Name = None,
    as_json: opt.AsJson = False,
) -> None:
    """Show what is served. Exits 1 if nothing is, and 2 if there is any other problem."""
    opened, settings = open_store(store, name=name)
    with closing(opened):
        found = health.status(opened, settings, max_age)
    size = f", {found.size_in_bytes / 1e6:,.1f} MB" if found.size_in_bytes else ""
    rows = [
        ("Serving", f"build {found.build}, made {spelt(found.built_at)}"),
        ("Holds", f"{found.items:,} items, {found.users:,} users, {found.events:,} events{size}"),
        ("Previous", found.previous or "none kept"),
        *(("Last job", f"{job.state} {spelt(job.ended or job.started)}") for job in found.jobs[:1]),
        *(("Problem", problem) for problem in found.problems),
    ]
    print_json(found) if as_json else print_table(rows)
    raise typer.Exit(UNHEALTHY_EXIT_CODE if found.problems else 0)


@app.command()
def rollback(
    older_columns: Annotated[
        bool, typer.Option("--older-columns", help="Also restore the items as they were then.")
    ] = False,
    store: opt.Store = None,
    name: opt.Name = None,
    as_json: opt.AsJson = False,
) -> None:
    """Serve what the previous build learned, with the items as they are now."""
    from ddrerank.pipeline.rollback import rollback as run

    with closing(open_store(store, name=name)[0]) as opened:
        build = run(opened, older_columns=older_columns).build
    print_json({"build": build}) if as_json else print_line(f"Serving build {build}.")


@app.command()
def repair(
    accept_loss: Annotated[
        bool, typer.Option("--accept-loss", help="Go on even if the state is lost.")
    ] = False,
    store: opt.Store = None,
    name: opt.Name = None,
) -> None:
    """Make lost indices or files again, and write lost erasures from their copy."""
    from ddrerank.pipeline.repair import repair as run

    with closing(open_store(store, name=name)[0]) as opened:
        print_line(run(opened, accept_loss=accept_loss))


@app.command()
def migrate(store: opt.Store = None, name: opt.Name = None, as_json: opt.AsJson = False) -> None:
    """Bring a store of an earlier release to this one's format. It is safe to repeat."""
    from ddrerank.pipeline.migration import migrate as run

    done = run(store, name)
    converted = f"Converted {len(done.converted)} build(s)." if done.converted else "Nothing to do."
    print_json(done) if as_json else print_line(f"{converted} Serving build {done.build}.")


@app.command()
def doctor(
    index: Annotated[str | None, typer.Option(help="Also check this index of a host.")] = None,
    id_field: HostIdField = "_id",
    store: opt.Store = None,
    name: opt.Name = None,
    as_json: opt.AsJson = False,
) -> None:
    """Check the connection, version, privileges, mappings, scripts and extras."""
    from ddrerank.pipeline.doctor import examine

    logging.getLogger("ddrerank").setLevel(logging.WARNING)  # It makes a build of its own.
    opened, settings = open_store(store, name=name)
    with closing(opened):
        findings = examine(opened, settings, index, id_field)
    rows = [("ok" if each.ok else "FAILED", each.check, each.detail) for each in findings]
    print_json(findings) if as_json else print_table(rows)
    raise typer.Exit(0 if all(each.ok for each in findings) else 1)


@app.command()
def schedule(
    cron: Annotated[str | None, typer.Option(show_default="0 2 * * *")] = None,
    time_zone: Annotated[str | None, typer.Option(show_default="UTC")] = None,
    items: opt.Items = None,
    events: opt.Events = None,
    store: opt.Store = None,
    name: opt.Name = None,
) -> None:
    """Build on a schedule, until stopped."""
    from ddrerank.pipeline.schedule import Scheduler

    given = {key: value for key, value in {"cron": cron, "time_zone": time_zone}.items() if value}
    opened, settings = open_store(store, name=name, schedule=given)
    if not (items or settings.items.is_given):
        raise SettingsError("No items were given. Pass --items, or set [items] in ddrerank.toml.")
    paths = [
        f"--{option}={path}" for option, path in (("items", items), ("events", events)) if path
    ]
    # A URL may hold a password, which other accounts could read from a command line.
    chosen = {f"{PREFIX}STORE": settings.store, f"{PREFIX}NAME": settings.name}
    chosen[f"{PREFIX}CLOUD_ID"] = ""  # The store's URL stands for it.
    command = [sys.executable, "-m", "ddrerank", "build", *paths]
    scheduler = Scheduler(settings.schedule, command, os.environ | chosen)
    with closing(opened):
        try:
            last_success = JobLog(opened, settings).last_success()
        except StoreError as error:
            print_line(f"Warning: {error}", error=True)
            last_success = None
    scheduler.run(last_success)
