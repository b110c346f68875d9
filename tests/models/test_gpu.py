"""A GPU gives the CPU's results, and `auto` takes it only when it works and pays.

Without a GPU, the tests that need one are reported as skipped.
"""

import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

from ddrerank.models import make_model
from ddrerank.models.base import Run
from ddrerank.models.device import Device, gpu_problem
from ddrerank.models.linalg import top_products, top_sparse_products
from tests.models.worlds import dataset, two_groups
from tests.support.samples import bank_frames

BOTH = (Device.CPU, Device.CUDA)
needs_gpu = pytest.mark.skipif(
    gpu_problem() is not None, reason="NOT RUN: needs a GPU and the extra 'gpu'"
)

# CuPy as it is on a machine with a driver, but without the CUDA libraries.
DRIVER_ONLY = """
def is_available():
    return True

def __getattr__(name):
    raise ImportError("libcublas.so.12: cannot open shared object file")
"""


def run_with_cupy(source, program, folder):
    (folder / "cupy.py").write_text(source)
    (folder / "cupyx.py").write_text("from cupy import cuda")
    line = [sys.executable, "-c", f"from ddrerank.models.device import Device\n{program}"]
    return subprocess.run(line, cwd=folder, capture_output=True, text=True)


def test_auto_does_not_load_cupy_for_small_work(tmp_path):
    done = run_with_cupy("raise SystemExit(1)", "print(Device.AUTO.for_arrays(0.2))", tmp_path)
    assert done.stdout == "cpu\n"


def test_without_the_cuda_libraries_auto_stays_on_the_cpu_and_cuda_is_an_error(tmp_path):
    done = run_with_cupy(DRIVER_ONLY, "print(Device.AUTO.for_arrays(600))", tmp_path)
    assert done.stdout == "cpu\n"
    assert "libcublas" in done.stderr
    done = run_with_cupy(DRIVER_ONLY, "Device.checked('cuda')", tmp_path)
    assert "SettingsError: The device 'cuda' cannot be used: CuPy cannot run" in done.stderr


@pytest.mark.parametrize("device", [Device.CPU, pytest.param(Device.CUDA, marks=needs_gpu)])
def test_among_equal_similarities_the_first_columns_are_kept(device):
    # Each column sums the same numbers in another order, which 32 bits would round differently.
    rng = np.random.default_rng(0)
    right = rng.permuted(np.tile(rng.random((50, 1), np.float32), 300), axis=0)
    left = np.ones((1, 50), np.float32)
    kept = top_sparse_products(sparse.csr_array(left), sparse.csr_array(right), 4, device)
    assert sorted(kept.indices) == [0, 1, 2, 3]


@needs_gpu
def test_auto_takes_the_gpu_for_large_work():
    assert Device.AUTO.for_arrays(600) is Device.CUDA


@needs_gpu
@pytest.mark.parametrize("name", ["tfidf", "sentence", "session_item_knn", "mf"])
def test_a_model_scores_alike_on_both(name):
    data = dataset(*two_groups())
    cpu, gpu = (make_model(name).train(data, Run(device=d)).scores(np.arange(40)) for d in BOTH)
    assert gpu == pytest.approx(cpu, abs=0.02)


@needs_gpu
@pytest.mark.parametrize("similarity", ["cosine", "jaccard", "pearson"])
@pytest.mark.parametrize("name", ["user_knn", "item_knn"])
def test_both_keep_the_same_neighbours(name, similarity):
    data, model = dataset(*two_groups()), make_model(name, {"k": 3, "similarity": similarity})
    cpu, gpu = (model.train(data, Run(device=d)).scores(np.arange(40)) for d in BOTH)
    assert gpu == pytest.approx(cpu, abs=1e-6)


@needs_gpu
def test_top_k_is_alike_on_both():
    left, right = np.random.default_rng(0).standard_normal((2, 500, 32), np.float32)
    cpu, gpu = (top_products(left, right, 10, device)[1] for device in BOTH)
    assert gpu == pytest.approx(cpu, abs=1e-3)


@needs_gpu
def test_a_whole_build_fits_the_same_weights_on_both(folder):
    cpu, gpu = (
        folder.build(*bank_frames(), device=device, cache=device, semantic=True) for device in BOTH
    )
    assert gpu.fitted
    assert gpu.weights == pytest.approx(cpu.weights, abs=0.02)
