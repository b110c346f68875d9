"""An inverted index of tags in plain arrays, for the embedded store and for replaying a log."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ddrerank.text.conditions import AllOf, AnyOf, Condition, Not, Resembles, StartsWith
from ddrerank.text.query import Points
from ddrerank.text.tags import Field, sketch_bit, tag_hash
from ddrerank.types import Floats, Ints, Mask

_LOOK_UP_FACTOR = 8
_FIELD_WIDTH = len(Field.ANYWHERE)


@dataclass(frozen=True)
class TagIndex:
    """The items that have the tag with `hashes[i]` are `rows[starts[i]:starts[i + 1]]`."""

    size: int
    hashes: NDArray[np.uint64]
    starts: Ints
    rows: Ints
    packed_words: NDArray[np.uint8]

    @classmethod
    def of(cls, tags: Sequence[str]) -> "TagIndex":
        """Index items from their space-separated tags."""
        numbers = _Numbering()
        each = chain.from_iterable(text.split(" ") for text in tags)
        numbered = np.fromiter(map(numbers.__getitem__, each), np.int32)
        hashes = np.fromiter(map(tag_hash, numbers), np.uint64, len(numbers))
        by_hash = np.argsort(hashes)
        places = np.argsort(by_hash).astype(np.int32)[numbered]
        counts = np.array([text.count(" ") + 1 for text in tags], np.int64)
        rows = np.repeat(np.arange(len(tags), dtype=np.int32), counts)
        starts = np.r_[0, np.cumsum(np.bincount(places, minlength=len(numbers)))]
        anywhere = Field.ANYWHERE.value
        words = " ".join(text[_FIELD_WIDTH:] for text in numbers if text.startswith(anywhere))
        pairs = np.sort(places.astype(np.int64) << 32 | rows)
        packed = np.frombuffer(words.encode(), np.uint8)
        return cls(len(tags), hashes[by_hash], starts, pairs.astype(np.int32), packed)

    def counts(self, tags: Iterable[str]) -> Ints:
        starts, ends = self._spans(tags)
        return ends - starts

    def summed(self, values: Mapping[str, float], rows: Ints) -> Floats:
        """For each of these rows, which are in order, the sum of the values of its tags."""
        total = np.zeros(len(rows))
        if not values or not len(rows):
            return total
        starts, ends = self._spans(values)
        amounts = np.fromiter(values.values(), float)
        # The shorter of a tag's holders and the rows is looked up in the longer.
        is_long = ends - starts > _LOOK_UP_FACTOR * len(rows)
        for start, end, amount in zip(
            starts[is_long], ends[is_long], amounts[is_long], strict=True
        ):
            total += amount * _places(rows, self.rows[start:end])[1]
        holders, counts = self._holders(starts[~is_long], ends[~is_long])
        amounts = np.repeat(amounts[~is_long], counts)
        if len(holders) * _LOOK_UP_FACTOR > self.size:  # Then a pass over all items is quicker.
            return total + np.bincount(holders, amounts, self.size)[rows]
        places, is_there = _places(holders, rows)
        return total + np.bincount(places[is_there], amounts[is_there], len(rows))

    def sketches(self) -> Ints:
        """Each item's sketch; see `sketch_bit`."""
        tags = [Field.ANYWHERE + word for word in self._words]
        holders, counts = self._holders(*self._spans(tags))
        sketches = np.zeros(self.size, np.int64)
        np.bitwise_or.at(sketches, holders, np.repeat(list(map(sketch_bit, tags)), counts))
        return sketches

    def earned(self, points: Iterable[Points], rows: Ints) -> Floats:
        total = np.zeros(len(rows))
        for each in points:
            total += each.amount * self.mask(each.condition)[rows]
        return total

    def rows_meeting(self, conditions: Iterable[Condition]) -> Ints:
        return np.flatnonzero(self.mask(AllOf(tuple(conditions))))

    def mask(self, condition: Condition) -> Mask:
        """Which items meet the condition."""
        match condition:
            case str():
                return self._having_any([condition])
            case StartsWith(prefix):
                field, start = prefix[:_FIELD_WIDTH], prefix[_FIELD_WIDTH:]
                return self._having_any(field + w for w in self._words if w.startswith(start))
            case Resembles(field, word, edits):
                return self._having_any(field + found for found in self._near(word, edits))
            case AllOf(parts):
                return reduce(np.logical_and, map(self.mask, parts), np.ones(self.size, bool))
            case AnyOf(parts):
                tagged = self._having_any(part for part in parts if isinstance(part, str))
                others = (self.mask(part) for part in parts if not isinstance(part, str))
                return reduce(np.logical_or, others, tagged)
            case Not(part):
                return ~self.mask(part)

    @cached_property
    def _words(self) -> list[str]:
        return self.packed_words.tobytes().decode().split(" ")

    def _near(self, word: str, edits: int) -> list[str]:
        from rapidfuzz import distance, process

        found = process.extract(
            word, self._words, scorer=distance.OSA.distance, score_cutoff=edits, limit=None
        )
        return [near for near, _, _ in found]

    def _having_any(self, tags: Iterable[str]) -> Mask:
        mask = np.zeros(self.size, bool)
        mask[self._holders(*self._spans(tags))[0]] = True
        return mask

    def _holders(self, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
        """The rows in these spans, one after the other, and how many each span has."""
        spans = [self.rows[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
        return np.concatenate([self.rows[:0], *spans]), ends - starts

    def _spans(self, tags: Iterable[str]) -> tuple[Ints, Ints]:
        wanted = np.fromiter(map(tag_hash, tags), np.uint64)
        places, is_there = _places(wanted, self.hashes)
        return self.starts[places], self.starts[places + is_there]


def _places(wanted: NDArray[Any], ordered: NDArray[Any]) -> tuple[Ints, Mask]:
    """Where each wanted value is, or would be, and whether it is there."""
    places = ordered.searchsorted(wanted.astype(ordered.dtype, copy=False))
    return places, ordered.take(places, mode="clip") == wanted


class _Numbering(dict[str, int]):
    def __missing__(self, text: str) -> int:
        self[text] = len(self)
        return self[text]
