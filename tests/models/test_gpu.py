"""A GPU gives the CPU's results. Without one, these tests are reported as skipped."""

import numpy as np
import pytest

from ddrerank import SettingsError
from ddrerank.models import make_model
from ddrerank.models.base import Run
from ddrerank.models.device import Device
from ddrerank.models.linalg import top_products
from tests.models.worlds import dataset, two_groups

HAS_GPU = Device.chosen("auto") is Device.CUDA
needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="NOT RUN: needs a GPU and the extra 'gpu'")


def test_asking_for_cuda_without_one_is_an_error(monkeypatch):
    monkeypatch.setattr("ddrerank.models.device._has_gpu", lambda: False)
    assert Device.chosen("auto") is Device.CPU
    with pytest.raises(SettingsError, match="cuda"):
        Device.chosen("cuda")


@needs_gpu
@pytest.mark.parametrize(
    "name", ["tfidf", "sentence", "user_knn", "item_knn", "session_item_knn", "mf"]
)
def test_a_model_scores_alike_on_both(name):
    data = dataset(*two_groups())
    cpu, gpu = (make_model(name).train(data, Run(device=d)).scores(np.arange(40)) for d in Device)
    assert gpu == pytest.approx(cpu, abs=0.02)


@needs_gpu
def test_top_k_is_alike_on_both():
    left, right = np.random.default_rng(0).standard_normal((2, 500, 32), np.float32)
    cpu, gpu = (top_products(left, right, 10, device)[1] for device in Device)
    assert gpu == pytest.approx(cpu, abs=1e-3)
