"""Find items by meaning, with no vector index in the engine.

A build tags each item with the cluster that its sentence vector is in. A search asks for the
clusters nearest to the query's vector, and the script scores each candidate's own cosine.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ddrerank.matching.text_score import COSINE_STEP, MEANING, Points
from ddrerank.text.conditions import any_of
from ddrerank.text.encoder import as_prose, load_encoder
from ddrerank.text.stop_words import STOP_WORDS
from ddrerank.text.tags import ItemTags
from ddrerank.text.words import typed_words
from ddrerank.types import Floats, Json
from ddrerank.vectors import VECTOR_SCALE, decoded, encoded, quantised

CLUSTERS_TABLE = "clusters"

_CLUSTER = "m:"
# A cluster is a match if it is among the nearest few, and has at least this cosine.
_NEAREST, _LEAST_COSINE = 16, 0.3
# For the engine's first phase, the nearest clusters are cut into bands at these ranks.
_ESTIMATED_RANKS = (4, 16, 48, 128)
# An encoder gives nonsense a vector too, but has to spell it in pieces shorter than this.
_LEAST_LETTERS_PER_PIECE = 3


class QueryMeaning(NamedTuple):
    vector: Floats | None = None
    nearest: Sequence[str] = ()  # The clusters' tags.
    estimates: Sequence[Points] = ()


NO_MEANING = QueryMeaning()


class MeaningIndex:
    def __init__(self, encoder: str, centroids: Floats) -> None:
        self._encoder_name, self._centroids = encoder, centroids

    @classmethod
    def read(cls, stored: Json) -> "MeaningIndex":
        centroids = decoded(stored["centroids"]).astype(np.float32) / VECTOR_SCALE
        return cls(stored["encoder"], centroids)

    def stored(self) -> Json:
        centroids = list(map(encoded, quantised(self._centroids)))
        return {"encoder": self._encoder_name, "centroids": centroids}

    def load(self) -> Any:
        """The encoder. Raises SettingsError if it cannot be loaded."""
        return _encoder(self._encoder_name)

    def encode(self, texts: Sequence[str]) -> Floats:
        return np.asarray(
            self.load().encode(texts, normalize_embeddings=True, show_progress_bar=False)
        )

    def cosines(self, vector: Floats) -> Floats:
        # A matrix product would wake the BLAS threads, which then spin on other processes' cores.
        return np.asarray(np.einsum("ij,j->i", self._centroids, vector))

    def of(self, query: str, has_known_word: bool) -> QueryMeaning:
        if not (has_known_word or self._has_real_word(query)):
            return NO_MEANING
        vector = self.encode([as_prose(query.casefold())])[0]
        cosines = self.cosines(vector)
        ranked = np.argsort(-cosines)[: _ESTIMATED_RANKS[-1]]
        nearest = [cluster_tag(n) for n in ranked[:_NEAREST] if cosines[n] >= _LEAST_COSINE]
        estimates = [
            Points(
                any_of(*map(cluster_tag, group)),
                MEANING,
                float(cosines[group].mean() - cosines[ranked[-1]]) / COSINE_STEP + 1,
            )
            for group in np.split(ranked, _ESTIMATED_RANKS)
            if len(group)
        ]
        return QueryMeaning(vector / VECTOR_SCALE, nearest, estimates)

    def _has_real_word(self, query: str) -> bool:
        pieces = self.load().tokenizer.tokenize
        words = (word for word in typed_words(query) if word not in STOP_WORDS)
        return any(
            not word.isascii() or len(word) >= _LEAST_LETTERS_PER_PIECE * len(pieces(word))
            for word in words
        )


def cluster_tag(number: int) -> str:
    return f"{_CLUSTER}{number}"


def with_cluster(tags: ItemTags, number: int) -> ItemTags:
    return tags._replace(text=f"{tags.text} {cluster_tag(number)}")


def cluster_of(tags: ItemTags) -> int:
    return int(tags.text.rpartition(f" {_CLUSTER}")[2])


_encoder = cache(load_encoder)
