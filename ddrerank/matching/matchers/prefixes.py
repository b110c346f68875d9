"""Half-typed words: `party addr` finds `party_address`."""

from collections.abc import Iterator

from ddrerank.matching.matcher import (
    LIKELY,
    POSSIBLE,
    Expansion,
    Matcher,
    Matching,
    expansions_to,
)
from ddrerank.text.vocabulary import Vocabulary
from ddrerank.text.words import is_unspaced, spellings, tokens

# So many words start with one or two letters that suggestions need a tag for those.
LONGEST_TAGGED_START = 2

_START, _FIRST_WORD = "i:", "j:"
_FIRST_WORD_LETTERS = 3
_SHORTEST_EARLIER_WORD = 3


class Prefixes(Matcher):
    def name_tags(self, name: str) -> Iterator[str]:
        words = [word for token in tokens(name) for word in spellings(token)]
        yield from (start_tag(word[: n + 1]) for word in words for n in range(LONGEST_TAGGED_START))
        for first in words[:1]:
            yield from (first_word_tag(first[: n + 1]) for n in range(_FIRST_WORD_LETTERS))

    def expand(self, word: str, is_last: bool, vocabulary: Vocabulary) -> list[Expansion]:
        if is_unspaced(word) or (len(word) < _SHORTEST_EARLIER_WORD and not is_last):
            return []
        strength = LIKELY if is_last or not vocabulary.knows(word) else POSSIBLE
        return expansions_to(
            vocabulary.words.starting_with(word), strength, Matching.PREFIX, vocabulary
        )


def start_tag(letters: str) -> str:
    """Of the items with a word in their name that starts so."""
    return _START + letters


def first_word_tag(start: str) -> str:
    """Of the items whose name starts with the first letters of this."""
    return _FIRST_WORD + start[:_FIRST_WORD_LETTERS]
