from ddrerank.signals.base import ByItem, Context, Signal
from ddrerank.text.query_key import query_key


class OwnChoice(Signal):
    name = "own_choice"
    meaning = "the user chose it for this query before"
    default = 1.0
    reads_query = finds = True

    def values(self, context: Context) -> ByItem:
        asked = query_key(context.query)
        return ByItem({item: 1.0 for key, item in context.profile.choices if key == asked})
