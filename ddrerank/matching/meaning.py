"""Find items by meaning, with no vector index in the engine.

A build tags each item with the cluster that its sentence vector is in. A search asks for the
clusters nearest to the query's vector, and the script scores each candidate's own cosine.
"""

import numpy as np

from ddrerank.matching.matcher import ParsedQuery
from ddrerank.matching.text_score import COSINE_STEP, MEANING, Meaning, Points
from ddrerank.text.conditions import any_of
from ddrerank.text.encoder import as_prose
from ddrerank.text.query_encoder import QueryEncoder, query_encoder
from ddrerank.text.stop_words import STOP_WORDS
from ddrerank.text.tags import ItemTags
from ddrerank.text.vocabulary import Vocabulary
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
# For queries of one, two and three words. Measured on judged queries and on logs.
_SHORT_QUERY_WEIGHTS = (0.15, 0.33, 0.67)
# Chosen. Items that lack a query's only word come after those that have it, and nobody reads on
# past this many.
_PLENTY = 100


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

    def encoder(self) -> QueryEncoder:
        """Raises SettingsError if it cannot be loaded."""
        return query_encoder(self._encoder_name)

    def cosines(self, vector: Floats) -> Floats:
        # A matrix product would wake the BLAS threads, which then spin on other processes' cores.
        return np.asarray(np.einsum("ij,j->i", self._centroids, vector))

    def of(self, query: ParsedQuery, vocabulary: Vocabulary) -> Meaning | None:
        is_known = any(map(vocabulary.knows, query.content_words))
        if not ((weight := _weight(query)) and (is_known or self._has_real_word(query.text))):
            return None
        vector = self.encoder().vector(as_prose(query.text.casefold()))
        cosines = self.cosines(vector)
        ranked = np.argsort(-cosines)[: _ESTIMATED_RANKS[-1]]
        nearest = [cluster_tag(n) for n in ranked[:_NEAREST] if cosines[n] >= _LEAST_COSINE]
        steps = ((cosines - cosines[ranked[-1]]) / COSINE_STEP + 1) * weight
        estimates = [
            Points(any_of(*map(cluster_tag, band.tolist())), MEANING, float(steps[band].mean()))
            for band in np.split(ranked, _ESTIMATED_RANKS)
            if len(band)
        ]
        return Meaning(vector / VECTOR_SCALE, weight, nearest, estimates)

    def _has_real_word(self, query: str) -> bool:
        pieces = self.encoder().pieces
        words = (word for word in typed_words(query) if word not in STOP_WORDS)
        return any(
            not word.isascii() or len(word) >= _LEAST_LETTERS_PER_PIECE * len(pieces(word))
            for word in words
        )


def _weight(query: ParsedQuery) -> float:
    """A short query that the catalog has in words is mostly a name. Its cosine then says little
    more than how short an item's text is, and must not outweigh the user's history."""
    terms = [query.terms.get(word) for word in query.content_words]
    holders = min((term.holders if term else 0 for term in terms), default=0)
    if not holders or len(terms) > len(_SHORT_QUERY_WEIGHTS):
        return 1
    return 0 if len(terms) == 1 and holders >= _PLENTY else _SHORT_QUERY_WEIGHTS[len(terms) - 1]


def cluster_tag(number: int) -> str:
    return f"{_CLUSTER}{number}"


def with_cluster(tags: ItemTags, number: int) -> ItemTags:
    return tags._replace(text=f"{tags.text} {cluster_tag(number)}")


def cluster_of(tags: ItemTags) -> int:
    return int(tags.text.rpartition(f" {_CLUSTER}")[2])
