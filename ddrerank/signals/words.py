from ddrerank.features.items import TYPICAL_RARITY
from ddrerank.features.sparse import strongest, weighted_sum
from ddrerank.features.users import Attention
from ddrerank.signals.base import ByTag, Context, Signal

_WORDS_KEPT = 10


class Words(Signal):
    name = "words"
    meaning = "shares rare words with the user's recent items"
    default = 0.8

    def user_features(self, attention: Attention) -> dict[str, float]:
        rarity = {tag: value for item, _ in attention for tag, value in item.words.items()}
        sums = weighted_sum((item.words, share) for item, share in attention)
        # Squaring a word's share favours the words that most of the items have.
        squared = {tag: x * abs(x) / rarity[tag] / TYPICAL_RARITY for tag, x in sums.items()}
        return {tag: round(value, 4) for tag, value in strongest(squared, _WORDS_KEPT).items()}

    def values(self, context: Context) -> ByTag:
        return ByTag(context.profile.features.get(self.name, {}))
