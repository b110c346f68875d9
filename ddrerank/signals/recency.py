import math

from ddrerank.signals.base import ByItem, Context, Signal
from ddrerank.types import DAY


class Recency(Signal):
    name = "recency"
    meaning = "the user opened it lately"
    default, floor = 0.2, 0.05

    def values(self, context: Context) -> ByItem:
        return ByItem({use.item: recency(context.now - use.last) for use in context.profile.uses})


def recency(seconds: float) -> float:
    """About 8 within the hour, 4.6 after a day, 1.5 after a month, 0.2 after a year."""
    return math.log1p(100 / (max(seconds, 0) / DAY + 0.02))
