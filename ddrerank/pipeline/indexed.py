"""What follows from the catalog alone: its items' tags and rare words, and its vocabulary."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
import orjson

from ddrerank.data.catalog import Catalog
from ddrerank.features.items import TYPICAL_RARITY, ItemFeatures, ItemRecord
from ddrerank.matching.item_text import SEARCHED_ONLY, name_length
from ddrerank.matching.lexicon import NewWords
from ddrerank.matching.meaning import CLUSTERS_TABLE, cluster_tag
from ddrerank.matching.prose import body_lengths
from ddrerank.matching.tagger import Tagger
from ddrerank.pipeline.parallel import in_parallel, usable_cores
from ddrerank.pipeline.sentence_vectors import SentenceVectors
from ddrerank.text.bags import Bags
from ddrerank.text.index import Postings, TagIndex, item_blocks
from ddrerank.text.tags import Field, ItemTags
from ddrerank.text.vocabulary import VOCABULARY_TABLE, Vocabulary
from ddrerank.text.words import stemmer, words
from ddrerank.types import Ints, Json
from ddrerank.vectors import encoded

_WORDS_PER_LABEL = 8


class WholeCatalog(NamedTuple):
    """What a few items are indexed against, when they join a build."""

    parents: Mapping[str, Json]  # The columns of their parents, by id.
    vocabulary: Vocabulary
    usual_length: float


class IndexedCatalog:
    def __init__(
        self,
        catalog: Catalog,
        language: str | None,
        sentences: SentenceVectors | None = None,
        whole: WholeCatalog | None = None,
        meanwhile: Callable[[], object] = tuple,
    ) -> None:
        """`meanwhile` is called while other processes tag the items."""
        self.catalog, self.sentences, self._is_whole = catalog, sentences, whole is None
        self._names, self._parent_ids = catalog.text("name"), catalog.text("parent_id")
        parents = {**(whole.parents if whole else {}), **catalog.parent_records()}
        self.usual_length = whole.usual_length if whole else _usual_length(catalog)
        stem = whole.vocabulary.stem if whole else stemmer(language)
        clusters = sentences.clusters.tolist() if sentences else None
        self.meanings = sentences.vectors if sentences else np.zeros((len(catalog), 0), np.int8)
        self.tags, self.index, self.vocabulary = _tagged(
            catalog, Tagger(parents, stem, self.usual_length), clusters, language, meanwhile
        )
        with_children = set(self._parent_ids)
        pairs = zip(catalog.ids, self._parent_ids, strict=True)
        self.parents = [item if item in with_children else parent for item, parent in pairs]
        self._name_words = self._rare_words(Field.NAME, {name: name for name in self._names})
        in_ids = self._rare_words(Field.PARENT, {parent: parent for parent in with_children})
        names = {parent: columns["name"] for parent, columns in parents.items()}
        in_names = self._rare_words(Field.PARENT_NAME, names)
        self._parent_words = {key: in_ids[key] | in_names.get(key, {}) for key in in_ids}

    def rare_words(self, row: int) -> dict[str, float]:
        return self._name_words[self._names[row]] | self._parent_words[self._parent_ids[row]]

    def tables(self) -> dict[str, Json]:
        clusters = {CLUSTERS_TABLE: self.sentences.meanings.stored()} if self.sentences else {}
        return {VOCABULARY_TABLE: self.vocabulary.stored(), **clusters}

    def records(
        self, learned: Iterable[tuple[dict[str, float], ItemFeatures]], rows: Ints | None = None
    ) -> Iterator[ItemRecord]:
        """The records of `rows`, or else of all. `learned` holds their numbers and features."""
        rows = np.arange(len(self.catalog)) if rows is None else rows
        length_of, items = cache(name_length), self.catalog.take(rows)
        columns = rows.tolist(), items.records(), items.created.tolist(), learned
        for row, source, created, rest in zip(*columns, strict=True):
            yield ItemRecord(
                source["item_id"],
                orjson.dumps(source),
                self.tags[row],
                length_of(source["name"]),
                None if math.isnan(created) else created,
                *rest,
                meaning=encoded(self.meanings[row]),
            )

    def _rare_words(self, field: Field, texts: Mapping[str, str]) -> dict[str, dict[str, float]]:
        @cache
        def rarity(tag: str) -> float:
            holders = int(self.index.counts([tag])[0])
            if not self._is_whole:
                return TYPICAL_RARITY if holders else 0
            # A word that only one item has cannot point a user to another item.
            return round(math.log(self.index.size / holders), 2) if holders > 1 else 0

        def rare(text: str) -> dict[str, float]:
            tags = dict.fromkeys(field + self.vocabulary.stem(word) for word in words(text))
            return {tag: rarity(tag) for tag in list(tags)[:_WORDS_PER_LABEL] if rarity(tag)}

        return {key: rare(text) for key, text in texts.items()}


def _tagged(
    catalog: Catalog,
    tagger: Tagger,
    clusters: list[int] | None,
    language: str | None,
    meanwhile: Callable[[], object],
) -> tuple[list[ItemTags], TagIndex, Vocabulary]:
    def block(rows: slice) -> tuple[list[ItemTags], Postings, NewWords]:
        tags, impacts = tagger.tags(catalog.take(rows).columns())
        if clusters:
            tags = Bags.union(tags, Bags.each(clusters[rows]).map(cluster_tag))
        by_item = list(map(ItemTags, map(" ".join, tags.lists(len(impacts))), impacts))
        return by_item, Postings.of(tags, impacts), tagger.lexicon.new_words()

    with in_parallel(block, item_blocks(len(catalog), usable_cores())) as blocks:
        meanwhile()
        tags, postings, found = zip(*blocks, strict=True)
    index = TagIndex.joined(postings)
    stems = {word: stem for each in found for word, stem in each.stems.items()}
    added = chain.from_iterable(each.added for each in found)
    return list(chain.from_iterable(tags)), index, Vocabulary.of(index, stems, added, language)


def _usual_length(catalog: Catalog) -> float:
    lengths = body_lengths(catalog.columns(SEARCHED_ONLY))
    return round(float(lengths.sum() / np.count_nonzero(lengths)), 1) if lengths.any() else 1.0
