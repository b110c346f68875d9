"""Skip-gram with negative sampling, through gensim, for sentences of words or of items."""

import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from ddrerank import extras
from ddrerank.config import Section
from ddrerank.types import Floats

_LONGEST_SENTENCE = 10_000  # gensim drops what comes after.
_FIRST_RATE, _LAST_RATE = 0.025, 0.0001
# Threads share the vectors without locks, so only one thread gives the same result every time.
# It is worth that for about half a minute, in which it trains on this many tokens.
_MOST_TOKENS_ON_ONE_THREAD = 3_000_000
_MOST_THREADS = 12  # Chosen. gensim feeds them all from one thread of Python.


class Embedding(NamedTuple):
    tokens: list[str]
    vectors: Floats
    contexts: Floats  # The output layer, which is needed only to train further.


class SkipGram(Section):
    dimensions: int = Field(64, ge=1, le=1_024)
    window: int = Field(10, ge=1)
    negatives: int = Field(5, ge=1)
    epochs: int = Field(10, ge=1)
    threads: int | None = Field(None, ge=1)  # By default one, unless training would be long.

    def embed(
        self,
        sentences: Callable[[], Sequence[list[str]]],
        seed: int,
        start: Embedding | None = None,
    ) -> Embedding:
        """`sentences` is called for each epoch, so that it can shuffle. Every token is kept."""
        corpus = _pieces(sentences())
        if not corpus:
            nothing = np.zeros((0, self.dimensions), np.float32)
            return start or Embedding([], nothing, nothing)
        size = sum(map(len, corpus))
        is_long = size * self.epochs > _MOST_TOKENS_ON_ONE_THREAD
        threads = self.threads or (min(os.cpu_count() or 1, _MOST_THREADS) if is_long else 1)
        model = extras.require("item2vec", "Skip-gram").models.Word2Vec(
            vector_size=self.dimensions,
            window=self.window,
            negative=self.negatives,
            sg=1,
            min_count=1,
            sample=1e-3 if size > _LONGEST_SENTENCE else 0,
            workers=threads,
            seed=seed,
        )
        model.build_vocab([*corpus, start.tokens] if start else corpus)
        if start:
            _continue_from(model, start)
        rates = np.linspace(_FIRST_RATE, _LAST_RATE, self.epochs + 1)
        for epoch in range(self.epochs):
            corpus = _pieces(sentences()) if epoch else corpus
            pace = {"start_alpha": rates[epoch], "end_alpha": rates[epoch + 1]}
            model.corpus_count = len(corpus)
            model.train(corpus, total_examples=len(corpus), epochs=1, **pace)
        return Embedding(list(model.wv.index_to_key), model.wv.vectors, model.syn1neg)


def _continue_from(model: Any, start: Embedding) -> None:
    rows = [model.wv.key_to_index[token] for token in start.tokens]
    model.wv.vectors[rows], model.syn1neg[rows] = start.vectors, start.contexts


def _pieces(sentences: Sequence[list[str]]) -> list[list[str]]:
    step = _LONGEST_SENTENCE
    return [each[at : at + step] for each in sentences for at in range(0, len(each), step)]
