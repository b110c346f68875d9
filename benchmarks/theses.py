"""The figures of the two theses: rating prediction beside Surprise's SVD, profiles and top-k."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.datasets import dataset
from benchmarks.timing import seconds
from benchmarks.workload import show
from ddrerank.data.log import Dataset
from ddrerank.evaluation.splits import Split
from ddrerank.models import make_model
from ddrerank.models.base import Run
from ddrerank.models.device import Device, gpu_problem
from ddrerank.models.linalg import profiles, top_products

USERS, ITEMS, EVENTS, DIMENSIONS, ASKED = 933, 172_974, 233_427, 768, 385


def svd(train, test):
    import surprise

    frame = pd.DataFrame({"user": train.user, "item": train.item, "rating": train.rating})
    reader = surprise.Reader(rating_scale=(train.rating.min(), train.rating.max()))
    model = surprise.SVD(random_state=0).fit(
        surprise.Dataset.load_from_df(frame, reader).build_full_trainset()
    )
    return [
        model.predict(*pair).est
        for pair in zip(test.user.tolist(), test.item.tolist(), strict=True)
    ]


def ratings(path):
    data, errors = dataset(None, path, rated=True), {}
    for fold in Split(by="kfold").of(data.log, seed=0):
        train, asked = Dataset(data.catalog, fold.train), (fold.test.user, fold.test.item)
        predicted = {"svd": svd(fold.train, fold.test)}
        for way in ("kernel", "neighbours", "thesis"):
            predicted[f"item2vec, {way}"] = make_model("item2vec", {"predictor": way}).rate(
                train, Run(), *asked
            )
        for name, each in predicted.items():
            errors.setdefault(name, []).extend(each - fold.test.rating)
    for name, each in errors.items():
        show(name, rmse=np.sqrt(np.mean(np.square(each))), mae=np.mean(np.abs(each)))
    rng = np.random.default_rng(0)
    asked = [rng.integers(count, size=1_000_000) for count in data.shape]
    show(
        "training and a million predictions",
        seconds=seconds(lambda: make_model("item2vec").rate(data, Run(), *asked)),
    )


def random_content():
    """Ratings and item vectors of the thesis's sizes."""
    rng = np.random.default_rng(0)
    vectors = rng.standard_normal((ITEMS, DIMENSIONS), np.float32)
    pairs = rng.integers(USERS, size=EVENTS), rng.integers(ITEMS, size=EVENTS)
    return sparse.csr_array((rng.random(EVENTS, np.float32), pairs), (USERS, ITEMS)), vectors


def content(device):
    rated, vectors = random_content()
    users = profiles(rated, vectors, device)
    took = seconds(lambda: profiles(rated, vectors, device))
    show(
        f"content on {device}",
        profiles=took,
        top_25=seconds(lambda: top_products(users[:ASKED], vectors, 25, device)),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings", type=Path, help="a MovieLens ratings file")
    ratings(parser.parse_args().ratings)
    for each in [Device.CPU] if gpu_problem() else [Device.CPU, Device.CUDA]:
        content(each)
