"""Where arrays live. This is the only place that probes for a GPU."""

from enum import StrEnum
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse

from ddrerank import extras
from ddrerank.errors import SettingsError

_CPU_BLOCK_BYTES = 2**27
_GPU_SHARE_PER_BLOCK = 1 / 8  # Leaves room for the indices and copies that a top-k makes.


class Device(StrEnum):
    CPU = "cpu"
    CUDA = "cuda"

    @classmethod
    def chosen(cls, setting: str) -> "Device":
        if setting == "cuda":
            extras.require("gpu", "The device 'cuda'")
        if setting != "cpu" and _has_gpu():
            return cls.CUDA
        if setting == "cuda":
            raise SettingsError("The device 'cuda' was asked for, but no GPU was found. Use 'cpu'.")
        return cls.CPU

    @property
    def arrays(self) -> Any:
        """NumPy or CuPy."""
        return np if self is Device.CPU else import_module("cupy")

    def put(self, array: Any) -> Any:
        if self is Device.CUDA and sparse.issparse(array):
            return import_module("cupyx.scipy.sparse").csr_matrix(sparse.csr_matrix(array))
        return array if self is Device.CPU else self.arrays.asarray(array)

    def fetch(self, array: Any) -> Any:
        return array if self is Device.CPU else array.get()

    def blocks(self, rows: int, width: int) -> list[slice]:
        """Slices of `rows` such that a block of `width` floats per row fits the memory."""
        room = _CPU_BLOCK_BYTES
        if self is Device.CUDA:
            room = int(self.arrays.cuda.runtime.memGetInfo()[0] * _GPU_SHARE_PER_BLOCK)
        step = max(1, room // (4 * max(width, 1)))
        return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def _has_gpu() -> bool:
    return extras.is_installed("gpu") and bool(import_module("cupy").is_available())
