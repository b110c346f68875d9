"""The commands that stand for `Ranker`'s methods."""

from typing import Annotated

import typer

from ddrerank.cli import options as opt
from ddrerank.cli.results import print_result
from ddrerank.limits import DEFAULT_FACET_SIZE
from ddrerank.online.likeness import Likeness
from ddrerank.ranker import Match, Ranker

app = typer.Typer()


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
    facets: opt.Facets = None,
    facet_size: opt.FacetSize = DEFAULT_FACET_SIZE,
    selected: opt.Selected = None,
    highlight: opt.Highlight = False,
    group: opt.Group = False,
    store: opt.Store = None,
    name: opt.Name = None,
    as_json: opt.AsJson = False,
) -> None:
    """Search as USER."""
    with Ranker(store, name) as ranker:
        result = ranker.search(
            *(user, query, size, offset, opt.filters(where), explain, at),
            match=match,
            facets=facets or (),
            facet_size=facet_size,
            selected=opt.filters(selected),
            highlight=highlight,
            group=group,
        )
    print_result(result, offset, as_json)


@app.command()
def suggest(
    user: str,
    typed: Annotated[str, typer.Argument(help="Without it, USER's recent items.")] = "",
    size: opt.Size = 8,
    where: opt.Filter = None,
    at: opt.At = None,
    highlight: opt.Highlight = False,
    group: opt.Group = False,
    store: opt.Store = None,
    name: opt.Name = None,
    as_json: opt.AsJson = False,
) -> None:
    """Complete a name that USER is typing."""
    with Ranker(store, name) as ranker:
        result = ranker.suggest(
            user, typed, size, opt.filters(where), at, highlight=highlight, group=group
        )
    print_result(result, 0, as_json)


@app.command()
def recommend(
    user: str,
    size: opt.Size = 25,
    offset: opt.Offset = 0,
    where: opt.Filter = None,
    exclude: Annotated[list[str] | None, typer.Option(help="An item to leave out.")] = None,
    explain: opt.Explain = False,
    at: opt.At = None,
    facets: opt.Facets = None,
    facet_size: opt.FacetSize = DEFAULT_FACET_SIZE,
    selected: opt.Selected = None,
    group: opt.Group = False,
    store: opt.Store = None,
    name: opt.Name = None,
    as_json: opt.AsJson = False,
) -> None:
    """List what USER is likely to want, with no query."""
    with Ranker(store, name) as ranker:
        result = ranker.recommend(
            *(user, size, offset, opt.filters(where), explain, at, exclude or ()),
            facets=facets or (),
            facet_size=facet_size,
            selected=opt.filters(selected),
            group=group,
        )
    print_result(result, offset, as_json)


@app.command()
def similar(
    items: list[str],
    disliked: Annotated[list[str] | None, typer.Option(help="An item to steer away from.")] = None,
    by: Annotated[Likeness, typer.Option(help="What makes items alike.")] = "all",
    group: opt.Group = False,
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
            items, disliked or (), size, offset, opt.filters(where), explain, at, by=by, group=group
        )
    print_result(result, offset, as_json)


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
