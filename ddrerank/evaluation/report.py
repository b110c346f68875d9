"""An evaluation as one HTML page that needs nothing else."""

from collections.abc import Iterable, Mapping
from html import escape
from pathlib import Path

from ddrerank.evaluation.charts import chart, line_class
from ddrerank.evaluation.glossary import contender_meaning, metric_meaning
from ddrerank.evaluation.outcome import Evaluation
from ddrerank.evaluation.tables import Rows, metric_rows, signal_rows, tuned_rows, worse_rows
from ddrerank.online.clock import spelt

_CURVES_SHOWN = 8
_METRICS_PER_TABLE = 4  # As many as fit on a phone.


def page(found: Evaluation) -> str:
    has_queries, unit = found.task != "next", "queries" if found.task == "judged" else "users"
    plainest = "BM25" if has_queries else "the user's own frequency"
    sections = [
        _section(
            "Results", f"In brackets is the 95% interval, from resampling {unit}.", _results(found)
        ),
        _section(
            "Who competes",
            "A rival is a plain method that needs no model, and is there to be beaten.",
            _definitions({name: contender_meaning(name, found.task) for name in found.metrics}),
        ),
        _section(
            "Curves over k", "The best contenders and the rivals, which are dashed.", _curves(found)
        ),
        _section(
            "What each signal adds to the blend",
            "The loss when its weight alone is set to zero. A model's signal gets a weight only "
            "where it clearly helps.",
            _table(signal_rows(found)),
        ),
        _section("Tuned settings", "Put them under [model.<name>].", _table(tuned_rows(found))),
        _section(
            "Searches that got worse" if has_queries else "Items that ranked worse",
            f"The largest falls in rank, from {plainest} to ddrerank.",
            _table(worse_rows(found)),
        ),
    ]
    caveat = f'<p class="caveat">{escape(found.caveat)}</p>' if found.caveat else ""
    style = Path(__file__).with_name("report.css").read_text("utf-8")
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8">'
        f'<meta name="viewport" content="width=device-width"><title>ddrerank: {found.task}</title>'
        f"<style>{style}</style><h1>ddrerank evaluation: {found.task}</h1>"
        f'<p class="note">Made on {spelt(found.made_at)}. {escape(found.data)}</p>'
        f'<p class="verdict">{escape(found.verdict)}</p><p class="note">{escape(found.method)}</p>'
        f"{caveat}{''.join(sections)}</html>\n"
    )


def _section(title: str, note: str, content: str) -> str:
    return content and f'<h2>{title}</h2><p class="note">{escape(note)}</p>{content}'


def _results(found: Evaluation) -> str:
    """Several narrow tables, each with its metrics explained. The deciding one comes first."""
    deciding = [name for name in found.columns() if name.startswith(found.deciding)]
    others = [name for name in found.columns() if name not in deciding]
    starts = range(0, len(others), _METRICS_PER_TABLE)
    tables = (
        _table(metric_rows(found, names)) + _definitions({n: metric_meaning(n) for n in names})
        for names in (deciding, *(others[start:][:_METRICS_PER_TABLE] for start in starts))
    )
    return f'<div class="pairs">{"".join(f"<div>{each}</div>" for each in tables)}</div>'


def _definitions(meanings: Mapping[str, str]) -> str:
    entries = (f"<li><b>{escape(name)}</b>: {escape(text)}</li>" for name, text in meanings.items())
    return f'<ul class="note">{"".join(entries)}</ul>'


def _table(rows: Rows) -> str:
    def row(cells: Iterable[str], kind: str) -> str:
        return f"<tr>{''.join(f'<{kind}>{escape(cell)}</{kind}>' for cell in cells)}</tr>"

    if not rows:
        return ""
    body = "".join(row(cells, "td") for cells in rows[1:])
    return f"<table>{row(rows[0], 'th')}{body}</table>"


def _curves(found: Evaluation) -> str:
    if not found.curves:
        return ""
    models = [name for name in found.metrics if name not in found.rivals]
    shown = [*models[: _CURVES_SHOWN - len(found.rivals)], *found.rivals]
    lines = {metric: {name: each[name] for name in shown} for metric, each in found.curves.items()}
    legend = "".join(
        f'<span><svg width="24" height="8">'
        f'<line class="{line_class(number, name in found.rivals)}" '
        f'x2="24" y1="4" y2="4"/></svg> {escape(name)}</span> '
        for number, name in enumerate(shown)
    )
    charts = [
        chart(lines["k"], lines[m], ("k", m), found.rivals)
        for m in (found.deciding, "recall", "precision")
    ]
    roc = ("false positive rate", "ROC: recall, up to the largest k")
    charts.append(chart(lines["false_positive_rate"], lines["recall"], roc, found.rivals))
    return f'<p class="legend">{legend}</p><div class="pairs">{"".join(charts)}</div>'
