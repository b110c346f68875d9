"""An evaluation as tables of text, and as one HTML page that needs nothing else."""

import math
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

import orjson

from ddrerank.evaluation.charts import chart, line_class
from ddrerank.evaluation.outcome import Evaluation

Rows = list[list[str]]

_CURVES_SHOWN = 8


def metric_rows(found: Evaluation, columns: Sequence[str]) -> Rows:
    labels = {name: f"{name} (rival)" if name in found.rivals else name for name in found.metrics}
    return [["", *columns], *([labels[n], *(found.cell(n, c) for c in columns)] for n in labels)]


def signal_rows(found: Evaluation) -> Rows:
    rows = [
        [name, f"{weight:g}", f"{gain.value:+.3f} ({gain.low:+.3f} to {gain.high:+.3f})"]
        for name, (weight, gain) in sorted(
            found.signals.items(), key=lambda each: -each[1][1].value
        )
    ]
    return [["signal", "weight", f"adds to {found.deciding}"], *rows] if rows else []


def tuned_rows(found: Evaluation) -> Rows:
    rows = [[name, orjson.dumps(best).decode()] for name, best in found.tuned.items() if best]
    return [["model", "settings chosen on the validation part"], *rows] if rows else []


def page(found: Evaluation) -> str:
    apart = " _repeat is for items that the user had opened before, and _first for the others."
    plainest = "BM25" if found.task == "search" else "the user's own frequency"
    sections = [
        _section(
            "Results",
            "In brackets is the 95% interval, from resampling users." + apart * bool(found.curves),
            _table(metric_rows(found, found.columns())),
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
            "Searches that got worse" if found.task == "search" else "Items that ranked worse",
            f"The largest falls in rank, from {plainest} to ddrerank.",
            _table(_worse_rows(found)),
        ),
    ]
    style = Path(__file__).with_name("report.css").read_text("utf-8")
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8">'
        f'<meta name="viewport" content="width=device-width"><title>ddrerank: {found.task}</title>'
        f"<style>{style}</style><h1>ddrerank evaluation: {found.task}</h1>"
        f'<p class="verdict">{escape(found.verdict)}</p><p class="note">{escape(found.method)}</p>'
        f"{''.join(sections)}</html>\n"
    )


def _section(title: str, note: str, content: str) -> str:
    return content and f'<h2>{title}</h2><p class="note">{escape(note)}</p>{content}'


def _table(rows: Rows) -> str:
    def row(cells: Iterable[str], kind: str) -> str:
        return f"<tr>{''.join(f'<{kind}>{escape(cell)}</{kind}>' for cell in cells)}</tr>"

    if not rows:
        return ""
    body = "".join(row(cells, "td") for cells in rows[1:])
    return f'<div class="scroll"><table>{row(rows[0], "th")}{body}</table></div>'


def _worse_rows(found: Evaluation) -> Rows:
    def rank(value: float) -> str:
        return f"{value:,.0f}" if math.isfinite(value) else "not found"

    rows = [
        [each.query or "", each.item, rank(each.before), rank(each.after)] for each in found.worse
    ]
    first = 0 if found.task == "search" else 1
    return (
        [row[first:] for row in (["query", "item", "rank before", "rank after"], *rows)]
        if rows
        else []
    )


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
    return f'<p class="legend">{legend}</p><div class="charts">{"".join(charts)}</div>'
