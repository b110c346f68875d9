"""Initials, both ways: `mrr` finds `monthly_recurring_revenue`, and the reverse."""

from collections.abc import Sequence

from ddrerank.matching.matcher import POSSIBLE, Expansion, Matcher, Matching
from ddrerank.text.stop_words import STOP_WORDS
from ddrerank.text.tags import Field
from ddrerank.text.vocabulary import Vocabulary
from ddrerank.text.words import words

_MARK = "^"  # No word has it, so a name's initials are never taken for a word.
_LENGTHS = range(3, 6)


class Acronyms(Matcher):
    def name_stems(self, name: str) -> set[str]:
        """The name's initials, also without a first word (`fct`) or a last one (`hist`)."""
        spelt = [word for word in words(name) if word.isalpha() and word.isascii()]
        runs = spelt, spelt[1:], spelt[:-1]
        return {_MARK + _initials(run) for run in runs if len(run) in _LENGTHS}

    def expand(self, word: str, is_last: bool, vocabulary: Vocabulary) -> list[Expansion]:
        return [Expansion((_MARK + word,), POSSIBLE, Matching.FUZZY)]

    def expand_together(self, words: Sequence[str], vocabulary: Vocabulary) -> Expansion | None:
        if len(words) not in _LENGTHS or not STOP_WORDS.isdisjoint(words):
            return None
        acronym = _initials(words)
        # One that is in no name is more likely a word that only happens to be spelt so.
        if not (acronym.isalpha() and vocabulary.occurs_in(Field.NAME, acronym)):
            return None
        return Expansion((acronym,), POSSIBLE, Matching.FUZZY, 1 / len(words))


def _initials(run: Sequence[str]) -> str:
    return "".join(word[0] for word in run)
