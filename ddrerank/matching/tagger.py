"""Turn a block of items into their tags, a column at a time."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from ddrerank.matching.column_tags import column_tags
from ddrerank.matching.item_text import added_stems, all_names
from ddrerank.matching.lexicon import Lexicon
from ddrerank.matching.matcher import ItemNames
from ddrerank.matching.matchers import MATCHERS
from ddrerank.matching.matchers.names import ends_with_name
from ddrerank.matching.matchers.phrases import pair_tag
from ddrerank.matching.prose import Body, Prose
from ddrerank.names import several
from ddrerank.text.bags import Bags
from ddrerank.text.tags import BORROWED, EVERY_ITEM, Field, impacts_of
from ddrerank.text.words import tokens
from ddrerank.types import Columns, Json

_VERSION = re.compile(r"[vV]\d+")
_CACHED_NAMES = 2**16


class _Name(NamedTuple):
    """What follows from an item's name and aliases alone."""

    stems: set[str]
    tags: set[str]
    shares: list[tuple[str, float]]  # For each stem, how much of the name its word makes up.


class Tagger:
    """`parents` has the columns of the items that are parents, by id.

    `usual_length` is the mean of `body_lengths` over the catalog's items that have one.
    """

    def __init__(
        self, parents: Mapping[str, Json], stem: Callable[[str], str], usual_length: float
    ) -> None:
        self.lexicon, self._usual_length = Lexicon(stem), usual_length
        self._parents = parents
        self._name = lru_cache(_CACHED_NAMES)(self._read_name)
        self._stems = lru_cache(_CACHED_NAMES)(self.lexicon.stems)

    def tags(self, items: Columns) -> tuple[Bags[str], list[bytes]]:
        """Each item's tags, and the impacts of its first ones."""
        blank = [None] * len(items["item_id"])
        aliases = [tuple(several(cell)) for cell in items.get("aliases", blank)]
        parent_ids = [cell or "" for cell in items.get("parent_id", blank)]
        names, parents = Bags.each(zip(items["name"], aliases, strict=True)), Bags.each(parent_ids)
        lenders = list(map(self._lender, parents.values))
        parent_names = parents.through(Bags.each(lender.get("name", "") for lender in lenders))

        in_name = names.flat_map(lambda name: self._name(*name).stems)
        in_parent = parents.flat_map(self._stems).without(in_name)
        labelled = Bags.union(in_name, in_parent)
        prose = Prose(items, labelled, self.lexicon)
        body = prose.body(self._usual_length)
        graded, impacts = _graded(body, names.flat_map(lambda name: self._name(*name).shares))

        columns = items["item_id"], items["name"], parent_ids, parent_names.entries(), aliases
        each_item = list(map(ItemNames, *columns))
        for_matchers = Bags.union(
            names.flat_map(lambda name: self._name(*name).tags),
            prose.columns.flat_map(_keyword_tags),
            *(Bags.of(map(matcher.tags, each_item)) for matcher in MATCHERS),
        )
        tags = Bags.union(
            graded,
            Bags.each([EVERY_ITEM] * len(blank)),
            _prefixed(Field.ANYWHERE, Bags.union(labelled, body.stems)),
            _prefixed(Field.NAME, in_name),
            _prefixed(Field.PARENT, in_parent),
            _prefixed(Field.PARENT_NAME, parent_names.flat_map(self._stems).without(labelled)),
            _prefixed(BORROWED, parents.through(column_tags(_as_columns(lenders)))),
            column_tags(items),
            prose.pairs().map(pair_tag),
            for_matchers.distinct(),
        )
        return tags, list(map(bytes, impacts.lists(len(blank))))

    def _lender(self, parent_id: str) -> Json:
        """The parent's columns, which its children borrow.

        There are none if the parent's id ends with its name, since the child's `parent_id` then has
        the same words.
        """
        parent = self._parents.get(parent_id)
        return {} if parent is None or ends_with_name(parent_id, parent["name"]) else parent

    def _read_name(self, own: str, aliases: Sequence[str]) -> _Name:
        tags = {tag for matcher in MATCHERS for tag in matcher.name_tags(own)}
        shares, added = dict[str, float](), set[str]()
        for name in reversed(all_names(own, aliases)):  # So that the own name's shares prevail.
            words = {word for token in tokens(name) for word in self.lexicon.token(token).words}
            # Otherwise `orders_v9` would be more of a match for `orders` than `orders_v10` is.
            letters = sum(len("v1" if _VERSION.fullmatch(each) else each) for each in tokens(name))
            shares |= {self.lexicon.stem(w): len(w) / letters for w in sorted(words, key=len)}
            tags.update(Field.AS_TYPED + word for word in words)
            added |= added_stems(name)
        self.lexicon.add_stems(added)
        return _Name(shares.keys() | added, tags, list(shares.items()))


def _graded(body: Body, shares: Bags[tuple[str, float]]) -> tuple[Bags[str], Bags[int]]:
    """The tags that have an impact, and their impacts."""
    parts = [
        (Field.SUMMARY, body.stems[body.in_summary], body.degrees[body.in_summary]),
        (Field.BODY, body.stems[~body.in_summary], body.degrees[~body.in_summary]),
        (
            Field.NAME_SHARE,
            shares.map(itemgetter(0)),
            np.array(shares.map(itemgetter(1)).entries()),
        ),
    ]
    tags = (_prefixed(field, stems) for field, stems, _ in parts)
    impacts = (Bags(stems.rows, impacts_of(degrees), [*range(256)]) for _, stems, degrees in parts)
    return Bags.union(*tags), Bags.union(*impacts)


def _keyword_tags(column: str) -> set[str]:
    return {tag for matcher in MATCHERS for tag in matcher.keyword_tags(column)}


def _as_columns(items: Sequence[Json]) -> Columns:
    names = dict.fromkeys(["item_id", *(name for item in items for name in item)])
    return {name: [item.get(name) for item in items] for name in names}


def _prefixed(prefix: str, stems: Bags[str]) -> Bags[str]:
    return stems.map(prefix.__add__)
