"""Each kind of work on the CPU, on the GPU and with `auto`, in seconds.

Every figure comes from a new process with no compiled kernels, so `first` includes the GPU's
start-up. `again` is the same call once more.
"""

import multiprocessing
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

import ddrerank
from benchmarks.datasets import dataset
from benchmarks.theses import ASKED, random_content
from benchmarks.timing import seconds
from benchmarks.workload import arguments, read_log, show
from ddrerank.models import make_model
from ddrerank.models.base import Run
from ddrerank.models.device import Device
from ddrerank.models.linalg import profiles, top_products


def thesis_profiles(options):
    return partial(profiles, *random_content())


def thesis_top_25(options):
    rated, vectors = random_content()
    users = profiles(rated, vectors, Device.CPU)[:ASKED]
    return lambda device: top_products(users, vectors, 25, device)[1]


def neighbours(count, options):
    vectors = np.random.default_rng(0).standard_normal((count, 64), np.float32)
    return lambda device: top_products(vectors, vectors, 20, device)[1]


def training(name, copies, options):
    data, model = dataset(*read_log(options.data, copies)), make_model(name)
    if name == "sentence":
        import sentence_transformers  # noqa: F401  Slow to import, on any device.
    return lambda device: model.train(data, Run(device=device)).scores(np.arange(100))


def building(copies, options, **settings):
    """A whole build in a folder, with nothing cached. Its result is the fitted weights."""
    items, events = read_log(options.data, copies)

    def weights(device):
        with tempfile.TemporaryDirectory() as store, tempfile.TemporaryDirectory() as cache:
            built = ddrerank.build(items, events, store, device=device, cache=cache, **settings)
        return np.array(list(built.weights.values()))

    return weights


WORK = {
    "profiles": thesis_profiles,
    "top_25": thesis_top_25,
    "neighbours_10k": partial(neighbours, 10_000),
    "neighbours_100k": partial(neighbours, 100_000),
    "neighbours_200k": partial(neighbours, 200_000),
    "item_knn": partial(training, "item_knn", 1),
    "item_knn_x60": partial(training, "item_knn", 60),
    "sentence": partial(training, "sentence", 1),
    "build_x19": partial(building, 19),
    "semantic_build": partial(building, 1, semantic=True),
    "semantic_build_x19": partial(building, 19, semantic=True),
}


def timed(name, device, options):
    with tempfile.TemporaryDirectory() as kernels:
        os.environ["CUPY_CACHE_DIR"] = kernels
        work, results = WORK[name](options), []
        first, again = (seconds(lambda: results.append(work(device))) for _ in range(2))
    return first, again, results[0]


def main():
    options = arguments(__doc__, work=",".join(WORK), devices="cpu,cuda,auto")
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as fresh:
        for name in options.work.split(","):
            expected = None
            for device in map(Device, options.devices.split(",")):
                first, again, result = fresh.submit(timed, name, device, options).result()
                expected = result if expected is None else expected
                gap = np.abs(result - expected).max() / np.abs(expected).max()
                show(f"{name} on {device}", first=first, again=again, percent_apart=100 * gap)


if __name__ == "__main__":
    main()
