"""An inverted index of tags in plain arrays, for the embedded store and for replaying a log."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ddrerank.lazy import cached_property
from ddrerank.text.bags import Bags
from ddrerank.text.conditions import AllOf, AnyOf, Condition, Impact, Not
from ddrerank.text.tags import FULL_IMPACT, ItemTags, degree_of, tag_hash
from ddrerank.types import Floats, Ints, Mask

_ITEMS_PER_BLOCK = 20_000
_DEGREES = np.array(list(map(degree_of, range(FULL_IMPACT + 1))))


def item_blocks(count: int) -> list[slice]:
    """Items are indexed a block at a time, which bounds the memory. There is always one block."""
    step = _ITEMS_PER_BLOCK
    return [slice(start, start + step) for start in range(0, max(count, 1), step)]


class Postings(NamedTuple):
    """The tags of some items, in the items' order."""

    hashes: NDArray[np.uint64]  # Of the distinct tags.
    tags: Ints  # Each item's tags in turn, as positions in `hashes`.
    impacts: NDArray[np.uint8]  # One for each of `tags`.
    counts: Ints  # How many tags each item has.

    @classmethod
    def of(cls, tags: Bags[str], impacts: Sequence[bytes]) -> "Postings":
        """`impacts` holds those of each item's first tags."""
        counts = np.bincount(tags.rows, minlength=len(impacts))
        hashes = np.fromiter(map(tag_hash, tags.values), np.uint64)
        padded = b"".join(map(bytes.ljust, impacts, counts.tolist(), repeat(b"\0")))
        return cls(hashes, tags.codes.astype(np.int32), np.frombuffer(padded, np.uint8), counts)


@dataclass(frozen=True)
class TagIndex:
    """The postings of the tag with `hashes[i]` are at `starts[i]:starts[i + 1]`, in row order."""

    size: int
    hashes: NDArray[np.uint64]
    starts: Ints
    rows: Ints
    impacts: NDArray[np.uint8]

    @classmethod
    def of(cls, items: Sequence[ItemTags]) -> "TagIndex":
        def postings(rows: slice) -> Postings:
            tags = Bags.of(item.text.split(" ") for item in items[rows])
            return Postings.of(tags, [item.impacts for item in items[rows]])

        return cls.joined(list(map(postings, item_blocks(len(items)))))

    @classmethod
    def joined(cls, blocks: Sequence[Postings]) -> "TagIndex":
        """From the postings of consecutive blocks of items."""
        hashes = np.concatenate([block.hashes for block in blocks])
        hashes.sort()
        hashes = hashes[np.r_[True, hashes[1:] != hashes[:-1]][: len(hashes)]]
        tags = np.concatenate([hashes.searchsorted(b.hashes)[b.tags] for b in blocks])
        starts = np.r_[0, np.cumsum(np.bincount(tags, minlength=len(hashes)))]
        counts = np.concatenate([block.counts for block in blocks])
        # Tag, row and impact are packed into one number, since a sort is quicker than an argsort.
        packed, row_bits = tags, len(counts).bit_length()
        packed <<= row_bits
        packed |= np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        packed <<= 8
        packed |= np.concatenate([block.impacts for block in blocks])
        packed.sort()
        impacts = packed.astype(np.uint8)
        packed >>= 8
        packed &= (1 << row_bits) - 1
        return cls(len(counts), hashes, starts, packed.astype(np.int32), impacts)

    def counts(self, tags: Iterable[str]) -> Ints:
        """How many items have each tag."""
        starts, ends = self.spans(tags)
        return ends - starts

    def mask(self, condition: Condition) -> Mask:
        """Which items meet the condition."""
        return Selection(self).mask(condition)

    def spans(self, tags: Iterable[str]) -> tuple[Ints, Ints]:
        """Where each tag's postings start and end."""
        wanted = np.fromiter(map(tag_hash, tags), np.uint64)
        places = self.hashes.searchsorted(wanted)
        is_there = self.hashes.take(places, mode="clip") == wanted
        return self.starts[places], self.starts[places + is_there]


class Selection:
    """The given rows of an index, sorted, or else all of its rows.

    Results follow the selection: position 0 is its first row, whatever that row's number.
    """

    def __init__(self, index: TagIndex, rows: Ints | None = None) -> None:
        self._index = index
        self._rows = None if rows is None or len(rows) == index.size else rows
        self._size = index.size if rows is None else len(rows)

    def __len__(self) -> int:
        return self._size

    @property
    def rows(self) -> Ints:
        return np.arange(self._size) if self._rows is None else self._rows

    def mask(self, condition: Condition) -> Mask:
        match condition:
            case str():
                return self._having_any([condition])
            case AllOf(parts):
                return reduce(np.logical_and, map(self.mask, parts), np.ones(len(self), bool))
            case AnyOf(parts, 1):
                tagged = self._having_any(part for part in parts if isinstance(part, str))
                others = (self.mask(part) for part in parts if not isinstance(part, str))
                return reduce(np.logical_or, others, tagged)
            case AnyOf(parts, count):
                return sum(map(self.mask, parts), np.zeros(len(self), np.int16)) >= count
            case Not(part):
                return ~self.mask(part)

    def meeting(self, condition: Condition | Impact) -> tuple[Ints, Floats | float]:
        """The positions of the rows that meet the condition, and to what degree."""
        if not isinstance(condition, str | Impact):
            return np.flatnonzero(self.mask(condition)), 1.0
        (start,), (end,) = self._index.spans([getattr(condition, "tag", str(condition))])
        positions, postings = self._among(self._index.rows[start:end])
        if isinstance(condition, str):
            return positions, 1.0
        return positions, _DEGREES[self._index.impacts[start:end][postings]]

    def summed(self, values: Mapping[str, float]) -> Floats:
        """For each row, the sum of the values of its tags."""
        if not values:
            return np.zeros(len(self))
        positions, tags = self._holders(values)
        amounts = np.fromiter(values.values(), float)[tags]
        return np.bincount(positions, amounts, len(self)).astype(float, copy=False)

    def _having_any(self, tags: Iterable[str]) -> Mask:
        mask = np.zeros(len(self), bool)
        mask[self._holders(tags)[0]] = True
        return mask

    def _holders(self, tags: Iterable[str]) -> tuple[Ints, Ints]:
        """For each time that a row has one of the tags: the row's position, and the tag's."""
        starts, ends = self._index.spans(tags)
        postings = [self._index.rows[a:b] for a, b in zip(starts, ends, strict=True)]
        numbers = np.repeat(np.arange(len(postings)), ends - starts)
        positions, kept = self._among(np.concatenate([self._index.rows[:0], *postings]))
        return positions, numbers[kept]

    def _among(self, postings: Ints) -> tuple[Ints, Mask | slice]:
        """The positions of the rows that are in these postings, and which postings those are."""
        if self._rows is None:
            return postings, slice(None)
        positions = self._position_of_row[postings]
        is_there = positions >= 0
        return positions[is_there], is_there

    @cached_property
    def _position_of_row(self) -> Ints:
        positions = np.full(self._index.size, -1, np.int32)
        positions[self._rows] = np.arange(len(self), dtype=np.int32)
        return positions
