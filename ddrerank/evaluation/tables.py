"""An evaluation as tables of text, for the terminal and the report."""

import math
from collections.abc import Sequence

import orjson

from ddrerank.evaluation.outcome import Evaluation

Rows = list[list[str]]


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


def worse_rows(found: Evaluation) -> Rows:
    def rank(value: float) -> str:
        return (
            f"{value:,.0f}"
            if math.isfinite(value)
            else "below the cut"
            if found.task == "judged"
            else "not found"
        )

    rows = [
        [each.query or "", each.item, rank(each.before), rank(each.after)] for each in found.worse
    ]
    first = 1 if found.task == "next" else 0
    header = ["query", "item", "rank before", "rank after"]
    return [row[first:] for row in (header, *rows)] if rows else []
