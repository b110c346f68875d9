"""What a half-typed name may become. Each further letter only narrows the matches."""

from collections.abc import Sequence

from ddrerank.matching.matchers.names import whole_name_tag
from ddrerank.matching.matchers.prefixes import LONGEST_TAGGED_START, first_word_tag, start_tag
from ddrerank.matching.text_score import WORDS, Points, TextScore
from ddrerank.text.conditions import Condition, all_of, any_of, one_of_items
from ddrerank.text.tags import Field
from ddrerank.text.vocabulary import Vocabulary
from ddrerank.text.words import typed_words

_MOST_WORDS = 16
_MOST_COMPLETIONS = 20_000  # An engine limits the tags in one clause.
_LATEST_ITEMS = 3
# Chosen to be more than the signals usually give, so that these sort the suggestions into tiers and
# the signals only order each tier.
_IN_NAME_POINTS, _OWN_POINTS, _LATEST_POINTS = 60.0, 30.0, 15.0
# Chosen to be about as much as a strong signal, and as a weak one.
_WHOLE_NAME_POINTS, _FIRST_WORD_POINTS = 6.0, 2.0


class Completion:
    """Each typed word must start a word of the item's name or of its `parent_id`."""

    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self.text, self._vocabulary = text, vocabulary
        self.words = typed_words(text)[-_MOST_WORDS:]

    def __bool__(self) -> bool:
        return bool(self.words)

    def matches(self) -> Condition:
        return all_of(*(any_of(self._in_name(w), self._in_parent(w)) for w in self.words))

    def score(self, used: Sequence[str]) -> TextScore:
        """`used` are the ids of the user's own items, latest first."""
        points = [
            Points(whole_name_tag(self.text), "exact_name", _WHOLE_NAME_POINTS),
            Points(first_word_tag(self.words[0]), "name", _FIRST_WORD_POINTS),
        ]
        if self._parent_stems(self.words[-1]):
            points.append(Points(self._in_name(self.words[-1]), WORDS, _IN_NAME_POINTS))
        if used:
            points.append(Points(one_of_items(used), "opened", _OWN_POINTS))
            points.append(Points(one_of_items(used[:_LATEST_ITEMS]), "recency", _LATEST_POINTS))
        return TextScore([[each] for each in points])

    def _in_name(self, start: str) -> Condition:
        if len(start) <= LONGEST_TAGGED_START:
            return start_tag(start)
        vocabulary = self._vocabulary
        longer = vocabulary.words.starting_with(start)[:_MOST_COMPLETIONS]
        in_names = (w for w in longer if vocabulary.occurs_in(Field.NAME, vocabulary.stem(w)))
        return any_of(*(Field.AS_TYPED + word for word in in_names))

    def _in_parent(self, start: str) -> Condition:
        return any_of(*(Field.PARENT + stem for stem in self._parent_stems(start)))

    def _parent_stems(self, start: str) -> list[str]:
        """One or two letters start too many words, so they count only as a whole word."""
        vocabulary, is_short = self._vocabulary, len(start) <= LONGEST_TAGGED_START
        words = [start] if is_short else vocabulary.words.starting_with(start)[:_MOST_COMPLETIONS]
        stems = dict.fromkeys(map(vocabulary.stem, words))
        return [stem for stem in stems if vocabulary.occurs_in(Field.PARENT, stem)]
