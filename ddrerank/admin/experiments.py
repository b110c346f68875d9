"""Start and stop an A/B test, and report on it."""

import time
from collections.abc import Mapping
from typing import Any

from ddrerank.admin.online_metrics import Report, report
from ddrerank.admin.tuner import Tuner
from ddrerank.blend.tuning import Experiment, Revision
from ddrerank.config import validated
from ddrerank.errors import InputError
from ddrerank.online.services import Services
from ddrerank.types import Json

# Allows for a backend whose clock is behind the admin's.
_CLOCK_SLACK = 300


class Experiments:
    """One experiment runs at a time. Starting and stopping are revisions, signed like any other."""

    def __init__(self, services: Services) -> None:
        self._services, self._tuner = services, Tuner(services)

    def start(self, name: str, variant: Mapping[str, float] | None, **change: Any) -> Revision:
        """Give half of the users these weights or, with None, no personalisation."""
        fields = {"name": name, "variant": variant, "started": time.time()}
        experiment = validated(Experiment, fields, "experiment.")
        self._services.watcher.current().manifest.require_signals(experiment.variant or ())
        if variant is not None and not variant:
            raise InputError("Give the variant's weights, or compare with no personalisation.")

        def started(old: Revision) -> Json:
            if old.experiment and old.experiment.stopped is None:
                raise InputError(
                    f"The experiment {old.experiment.name!r} is running. Stop it first."
                )
            if old.experiment and old.experiment.name == name:
                raise InputError(f"The last experiment was called {name!r}. Choose another name.")
            return {"experiment": experiment}

        change["note"] = change.get("note") or f"Start the experiment {name}"
        return self._tuner.save(started, **change)

    def stop(self, **change: Any) -> Revision:
        def stopped(old: Revision) -> Json:
            if not old.experiment or old.experiment.stopped is not None:
                raise InputError("No experiment is running.")
            return {"experiment": old.experiment.model_copy(update={"stopped": time.time()})}

        change["note"] = change.get("note") or "Stop the experiment"
        return self._tuner.save(stopped, **change)

    def report(self) -> Report | None:
        """On the running experiment or the last one; None if there has been none."""
        if (experiment := self._tuner.current().experiment) is None:
            return None
        self._services.shown.flush()
        served, journal = self._services.watcher.current(), self._services.store.journal
        erasures = journal.erasures()
        events = (
            event
            for event in journal.events(since=experiment.started - _CLOCK_SLACK)
            if not erasures or event.at > erasures.get(served.people.key(event.user), -1)
        )
        return report(experiment, events, served.manifest)
