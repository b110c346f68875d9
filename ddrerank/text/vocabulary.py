"""A build's words, which a backend holds so that it can resolve a query before it sends one."""

import math
from collections.abc import Iterable, Mapping

from ddrerank.lazy import cached_property
from ddrerank.text.index import TagIndex
from ddrerank.text.tags import Field
from ddrerank.text.word_list import WordList
from ddrerank.text.words import stemmer
from ddrerank.types import Json

VOCABULARY_TABLE = "vocabulary"

_FIELDS = (Field.NAME, Field.PARENT, Field.SUMMARY, Field.BODY, Field.PARENT_NAME)
_BITS = {field: 1 << number for number, field in enumerate(_FIELDS)}
_FIELD_BITS = sum(_BITS.values())
_FIELD_SETS = [frozenset(f for f in _FIELDS if bits & _BITS[f]) for bits in range(_FIELD_BITS + 1)]


class Vocabulary:
    """`stems` has each word's stem. `statistics` has one number for each stem: its low bits say
    which fields the stem occurs in, and the rest of it is how many items have the stem."""

    def __init__(
        self, items: int, language: str | None, stems: dict[str, str], statistics: dict[str, int]
    ) -> None:
        self._items, self._language = items, language
        self._stems, self._statistics = stems, statistics
        self._stemmer = stemmer(language)

    @classmethod
    def of(
        cls, index: TagIndex, stems: Mapping[str, str], others: Iterable[str], language: str | None
    ) -> "Vocabulary":
        """`others` are stems that belong to no word, such as a name's initials."""
        distinct = sorted({*stems.values(), *others})
        counts = {field: index.counts(field + stem for stem in distinct) for field in _FIELDS}
        packed = sum((n << len(_FIELDS)) + (n > 0) * _BITS[field] for field, n in counts.items())
        statistics = dict(zip(distinct, packed.tolist(), strict=True))  # type: ignore[union-attr]
        return cls(index.size, language, dict(sorted(stems.items())), statistics)

    @classmethod
    def read(cls, stored: Json) -> "Vocabulary":
        return cls(**stored)

    def stored(self) -> Json:
        facts = {"items": self._items, "language": self._language}
        return facts | {"stems": self._stems, "statistics": self._statistics}

    def joined_by(self, other: "Vocabulary") -> "Vocabulary":
        """With the words of some changed items. A known word keeps the count of its build."""
        changed = {
            stem: self._statistics.get(stem, packed) | packed & _FIELD_BITS
            for stem, packed in other._statistics.items()
        }
        stems = dict(sorted((other._stems | self._stems).items()))
        return Vocabulary(self._items, self._language, stems, self._statistics | changed)

    def stem(self, word: str) -> str:
        # The stored one first, since the build may have run another version of the stemmer.
        return self._stems.get(word) or self._stemmer(word)

    def knows(self, word: str) -> bool:
        """Whether some item has the word, with any ending."""
        return self.stem(word) in self._statistics

    def count(self, stem: str) -> int:
        """How many items hold the stem."""
        return self._statistics.get(stem, 0) >> len(_FIELDS)

    def occurs_in(self, field: Field, stem: str) -> bool:
        return bool(self._statistics.get(stem, 0) & _BITS[field])

    def fields_with(self, stems: Iterable[str]) -> frozenset[Field]:
        """The fields in which each of these stems occurs."""
        bits = _FIELD_BITS
        for stem in stems:
            bits &= self._statistics.get(stem, 0)
        return _FIELD_SETS[bits]

    def rarity(self, count: int) -> float:
        """BM25's inverse document frequency."""
        return math.log1p((max(self._items - count, 0) + 0.5) / (count + 0.5))

    def has_spelling(self, word: str) -> bool:
        return word in self._stems

    def chance(self, word: str) -> float:
        """The share of the items that have the word, with any ending."""
        return self.count(self.stem(word)) / (self._items + 1)

    @cached_property
    def words(self) -> WordList:
        return WordList(list(self._stems))
