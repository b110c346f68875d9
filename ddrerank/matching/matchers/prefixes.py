"""Half-typed words: `party addr` finds `party_address`."""

from ddrerank.matching.matcher import LIKELY, POSSIBLE, Expansion, Matcher, Matching, expansions_to
from ddrerank.text.vocabulary import Vocabulary
from ddrerank.text.words import is_unspaced

_SHORTEST_EARLIER_WORD = 3


class Prefixes(Matcher):
    def expand(self, word: str, is_last: bool, vocabulary: Vocabulary) -> list[Expansion]:
        if is_unspaced(word) or (len(word) < _SHORTEST_EARLIER_WORD and not is_last):
            return []
        strength = LIKELY if is_last or not vocabulary.knows(word) else POSSIBLE
        return expansions_to(vocabulary.starting_with(word), strength, Matching.PREFIX, vocabulary)
