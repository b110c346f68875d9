"""Item2Vec (Kuzmin, 2017): skip-gram over sets of items, and rating prediction from its vectors."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import Field
from scipy import sparse

from ddrerank.data.log import Dataset, Log
from ddrerank.data.ratings import Ratings
from ddrerank.data.sessions import Sessions
from ddrerank.models import item2vec_ratings
from ddrerank.models.arrays import load_arrays, save_arrays
from ddrerank.models.base import Grid, Learned, RatingModel, Run
from ddrerank.models.baseline import Rated
from ddrerank.models.device import Device
from ddrerank.models.linalg import profiles, scattered, top_products, unit_rows
from ddrerank.models.skipgram import Embedding, SkipGram
from ddrerank.types import Floats, Ints


class Item2Vec(RatingModel, SkipGram):
    """A user's liked items are one sentence and the rest another; without ratings, a session is.

    With `incremental`, a build goes on from the last one's vectors, and trains on new events only.
    """

    signal: ClassVar[str] = "item2vec"
    meaning: ClassVar[str] = "turns up in the same company as the user's recent items (Item2Vec)"
    live: ClassVar[bool] = True
    extra: ClassVar[str | None] = "item2vec"
    grid: ClassVar[Grid] = {"dimensions": [32, 64], "epochs": [5, 10, 30]}

    k: int = Field(20, ge=1, le=200)
    liked_from: float = 4.0
    predictor: Literal["kernel", "neighbours", "thesis"] = "kernel"
    incremental: bool = False
    sessions: Sessions = Sessions()
    ratings: Ratings = Ratings(indirect=False)

    @property
    def stored_neighbours(self) -> int:
        return self.k

    def train(self, data: Dataset, run: Run) -> Learned:
        vectors, rated = self._vectors(data, run, centred=True), Rated.of(data)
        seeds = self.ratings.matrix(data)
        if len(rated):
            seeds = rated.matrix(np.where(rated.rating >= self.liked_from, 1.0, -1.0))
        return Learned(
            item_vectors=vectors,
            user_vectors=profiles(seeds, vectors, run.device),
            neighbours=_neighbours(vectors, self.k, run.device),
        )

    def rate(self, data: Dataset, run: Run, users: Ints, items: Ints) -> Floats:
        vectors = self._vectors(data, run, centred=self.predictor != "thesis")
        return item2vec_ratings.predicted(self.predictor, Rated.of(data), vectors, users, items)

    def _vectors(self, data: Dataset, run: Run, *, centred: bool) -> Floats:
        learned = self._continued(data, run) if self.incremental else self._embedded(data, run)
        rows, vectors = data.catalog.rows(learned.tokens), learned.vectors
        if centred and len(rows) > 2:
            vectors = vectors - vectors.mean(axis=0)
        return scattered(unit_rows(vectors)[rows >= 0], rows[rows >= 0], len(data.catalog))

    def _embedded(self, data: Dataset, run: Run, start: Embedding | None = None) -> Embedding:
        sets, rng = self._sets(data.log), np.random.default_rng(run.seed)
        ids = np.array(data.catalog.ids, object)

        def sentences() -> list[list[str]]:
            return [ids[rng.permutation(sets[n])].tolist() for n in rng.permutation(len(sets))]

        return self.embed(sentences, run.seed, start)

    def _continued(self, data: Dataset, run: Run) -> Embedding:
        if run.state is None or not len(data.log):
            return self._embedded(data, run)
        folder, log = run.state / f"item2vec-{self.dimensions}", data.log
        # Each file is named after the time of its last event. A later one would leak the future.
        earlier = [path for path in folder.glob("[!.]*.npz") if float(path.stem) <= log.clock]
        path, start = max(earlier, key=lambda each: float(each.stem), default=None), None
        if path:
            saved = load_arrays(path)
            start = Embedding(saved["tokens"].tolist(), saved["vectors"], saved["contexts"])
            data = Dataset(data.catalog, log.take(self._touched(log, float(path.stem))))
        learned, new_path = self._embedded(data, run, start), folder / f"{log.clock}.npz"
        save_arrays(new_path, **learned._asdict())
        if path and path != new_path:
            path.unlink(missing_ok=True)
        return learned

    def _touched(self, log: Log, since: float) -> np.ndarray:
        """The new events and, where a sentence is all that a user rated, the rest of theirs."""
        is_new = log.time > since
        return is_new if np.isnan(log.rating).all() else np.isin(log.user, log.user[is_new])

    def _sets(self, log: Log) -> list[Ints]:
        is_rated = ~np.isnan(log.rating)
        sets = self.sessions.group(log.take(~is_rated)).lists()
        rated = log.take(is_rated)
        sentence = 2 * rated.user.astype(np.int64) + (rated.rating >= self.liked_from)
        order = np.argsort(sentence, kind="stable")
        sets += np.split(rated.item[order], np.flatnonzero(np.diff(sentence[order])) + 1)
        return [np.unique(items) for items in sets if len(items)]


def _neighbours(vectors: Floats, k: int, device: Device) -> sparse.csr_array:
    known, shape = np.flatnonzero(vectors.any(axis=1)), (len(vectors), len(vectors))
    if not len(known):
        return sparse.csr_array(shape, dtype=np.float32)
    columns, values = top_products(vectors[known], vectors[known], k + 1, device)
    rows, places = np.nonzero((values > 0) & (columns != np.arange(len(known))[:, None]))
    return sparse.csr_array(
        (values[rows, places], (known[rows], known[columns[rows, places]])), shape
    )
