import math

from ddrerank.signals.base import ByItem, Context, Signal


class Frequency(Signal):
    name = "frequency"
    meaning = "the user has opened it often"
    default, floor = 0.5, 0.1

    def values(self, context: Context) -> ByItem:
        return ByItem({use.item: math.log1p(use.times) for use in context.profile.uses})
