from ddrerank.signals.base import ByParent, Context, Signal
from ddrerank.signals.recency import recency

_LATEST_PARENTS = 24
_EVER_USED = 3.0  # What any past use adds, however old, on the scale of `recency`.


class Parent(Signal):
    name = "parent"
    meaning = "the user was in its schema lately"
    default, floor = 0.3, 0.05

    def values(self, context: Context) -> ByParent:
        found: dict[str, float] = {}
        for use in context.profile.uses:
            if use.parent and use.parent not in found and len(found) < _LATEST_PARENTS:
                found[use.parent] = _EVER_USED + recency(context.now - use.last)
        return ByParent(found)
