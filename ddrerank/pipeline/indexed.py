"""What follows from the catalog alone: each item's tags, and what it shares with others."""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

import orjson

from ddrerank.blend.interests import TYPICAL_RARITY
from ddrerank.blend.items import ItemFeatures, ItemRecord
from ddrerank.data.catalog import Catalog
from ddrerank.text.index import TagIndex
from ddrerank.text.tagger import Tagger, name_length
from ddrerank.text.tags import Field
from ddrerank.text.words import words

_WORDS_PER_LABEL = 8


class IndexedCatalog:
    def __init__(
        self, catalog: Catalog, language: str | None, other_names: Mapping[str, str] | None = None
    ) -> None:
        """`other_names` is given when this is only part of a catalog, and holds its parents."""
        self._is_whole = other_names is None
        self._names, self._parents = catalog.text("name"), catalog.text("parent_id")
        name_of = {**(other_names or {}), **dict(zip(catalog.ids, self._names, strict=True))}
        tagger = Tagger(name_of, language, is_whole=self._is_whole)
        self.tags = list(map(tagger.tags, catalog.records()))
        self.index = TagIndex.of(self.tags)
        self.sketches: list[int] = self.index.sketches().tolist()
        with_children = set(self._parents)
        pairs = zip(catalog.ids, self._parents, strict=True)
        self.homes = [item if item in with_children else parent for item, parent in pairs]
        self._name_words = self._rare_words(Field.NAME, {name: name for name in self._names})
        parent_names = {parent: f"{name_of.get(parent, '')} {parent}" for parent in with_children}
        self._parent_words = self._rare_words(Field.PARENT, parent_names)

    def traits(self, row: int) -> tuple[str, int, dict[str, float]]:
        """The first fields of the item's `ItemFeatures`."""
        rare = self._name_words[self._names[row]] | self._parent_words[self._parents[row]]
        return self.homes[row], self.sketches[row], rare

    def _rare_words(self, field: Field, texts: Mapping[str, str]) -> dict[str, dict[str, float]]:
        @cache
        def rarity(word: str) -> float:
            if not self._is_whole:
                return TYPICAL_RARITY
            holders = int(self.index.counts([field + word])[0])
            # A word that one item holds leads to no other.
            return round(math.log(self.index.size / holders), 2) if holders > 1 else 0

        return {
            key: {
                field + word: rarity(word)
                for word in list(dict.fromkeys(words(text)))[:_WORDS_PER_LABEL]
                if rarity(word)
            }
            for key, text in texts.items()
        }


def item_records(
    catalog: Catalog,
    indexed: IndexedCatalog,
    learned: Iterable[tuple[dict[str, float], ItemFeatures]],
) -> Iterator[ItemRecord]:
    """`learned` holds each item's statistics and card."""
    length_of = cache(name_length)
    created = (None if math.isnan(time) else time for time in catalog.created.tolist())
    for source, tags, time, rest in zip(
        catalog.records(), indexed.tags, created, learned, strict=True
    ):
        yield ItemRecord(
            source["item_id"], orjson.dumps(source), tags, length_of(source["name"]), time, *rest
        )
