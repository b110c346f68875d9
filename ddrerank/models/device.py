"""Where the work is done. This is the only place that probes for a GPU."""

import logging
from enum import StrEnum
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse

from ddrerank import extras
from ddrerank.errors import SettingsError

# Starting to use a GPU took 5 to 16 s, mostly to compile kernels, so `auto` takes it only for work
# that would take the CPU longer than this. Measured on an H100 with `benchmarks/devices.py`.
_WORTH_A_GPU_SECONDS = 20.0

_CPU_BLOCK_BYTES = 2**27
_GPU_SHARE_PER_BLOCK = 1 / 8  # Leaves room for the indices and copies that a top-k makes.

_log = logging.getLogger(__name__)


class Device(StrEnum):
    """`AUTO` becomes one of the others once the size of a piece of work is known."""

    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"

    @classmethod
    def checked(cls, setting: str) -> "Device":
        if setting == cls.CUDA:
            extras.check("gpu", "The device 'cuda'")
            if problem := gpu_problem():
                raise SettingsError(f"The device 'cuda' cannot be used: {problem}. Use 'cpu'.")
        return cls(setting)

    @classmethod
    def holding(cls, array: Any) -> "Device":
        return cls.CPU if isinstance(array, np.ndarray) else cls.CUDA

    def for_arrays(self, cpu_seconds: float) -> "Device":
        """Where to do array work that would take about this long on the CPU."""
        if self is not Device.AUTO:
            return self
        if cpu_seconds < _WORTH_A_GPU_SECONDS or not extras.is_installed("gpu"):
            return Device.CPU
        if problem := gpu_problem():
            _log.warning("Staying on the CPU: %s.", problem)
            return Device.CPU
        return Device.CUDA

    def for_network(self, library: str, cpu_seconds: float) -> "Device":
        """The same for `torch` or `tensorflow`. Each has its own CUDA libraries, or none."""
        if self is Device.CPU or (self is Device.AUTO and cpu_seconds < _WORTH_A_GPU_SECONDS):
            return Device.CPU
        module = import_module(library)
        if module.cuda.is_available() if library == "torch" else _tensorflow_gpus(module):
            return Device.CUDA
        if self is Device.CUDA:
            _log.warning("Staying on the CPU: this installation of %s finds no GPU.", library)
        return Device.CPU

    @property
    def arrays(self) -> Any:
        """NumPy or CuPy."""
        return import_module("cupy") if self is Device.CUDA else np

    def put(self, array: Any) -> Any:
        if self is not Device.CUDA:
            return array
        if sparse.issparse(array):
            return import_module("cupyx.scipy.sparse").csr_matrix(sparse.csr_matrix(array))
        return self.arrays.asarray(array)

    def fetch(self, array: Any) -> Any:
        return array.get() if self is Device.CUDA else array

    def blocks(self, rows: int, width: int) -> list[slice]:
        """Slices of `rows` such that a block of `width` floats per row fits the memory."""
        room = _CPU_BLOCK_BYTES
        if self is Device.CUDA:
            room = int(self.arrays.cuda.runtime.memGetInfo()[0] * _GPU_SHARE_PER_BLOCK)
        step = max(1, room // (4 * max(width, 1)))
        return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


@cache
def gpu_problem() -> str | None:
    """Why CuPy cannot be used, or None if it can.

    A driver alone makes CuPy report a GPU. The compiler, cuBLAS and cuSPARSE are loaded on first
    use, so each is tried here.
    """
    gpu = Device.CUDA
    try:
        if not gpu.arrays.is_available():
            return "no GPU was found"
        one = gpu.put(sparse.eye_array(2, dtype=np.float32, format="csr"))
        dense = (one @ one).toarray() + 1
        gpu.fetch(dense @ dense)
    except Exception as error:  # Each missing library raises an error of its own kind.
        cause = str(error).strip().partition("\n")[0]
        return f"CuPy cannot run here ({cause}). Install the extra 'gpu' or 'gpu13' again"
    return None


def _tensorflow_gpus(tensorflow: Any) -> list[Any]:
    return list(tensorflow.config.list_physical_devices("GPU"))
