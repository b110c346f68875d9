"""Each item's sentence vector and its cluster, for a search by meaning."""

from collections.abc import Mapping
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
from scipy import sparse

from ddrerank.config import Settings
from ddrerank.data.catalog import Catalog
from ddrerank.matching.item_text import column_names
from ddrerank.matching.meaning import MeaningIndex
from ddrerank.models import MODELS, make_model
from ddrerank.models.base import Run
from ddrerank.models.device import Device
from ddrerank.models.linalg import top_products, unit_rows
from ddrerank.models.sentence import Sentence
from ddrerank.text.encoder import as_prose
from ddrerank.types import Floats, Ints
from ddrerank.vectors import Quantised, quantised

# A backend holds the centroids, and compares each query with all of them.
_MOST_CLUSTERS = 4_096
_SAMPLE_PER_CLUSTER, _ITERATIONS = 16, 5
# An item's start says what it is about, and encoding takes time for every word.
_CHARACTERS = 600


class SentenceVectors(NamedTuple):
    meanings: MeaningIndex
    vectors: Quantised
    clusters: Ints


def sentence_model(settings: Settings) -> Sentence:
    """The one that `models` names, or else the English one."""
    named = (name for name in settings.models if issubclass(MODELS[name], Sentence))
    name = next(named, "sentence")
    return cast(Sentence, make_model(name, settings.model.get(name)))


def sentence_vectors(catalog: Catalog, model: Sentence, run: Run) -> SentenceVectors:
    codes, texts = pd.factorize(np.array(list(map(item_sentence, catalog.records())), object))
    vectors = model.embedded(list(texts), run)
    centroids = _centroids(vectors, run)
    clusters = _nearest(vectors, centroids, run.device)
    index = MeaningIndex(model.encoder, centroids)
    return SentenceVectors(index, quantised(vectors)[codes], clusters[codes])


def item_sentence(item: Mapping[str, Any]) -> str:
    parts = [
        item["name"],
        item.get("parent_id"),
        item.get("description"),
        *column_names(item.get("keywords")),
    ]
    return as_prose(" ".join(filter(None, parts))[:_CHARACTERS].replace(".", " "))


def _centroids(vectors: Floats, run: Run) -> Floats:
    """Spherical k-means. In a small catalog, each text is a cluster of its own."""
    if len(vectors) <= _MOST_CLUSTERS:
        return vectors
    shuffled = np.random.default_rng(run.seed).permutation(len(vectors))
    sample = vectors[shuffled[: _SAMPLE_PER_CLUSTER * _MOST_CLUSTERS]]
    centroids = sample[:_MOST_CLUSTERS]
    for _ in range(_ITERATIONS):
        entries = (
            np.ones(len(sample)),
            (_nearest(sample, centroids, run.device), range(len(sample))),
        )
        members = sparse.csr_array(entries, (_MOST_CLUSTERS, len(sample)), np.float32)
        centroids = unit_rows(members @ sample)
    return centroids


def _nearest(vectors: Floats, centroids: Floats, device: Device) -> Ints:
    return top_products(vectors, centroids, 1, device)[0][:, 0]
