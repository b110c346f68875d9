from ddrerank.signals.base import ByItem, Context, Signal


class Opened(Signal):
    name = "opened"
    meaning = "the user has opened it before"
    default, floor = 1.5, 0.3

    def values(self, context: Context) -> ByItem:
        return ByItem({use.item: 1.0 for use in context.profile.uses})
