"""An inverted index of tags in plain arrays, for the embedded store and for replaying a log."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import pairwise, repeat, starmap
from typing import Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ddrerank.lazy import cached_property
from ddrerank.text.bags import Bags
from ddrerank.text.conditions import AllOf, AnyOf, Condition, Impact, Not
from ddrerank.text.tags import FULL_IMPACT, ItemTags, degree_of, tag_hash
from ddrerank.types import Floats, Ints, Mask

Number = TypeVar("Number", bound=np.generic)

_ITEMS_PER_BLOCK, _LEAST_PER_PROCESS = 20_000, 2_000
_CACHED_TAGS = 2**14
# Chosen. Past this many postings, each selected row is found by binary search and not by a scan.
_SCANNED_PER_ROW, _ALWAYS_SCANNED = 16, 1_000
_DEGREES = np.array(list(map(degree_of, range(FULL_IMPACT + 1))))


def item_blocks(count: int, processes: int = 1) -> list[slice]:
    """Items are indexed a block at a time, which bounds the memory. There is always one block.

    Each process gets as many blocks as the others, of the same size, so that none waits.

    >>> [block.stop for block in item_blocks(48_000, 2)], len(item_blocks(3_000, 2))
    ([12000, 24000, 36000, 48000], 1)
    """
    processes = min(processes, count // _LEAST_PER_PROCESS) or 1
    blocks = processes * math.ceil(count / (processes * _ITEMS_PER_BLOCK)) or 1
    return list(starmap(slice, pairwise(count * n // blocks for n in range(blocks + 1))))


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
        hashes, places = _union([block.hashes for block in blocks])
        tags = np.concatenate([new[block.tags] for new, block in zip(places, blocks, strict=True)])
        counts = np.concatenate([block.counts for block in blocks])
        rows = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        impacts = np.concatenate([block.impacts for block in blocks])
        return cls._sorted(len(counts), hashes, tags, rows, impacts)

    @classmethod
    def merged(cls, size: int, parts: Sequence[tuple["TagIndex", Ints]]) -> "TagIndex":
        """Each index comes with the new row of each of its items, or -1 to leave the item out."""
        hashes, places = _union([old.hashes for old, _ in parts])
        holders = np.concatenate([np.diff(old.starts) for old, _ in parts])
        tags = np.concatenate(places).repeat(holders)
        rows = np.concatenate([new_rows[old.rows] for old, new_rows in parts])
        impacts, is_kept = np.concatenate([old.impacts for old, _ in parts]), rows >= 0
        # The stable sort is quick on postings that are nearly in order, as these are.
        return cls._sorted(size, hashes, tags[is_kept], rows[is_kept], impacts[is_kept], "stable")

    @classmethod
    def _sorted(
        cls,
        size: int,
        hashes: NDArray[np.uint64],
        tags: Ints,
        rows: Ints,
        impacts: NDArray[np.uint8],
        kind: Literal["quicksort", "stable"] = "quicksort",
    ) -> "TagIndex":
        """From postings in any order. `tags` are positions in `hashes`, and are overwritten."""
        holders = np.bincount(tags, minlength=len(hashes))  # There may be a tag that no item has.
        hashes, starts = hashes[holders > 0], np.r_[0, np.cumsum(holders[holders > 0])]
        # Tag, row and impact are packed into one number, since a sort is quicker than an argsort.
        packed, row_bits = tags, size.bit_length()
        packed <<= row_bits
        packed |= rows
        packed <<= 8
        packed |= impacts
        packed.sort(kind=kind)
        impacts = packed.astype(np.uint8)
        packed >>= 8
        packed &= (1 << row_bits) - 1
        return cls(size, hashes, starts, packed.astype(np.int32), impacts)

    def counts(self, tags: Iterable[str]) -> Ints:
        """How many items have each tag."""
        wanted = np.fromiter(map(tag_hash, tags), np.uint64)
        places = self.hashes.searchsorted(wanted)
        is_there = self.hashes.take(places, mode="clip") == wanted
        return np.asarray(self.starts[places + is_there] - self.starts[places])

    @cached_property
    def postings(self) -> Callable[[str], tuple[Ints, NDArray[np.uint8]]]:
        """For a tag, the rows that have it and their impacts."""
        hashes, starts, rows, impacts = self.hashes, self.starts, self.rows, self.impacts

        @lru_cache(_CACHED_TAGS)
        def postings(tag: str) -> tuple[Ints, NDArray[np.uint8]]:
            place = int(hashes.searchsorted(np.uint64(wanted := tag_hash(tag))))
            is_there = place < len(hashes) and hashes.item(place) == wanted
            span = slice(starts.item(place), starts.item(place + is_there))
            return rows[span], impacts[span]

        return postings

    def mask(self, condition: Condition) -> Mask:
        """Which items meet the condition."""
        return Selection(self).mask(condition)


def _union(parts: Sequence[NDArray[np.uint64]]) -> tuple[NDArray[np.uint64], list[Ints]]:
    """The distinct hashes in order and, for each part, where its own are among them."""
    hashes, places = np.unique(np.concatenate(parts), return_inverse=True)
    return hashes, np.split(places, np.cumsum(list(map(len, parts)))[:-1])


class Selection:
    """The given rows of an index, sorted, or else all of its rows.

    Results follow the selection: position 0 is its first row, whatever that row's number.
    """

    def __init__(self, index: TagIndex, rows: Ints | None = None) -> None:
        self._index = index
        self._rows = None if rows is None or len(rows) == index.size else rows
        self._size = index.size if rows is None else len(rows)
        self._most_scanned = max(_SCANNED_PER_ROW * self._size, _ALWAYS_SCANNED)

    def __len__(self) -> int:
        return self._size

    @property
    def rows(self) -> Ints:
        return np.arange(self._size) if self._rows is None else self._rows

    def of(self, by_row: NDArray[Number]) -> NDArray[Number]:
        """The selected part of an array that has an entry for every row."""
        return by_row if self._rows is None else by_row.take(self._rows)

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
            return self.mask(condition).nonzero()[0], 1.0
        rows, impacts = self._index.postings(getattr(condition, "tag", str(condition)))
        positions, postings = self._among(rows)
        return positions, 1.0 if isinstance(condition, str) else _DEGREES.take(impacts[postings])

    def summed(self, values: Mapping[str, float]) -> Floats:
        """For each row, the sum of the values of its tags."""
        if not values:
            return np.zeros(len(self))
        holders = self._holders(values)
        amounts = np.fromiter(values.values(), float).repeat(list(map(len, holders)))
        sums = np.bincount(self._positions(np.concatenate(holders)), amounts, len(self) + 1)
        return sums[:-1].astype(float, copy=False)

    def _having_any(self, tags: Iterable[str]) -> Mask:
        mask = np.zeros(len(self) + 1, bool)
        if holders := self._holders(tags):
            mask[self._positions(np.concatenate(holders))] = True
        return mask[:-1]

    def _holders(self, tags: Iterable[str]) -> list[Ints]:
        """For each tag, the selected rows that have it, perhaps among others."""
        return [
            rows if len(rows) <= self._most_scanned else rows[self._among(rows)[1]]
            for rows, _ in map(self._index.postings, tags)
        ]

    def _among(self, rows: Ints) -> tuple[Ints, Ints | Mask | slice]:
        """The positions of those of these sorted rows that are selected, and which those are."""
        if self._rows is None:
            return rows, slice(None)
        if len(rows) > self._most_scanned:
            # In one type, or NumPy would first convert all the postings.
            places = rows.searchsorted(self._rows.astype(rows.dtype))
            (positions,) = (rows.take(places, mode="clip") == self._rows).nonzero()
            return positions, places.take(positions)
        positions = self._positions(rows)
        is_selected = positions < len(self)
        return positions[is_selected], is_selected

    def _positions(self, rows: Ints) -> Ints:
        """A row that is not selected has the position after the last."""
        return rows if self._rows is None else self._position_of_row.take(rows)

    @cached_property
    def _position_of_row(self) -> Ints:
        positions = np.full(self._index.size, len(self), np.min_scalar_type(len(self)))
        positions[self._rows] = np.arange(len(self))
        return positions
