"""Tags: short strings without spaces, which stand for all that an item can be matched by.

Words, filters, house rules and sparse signals are all tags, so one inverted index serves them.
The spelling of a tag and its key are part of the stored format.
"""

import hashlib
import re
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from ddrerank.text.values import exact_spelling, loose_spelling
from ddrerank.types import Floats, Ints

EVERY_ITEM = "*"
# Before a tag that an item has borrowed from its parent, such as those of the parent's columns.
BORROWED = "^"
# An impact says how strongly an item holds a tag. It is a whole number up to 255, which the engines
# keep exactly, and it stands for a degree on their `saturation` curve. That curve has a ceiling, so
# an engine can skip the items that cannot compete; with `linear`, it has to score most of them.
FULL_IMPACT, IMPACT_PIVOT = 255, 32
IMPACT_CEILING = (FULL_IMPACT + IMPACT_PIVOT) / FULL_IMPACT  # So that a full impact has degree 1.

_MAX_CHARACTERS = 120  # The engine's tokenizer cuts at 255 UTF-16 units.
_SPACE = re.compile(r"\s")


class Field(StrEnum):
    """The prefix of a tag. A matcher may have prefixes of its own."""

    ANYWHERE = "w:"
    # A stem is also tagged with the first of these four that holds it.
    NAME = "n:"
    PARENT = "p:"
    SUMMARY = "s:"  # The start of the description. Has an impact.
    BODY = "d:"  # The rest of it, the keywords and the id. Has an impact.
    NAME_SHARE = "h:"  # Its impact is the share of the name that the stem's word makes up.
    AS_TYPED = "t:"  # A word of the name, not stemmed.
    COLUMN = "c:"
    LOOSE_COLUMN = "x:"
    GROUP = "g:"  # Shared by the shards and versions of one table.
    # Stems that only the parent's own name has. They count only for those who may see the parent.
    PARENT_NAME = "r:"


class ItemTags(NamedTuple):
    text: str  # All the tags, with spaces between. Those that have an impact come first.
    impacts: bytes

    def split(self) -> tuple[dict[str, int], str]:
        """The tags that have an impact, and the text of the others."""
        *first, others = self.text.split(" ", len(self.impacts))
        return dict(zip(first, self.impacts, strict=True)), others

    @classmethod
    def joined(cls, impacts: dict[str, int], others: str) -> "ItemTags":
        return cls(" ".join([*impacts, others]), bytes(impacts.values()))


def impacts_of(degrees: Floats) -> Ints:
    """
    >>> impacts_of(np.array([0.001, 0.5, 1, 1.2])).tolist()
    [1, 26, 255, 255]
    """
    degrees = np.minimum(degrees, 1)
    return np.maximum(1, np.rint(IMPACT_PIVOT * degrees / (IMPACT_CEILING - degrees))).astype(int)


def degree_of(impact: int) -> float:
    return IMPACT_CEILING * impact / (impact + IMPACT_PIVOT)


def tag(prefix: str, text: str) -> str:
    if len(text) > _MAX_CHARACTERS or _SPACE.search(text):
        text = "#" + hashlib.blake2b(text.encode(), digest_size=16).hexdigest()
    return prefix + text


def column_tag(column: str, value: object) -> str:
    return _of_column(Field.COLUMN, column, exact_spelling(column, value))


def loose_column_tags(column: str, value: object) -> tuple[str, str]:
    """Every item with a value like this one has one of the two tags.

    An item has the second only where the first is not its own tag, so most need no more than one.
    """
    loose = loose_spelling(value)
    return _of_column(Field.COLUMN, column, loose), _of_column(Field.LOOSE_COLUMN, column, loose)


def value_tags(column: str, value: object) -> tuple[str, ...]:
    """The tags of an item that has this value in the column."""
    exact, loose = exact_spelling(column, value), loose_spelling(value)
    own = _of_column(Field.COLUMN, column, exact)
    return (own,) if exact == loose else (own, _of_column(Field.LOOSE_COLUMN, column, loose))


def _of_column(field: Field, column: str, text: str) -> str:
    return tag(field, f"{column.replace('=', '==')}={text}")


@lru_cache(maxsize=2**15)
def item_tag(item: str) -> str:
    return tag(Field.COLUMN, "item_id=" + item)


@lru_cache(maxsize=2**15)
def parent_tag(parent: str) -> str:
    return tag(Field.COLUMN, "parent_id=" + parent)


def tag_hash(text: str) -> int:
    return xxh3_64_intdigest(text.encode())


@lru_cache(maxsize=2**15)
def tag_key(text: str) -> int:
    """53 bits, which JavaScript keeps exact. The top one is set, so Java always reads a Long."""
    return xxh3_64_intdigest(text.encode()) >> 12 | 1 << 52
