"""The words of a block of items' descriptions and columns, and how much each one counts."""

from typing import NamedTuple

import numpy as np

from ddrerank.matching.item_text import column_descriptions, column_names
from ddrerank.matching.lexicon import Lexicon
from ddrerank.text.bags import Bags
from ddrerank.text.words import tokens
from ddrerank.types import Columns, Floats, Ints, Mask

_SUMMARY_WORDS = 16

# A word's degree in a description follows BM25, with these as k1 and b, between these bounds.
# Measured on ten sets of judged queries. The lower bound makes having a word matter most.
_SATURATION, _LENGTH_NORMALISATION = 1.2, 0.75
_DEGREE_RANGE = (0.7, 1.0)


class Body(NamedTuple):
    """Each item's stems beyond those of its name and parent. The arrays follow their entries."""

    stems: Bags[str]
    degrees: Floats
    in_summary: Mask


class _Passages(NamedTuple):
    by_item: Bags[str]
    tokens: Bags[str]  # One row for each distinct passage.

    @classmethod
    def of(cls, by_item: Bags[str]) -> "_Passages":
        return cls(by_item, Bags.of(map(tokens, by_item.values)))


class Prose:
    """`labelled` are the stems of each item's name and parent."""

    def __init__(self, items: Columns, labelled: Bags[str], lexicon: Lexicon) -> None:
        self._items, self._labelled, self._lexicon = items, labelled, lexicon
        self.columns = Bags.of(map(column_names, items.get("keywords", ())))
        about_columns = Bags.of(map(column_descriptions, items.get("column_descriptions", ())))
        descriptions = Bags.each(text or "" for text in items.get("description", ()))
        self._descriptions = _Passages.of(descriptions)
        self._of_columns = _Passages.of(Bags.union(self.columns, about_columns))

    def body(self, usual_length: float) -> Body:
        """`usual_length` is the mean of `body_lengths` over the catalog's items that have one."""
        descriptions, columns = self._descriptions, self._of_columns
        described = descriptions.by_item.through(self._stems(descriptions.tokens))
        in_columns = columns.by_item.through(self._stems(columns.tokens).distinct())
        in_ids = self._stems(Bags.of(map(tokens, self._telling_ids()))).without(described)
        stems, counts = Bags.union(described, in_columns, in_ids).counted()
        is_new = ~stems.isin(self._labelled)
        stems, counts = stems[is_new], counts[is_new]
        first_words = descriptions.tokens[descriptions.tokens.positions < _SUMMARY_WORDS]
        summary = descriptions.by_item.through(self._stems(first_words))
        lengths = (body_lengths(self._items) / usual_length).round(2)
        return Body(stems, _degrees(counts, lengths[stems.rows]), stems.isin(summary))

    def pairs(self) -> Bags[tuple[str, str]]:
        """The stems that stand next to each other in a description or a column."""
        found = []
        for by_item, spelt in (self._descriptions, self._of_columns):
            stems = spelt.flat_map(lambda token: self._lexicon.token(token).in_order)
            later = np.flatnonzero(stems.positions)
            first, second = by_item.through(stems[later - 1]), by_item.through(stems[later])
            # A description that only repeats the name says nothing more about the item.
            is_telling = ~(first.isin(self._labelled) & second.isin(self._labelled))
            found.append(first[is_telling].paired(second[is_telling]))
        return Bags.union(*found).distinct()

    def _stems(self, spelt: Bags[str]) -> Bags[str]:
        return spelt.flat_map(lambda token: self._lexicon.token(token).stems)

    def _telling_ids(self) -> list[str]:
        """Blank for an id that only joins the parent and the name."""
        ids, names = self._items["item_id"], self._items["name"]
        parents = self._items.get("parent_id", [None] * len(ids))
        return [i if i != f"{p}.{n}" else "" for i, p, n in zip(ids, parents, names, strict=True)]


def body_lengths(items: Columns) -> Ints:
    """The characters of each item's description and keywords."""
    lengths = np.zeros(len(items["item_id"]), int)
    if "description" in items:
        lengths += np.fromiter((len(text or "") for text in items["description"]), int)
    if "keywords" in items:
        lengths += np.fromiter((sum(map(len, column_names(k))) for k in items["keywords"]), int)
    return lengths


def _degrees(counts: Ints, relative_lengths: Floats) -> Floats:
    damping = _SATURATION * (1 + _LENGTH_NORMALISATION * (relative_lengths - 1))
    lowest, highest = _DEGREE_RANGE
    return lowest + (highest - lowest) * counts / (counts + damping)
