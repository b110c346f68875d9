"""Content vectors from a pretrained sentence-transformers model."""

import logging
import os
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
from pydantic import Field
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from ddrerank.models.arrays import load_arrays, save_arrays
from ddrerank.models.base import Run
from ddrerank.models.content import ContentModel
from ddrerank.models.linalg import reduced
from ddrerank.text.encoder import DEFAULT_ENCODER, as_prose, load_encoder
from ddrerank.types import Floats

_CORE_SECONDS_PER_TEXT = 0.015  # Measured with the default encoder, for the choice of a device.

_log = logging.getLogger(__name__)


class Sentence(ContentModel):
    """`encoder` is a name on huggingface.co or a folder. Only new text is encoded."""

    extra: ClassVar[str | None] = "text"

    encoder: str = DEFAULT_ENCODER
    # Every dimension costs a search time, so they are reduced by SVD. 0 keeps them all.
    dimensions: int = Field(128, ge=0, le=1_024)

    def encode(self, fields: list[tuple[list[str], float]], run: Run) -> Floats:
        codes, distinct = pd.factorize(np.array([texts for texts, _ in fields], object).ravel())
        vectors = self.embedded(list(map(as_prose, distinct)), run)
        written = distinct != ""
        # Centred, since what all of a catalog's texts have in common tells none of them apart.
        vectors = (vectors - vectors[written].mean(axis=0)) * written[:, None]
        if self.dimensions:
            vectors = reduced(vectors, self.dimensions, run.seed)
        by_field = zip(codes.reshape(len(fields), -1), fields, strict=True)
        return np.asarray(sum(weight * vectors[rows] for rows, (_, weight) in by_field))

    def embedded(self, texts: list[str], run: Run) -> Floats:
        """The encoder's own vectors, of length one."""
        keys = np.array([xxh3_64_intdigest(text.encode()) for text in texts], np.uint64)
        path = run.cache and run.cache / "text" / f"{self._fingerprint()}.npz"
        cached = load_arrays(path) if path and path.exists() else {}
        known, vectors = cached.get("keys", keys[:0]), cached.get("vectors", np.zeros(0))
        distinct, first = np.unique(keys, return_index=True)
        if len(new := first[~np.isin(distinct, known)]):
            _log.info("Encoding %s new texts with %s", f"{len(new):,}", self.encoder)
            # Rounded as the cache rounds them, so that a later build gives the same result.
            fresh = self._encoded([texts[n] for n in new], run).astype(np.float16)
            vectors = np.vstack([vectors, fresh]) if len(known) else fresh
            known = np.r_[known, keys[new]]
            if path:
                save_arrays(path, keys=known, vectors=vectors)
        return np.asarray(vectors[pd.Index(known).get_indexer(pd.Index(keys))], np.float32)

    def _encoded(self, texts: list[str], run: Run) -> Floats:
        cpu_seconds = len(texts) * _CORE_SECONDS_PER_TEXT / (os.cpu_count() or 1)
        device = run.device.for_network("torch", cpu_seconds)
        model = load_encoder(self.encoder, str(device))
        return np.asarray(model.encode(texts, normalize_embeddings=True, show_progress_bar=False))

    def _fingerprint(self) -> str:
        """Changes with the model, also when a folder gets new files."""
        files = sorted(path for path in Path(self.encoder).rglob("*") if path.is_file())
        facts = [self.encoder, *((str(path), path.stat().st_mtime_ns) for path in files)]
        return xxh3_64_hexdigest(repr(facts).encode())


class MultilingualSentence(Sentence):
    encoder: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
