"""Profiles, similarities and top-k, written once for NumPy and CuPy, in blocks."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from ddrerank.models.device import Device
from ddrerank.types import Floats, Ints

_TINY = 1e-12
_PRODUCTS_PER_BLOCK = 20_000_000
_SVD_OVERSAMPLING = 8
_SVD_PASSES = 3


def unit_rows(vectors: Any) -> Any:
    """Rows of length one, dense or sparse. Zero rows stay zero."""
    if sparse.issparse(vectors):
        lengths = np.sqrt(vectors.multiply(vectors).sum(axis=1))
        return sparse.csr_array(sparse.diags_array(1 / np.maximum(lengths, _TINY)) @ vectors)
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return vectors / np.maximum(lengths, _TINY)[:, None]


def profiles(ratings: sparse.csr_array, item_vectors: Floats, device: Device) -> Floats:
    """Each user's rating-weighted sum of item vectors, of length one."""
    rated = np.unique(ratings.indices)
    by_item = sparse.csc_array(ratings)[:, rated]
    sums = np.zeros((ratings.shape[0], item_vectors.shape[1]), np.float32)
    for block in device.blocks(len(rated), item_vectors.shape[1]):
        weights = device.put(sparse.csr_array(by_item[:, block]))
        sums += device.fetch(weights @ device.put(item_vectors[rated[block]]))
    return np.asarray(unit_rows(sums))


def top_k(scores: Any, k: int, device: Device = Device.CPU) -> tuple[Ints, Floats]:
    """The columns and values of each row's `k` largest scores, best first."""
    xp, k = device.arrays, min(k, scores.shape[1])
    columns = xp.sort(xp.argpartition(scores, -k, axis=1)[:, -k:], axis=1)
    values = xp.take_along_axis(scores, columns, axis=1)
    order = xp.argsort(-values, axis=1, kind="stable")
    columns, values = (xp.take_along_axis(part, order, axis=1) for part in (columns, values))
    return device.fetch(columns), device.fetch(values)


def top_products(left: Floats, right: Floats, k: int, device: Device) -> tuple[Ints, Floats]:
    """For each row of `left`, the `k` rows of `right` with the largest product."""
    on_device = device.put(right)
    found = [
        top_k(device.put(left[block]) @ on_device.T, k, device)
        for block in device.blocks(len(left), len(right))
    ]
    return np.vstack([columns for columns, _ in found]), np.vstack([values for _, values in found])


def nearest(
    similarities: Callable[[slice], Any], count: int, k: int, device: Device
) -> sparse.csr_array:
    """Each row's `k` most similar other rows, given a block of rows' dense similarities."""
    blocks = [sparse.csr_array((0, count), dtype=np.float32)]
    for block in device.blocks(count, count):
        scores = similarities(block)
        within = device.arrays.arange(scores.shape[0])
        scores[within, within + block.start] = 0
        columns, values = top_k(scores, k, device)
        starts = np.arange(len(columns) + 1) * columns.shape[1]
        entries = (np.maximum(values, 0).ravel(), columns.ravel(), starts)
        blocks.append(sparse.csr_array(entries, (len(columns), count), np.float32))
    found = sparse.vstack(blocks, format="csr")
    found.eliminate_zeros()
    return found


def top_sparse_products(
    left: sparse.csr_array, right: sparse.csr_array, k: int, *, skip_diagonal: bool = False
) -> sparse.csr_array:
    """`left @ right` with only each row's `k` largest entries, never all of it in memory."""
    work = np.cumsum((left != 0).astype(np.int64) @ np.diff(right.indptr))
    starts = np.flatnonzero(np.diff(work // _PRODUCTS_PER_BLOCK, prepend=-1))
    blocks = [sparse.csr_array((0, right.shape[1]), dtype=np.float32)]
    for start, end in zip(starts, np.r_[starts, left.shape[0]][1:], strict=True):
        product = sparse.csr_array(left[start:end] @ right)
        if skip_diagonal:
            rows = np.repeat(np.arange(start, end), np.diff(product.indptr))
            product.data[product.indices == rows] = 0
        blocks.append(largest_per_row(product, k))
    return sparse.vstack(blocks, format="csr")


def largest_per_row(matrix: sparse.csr_array, k: int) -> sparse.csr_array:
    """A copy with each row's `k` largest entries."""
    kept = matrix.astype(np.float32, copy=True)
    for row in np.flatnonzero(np.diff(kept.indptr) > k):
        values = kept.data[kept.indptr[row] : kept.indptr[row + 1]]
        values[np.argpartition(values, -k)[:-k]] = 0
    kept.eliminate_zeros()
    return kept


def reduced(matrix: Any, dimensions: int, seed: int) -> Floats:
    """The rows in the basis of their leading singular vectors, by a randomised SVD."""
    width = min(dimensions + _SVD_OVERSAMPLING, *matrix.shape)
    basis = np.random.default_rng(seed).standard_normal((matrix.shape[1], width), np.float32)
    for _ in range(_SVD_PASSES):
        basis = np.linalg.qr(matrix.T @ (matrix @ basis)).Q
    projected = matrix @ basis
    rotation = np.linalg.eigh(projected.T @ projected).eigenvectors[:, ::-1][:, :dimensions]
    return np.asarray(projected @ rotation, np.float32)


def scattered(vectors: Floats, rows: Ints, count: int) -> Floats:
    """`count` rows of zeros, with `vectors` at `rows`."""
    full = np.zeros((count, vectors.shape[1]), np.float32)
    full[rows] = vectors
    return full
