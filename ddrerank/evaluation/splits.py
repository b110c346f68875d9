"""Divide a log into what is learned from and what is asked."""

import itertools
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from ddrerank.config import Section
from ddrerank.data.log import Log, turns


@dataclass(frozen=True)
class Fold:
    train: Log
    test: Log
    # The whole log, where the split is by time: a search may then use every event before it.
    live: Log | None = None

    @property
    def known(self) -> Log:
        return self.live or self.train


class Split(Section):
    """
    - `time`: the last `test_share` of the events, in `folds` periods, each after its past.
    - `last`: each user's `last` events. A user with no more than twice as many is only trained on.
    - `kfold`: `folds` shuffled parts.

    Only `time` keeps the future out of training.
    """

    by: Literal["time", "last", "kfold"] = "time"
    folds: int = Field(5, ge=1, le=100)
    test_share: float = Field(0.2, gt=0, lt=1)
    last: int = Field(25, ge=1)

    def of(self, log: Log, seed: int) -> list[Fold]:
        """The folds that have something to learn from and something to ask."""
        folds = {"time": self._by_time, "last": self._by_last, "kfold": self._shuffled}[self.by]
        return (
            [fold for fold in folds(log, seed) if len(fold.train) and len(fold.test)]
            if len(log)
            else []
        )

    def validation(self, fold: Fold, seed: int) -> list[Fold]:
        """One fold from within this one's training part, on which to choose settings."""
        inner = self.model_copy(update={"folds": 1}) if self.by == "time" else self
        return inner.of(fold.train, seed)[:1]

    def described(self, folds: int) -> str:
        return {
            "time": f"The last {self.test_share:.0%} of the log, in {folds} periods, each after "
            f"training on all before it.",
            "last": f"Each user's last {self.last} events; training sees other users' future.",
            "kfold": f"{folds} shuffled folds; training sees the future.",
        }[self.by]

    def _by_time(self, log: Log, seed: int) -> list[Fold]:
        shares = np.linspace(1 - self.test_share, 1, self.folds + 1)[:-1]
        # Events of one moment stay together.
        cuts = np.searchsorted(log.time, log.time[(shares * len(log)).astype(int)])
        periods = itertools.pairwise([*cuts, len(log)])
        return [Fold(log.take(slice(a)), log.take(slice(a, b)), log) for a, b in periods]

    def _by_last(self, log: Log, seed: int) -> list[Fold]:
        has_enough = np.bincount(log.user)[log.user] > 2 * self.last
        is_test = has_enough & (turns(log.user[::-1])[::-1] < self.last)
        return [Fold(log.take(~is_test), log.take(is_test))]

    def _shuffled(self, log: Log, seed: int) -> list[Fold]:
        part = np.random.default_rng(seed).permutation(len(log)) % self.folds
        return [Fold(log.take(part != n), log.take(part == n)) for n in range(self.folds)]
