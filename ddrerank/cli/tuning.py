"""The commands under `weights` and `experiment`."""

from typing import Annotated

import typer

from ddrerank.admin.online_metrics import Report
from ddrerank.blend.tuning import Revision, Tuning
from ddrerank.cli import options as opt
from ddrerank.cli.output import print_json, print_line, print_table
from ddrerank.errors import InputError
from ddrerank.intervals import Interval
from ddrerank.ranker import Ranker
from ddrerank.serving.clock import spelt

app = typer.Typer()
weights = typer.Typer(help="Show and change the blend.", no_args_is_help=True)
experiment = typer.Typer(help="Run an A/B test.", no_args_is_help=True)
app.add_typer(weights, name="weights")
app.add_typer(experiment, name="experiment")

Pins = Annotated[list[str] | None, typer.Argument(metavar="SIGNAL=VALUE...")]
Note = Annotated[str, typer.Option(help="Why, for the history.")]
Author = Annotated[str | None, typer.Option(help="Who, if not the account that runs this.")]
Base = Annotated[int | None, typer.Option(help="Refuse if this is not the latest revision.")]


@weights.command()
def show(
    text: Annotated[bool, typer.Option("--text", help="Show boosts, synonyms and rules.")] = False,
    store: opt.Store = None,
    name: opt.Name = None,
    as_json: opt.AsJson = False,
) -> None:
    """Show each signal's weight, where it came from, and what the signal means."""
    with Ranker(store, name) as ranker:
        signals, tuning = ranker.weights.show(), ranker.weights.current().tuning
    text_side = Tuning(boosts=tuning.field_boosts, synonyms=tuning.synonyms, rules=tuning.rules)
    if as_json:
        print_json(text_side.model_dump(exclude={"pins"}) if text else signals)
    elif text:
        print_table(_settings(text_side))
    else:
        print_table((signal, f"{w.value:g}", w.source, w.meaning) for signal, w in signals.items())


@weights.command("set")
def set_weights(
    pins: Pins = None,
    boost: Annotated[list[str] | None, typer.Option(metavar="FIELD=VALUE")] = None,
    synonym: Annotated[
        list[str] | None, typer.Option(metavar="WORD=A,B", help="WORD= removes it.")
    ] = None,
    rule: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=VALUE:FACTOR", help="A factor of 1 removes it."),
    ] = None,
    note: Note = "",
    author: Author = None,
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
            _numbers(pins),
            boosts=_numbers(boost),
            synonyms={word: list(filter(None, others.split(","))) for word, others in meanings},
            rules=[_rule(text) for text in rule or ()],
            note=note,
            author=author,
            base=base,
        )
    print_json(saved) if as_json else _print_revisions([saved])


@weights.command()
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
        change = tuner.rescoring.compare(current.tuning.but(pins=proposed))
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
    return print_line(f"{effect}. {'Pinned.' if publish else 'Add --publish to pin these.'}")


@weights.command()
def reset(
    signals: Annotated[list[str] | None, typer.Argument()] = None,
    text: Annotated[
        bool, typer.Option("--text", help="Clear boosts, synonyms and rules too.")
    ] = False,
    note: Note = "",
    author: Author = None,
    store: opt.Store = None,
    name: opt.Name = None,
    as_json: opt.AsJson = False,
) -> None:
    """Unpin these signals, or all of them."""
    with Ranker(store, name) as ranker:
        saved = ranker.weights.reset(*signals or (), text=text, note=note, author=author)
    print_json(saved) if as_json else _print_revisions([saved])


@weights.command()
def revert(
    number: int,
    note: Note = "",
    author: Author = None,
    store: opt.Store = None,
    name: opt.Name = None,
    as_json: opt.AsJson = False,
) -> None:
    """Go back to the tuning of revision NUMBER; 0 is the untuned state."""
    with Ranker(store, name) as ranker:
        saved = ranker.weights.revert(number, note=note, author=author)
    print_json(saved) if as_json else _print_revisions([saved])


@weights.command()
def history(
    count: Annotated[int, typer.Option(min=1, help="How many to show.")] = 50,
    store: opt.Store = None,
    name: opt.Name = None,
    as_json: opt.AsJson = False,
) -> None:
    """List the changes, newest first."""
    with Ranker(store, name) as ranker:
        revisions = ranker.weights.history(count)
    print_json(revisions) if as_json else _print_revisions(revisions)


@experiment.command()
def start(
    title: str,
    pins: Pins = None,
    impersonal: Annotated[
        bool, typer.Option("--no-personalization", help="The variant ignores each user's history.")
    ] = False,
    author: Author = None,
    store: opt.Store = None,
    name: opt.Name = None,
) -> None:
    """Give half of the users other weights, or no personalisation."""
    if bool(pins) == impersonal:
        raise InputError("Give either the variant's weights or --no-personalization.")
    with Ranker(store, name) as ranker:
        saved = ranker.experiments.start(title, _numbers(pins) or None, author=author)
    _print_revisions([saved])


@experiment.command()
def stop(author: Author = None, store: opt.Store = None, name: opt.Name = None) -> None:
    """Give everyone the tuned weights again."""
    with Ranker(store, name) as ranker:
        _print_revisions([ranker.experiments.stop(author=author)])


@experiment.command()
def report(store: opt.Store = None, name: opt.Name = None, as_json: opt.AsJson = False) -> None:
    """Compare the arms of the running experiment, or of the last one."""
    with Ranker(store, name) as ranker:
        found = ranker.experiments.report()
    if found is None:
        raise InputError("There has been no experiment. Run `ddrerank experiment start`.")
    print_json(found) if as_json else _print_report(found)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{text!r} is not a number. Write it like 0.5.") from None


def _numbers(texts: list[str] | None) -> dict[str, float]:
    return {key: _number(value) for key, value in (opt.pair(t, "NAME=NUMBER") for t in texts or ())}


def _rule(text: str) -> tuple[str, str, float]:
    column, rest = opt.pair(text, "COLUMN=VALUE:FACTOR")
    value, colon, factor = rest.rpartition(":")
    if not colon:
        raise InputError(f"Give the rule {text!r} a factor, as in {text}:0.1.")
    return column, value, _number(factor)


def _settings(tuning: Tuning) -> list[tuple[str, str]]:
    return [
        *(("pin", f"{signal}={value:g}") for signal, value in tuning.pins.items()),
        *(("boost", f"{field}={value:g}") for field, value in tuning.boosts.items()),
        *(("synonym", f"{word}={','.join(others)}") for word, others in tuning.synonyms.items()),
        *(("rule", f"{rule.column}={rule.value}:{rule.factor:g}") for rule in tuning.rules),
    ]


def _print_revisions(revisions: list[Revision]) -> None:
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


def _print_report(found: Report) -> None:
    def spread(interval: Interval) -> str:
        return f"{interval.value:.3f} ({interval.low:.3f} to {interval.high:.3f})"

    counts = {"users": found.users, "lists": found.lists}
    print_line(f"{found.experiment.name}: {found.verdict}")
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
