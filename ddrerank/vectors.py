"""Unit vectors as stores keep them: one byte for each component, in base64."""

from base64 import b64decode, b64encode
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ddrerank.types import Floats, Ints

VECTOR_SCALE = 127

# A larger product would wake the BLAS threads, which then spin on other processes' cores.
_NUMBERS_PER_BLOCK = 400_000

Quantised = NDArray[np.int8]


def quantised(unit_vectors: Floats) -> Quantised:
    return np.rint(unit_vectors * VECTOR_SCALE).astype(np.int8)


def encoded(vector: Quantised) -> str:
    return b64encode(vector.tobytes()).decode()


def decoded(vectors: Sequence[str]) -> Quantised:
    """An empty string gives a row of zeros."""
    rows = list(map(b64decode, vectors))
    width = max(map(len, rows), default=0)
    padded = b"".join(row.ljust(width, b"\0") for row in rows)
    return np.frombuffer(padded, np.int8).reshape(len(rows), width)


def products(vectors: Quantised, rows: Ints, vector: Floats) -> Floats:
    """The product of each of these rows with the vector."""
    found, step = np.zeros(len(rows)), _NUMBERS_PER_BLOCK // len(vector)
    for start in range(0, len(rows) if vectors.size else 0, step):
        block = slice(start, start + step)
        found[block] = vectors[rows[block]] @ vector
    return found
