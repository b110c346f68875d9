"""The task `judged`: queries that someone has listed the right items for, with no history."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial

import numpy as np
import pandas as pd

from ddrerank.blend.formula import best_first
from ddrerank.data.catalog import Catalog
from ddrerank.data.table import Table
from ddrerank.errors import InputError
from ddrerank.evaluation.contenders import BLEND, TEXT
from ddrerank.evaluation.outcome import (
    Evaluation,
    Worse,
    by_user,
    verdict,
    with_bounds,
    worst_falls,
)
from ddrerank.models.bm25 import Bm25
from ddrerank.pipeline.local_search import LocalSearch
from ddrerank.types import Floats, Ints

JUDGED_COLUMNS = ("query", "item_id")

# By query, the grade of each of its items' rows. An item that is not listed has grade 0.
Judgements = dict[str, dict[int, float]]


def read_judgements(tables: Iterable[Table], catalog: Catalog) -> Judgements:
    """One row for each query and item. Without a `grade`, each has grade 1."""
    judged: Judgements = defaultdict(dict)
    for table in tables:
        table.require(JUDGED_COLUMNS)
        queries, rows = table.text("query"), catalog.rows(table.text("item_id"))
        grades = table.numbers("grade")
        grades = np.ones(len(table)) if np.isnan(grades).all() else grades
        flagged = partial(pd.Series, index=queries.index)
        table.refuse(queries == "", "query", "is empty. Give the query on each of its rows")
        table.refuse(flagged(rows < 0), "item_id", "is not one of the items. Correct or remove it")
        table.refuse(flagged(np.isnan(grades)), "grade", "is missing. Grade every row, or none")
        table.refuse(flagged(grades < 0), "grade", "is below 0")
        for query, row, grade in zip(queries, rows.tolist(), grades.tolist(), strict=True):
            if grade:
                judged[query][row] = max(grade, judged[query].get(row, 0))
    if not judged:
        raise InputError("No query has an item with a grade above 0. Check --queries.")
    return dict(judged)


def evaluate_judged(
    judged: Judgements, catalog: Catalog, search: LocalSearch, bm25: Bm25, k: int
) -> Evaluation:
    def ours(query: str) -> tuple[Ints, Floats]:
        matches = search.matches(query)
        return matches.rows, matches.logs.round(6)

    tops = {BLEND: _tops(ours, judged, k), TEXT: _tops(bm25.matches, judged, k)}
    estimates, metrics = {}, {}
    for name, lists in tops.items():
        each = [_accuracy(lists[query], grades, k) for query, grades in judged.items()]
        resampled = {
            m: by_user(np.array([v[m] for v in each]), np.arange(len(each))) for m in each[0]
        }
        estimates[name] = resampled["ndcg"]
        metrics[name] = {n: x for m, e in resampled.items() for n, x in with_bounds(m, e).items()}
    return Evaluation(
        task="judged",
        method=f"{len(judged):,} judged queries, cut at k = {k}. They are ranked by text alone.",
        verdict=verdict(estimates, [TEXT], f"NDCG@{k}"),
        deciding="ndcg",
        metrics=dict(sorted(metrics.items(), key=lambda entry: -entry[1]["ndcg"])),
        rivals=[TEXT],
        worse=_worse(judged, tops, catalog),
    )


def _tops(
    ranker: Callable[[str], tuple[Ints, Floats]], queries: Iterable[str], k: int
) -> dict[str, list[int]]:
    found = ((query, *ranker(query)) for query in queries)
    return {query: rows[best_first(scores, k)].tolist() for query, rows, scores in found}


def _accuracy(top: list[int], grades: Mapping[int, float], k: int) -> dict[str, float]:
    def gain(ranked: list[float]) -> float:
        return float(np.dot(ranked, 1 / np.log2(2 + np.arange(len(ranked)))))

    ranks = [rank for rank, row in enumerate(top, 1) if row in grades]
    return {
        "ndcg": gain([grades.get(row, 0) for row in top]) / gain(sorted(grades.values())[::-1][:k]),
        "mrr": 1 / ranks[0] if ranks else 0.0,
        "recall": len(ranks) / len(grades),
        "hit_ratio": float(bool(ranks)),
        "found_nothing": float(not top),
    }


def _worse(
    judged: Judgements, tops: Mapping[str, Mapping[str, list[int]]], catalog: Catalog
) -> list[Worse]:
    def rank(contender: str, query: str, row: int) -> float:
        top = tops[contender][query]
        return top.index(row) + 1 if row in top else np.inf

    every = (
        Worse(query, catalog.ids[row], rank(TEXT, query, row), rank(BLEND, query, row))
        for query, grades in judged.items()
        for row, grade in grades.items()
        if grade == max(grades.values())
    )
    return worst_falls(every)
