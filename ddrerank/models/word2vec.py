"""Content vectors from word2vec, trained on the catalog's own text."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from ddrerank.models.base import Grid, Run
from ddrerank.models.content import ContentModel
from ddrerank.models.linalg import scattered, unit_rows
from ddrerank.models.skipgram import SkipGram
from ddrerank.models.tfidf import word_counts
from ddrerank.text.words import words
from ddrerank.types import Floats


class Word2Vec(ContentModel, SkipGram):
    """A field is the sum of its words' vectors, in which rare words weigh more."""

    extra: ClassVar[str | None] = "item2vec"
    grid: ClassVar[Grid] = {"dimensions": [32, 64, 128], "epochs": [5, 20]}

    def encode(self, fields: list[tuple[list[str], float]], run: Run) -> Floats:
        columns = [texts for texts, _ in fields]
        sentences = list(_sentences(columns, self.window))
        learned = self.embed(lambda: sentences, run.seed)
        vocabulary, counts = word_counts(columns)
        rows = np.array([vocabulary[word] for word in learned.tokens], int)
        centred = learned.vectors - learned.vectors.sum(axis=0) / max(len(rows), 1)
        vectors = scattered(unit_rows(centred), rows, counts[0].shape[1])
        holders = np.bincount(sum(counts[1:], counts[0]).indices, minlength=len(vectors))
        vectors *= np.log1p(len(columns[0]) / (1 + holders))[:, None]
        parts = (
            w * unit_rows(matrix @ vectors) for matrix, (_, w) in zip(counts, fields, strict=True)
        )
        return np.asarray(sum(parts), np.float32)


def _sentences(columns: list[list[str]], window: int) -> Iterator[list[str]]:
    """One for each distinct item. Copies of a table share a description, so a field's text that
    was seen before is cut to the words that can pair with the field before it.

    >>> list(_sentences([["eu", "us"], ["all open orders", "all open orders"]], window=1))
    [['eu', 'all', 'open', 'orders'], ['us', 'all']]
    """
    starts: dict[str, list[str]] = {}
    for texts in dict.fromkeys(zip(*columns, strict=True)):
        sentence = []
        for text in texts:
            found = starts.get(text) or words(text)
            starts[text] = found[:window]
            sentence += found
        yield sentence
