"""The commands that erase a person, and that keep them out or let them back in."""

import typer

from ddrerank.cli import options as opt
from ddrerank.cli.output import print_json, print_line
from ddrerank.ranker import Ranker

app = typer.Typer()


@app.command()
def forget(
    user: str, store: opt.Store = None, name: opt.Name = None, as_json: opt.AsJson = False
) -> None:
    """Erase USER's history, for good. Exports no longer count for them, until opt-in."""
    with Ranker(store, name) as ranker:
        done = ranker.forget(user)
    print_json(done) if as_json else print_line(str(done))


@app.command()
def opt_out(
    user: str, store: opt.Store = None, name: opt.Name = None, as_json: opt.AsJson = False
) -> None:
    """Erase USER's history, and keep nothing more of theirs, until opt-in."""
    with Ranker(store, name) as ranker:
        done = ranker.opt_out(user)
    print_json(done) if as_json else print_line(f"{done} Nothing more will be kept.")


@app.command()
def opt_in(user: str, store: opt.Store = None, name: opt.Name = None) -> None:
    """Let USER's events count from now on. Nothing that was erased comes back."""
    with Ranker(store, name) as ranker:
        ranker.opt_in(user)
    print_line(f"Events of {user!r} count from now on.")
