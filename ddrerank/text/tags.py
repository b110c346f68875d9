"""Tags: short strings without spaces, which stand for all that an item can be matched by.

Words, filters, house rules and sparse signals are all tags, so one inverted index serves them.
The spelling of a tag and its key are part of the stored format.
"""

import hashlib
import re
from enum import StrEnum
from functools import lru_cache

from xxhash import xxh3_64_intdigest

EVERY_ITEM = "*"
SKETCH_BITS = 63

_MAX_CHARACTERS = 120  # The engine's tokenizer cuts at 255 UTF-16 units.
_SPACE = re.compile(r"\s")
_BOOLEANS = {"True": "true", "TRUE": "true", "False": "false", "FALSE": "false"}


class Field(StrEnum):
    """The prefix of a tag."""

    ANYWHERE = "w:"
    NAME = "n:"
    PARENT = "p:"
    SUMMARY = "s:"
    WHOLE_NAME = "e:"
    QUALIFIED_NAME = "q:"
    COLUMN = "c:"


def tag(field: Field, text: str) -> str:
    if len(text) > _MAX_CHARACTERS or _SPACE.search(text):
        text = "#" + hashlib.blake2b(text.encode(), digest_size=16).hexdigest()
    return field + text


def column_tag(column: str, value: object) -> str:
    """The tag of one value. 3, 3.0 and "3" agree, because a CSV file has no types."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = str(value)
    if column not in ("item_id", "parent_id"):
        text = _BOOLEANS.get(text, text)
    return tag(Field.COLUMN, f"{column.replace('=', '==')}={text}")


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


def sketch_bit(text: str) -> int:
    """An item's sketch has the bit of each of its words, so a missing bit rules out a match."""
    return 1 << tag_hash(text) % SKETCH_BITS
