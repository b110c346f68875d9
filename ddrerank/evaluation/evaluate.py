"""Read a log, split it, choose settings on its validation part, and run a task."""

import itertools
import logging
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from ddrerank import extras
from ddrerank.blend.tuning import Tuning
from ddrerank.config import Settings, validated
from ddrerank.errors import InputError
from ddrerank.evaluation.inputs import read_dataset
from ddrerank.evaluation.judged import JUDGED_COLUMNS, evaluate_judged, read_judgements
from ddrerank.evaluation.outcome import Evaluation
from ddrerank.evaluation.provenance import described_judgements, described_log
from ddrerank.evaluation.ranking import RankingTask
from ddrerank.evaluation.rating import RatingTask
from ddrerank.evaluation.splits import Fold, Split
from ddrerank.limits import MAX_PAGE_SIZE, checked_count
from ddrerank.models import DEFAULT_MODELS, MODELS, make_model
from ddrerank.models.base import RatingModel
from ddrerank.models.bm25 import Bm25
from ddrerank.pipeline.garbage import rare_collections
from ddrerank.pipeline.inputs import Given, Sources, read_items, read_rows, with_sources
from ddrerank.pipeline.learning import check_settings, index_catalog, training_run
from ddrerank.pipeline.local_search import LocalSearch
from ddrerank.stores import open_store
from ddrerank.stores.base import Store
from ddrerank.types import Json

_DEFAULT_K = {"search": 10, "next": 25, "rating": 1, "judged": 10}
_RATING_MODELS = [name for name, kind in MODELS.items() if issubclass(kind, RatingModel)]

_log = logging.getLogger(__name__)


@rare_collections()
def evaluate(
    events: Given | Sequence[Given] = None,
    items: Given = None,
    task: str | None = None,
    models: str | Sequence[str] = (),
    *,
    queries: Given = None,
    users: Given = None,
    lineage: Given = None,
    split: Json | None = None,
    k: int | None = None,
    tune: bool = False,
    store: Any = None,
    **settings: Any,
) -> Evaluation:
    """Compare models with plain rivals on a log. Nothing is written to any store.

    `models` are names, or "all" for those that are installed. `split` holds the fields of `Split`.
    The task `judged` takes `queries` in place of a log.
    """
    task = task or ("search" if queries is None else "judged")
    if task not in _DEFAULT_K:
        raise InputError(f"Unknown task {task!r}. Use one of: {', '.join(_DEFAULT_K)}.")
    k = _DEFAULT_K[task] if k is None else checked_count("k", k, MAX_PAGE_SIZE, least=1)
    if (task == "judged") != (queries is not None):
        raise InputError("The task 'judged' needs --queries, and no other task takes it.")
    splitter = validated(
        Split, {"by": "kfold" if task == "rating" else "time"} | (split or {}), "split."
    )
    opened, loaded = open_store(store, **settings)
    loaded, given = with_sources(loaded, Sources(items, events, users, lineage))
    if task == "judged":
        with closing(opened):
            return _judged(queries, given.items, opened, loaded, k)
    chosen = {name: loaded.model.get(name, {}) for name in _names(models, task, loaded)}
    made = {name: make_model(name, options) for name, options in chosen.items()}
    run = replace(training_run(loaded), state=None)
    with closing(opened):
        data = read_dataset(given, opened, loaded, task == "rating", splitter.by != "kfold")
    if not (folds := splitter.of(data.log, run.seed)):
        raise InputError(
            f"{len(data.log):,} usable events are too few for the split '{splitter.by}'."
        )
    validation = splitter.validation(folds[0], run.seed)
    runner = RatingTask(data, run) if task == "rating" else RankingTask(data, task, k, loaded, run)
    tuned = {name: _tuned(name, chosen[name], runner, validation) for name in made} if tune else {}
    made |= {name: make_model(name, chosen[name] | best) for name, best in tuned.items()}
    found = runner.evaluate(made, folds, validation, splitter.described(len(folds)))
    return replace(found, tuned=tuned, data=described_log(data, given, loaded))


def _judged(queries: Given, items: Given, store: Store, settings: Settings, k: int) -> Evaluation:
    check_settings(settings)
    catalog = read_items(items, settings.items, store).catalog
    judged = read_judgements(read_rows(queries, JUDGED_COLUMNS, store), catalog)
    search = LocalSearch(index_catalog(catalog, settings, training_run(settings)), Tuning())
    found = evaluate_judged(judged, catalog, search, Bm25(catalog, settings.language), k)
    return replace(found, data=described_judgements(queries, len(catalog), items, settings))


def _names(models: str | Sequence[str], task: str, settings: Settings) -> list[str]:
    listed = models.split(",") if isinstance(models, str) else models
    names = [name.strip().lower() for name in listed if name.strip()]
    able = _RATING_MODELS if task == "rating" else list(MODELS)
    if names == ["all"]:
        return [n for n in able if (extra := MODELS[n].extra) is None or extras.is_installed(extra)]
    for name in (name for name in names if name in MODELS and name not in able):
        raise InputError(f"{name} does not predict ratings. Use one of: {', '.join(able)}.")
    return names or (
        ["user_knn", "item_knn"] if task == "rating" else [*settings.models, *DEFAULT_MODELS]
    )


def _tuned(
    name: str, given: Json, runner: RatingTask | RankingTask, validation: list[Fold]
) -> Json:
    """The best of the model's grid, leaving alone what the settings fix."""
    if not validation:
        raise InputError("The log is too small to have a validation part. Leave out --tune.")
    grid = {key: values for key, values in MODELS[name].grid.items() if key not in given}
    tried = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    if len(tried) == 1:
        return {}
    _log.info("Trying %d settings of %s", len(tried), name)
    scores = [runner.score(make_model(name, given | each), validation[0]) for each in tried]
    return tried[int(np.argmax(scores))]
