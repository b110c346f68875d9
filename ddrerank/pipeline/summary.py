"""What a build read, skipped and learned."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ddrerank.blend.manifest import Manifest, Quality
from ddrerank.blend.tuning import Tuning
from ddrerank.data.joining import Unmatched, alike_but_for_case
from ddrerank.data.log import Log
from ddrerank.pipeline.journalled import Inputs
from ddrerank.signals.others_choice import LEAST_PEOPLE

# An outlier has this many times the events of the account at the 90th percentile.
_OUTLIER_FACTOR = 30
_OUTLIER_MIN_EVENTS = 500
_OUTLIERS_NAMED = 10


@dataclass(frozen=True)
class Summary:
    build: str
    seconds: float
    items: int
    users: int
    events_read: int
    events_recorded: int
    events_used: int
    events_from_the_future: int  # Skipped, unless they are most of the log.
    held_changes: int
    skipped: dict[str, int]  # Events, by reason.
    unmatched: list[Unmatched]  # The commonest ids that found no item, if many did not.
    lineage_skipped: int  # Edges with an end that found no item.
    teams: int  # Those with enough members who have history.
    users_alike: list[list[str]]  # Ids that differ only in case, and count as different people.
    outliers: dict[str, int]  # Events, by account.
    weights: dict[str, float]
    fitted: bool  # If not, the log was too small, and the weights are the defaults.
    quality: Quality | None


def summarise(manifest: Manifest, inputs: Inputs, held_changes: int, seconds: float) -> Summary:
    data = inputs.data
    members = Counter(team for user in data.log.users for team in data.teams.get(user, ()))
    return Summary(
        build=manifest.build,
        seconds=round(seconds, 1),
        items=manifest.items,
        users=manifest.users,
        events_read=inputs.exported,
        events_recorded=inputs.recorded,
        events_used=manifest.events,
        events_from_the_future=inputs.from_the_future,
        held_changes=held_changes,
        skipped=inputs.skipped,
        unmatched=inputs.unmatched,
        lineage_skipped=inputs.lineage_skipped,
        teams=sum(count >= LEAST_PEOPLE for count in members.values()),
        users_alike=alike_but_for_case({*data.log.users, *data.teams})[:_OUTLIERS_NAMED],
        outliers=_outliers(inputs.data.log),
        weights=Tuning().weights(manifest),
        fitted=bool(manifest.fitted),
        quality=manifest.quality,
    )


def _outliers(log: Log) -> dict[str, int]:
    counts = np.bincount(log.user)
    if len(counts) < 2:
        return {}
    usual = np.percentile(counts, 90, method="lower")
    busiest = np.argsort(-counts)[:_OUTLIERS_NAMED]
    least = max(_OUTLIER_MIN_EVENTS, _OUTLIER_FACTOR * usual)
    return {log.users[user]: int(counts[user]) for user in busiest if counts[user] >= least}
