"""Ask each signal for what it needs from a build."""

from collections.abc import Callable

import numpy as np

from ddrerank.data.log import Dataset
from ddrerank.signals import built_in
from ddrerank.signals.base import ItemSignal
from ddrerank.types import Floats, Json

_NEGLIGIBLE = 0.02


def item_signals(data: Dataset) -> list[ItemSignal]:
    return [signal for signal in built_in(data.extras) if isinstance(signal, ItemSignal)]


def item_numbers(data: Dataset, clock: float) -> dict[str, Floats]:
    """Each item's number for each per-item signal, as of `clock`."""
    numbers = {
        signal.name: signal.item_numbers(data, clock).round(3) for signal in item_signals(data)
    }
    # Tiny numbers become zero. The engine stores no zeros, so it then has fewer items to score.
    return {name: np.where(x < _NEGLIGIBLE, 0, x).astype(np.float32) for name, x in numbers.items()}


def learned_tables(data: Dataset, user_key: Callable[[str], str]) -> Json:
    """What each signal keeps with the build, by the signal's name."""
    learned = {signal.name: signal.learn(data, user_key) for signal in built_in(data.extras)}
    return {name: table for name, table in learned.items() if table is not None}
