"""Profiles, similarities and top-k, written once for NumPy and CuPy, in blocks."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from ddrerank.models.device import Device
from ddrerank.types import Floats, Ints

_TINY = 1e-12
_FLOATS_PER_ENTRY = 8  # The memory of a sparse entry's value and the indices that go with it.
# What one number costs on the CPU, for the choice of a device. Measured by `benchmarks/devices.py`.
_SECONDS_PER_SCORE, _SECONDS_PER_ENTRY = 1.5e-9, 8e-8
_COLUMN_MASK = 2**32 - 1
_GROUP_SIZE = 32
_SVD_OVERSAMPLING = 8
_SVD_PASSES = 3

# Gives new values to a product's entries, from their values, rows and columns.
Adjust = Callable[[Any, Any, Any], Any]


def unit_rows(vectors: Any) -> Any:
    """Rows of length one, dense or sparse. Zero rows stay zero."""
    if sparse.issparse(vectors):
        lengths = np.sqrt(vectors.multiply(vectors).sum(axis=1))
        return sparse.csr_array(sparse.diags_array(1 / np.maximum(lengths, _TINY)) @ vectors)
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return vectors / np.maximum(lengths, _TINY)[:, None]


def mean_weights(weights: sparse.csr_array) -> sparse.csr_array:
    """Rows that sum to one."""
    return sparse.csr_array(
        sparse.diags_array(1 / np.maximum(weights.sum(axis=1), _TINY)) @ weights
    )


def profiles(ratings: sparse.csr_array, item_vectors: Floats, device: Device) -> Floats:
    """Each user's rating-weighted sum of item vectors, of length one."""
    device = device.for_arrays(cpu_seconds=0)  # Copying the vectors takes as long as adding them.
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
    columns = xp.sort(_largest_columns(scores, k, xp), axis=1)
    values = xp.take_along_axis(scores, columns, axis=1)
    order = xp.argsort(-values, axis=1, kind="stable")
    columns, values = (xp.take_along_axis(part, order, axis=1) for part in (columns, values))
    return device.fetch(columns), device.fetch(values)


def top_products(left: Floats, right: Floats, k: int, device: Device) -> tuple[Ints, Floats]:
    """For each row of `left`, the `k` rows of `right` with the largest product."""
    device = device.for_arrays(len(left) * len(right) * _SECONDS_PER_SCORE)
    on_device = device.put(right)
    found = [
        top_k(device.put(left[block]) @ on_device.T, k, device)
        for block in device.blocks(len(left), len(right))
    ]
    return np.vstack([columns for columns, _ in found]), np.vstack([values for _, values in found])


def top_sparse_products(
    left: sparse.csr_array,
    right: sparse.csr_array,
    k: int,
    device: Device = Device.CPU,
    adjust: Adjust | None = None,
) -> sparse.csr_array:
    """Each row's `k` largest positive entries of `left @ right`, which is never whole in memory.

    Similarities are often equal. So that every device keeps the same ones, sums are made in 64 bits
    and rounded to 32, which hides the order of addition, and the lower column wins a tie.
    """
    widths = np.minimum((left != 0).astype(np.int64) @ np.diff(right.indptr), right.shape[1])
    device = device.for_arrays(widths.sum() * _SECONDS_PER_ENTRY)
    # Rows of about one width share a block, so that little of it is padding.
    powers = np.frexp(widths)[1]
    on_device = device.put(right.astype(float))
    found = [(np.zeros(0, np.float32), np.zeros(0, int), np.zeros(0, int))]
    for power in np.unique(powers[widths > 0]).tolist():
        alike = np.flatnonzero(powers == power)
        for block in device.blocks(len(alike), _FLOATS_PER_ENTRY * 2**power):
            product = device.put(left[alike[block]].astype(float)) @ on_device
            if product.nnz:
                found.append(_largest_entries(product, alike[block], k, device, adjust))
    values, rows, columns = map(np.concatenate, zip(*found, strict=True))
    return sparse.csr_array((values, (rows, columns)), (left.shape[0], right.shape[1]))


def largest_per_row(matrix: sparse.csr_array, k: int) -> sparse.csr_array:
    return top_sparse_products(matrix, sparse.eye_array(matrix.shape[1], format="csr"), k)


def off_diagonal(values: Any, rows: Any, columns: Any) -> Any:
    """An `Adjust` by which nothing is its own neighbour."""
    return values * (rows != columns)


def _largest_columns(scores: Any, k: int, xp: Any) -> Any:
    """The columns of each row's `k` largest scores, in any order.

    A wide row is first cut into groups. Its largest scores lie in the `k` groups with the largest
    maxima, or in the columns left over, so only those are partitioned. That saves a third of the
    time.
    """
    rows, width = scores.shape
    groups = width // _GROUP_SIZE
    if groups <= 4 * k:
        return xp.argpartition(scores, -k, axis=1)[:, -k:]
    grouped = groups * _GROUP_SIZE
    maxima = scores[:, :grouped].reshape(rows, _GROUP_SIZE, groups).max(axis=1)
    members = _largest_columns(maxima, k, xp)[:, :, None] + groups * xp.arange(_GROUP_SIZE)
    left_over = xp.tile(xp.arange(grouped, width), (rows, 1))
    columns = xp.hstack([members.reshape(rows, k * _GROUP_SIZE), left_over])
    best = xp.argpartition(xp.take_along_axis(scores, columns, axis=1), -k, axis=1)[:, -k:]
    return xp.take_along_axis(columns, best, axis=1)


def _largest_entries(
    product: Any, rows: Ints, k: int, device: Device, adjust: Adjust | None
) -> tuple[Any, Any, Any]:
    xp = device.arrays
    entries = xp.arange(product.nnz)
    row_of = xp.searchsorted(product.indptr, entries, side="right") - 1
    values, columns = product.data, product.indices.astype(np.int64)
    if adjust:
        values = adjust(values, device.put(rows)[row_of], columns)
    # A positive float's bits sort as the float does, so one integer orders by value, then column.
    bits = values.astype(np.float32).view(np.int32).astype(np.int64)
    keys = xp.zeros((len(rows), int(xp.diff(product.indptr).max())), np.int64)
    keys[row_of, entries - product.indptr[row_of]] = bits << 32 | (_COLUMN_MASK - columns)
    best = device.fetch(xp.partition(keys, -k, axis=1)[:, -k:] if keys.shape[1] > k else keys)
    kept = np.nonzero(best > _COLUMN_MASK)
    values = (best[kept] >> 32).astype(np.int32).view(np.float32)
    return values, rows[kept[0]], _COLUMN_MASK - (best[kept] & _COLUMN_MASK)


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
