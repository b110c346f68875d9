"""From a catalog and a log to all that a build stores. No store is touched here."""

import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from ddrerank.blend.examples import Example, Examples, reciprocal_ranks
from ddrerank.blend.fit import MIN_EXAMPLES, fit_weights
from ddrerank.blend.manifest import Manifest, Quality, build_id
from ddrerank.blend.tuning import Tuning
from ddrerank.config import Settings
from ddrerank.data.log import Dataset
from ddrerank.models import blended_models
from ddrerank.models.base import Learned, Model, Run
from ddrerank.models.device import Device
from ddrerank.pipeline.draft import Draft
from ddrerank.pipeline.indexed import IndexedCatalog
from ddrerank.pipeline.logged_queries import logged_queries
from ddrerank.pipeline.replay import Replay
from ddrerank.pipeline.trained_models import TrainedModels
from ddrerank.text.words import stemmer

_log = logging.getLogger(__name__)


def check_settings(settings: Settings) -> None:
    """Raise now what learning would raise later."""
    blended_models(settings)
    Device.chosen(settings.device)
    if settings.language:
        stemmer(settings.language)


def training_run(settings: Settings) -> Run:
    cache = Path(settings.cache).expanduser()
    state = cache / "state" / f"{settings.name}-{xxh3_64_hexdigest(settings.store.encode())}"
    return Run(settings.seed, Device.chosen(settings.device), cache, state)


class Learner:
    """Learns from any log over one catalog, and works out only once what needs no events."""

    def __init__(
        self,
        data: Dataset,
        settings: Settings,
        models: Mapping[str, Model] | None = None,
        run: Run | None = None,
    ) -> None:
        """`models`, by signal, and `run` default to those of the settings."""
        self._settings, self._models = settings, models or blended_models(settings)
        self._run = run or training_run(settings)
        self._indexed = IndexedCatalog(data.catalog, settings.language)
        self._timeless: dict[str, Learned] = {}

    def trained_models(
        self, data: Dataset, trained: Mapping[str, Learned] | None = None
    ) -> TrainedModels:
        """`trained` holds, by signal, what has been learned from this same data already."""
        learned = {**self._timeless, **(trained or {})}
        for name, model in self._models.items():
            if name not in learned:
                learned[name] = model.train(data, self._run)
            if not model.reads_events:
                self._timeless[name] = learned[name]
        return TrainedModels(data, self._indexed, self._models, learned)

    def draft(
        self, data: Dataset, trained: Mapping[str, Learned] | None = None, **placement: Any
    ) -> Draft:
        """With the default weights. `placement` holds the manifest's other fields."""
        _log.info("Training %s", ", ".join(self._models))
        trained_models, now = self.trained_models(data, trained), time.time()
        manifest = Manifest(
            build=build_id(now),
            built_at=now,
            clock=min(now, data.log.time[-1]) if len(data.log) else now,
            items=len(data.catalog),
            users=len(set(data.log.pairs.user.tolist())),
            events=len(data.log),
            columns=data.catalog.filterable,
            language=self._settings.language,
            action_weights=self._settings.action_weights,
            retention_days=self._settings.retention_days,
            model_signals=trained_models.signals,
            **placement,
        )
        return Draft(data, trained_models, manifest)

    def fitted(self, draft: Draft) -> Draft:
        searches = logged_queries(draft.data, self._settings.seed)
        if len(searches) < MIN_EXAMPLES:
            return draft
        _log.info("Fitting the weights on %s past searches", f"{len(searches):,}")
        replay = self.replay(draft, searches[0].at)
        cases = list(replay.cases(searches))
        return replace(draft, manifest=_fitted(draft.manifest, cases), cases=cases, replay=replay)

    def replay(self, draft: Draft, start: float) -> Replay:
        """For searches from `start` on. The fit's serves again if it knows nothing later."""
        if draft.replay and draft.replay.start <= start:
            return draft.replay
        earlier = self.trained_models(draft.data.before(start))
        return Replay(draft.data, start, earlier, draft.manifest, self._settings.seed)


def _fitted(manifest: Manifest, cases: Sequence[Example]) -> Manifest:
    held_out = [case for case in cases if case.held_out]
    if len(cases) - len(held_out) < MIN_EXAMPLES or not held_out:
        return manifest
    training = Examples([case for case in cases if not case.held_out])
    manifest = manifest.model_copy(update={"fitted": fit_weights(training, manifest)})
    tested, weights = Examples(held_out), Tuning().weights(manifest)
    quality = Quality(
        searches=len(held_out),
        text_mrr=round(reciprocal_ranks(tested.ranks(dict.fromkeys(weights, 0))).mean(), 4),
        personal_mrr=round(reciprocal_ranks(tested.ranks(weights)).mean(), 4),
    )
    return manifest.model_copy(update={"quality": quality})
