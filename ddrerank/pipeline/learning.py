"""From a catalog and a log to all that a build stores. No store is touched here."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from ddrerank import extras
from ddrerank.blend.examples import Example, Examples, reciprocal_ranks
from ddrerank.blend.fit import MIN_EXAMPLES, fit_weights
from ddrerank.blend.manifest import Manifest, Quality, build_id
from ddrerank.blend.tuning import Tuning
from ddrerank.config import Settings
from ddrerank.data.catalog import Catalog
from ddrerank.data.log import Dataset
from ddrerank.models import blended_models
from ddrerank.models.base import Learned, Model, Run
from ddrerank.models.device import Device
from ddrerank.models.lineage import Lineage
from ddrerank.pipeline.draft import Draft
from ddrerank.pipeline.indexed import IndexedCatalog
from ddrerank.pipeline.local_search import LocalSearch
from ddrerank.pipeline.logged_queries import logged_queries
from ddrerank.pipeline.replay import Replay
from ddrerank.pipeline.sentence_vectors import sentence_model, sentence_vectors
from ddrerank.pipeline.signal_training import item_signals
from ddrerank.pipeline.trained_models import TrainedModels
from ddrerank.text.words import stemmer
from ddrerank.types import Floats

_log = logging.getLogger(__name__)


def check_settings(settings: Settings) -> None:
    """Raise now what learning would raise later."""
    blended_models(settings)
    Device.checked(settings.device)
    stemmer(settings.language)
    if settings.semantic:
        extras.check("text", "The setting 'semantic'")
        sentence_model(settings)


def training_run(settings: Settings) -> Run:
    cache = Path(settings.cache).expanduser()
    state = cache / "state" / f"{settings.name}-{xxh3_64_hexdigest(settings.store.encode())}"
    return Run(settings.seed, Device.checked(settings.device), cache, state)


def index_catalog(
    catalog: Catalog, settings: Settings, run: Run, meanwhile: Callable[[], object] = tuple
) -> IndexedCatalog:
    model = sentence_model(settings) if settings.semantic else None
    sentences = sentence_vectors(catalog, model, run) if model else None
    return IndexedCatalog(catalog, settings.language, sentences, meanwhile=meanwhile)


class Learner:
    """Learns from any log over one catalog, and works out only once what needs no events."""

    # Both are made by the first `draft`.
    _indexed: IndexedCatalog
    search: LocalSearch

    def __init__(
        self,
        settings: Settings,
        tuning: Tuning,
        models: Mapping[str, Model] | None = None,
        run: Run | None = None,
    ) -> None:
        """The `tuning`'s boosts, rules and synonyms apply, but not its pinned weights.

        `models`, by signal, and `run` default to those of the settings.
        """
        self._settings, self._models = settings, models or blended_models(settings)
        self._run = run or training_run(settings)
        self._tuning = tuning
        self._timeless: dict[str, Learned] = {}

    def draft(
        self, data: Dataset, trained: Mapping[str, Learned] | None = None, **placement: Any
    ) -> Draft:
        """Train the models. The draft has the default weights, until it is fitted.

        `trained` holds, by signal, what has been learned from this same data already. `placement`
        holds the manifest's other fields.
        """
        _log.info("Training %s", ", ".join(self._models))
        learned = dict(trained or {})
        if not hasattr(self, "search"):
            train = partial(self._train, data, learned)
            self._indexed = index_catalog(data.catalog, self._settings, self._run, meanwhile=train)
            self.search = LocalSearch(self._indexed, self._tuning)
        models, now = self._trained(data, learned), time.time()
        manifest = Manifest(
            build=build_id(now),
            built_at=now,
            clock=min(now, data.log.clock) if len(data.log) else now,
            items=len(data.catalog),
            users=len(set(data.log.pairs.user.tolist())),
            events=len(data.log),
            columns=data.catalog.filterable,
            columns_digest=data.catalog.digest,
            list_columns=self._settings.items.list_columns,
            text_columns=self._settings.items.text_columns,
            decimal_comma_columns=data.catalog.decimal_comma_columns,
            language=self._settings.language,
            usual_length=self._indexed.usual_length,
            semantic=bool(self._settings.semantic),
            action_weights=self._settings.action_weights,
            retention_days=self._settings.retention_days,
            numbers=[signal.name for signal in item_signals(data)],
            extras=data.extras,
            user_case=self._settings.user_case,
            model_signals=models.signals,
            **placement,
        )
        return Draft(data, self._indexed, models, manifest)

    @contextmanager
    def fitting(self, draft: Draft) -> Iterator[Callable[[], Draft]]:
        """Start to replay the log on other cores. What this yields gives the fitted draft."""
        searches, are_made_up = logged_queries(draft.data, self._settings.seed)
        if len(searches) < MIN_EXAMPLES:
            yield lambda: draft
            return
        _log.info("Fitting the weights on %s past searches", f"{len(searches):,}")
        replay = self.replay(draft, searches[0].at)
        manifest = draft.manifest.model_copy(update={"made_up_queries": are_made_up})
        with replay.running(searches) as replayed:

            def fitted() -> Draft:
                examples = list(replayed)
                weighted = self._with_weights(manifest, examples)
                return replace(draft, manifest=weighted, examples=examples, replay=replay)

            yield fitted

    def fitted(self, draft: Draft) -> Draft:
        with self.fitting(draft) as fitted:
            return fitted()

    def replay(self, draft: Draft, start: float) -> Replay:
        """A replay for searches from `start` on, whose models saw no later event.

        The one that the fit used is returned if it qualifies, which saves training again.
        """
        if draft.replay and draft.replay.start <= start:
            return draft.replay
        earlier = self._trained(draft.data.before(start), {})
        return Replay(draft.data, start, earlier, self.search, draft.manifest, self._settings.seed)

    def reciprocal_ranks(self, examples: Sequence[Example], weights: Mapping[str, float]) -> Floats:
        stacked = Examples(examples, weights)
        boosts, rules = self.search.tuning.field_boosts, self.search.rule_effects(stacked)
        return reciprocal_ranks(stacked.ranks(weights, boosts, rules))

    def _trained(self, data: Dataset, learned: dict[str, Learned]) -> TrainedModels:
        self._train(data, learned)
        return TrainedModels(self._indexed, self._models_for(data), learned)

    def _train(self, data: Dataset, learned: dict[str, Learned]) -> None:
        """Add to `learned` the models that it lacks."""
        for name, model in self._models_for(data).items():
            if name not in learned:
                learned[name] = self._timeless.get(name) or model.train(data, self._run)
            if not model.reads_events:
                self._timeless[name] = learned[name]

    def _models_for(self, data: Dataset) -> dict[str, Model]:
        return {**self._models, **({} if data.lineage is None else {"lineage": Lineage()})}

    def _with_weights(self, manifest: Manifest, examples: Sequence[Example]) -> Manifest:
        held_out = [each for each in examples if each.held_out]
        if len(examples) - len(held_out) < MIN_EXAMPLES or not held_out:
            return manifest
        training = Examples([each for each in examples if not each.held_out], manifest.signals)
        boosts, rules = self.search.tuning.field_boosts, self.search.rule_effects(training)
        fitted = fit_weights(training, manifest, boosts, rules)
        quality = Quality(
            searches=len(held_out),
            text_mrr=round(self.reciprocal_ranks(held_out, {}).mean(), 4),
            personal_mrr=round(self.reciprocal_ranks(held_out, fitted).mean(), 4),
            made_up_queries=manifest.made_up_queries,
        )
        return manifest.model_copy(update={"fitted": fitted, "quality": quality})
