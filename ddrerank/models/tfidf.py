"""Content vectors from the catalog's own words: TF-IDF, reduced by SVD."""

import itertools
from typing import ClassVar

import numpy as np
import pandas as pd
from pydantic import Field
from scipy import sparse

from ddrerank.models.base import Grid, Run
from ddrerank.models.content import ContentModel
from ddrerank.models.linalg import reduced, unit_rows
from ddrerank.text.words import words
from ddrerank.types import Floats

_MAX_VOCABULARY = 50_000


class TfIdf(ContentModel):
    """Needs no download and works in any language."""

    grid: ClassVar[Grid] = {"dimensions": [32, 64, 256]}

    dimensions: int = Field(64, ge=1, le=1_024)

    def encode(self, fields: list[tuple[list[str], float]], run: Run) -> Floats:
        _, counts = word_counts([texts for texts, _ in fields])
        holders = np.bincount(sum(counts[1:], counts[0]).indices, minlength=counts[0].shape[1])
        rarity = sparse.diags_array(np.log1p(counts[0].shape[0] / (1 + holders)))
        weighted = [
            weight * unit_rows(matrix.log1p() @ rarity)
            for matrix, (_, weight) in zip(counts, fields, strict=True)
        ]
        commonest = np.argsort(-holders, kind="stable")[:_MAX_VOCABULARY]
        items = unit_rows(sum(weighted[1:], weighted[0]))[:, commonest]
        return reduced(items.astype(np.float32), self.dimensions, run.seed)


def word_counts(fields: list[list[str]]) -> tuple[dict[str, int], list[sparse.csr_array]]:
    """Each word's column and, for each field, a matrix of items by words."""
    vocabulary: dict[str, int] = {}
    counts = [_word_counts(texts, vocabulary) for texts in fields]
    for matrix in counts:
        matrix.resize((matrix.shape[0], max(len(vocabulary), 1)))
    return vocabulary, counts


def _word_counts(texts: list[str], vocabulary: dict[str, int]) -> sparse.csr_array:
    codes, distinct = pd.factorize(np.array(texts, object))
    columns = [
        [vocabulary.setdefault(word, len(vocabulary)) for word in words(t)] for t in distinct
    ]
    starts = np.cumsum([0, *map(len, columns)])
    entries = (np.ones(starts[-1]), np.fromiter(itertools.chain(*columns), np.int32), starts)
    counts = sparse.csr_array(entries, (len(distinct), max(len(vocabulary), 1)))
    counts.sum_duplicates()
    return counts[codes]
