"""Start and stop an A/B test, report on it, and adopt its winner."""

import itertools
import logging
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic import TypeAdapter

from ddrerank.admin.journal import journal_since
from ddrerank.admin.online_metrics import Report, report
from ddrerank.admin.revisions import Revisions
from ddrerank.blend.manifest import Manifest
from ddrerank.blend.tuning import Experiment, Revision
from ddrerank.config import validated
from ddrerank.errors import InputError, StoreError
from ddrerank.online.assignment import VARIANT
from ddrerank.online.services import Services
from ddrerank.signals.base import ItemSignal
from ddrerank.signals.others_choice import OthersChoice
from ddrerank.types import DAY, Json

_REPORT_DOCUMENT = "experiment-report"

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    """An experiment, as the history has it."""

    number: int  # Of the revision that started it.
    author: str
    experiment: Experiment
    retuned: list[int]  # The revisions that changed the tuning while it ran.


class Experiments:
    """One experiment runs at a time. Starting and stopping are revisions, signed like any other.

    So each change takes `note`, `author` and `base`, as those of `Tuner` do.
    """

    def __init__(self, services: Services) -> None:
        self._services, self._revisions = services, Revisions(services)

    def start(self, name: str, variant: Mapping[str, float] | None, **change: Any) -> Revision:
        """Give half of the users these weights or, with None, no personalisation."""
        fields = {"name": name, "variant": variant, "started": time.time()}
        experiment = validated(Experiment, fields, "experiment.")
        self._services.watcher.current().manifest.require_signals(experiment.variant or ())
        if variant is not None and not variant:
            raise InputError("Give the variant's weights, or compare with no personalisation.")

        def started(old: Revision) -> Json:
            if old.running:
                raise InputError(f"The experiment {old.running.name!r} is running. Stop it first.")
            if old.experiment and old.experiment.name == name:
                raise InputError(f"The last experiment was called {name!r}. Choose another name.")
            return {"experiment": experiment}

        change["note"] = change.get("note") or f"Start the experiment {name}"
        return self._revisions.save(started, **change)

    def stop(self, **change: Any) -> Revision:
        def stopped(old: Revision) -> Json:
            if not old.running:
                raise InputError("No experiment is running.")
            return _stopping(old.running)

        change["note"] = change.get("note") or "Stop the experiment"
        return self._with_report_kept(self._revisions.save(stopped, **change))

    def adopt(self, number: int | None = None, **change: Any) -> Revision:
        """Give everyone the arm that won, and stop the experiment if it is still running."""
        if (found := self.report(number)) is None or found.winner is None:
            raise InputError("There is no winner to adopt. See the experiment's report.")
        experiment, manifest = found.experiment, self._services.watcher.current().manifest
        pins = variant_pins(experiment, manifest) if found.winner == VARIANT else {}

        def adopted(old: Revision) -> Json:
            stopping = _stopping(experiment) if old.running == experiment else {}
            return stopping | {"tuning": old.tuning.but(pins=old.tuning.pins | pins)}

        change["note"] = change.get("note") or f"Adopt the {found.winner} of {experiment.name}"
        saved = self._revisions.save(adopted, **change)
        return saved if experiment.stopped else self._with_report_kept(saved)

    def history(self) -> list[Run]:
        """Every experiment, newest first."""
        return list(self._runs())

    def report(self, number: int | None = None) -> Report | None:
        """On the experiment with this number in `history`, or else the latest; None if none."""
        run = next((each for each in self._runs() if number in (None, each.number)), None)
        if run is None and number is not None:
            raise InputError(f"There is no experiment {number}. See `ddrerank experiment history`.")
        return self._report(run) if run else None

    def _runs(self) -> Iterator[Run]:
        entries = itertools.takewhile(lambda each: each.experiment, self._revisions.history())
        for _, group in itertools.groupby(entries, lambda e: e.experiment and e.experiment.started):
            first, *later = reversed(list(group))
            if experiment := (later[-1] if later else first).experiment:
                retuned = [each.number for each in later if each.running]
                yield Run(first.number, first.author, experiment, retuned)

    def _report(self, run: Run) -> Report:
        manifest, experiment = self._services.watcher.current().manifest, run.experiment
        notes, kept = [], None
        if run.retuned:
            numbers = ", ".join(map(str, run.retuned))
            notes.append(f"The tuning of both arms changed while it ran, in revision {numbers}.")
        if experiment.started < manifest.trusted_time - manifest.retention_days * DAY:
            kept = self._services.store.documents.get(_document(experiment))[0]
            notes.append(
                "Its lists have expired, so this is the report from when it was stopped."
                if kept and experiment.stopped
                else "Its earliest lists are past retention_days, and no longer count."
            )
        if kept and experiment.stopped:
            found = TypeAdapter(Report).validate_python(kept)
        else:
            found = report(experiment, journal_since(self._services, experiment.started), manifest)
        return replace(found, experiment=experiment, notes=notes)

    def _with_report_kept(self, stopped: Revision) -> Revision:
        """The report names nobody, so it may outlast the lists that it was made from."""
        try:
            if (found := self.report()) and found.experiment == stopped.experiment:
                stored = TypeAdapter(Report).dump_python(found, mode="json")
                self._services.store.documents.put(_document(found.experiment), stored)
        except StoreError as error:
            _log.warning("The experiment is stopped, but its report was not kept. %s", error)
        return stopped


def variant_pins(experiment: Experiment, manifest: Manifest) -> dict[str, float]:
    """The pins that give everyone the variant. No personalisation is zero for a user's signals."""
    if experiment.variant is not None:
        return {name: x for name, x in experiment.variant.items() if name in manifest.signals}
    signals = manifest.signals.values()
    return {s.name: 0.0 for s in signals if not isinstance(s, ItemSignal | OthersChoice)}


def _stopping(experiment: Experiment) -> Json:
    return {"experiment": experiment.model_copy(update={"stopped": time.time()})}


def _document(experiment: Experiment) -> str:
    return f"{_REPORT_DOCUMENT}-{experiment.started:.6f}"
