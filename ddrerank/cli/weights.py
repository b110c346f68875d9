"""The commands under `weights`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer

from ddrerank.admin.review import review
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
    with _changing(store, name) as ranker:
        saved = ranker.weights.set(
            opt.numbers(pins),
            boosts=opt.numbers(boost),
            synonyms=_synonyms(synonym or ()),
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
    with (_changing if publish else Ranker)(store, name) as ranker:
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
    print_line(f"{effect}. {change.verdict.words}")
    pinning = "Pinned" if publish else "Add --publish to pin these"
    return print_line(f"{pinning}. A pinned weight no longer follows the builds' own fits.")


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
    with _changing(store, name) as ranker:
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
    with _changing(store, name) as ranker:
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
    rows = (
        (each.number, spelt(each.at), each.author, "; ".join(map(str, each.changes)), each.note)
        for each in revisions
    )
    print_json(revisions) if as_json else print_table(rows)


@contextmanager
def _changing(store: str | None, name: str | None) -> Iterator[Ranker]:
    """Afterwards, says if nothing changed, or if the change may not do what was meant."""
    with Ranker(store, name) as ranker:
        before = ranker.weights.current()
        yield ranker
        if (after := ranker.weights.current()) == before:
            print_line("That is live already, so nothing was saved.", error=True)
        else:
            for warning in review(ranker.services, after.tuning).warnings:
                print_line(f"Warning: {warning}", error=True)


def _synonyms(texts: Sequence[str]) -> dict[str, list[str]]:
    """A word that is given twice has the meanings of both."""
    found = defaultdict[str, list[str]](list)
    for word, meanings in (opt.pair(text, "WORD=A,B") for text in texts):
        found[word] += [each for each in meanings.split(",") if each and each not in found[word]]
    return found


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
