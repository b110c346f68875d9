"""What a way of matching is. Each is one file in `matchers/`."""

from collections.abc import Collection, Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from ddrerank.matching.text_score import Points
from ddrerank.text.conditions import Condition, all_of, any_of
from ddrerank.text.stop_words import STOP_WORDS
from ddrerank.text.vocabulary import Vocabulary

# How much of a query word's worth an expansion keeps. There are few values, since each costs the
# engine a clause.
LIKELY, POSSIBLE = 0.85, 0.6


class Matching(StrEnum):
    """How an item matches a query, closest first."""

    EXACT = "exact"  # Every word, in some form: with another ending, joined, or as a synonym.
    PREFIX = "prefix"
    FUZZY = "fuzzy"
    PARTIAL = "partial"  # It lacks a word.
    RELATED = "related"  # It has none, and was found by its meaning or by people's choices.

    @property
    def looseness(self) -> int:
        return _BY_LOOSENESS.index(self)


_BY_LOOSENESS = list(Matching)


class Expansion(NamedTuple):
    """What may stand in for a word of the query: one stem, or several that must all be there."""

    stems: tuple[str, ...]
    strength: float
    matching: Matching
    name_share: float = 1.0  # How much of the catalog's word the query's accounts for.


class Term(NamedTuple):
    """A word of the query that the catalog has in some form."""

    word: str
    share: float  # Of the whole query. A rarer word has more.
    expansions: Sequence[Expansion]  # Best first.
    holders: int  # How many items have the commonest of its best expansions.


class ParsedQuery(NamedTuple):
    text: str
    words: Sequence[str]  # All of them in order, after splitting those that were run together.
    terms: dict[str, Term]  # By word.
    parent_visible: Sequence[Condition] = ()  # What an item's parent must meet to be seen.

    @property
    def content_words(self) -> Sequence[str]:
        """The words without the stop words, unless there are no others."""
        return [word for word in self.words if word not in STOP_WORDS] or self.words

    def borrowed(self, *tags: Condition) -> Condition:
        """Any of these tags, which come from the parent, if this user may see the parent."""
        return all_of(any_of(*tags), *self.parent_visible)


class ItemNames(NamedTuple):
    id: str
    name: str
    parent_id: str
    parent_name: str  # Empty if the id ends with it. Tags that reveal it must be `BORROWED`.
    aliases: Sequence[str]


class Matcher:
    """Override what applies. The first four methods run in a build, and the others in a search."""

    def tags(self, item: ItemNames) -> Collection[str]:
        """Tags for this matcher's `bonuses` and `substitutes` to look for."""
        return ()

    def name_tags(self, name: str) -> Iterable[str]:
        """The same, for tags that follow from the name alone, which many items share."""
        return ()

    def keyword_tags(self, column: str) -> Iterable[str]:
        """The same, for one of the columns in `keywords`."""
        return ()

    def name_stems(self, name: str) -> Iterable[str]:
        """Further stems under which a name is indexed."""
        return ()

    def expand(self, word: str, is_last: bool, vocabulary: Vocabulary) -> Iterable[Expansion]:
        """What may stand in for one word."""
        return ()

    def expand_together(self, words: Sequence[str], vocabulary: Vocabulary) -> Expansion | None:
        """What may stand in for all of these adjacent words."""
        return None

    def bonuses(self, query: ParsedQuery) -> Iterable[Sequence[Points]]:
        """Groups of points. An item earns the best of each."""
        return ()

    def substitutes(self, query: ParsedQuery) -> Iterable[Points]:
        """Conditions under which an item counts as having every word of the query."""
        return ()


def expansions_to(
    words: Iterable[str], strength: float, matching: Matching, vocabulary: Vocabulary
) -> list[Expansion]:
    return [Expansion((vocabulary.stem(word),), strength, matching) for word in words]
