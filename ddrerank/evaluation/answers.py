"""Collect every contender's answers, and sum them up."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from ddrerank.data.log import Dataset
from ddrerank.evaluation.contenders import BLEND, RIVALS, TEXT
from ddrerank.evaluation.metrics import Answer, Rankings, variety
from ddrerank.evaluation.outcome import (
    Evaluation,
    Worse,
    by_user,
    verdict,
    with_bounds,
    worst_falls,
)
from ddrerank.evaluation.queries import EvalQuery
from ddrerank.intervals import Interval
from ddrerank.types import Floats

DECIDING = {"search": "mrr", "next": "ndcg"}

_MOST_CURVE_POINTS = 25


class Answers:
    def __init__(self, task: str, k: int, data: Dataset) -> None:
        self._task, self._k, self._data = task, k, data
        self._deciding = DECIDING[task]
        self.weights: Mapping[str, float] = {}
        self.questions: list[EvalQuery] = []
        self.answers: dict[str, list[Answer]] = defaultdict(list)
        self._without: dict[str, list[Floats]] = defaultdict(list)

    def add(
        self, question: EvalQuery, answers: Mapping[str, Answer], without: Mapping[str, Floats]
    ) -> None:
        """`without` holds the blend's ranks without each of its signals."""
        self.questions.append(question)
        for name, answer in answers.items():
            self.answers[name].append(answer)
        for signal, ranks in without.items():
            self._without[signal].append(ranks)

    def summed_up(self, method: str, vectors: Floats) -> Evaluation:
        """`vectors` are the items' content vectors, by which diversity is measured."""
        deciding = {
            name: self._resampled(self._gains([answer.ranks for answer in answers]))
            for name, answers in self.answers.items()
        }
        order = sorted(deciding, key=lambda name: -deciding[name][0])
        metrics = {name: self._metrics(name, vectors) for name in order}
        without = {name: self._resampled(self._gains(each)) for name, each in self._without.items()}
        signals = {
            signal: (self.weights[signal], Interval.of(deciding[BLEND] - gains))
            for signal, gains in without.items()
        }
        metrics[BLEND] |= {f"adds_{signal}": gain.value for signal, (_, gain) in signals.items()}
        rivals = [name for name in RIVALS if name in metrics]
        asked = "searches" if self._task == "search" else "lists"
        users = len({question.user for question in self.questions})
        counted = f"{len(self.questions):,} {asked} of {users:,} users"
        return Evaluation(
            task=self._task,
            method=f"{counted}, cut at k = {self._k}. {method}",
            verdict=verdict(deciding, rivals, f"{self._deciding.upper()}@{self._k}"),
            deciding=self._deciding,
            metrics=metrics,
            rivals=rivals,
            curves=self._curves(order),
            signals=signals,
            worse=self._worse(),
        )

    def _gains(self, ranks: Sequence[Floats]) -> Floats:
        return Rankings(ranks).accuracy(self._k)[self._deciding]

    def _resampled(self, values: Floats) -> Floats:
        return by_user(values, np.array([question.user for question in self.questions]))

    def _metrics(self, name: str, vectors: Floats) -> dict[str, float]:
        answers, deciding = self.answers[name], self._deciding
        pairs = list(zip(self.questions, answers, strict=True))
        accuracy = Rankings([answer.ranks for answer in answers]).accuracy(self._k)
        columns = {
            deciding: accuracy[deciding],
            f"{deciding}_repeat": self._gains([a.ranks[q.is_repeat] for q, a in pairs]),
            f"{deciding}_first": self._gains([a.ranks[~q.is_repeat] for q, a in pairs]),
            **accuracy,
            "auc": np.array([answer.auc for answer in answers]),
        }
        metrics: dict[str, float] = {}
        for metric, values in columns.items():
            metrics |= with_bounds(metric, self._resampled(values))
        return metrics | variety(
            [a.top for a in answers], [q.user for q in self.questions], vectors
        )

    def _curves(self, order: Sequence[str]) -> dict[str, dict[str, list[float]]]:
        cuts = np.unique(np.linspace(1, self._k, _MOST_CURVE_POINTS).round().astype(int)).tolist()
        curves: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for name in order:
            rankings = Rankings([answer.ranks for answer in self.answers[name]])
            candidates = np.array([answer.candidates for answer in self.answers[name]])
            for k in cuts:
                accuracy, rates = rankings.accuracy(k), rankings.false_positive_rates(candidates, k)
                point = {m: accuracy[m] for m in (self._deciding, "precision", "recall")}
                for metric, values in (point | {"false_positive_rate": rates, "k": k}).items():
                    curves[metric][name].append(float(np.mean(values)))
        return {metric: dict(lines) for metric, lines in curves.items()}

    def _worse(self) -> list[Worse]:
        plain, ids = TEXT if TEXT in self.answers else "own_frequency", self._data.catalog.ids
        found = [
            Worse(question.query, ids[item], float(before), float(after))
            for question, old, new in zip(
                self.questions, self.answers[plain], self.answers[BLEND], strict=True
            )
            for item, before, after in zip(question.relevant, old.ranks, new.ranks, strict=True)
            if before <= self._k
        ]
        return worst_falls(found)
