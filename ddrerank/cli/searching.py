"""The commands that stand for `Ranker`'s methods."""

import textwrap
from typing import Annotated

import typer

from ddrerank.blend.explanation import Explanation
from ddrerank.cli import options as opt
from ddrerank.cli.output import print_json, print_line, print_table
from ddrerank.online.results import Result
from ddrerank.ranker import Match, Ranker

app = typer.Typer()

_NOTICEABLE = 0.005


@app.command()
def search(
    user: str,
    query: str,
    size: opt.Size = 10,
    offset: opt.Offset = 0,
    where: opt.Filter = None,
    explain: opt.Explain = False,
    at: opt.At = None,
    match: Annotated[Match, typer.Option(help="With all, every word is required.")] = "any",
    store: opt.Store = None,
    name: opt.Name = None,
    as_json: opt.AsJson = False,
) -> None:
    """Search as USER."""
    with Ranker(store, name) as ranker:
        result = ranker.search(
            user, query, size, offset, opt.filters(where), explain, at, match=match
        )
    _print(result, offset, as_json)


@app.command()
def recommend(
    user: str,
    size: opt.Size = 25,
    offset: opt.Offset = 0,
    where: opt.Filter = None,
    exclude: Annotated[list[str] | None, typer.Option(help="An item to leave out.")] = None,
    explain: opt.Explain = False,
    at: opt.At = None,
    store: opt.Store = None,
    name: opt.Name = None,
    as_json: opt.AsJson = False,
) -> None:
    """List what USER is likely to want, with no query."""
    with Ranker(store, name) as ranker:
        result = ranker.recommend(
            user, size, offset, opt.filters(where), explain, at, exclude or ()
        )
    _print(result, offset, as_json)


@app.command()
def similar(
    items: list[str],
    disliked: Annotated[list[str] | None, typer.Option(help="An item to steer away from.")] = None,
    size: opt.Size = 10,
    offset: opt.Offset = 0,
    where: opt.Filter = None,
    explain: opt.Explain = False,
    at: opt.At = None,
    store: opt.Store = None,
    name: opt.Name = None,
    as_json: opt.AsJson = False,
) -> None:
    """List items like ITEMS."""
    with Ranker(store, name) as ranker:
        result = ranker.similar(
            items, disliked or (), size, offset, opt.filters(where), explain, at
        )
    _print(result, offset, as_json)


@app.command()
def record(
    user: str,
    item: str,
    action: Annotated[str, typer.Option(help="search, click, impression or your own.")] = "click",
    query: Annotated[str | None, typer.Option(help="What the user had typed.")] = None,
    at: opt.At = None,
    event_id: Annotated[str | None, typer.Option(help="Makes a retry safe.")] = None,
    store: opt.Store = None,
    name: opt.Name = None,
) -> None:
    """Record that USER opened ITEM."""
    with Ranker(store, name) as ranker:
        ranker.record(user, item, action, query, at, event_id)


def _print(result: Result, offset: int, as_json: bool) -> None:
    if as_json:
        return print_json(result)
    print_table(
        (
            f"{rank:>3}",
            hit.id,
            f"{hit.score:9.4g}",
            _factors(hit.explanation)
            if hit.explanation
            else textwrap.shorten(hit.source.get("description") or "", 60, placeholder="..."),
        )
        for rank, hit in enumerate(result.hits, offset + 1)
    )
    if result.notice:
        print_line(result.notice)
    total = f"{result.total:,}{'' if result.total_is_exact else '+'}"
    loosely = (
        "" if result.matching in (None, "exact") else f", the first as a {result.matching} match"
    )
    personal = "personalised" if result.personalized else f"not personalised: {result.reason}"
    return print_line(f"{total} found{loosely}; {personal}")


def _factors(why: Explanation) -> str:
    factors = {name: share.factor for name, share in why.signals.items()} | why.rules
    shown = sorted(factors.items(), key=lambda entry: -entry[1])
    parts = [f"{name} {factor:.3g}" for name, factor in shown if abs(factor - 1) > _NOTICEABLE]
    synonyms = [f" ({word} = {', '.join(others)})" for word, others in why.synonyms.items()]
    return " x ".join([f"= text {why.text_score:.3g}{''.join(synonyms)}", *parts])
