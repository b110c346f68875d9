"""The online metrics of an experiment, from shown lists and the events that followed them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ddrerank.actions import action_weight
from ddrerank.admin.journal import clicked_rank, in_order
from ddrerank.admin.verdict import spelt_change
from ddrerank.blend.manifest import Manifest
from ddrerank.blend.tuning import Experiment
from ddrerank.features.users import SESSION_GAP
from ddrerank.intervals import Interval, resampled_ratios
from ddrerank.online.assignment import CONTROL, VARIANT
from ddrerank.stores.base import Recorded
from ddrerank.types import Floats, Json

MIN_USERS_PER_ARM = 30
DECIDING_METRIC = "click_mrr"

# Each metric is one count over another, summed over an arm's users.
_RATIOS = {
    "click_mrr": ("reciprocal_ranks", "lists"),
    "click_through_rate": ("clicked_lists", "lists"),
    "mean_click_rank": ("ranks", "ranked_clicks"),
    "adoption": ("adopted", "clicks"),
    "temporal_diversity": ("distinct_shown", "slots"),
    "click_spread": ("distinct_clicked", "clicks"),
}
_OPENINGS = ("search", "click")


@dataclass(frozen=True)
class Metric:
    control: Interval
    variant: Interval
    difference: Interval


@dataclass(frozen=True)
class Report:
    experiment: Experiment
    verdict: str
    winner: str | None
    users: dict[str, int]  # By arm, as are the next two.
    lists: dict[str, int]
    catalog_clicked: dict[str, float]  # The share of all items that were clicked.
    metrics: dict[str, Metric]
    notes: list[str] = field(default_factory=list)  # What a reader should bear in mind.


@dataclass
class _Tally:
    """One user's counts."""

    arm: str = ""
    counts: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    clicked: set[str] = field(default_factory=set)


def report(experiment: Experiment, events: Iterable[Recorded], manifest: Manifest) -> Report:
    by_user = defaultdict(list)
    for event in events:
        is_use = not event.shown and action_weight(event.action, manifest.action_weights)
        if is_use or (event.shown and _is_of(event.shown, experiment)):
            by_user[event.user].append(event)
    tallies = [_tally(by_user[user]) for user in sorted(by_user)]
    arms = {arm: [tally for tally in tallies if tally.arm == arm] for arm in (CONTROL, VARIANT)}
    metrics = {name: metric for name, ratio in _RATIOS.items() if (metric := _metric(arms, *ratio))}
    users = {arm: len(members) for arm, members in arms.items()}
    verdict, winner = _verdict(users, metrics.get(DECIDING_METRIC), experiment)
    lists = {arm: int(_column(members, "lists").sum()) for arm, members in arms.items()}
    clicked = {arm: set().union(*(t.clicked for t in members)) for arm, members in arms.items()}
    shares = {arm: len(items) / manifest.items for arm, items in clicked.items()}
    return Report(experiment, verdict, winner, users, lists, shares, metrics)


def _is_of(shown: Json, experiment: Experiment) -> bool:
    """A name may be used again, so the start tells two runs apart."""
    started = shown.get("started", experiment.started)
    return bool(shown.get("experiment") == experiment.name and started == experiment.started)


def _tally(events: Sequence[Recorded]) -> _Tally:
    tally, lists, clicked_lists = _Tally(), dict[str, Recorded](), set[int]()
    shown_items: set[str] = set()
    awaiting: dict[str, float] = {}  # When each item was clicked, until a stronger action follows.
    counts = tally.counts
    for event in sorted(events, key=in_order):
        if event.shown:
            lists[event.shown.get("kind", "search")], tally.arm = event, event.shown["variant"]
            counts["lists"] += 1
            counts["slots"] += len(event.shown["items"] or ())
            shown_items.update(event.shown["items"] or ())
        elif event.action not in _OPENINGS:
            counts["adopted"] += event.at - awaiting.pop(event.item, -np.inf) <= SESSION_GAP
        elif found := _clicked_list(event, lists):
            rank, has_click = found[1], id(found[0]) in clicked_lists
            counts["clicks"] += 1
            counts["ranked_clicks"] += bool(rank)
            counts["ranks"] += rank
            counts["clicked_lists"] += not has_click
            counts["reciprocal_ranks"] += (not has_click) / (rank or 1)
            clicked_lists.add(id(found[0]))
            awaiting[event.item] = event.at
            tally.clicked.add(event.item)
    counts.update(distinct_shown=len(shown_items), distinct_clicked=len(tally.clicked))
    return tally


def _clicked_list(click: Recorded, latest: Mapping[str, Recorded]) -> tuple[Recorded, int] | None:
    """The list that a click belongs to, and its rank there. `latest` has one list of each kind.

    A `search` is a click on a search's result. Any other goes to the later list with the item.
    """
    kinds = ["search"] if click.action == "search" else ["search", "recommend"]
    lists = sorted((latest[kind] for kind in kinds if kind in latest), key=lambda each: -each.at)
    ranks = ((shown, clicked_rank(click, shown)) for shown in lists)
    return next(((shown, rank) for shown, rank in ranks if rank is not None), None)


def _column(tallies: Sequence[_Tally], count: str) -> Floats:
    return np.array([tally.counts[count] for tally in tallies], float)


def _metric(arms: dict[str, list[_Tally]], above: str, below: str) -> Metric | None:
    columns = [(_column(members, above), _column(members, below)) for members in arms.values()]
    if not all(denominators.any() for _, denominators in columns):
        return None
    control, variant = (resampled_ratios(*pair, seed=seed) for seed, pair in enumerate(columns))
    return Metric(Interval.of(control), Interval.of(variant), Interval.of(variant - control))


def _verdict(
    users: dict[str, int], deciding: Metric | None, experiment: Experiment
) -> tuple[str, str | None]:
    unclear = "It ended without a winner" if experiment.stopped else "It is too early to tell"
    if min(users.values()) < MIN_USERS_PER_ARM or deciding is None:
        return f"{unclear}: each arm needs at least {MIN_USERS_PER_ARM} users.", None
    change = deciding.difference
    figures = f"the variant changes click MRR by {spelt_change(change)}"
    if change.low <= 0 <= change.high:
        return f"{unclear}: {figures}.", None
    winner = VARIANT if change.low > 0 else CONTROL
    return f"The {winner} is better: {figures}.", winner
