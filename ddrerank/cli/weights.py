"""The commands under `weights`."""

from typing import Annotated

import typer

from ddrerank.blend.tuning import Revision, Tuning
from ddrerank.cli import options as opt
from ddrerank.cli.output import print_json, print_line, print_table
from ddrerank.errors import InputError
from ddrerank.matching.text_score import boosts_in_use
from ddrerank.online.clock import spelt
from ddrerank.pipeline.stand_ins import MADE_UP_QUERIES
from ddrerank.ranker import Ranker

app = typer.Typer(help="Show and change the blend.", no_args_is_help=True)

Note = Annotated[str, typer.Option(help="Why, for the history.")]
Base = Annotated[int | None, typer.Option(help="Refuse if this is not the latest revision.")]


@app.command()
def show(
    text: Annotated[bool, typer.Option("--text", help="Show boosts, synonyms and rules.")] = False,
    store: opt.Store = None,
    name: opt.Name = None,
    as_json: opt.AsJson = False,
) -> None:
    """Show each signal's weight, where it came from, and what the signal means."""
    with Ranker(store, name) as ranker:
        signals, tuning = ranker.weights.show(), ranker.weights.current().tuning
        boosts = boosts_in_use(ranker.services.watcher.current().manifest.semantic) | tuning.boosts
    text_side = Tuning(boosts=boosts, synonyms=tuning.synonyms, rules=tuning.rules)
    if as_json:
        print_json(text_side.model_dump(exclude={"pins"}) if text else signals)
    elif text:
        print_table(_settings(text_side))
    else:
        print_table((signal, f"{w.value:g}", w.source, w.meaning) for signal, w in signals.items())


@app.command("set")
def set_weights(
    pins: opt.Pins = None,
    boost: Annotated[list[str] | None, typer.Option(metavar="FIELD=VALUE")] = None,
    synonym: Annotated[
        list[str] | None, typer.Option(metavar="WORD=A,B", help="WORD= removes it.")
    ] = None,
    rule: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=VALUE:FACTOR", help="A factor of 1 removes it."),
    ] = None,
    note: Note = "",
    author: opt.Author = None,
    base: Base = None,
    store: opt.Store = None,
    name: opt.Name = None,
    as_json: opt.AsJson = False,
) -> None:
    """Pin weights, or set field boosts, synonyms and house rules."""
    if not (pins or boost or synonym or rule):
        raise InputError("Give something to set, such as recency=0.5.")
    meanings = (opt.pair(text, "WORD=A,B") for text in synonym or ())
    with Ranker(store, name) as ranker:
        saved = ranker.weights.set(
            opt.numbers(pins),
            boosts=opt.numbers(boost),
            synonyms={word: list(filter(None, others.split(","))) for word, others in meanings},
            rules=[_rule(text) for text in rule or ()],
            note=note,
            author=author,
            base=base,
        )
    print_json(saved) if as_json else print_revisions([saved])


@app.command()
def fit(
    publish: Annotated[bool, typer.Option("--publish", help="Pin the proposed weights.")] = False,
    store: opt.Store = None,
    name: opt.Name = None,
    as_json: opt.AsJson = False,
) -> None:
    """Propose weights from the served build's past searches."""
    with Ranker(store, name) as ranker:
        tuner, current = ranker.weights, ranker.weights.current()
        served, proposed = tuner.show(), tuner.fit()
        change = tuner.what_if.compare(current.tuning.but(pins=proposed))
        if publish:
            tuner.set(proposed, note="Fitted", base=current.number)
    if as_json:
        return print_json(proposed)
    rows = [
        (signal, f"{served[signal].value:g}", f"{value:g}") for signal, value in proposed.items()
    ]
    print_table([("signal", "was" if publish else "served", "fitted"), *rows])
    effect = (
        f"MRR@10 {change.before:.3f} to {change.after:.3f} on {change.searches:,} held-out searches"
    )
    if change.made_up_queries:
        print_line(MADE_UP_QUERIES)
    return print_line(f"{effect}. {'Pinned.' if publish else 'Add --publish to pin these.'}")


@app.command()
def reset(
    signals: Annotated[list[str] | None, typer.Argument()] = None,
    text: Annotated[
        bool, typer.Option("--text", help="Clear boosts, synonyms and rules too.")
    ] = False,
    note: Note = "",
    author: opt.Author = None,
    store: opt.Store = None,
    name: opt.Name = None,
    as_json: opt.AsJson = False,
) -> None:
    """Unpin these signals, or all of them."""
    with Ranker(store, name) as ranker:
        saved = ranker.weights.reset(*signals or (), text=text, note=note, author=author)
    print_json(saved) if as_json else print_revisions([saved])


@app.command()
def revert(
    number: int,
    note: Note = "",
    author: opt.Author = None,
    store: opt.Store = None,
    name: opt.Name = None,
    as_json: opt.AsJson = False,
) -> None:
    """Go back to the tuning of revision NUMBER; 0 is the untuned state."""
    with Ranker(store, name) as ranker:
        saved = ranker.weights.revert(number, note=note, author=author)
    print_json(saved) if as_json else print_revisions([saved])


@app.command()
def history(
    count: Annotated[int, typer.Option(min=1, help="How many to show.")] = 50,
    store: opt.Store = None,
    name: opt.Name = None,
    as_json: opt.AsJson = False,
) -> None:
    """List the changes, newest first."""
    with Ranker(store, name) as ranker:
        revisions = ranker.weights.history(count)
    print_json(revisions) if as_json else print_revisions(revisions)


def _rule(text: str) -> tuple[str, str, float]:
    column, rest = opt.pair(text, "COLUMN=VALUE:FACTOR")
    value, colon, factor = rest.rpartition(":")
    if not colon:
        raise InputError(f"Give the rule {text!r} a factor, as in {text}:0.1.")
    return column, value, opt.number(factor)


def _settings(tuning: Tuning) -> list[tuple[str, str]]:
    return [
        *(("pin", f"{signal}={value:g}") for signal, value in tuning.pins.items()),
        *(("boost", f"{field}={value:g}") for field, value in tuning.boosts.items()),
        *(("synonym", f"{word}={','.join(others)}") for word, others in tuning.synonyms.items()),
        *(("rule", f"{rule.column}={rule.value}:{rule.factor:g}") for rule in tuning.rules),
    ]


def print_revisions(revisions: list[Revision]) -> None:
    print_table(
        (
            r.number,
            spelt(r.at),
            r.author,
            " ".join(s for _, s in _settings(r.tuning)) or "untuned",
            r.note,
        )
        for r in revisions
    )
