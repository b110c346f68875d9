"""A query that is an item's name: bare, with its parent, or pasted whole from SQL."""

import itertools
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from ddrerank.matching.matcher import ItemNames, Matcher, ParsedQuery
from ddrerank.matching.text_score import Points
from ddrerank.text.conditions import Condition, any_of
from ddrerank.text.tags import BORROWED, item_tag, tag
from ddrerank.text.words import squash, words

EXACT_NAME, NAMED = "exact_name", "named_outright"
# More than the rest of the text score and all the signals can give together.
OUTRIGHT_POINTS = 50.0

_WHOLE_NAME, _LONG_NAME, _PATH, _WHOLE_ID = "e:", "l:", "q:", "f:"
# A name of this many words is too specific for history to overrule.
_LONG_NAME_WORDS = 3
_MOST_PARTS = 3  # Database, schema and table.
_MOST_WORDS_IN_A_PATH = 10
# Tells apart ids that differ only in case or punctuation.
_AS_SPELT_POINTS = 2.0
_SEPARATOR = re.compile(r"[./\\:]")


class Names(Matcher):
    def tags(self, item: ItemNames) -> set[str]:
        start, _, end = item.id.rpartition(".")  # Many ids share each, so both are cached.
        name, whole_id = path_of(item.name), path_of(start) + path_of(end)
        # A last part alone stands for the item only if nothing comes before it.
        shortest = 2 if item.parent_id or len(whole_id) > 1 else 1
        found = _endings(whole_id, shortest)
        if (by_parent := path_of(item.parent_id) + name) != whole_id:
            found |= _endings(by_parent, shortest)
        if item.parent_name:
            found |= {BORROWED + t for t in _endings(path_of(item.parent_name) + name, 2) - found}
        if whole_id != name:
            found.add(tag(_WHOLE_ID, ".".join(whole_id)))
        for alias in filter(None, map(path_of, item.aliases)):
            found |= _endings(alias, min(2, len(alias))) | {tag(_WHOLE_NAME, alias[-1])}
        return found

    def name_tags(self, name: str) -> list[str]:
        is_long = len(words(name)) >= _LONG_NAME_WORDS
        return [whole_name_tag(name), *[tag(_LONG_NAME, squash(name))] * is_long]

    def bonuses(self, query: ParsedQuery) -> Iterator[list[Points]]:
        yield [Points(whole_name_tag(query.text), EXACT_NAME, 1)]
        ranked = enumerate(_ways_to_name(query), 1)
        yield [Points(condition, NAMED, rank * OUTRIGHT_POINTS) for rank, condition in ranked]
        if len(path_of(query.text)) > 1:
            yield [Points(item_tag(query.text.strip()), "as_typed", _AS_SPELT_POINTS)]


def whole_name_tag(text: str) -> str:
    return tag(_WHOLE_NAME, squash(text))


def path_tags(text: str) -> list[str]:
    """An item that is called so, with more or fewer leading parts, has one of these."""
    path = path_of(text) or ("",)
    alone = [tag(_WHOLE_NAME, path[-1])] * (len(path) == 1)
    return [*_endings(path[-2:], 1), tag(_WHOLE_ID, ".".join(path)), *alone]


@lru_cache(maxsize=2**16)
def path_of(text: str) -> tuple[str, ...]:
    """
    >>> path_of('"CRM"."Party_Address"')
    ('crm', 'partyaddress')
    """
    return tuple(filter(None, map(squash, _SEPARATOR.split(text))))


def is_ambiguous(query: ParsedQuery) -> bool:
    """Whether the query may be a parent and a name, or else a bare name that history may reorder.

    `party role` names `party.role` outright only if the user can see no item called `party_role`.
    """
    return len(path_of(query.text)) == 1 and len(query.words) == _LONG_NAME_WORDS - 1


def ends_with_name(item_id: str, name: str) -> bool:
    return path_of(item_id)[-len(path_of(name)) :] == path_of(name)


def _endings(path: tuple[str, ...], shortest: int) -> set[str]:
    lengths = range(shortest, min(len(path), _MOST_PARTS) + 1)
    return {tag(_PATH, ".".join(path[-length:])) for length in lengths}


def _ways_to_name(query: ParsedQuery) -> list[Condition]:
    """Each beats those before it, whatever the history."""

    def by_path(*tags: str) -> Condition:
        return any_of(*tags, query.borrowed(*(BORROWED + each for each in tags)))

    path, whole_id = path_of(query.text), tag(_WHOLE_ID, ".".join(path_of(query.text)))
    is_long = len(query.words) >= _LONG_NAME_WORDS
    long_name = tag(_WHOLE_NAME if is_long else _LONG_NAME, "".join(path))
    if len(path) > 1:
        lengths = range(1, min(len(path), _MOST_PARTS) + 1)
        shortest, *longer = (tag(_PATH, ".".join(path[-length:])) for length in lengths)
        return [any_of(shortest, long_name), *map(by_path, longer), whole_id]
    bare = any_of(long_name, whole_id)
    if not (undotted := _undotted_paths(query.words)):
        return [bare]
    return [by_path(*undotted), bare] if is_long else [any_of(bare, by_path(*undotted))]


def _undotted_paths(typed: Sequence[str]) -> list[str]:
    """Each way to read the words as a parent and a name."""
    if len(typed) > _MOST_WORDS_IN_A_PATH:
        return []
    cuts = itertools.chain(*(itertools.combinations(range(1, len(typed)), n) for n in (1, 2)))
    spans = (itertools.pairwise((0, *at, len(typed))) for at in cuts)
    return [tag(_PATH, ".".join("".join(typed[a:b]) for a, b in each)) for each in spans]
