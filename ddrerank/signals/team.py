"""What a user's colleagues use, for as long as the user has little history of their own."""

from collections import defaultdict
from collections.abc import Callable, Collection
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from ddrerank.features.sparse import weighted_sum
from ddrerank.signals.base import ByItem, ByParent, Context, Signal
from ddrerank.signals.others_choice import LEAST_PEOPLE, short_key
from ddrerank.signals.popularity import faded
from ddrerank.types import DAY, Floats, Ints, Json

if TYPE_CHECKING:
    from ddrerank.data.log import Dataset

# All chosen. The signal is halved once the user has this many uses of their own.
_HALVING_USES = 10
_HALF_LIFE = 180 * DAY
_ITEMS_KEPT, _PARENTS_KEPT = 100, 20


class Team(Signal):
    name = "team"
    meaning = "the user's team uses it"
    default = 3.0
    needs = "teams"

    def values(self, context: Context) -> ByItem:
        return ByItem(_of_teams(context, "items"))

    def learn(self, data: "Dataset", user_key: Callable[[str], str]) -> Json:
        """By team: who has history, and about what share of them uses each item and parent."""
        pairs, catalog = data.log.pairs, data.catalog
        lately = faded(pairs.last, data.log.clock, _HALF_LIFE) * (1 - 0.5 ** (1 + pairs.uses))
        parents, parent_ids = catalog.parent_groups[pairs.item], catalog.parent_ids
        learned = {}
        for team, members in _pairs_by_team(data).items():
            if len(members) >= LEAST_PEOPLE:
                own = np.concatenate(list(members.values()))
                users, uses = pairs.user[own], lately[own]
                learned[team] = {
                    "members": [short_key(user_key(user)) for user in members],
                    "items": _shares(users, pairs.item[own], uses, catalog.ids, _ITEMS_KEPT),
                    "parents": _shares(users, parents[own], uses, parent_ids, _PARENTS_KEPT),
                }
        return learned

    def forget(self, learned: Json, user_keys: Collection[str]) -> Json:
        erased = set(map(short_key, user_keys))
        left = {team: [m for m in t["members"] if m not in erased] for team, t in learned.items()}
        return {
            team: learned[team] | {"members": members}
            for team, members in left.items()
            if len(members) >= LEAST_PEOPLE
        }


class TeamParent(Signal):
    name = "team_parent"
    meaning = "the user's team works in its schema"
    default = 2.0
    needs = "teams"

    def values(self, context: Context) -> ByParent:
        return ByParent(_of_teams(context, "parents"))


def _pairs_by_team(data: "Dataset") -> dict[str, dict[str, Ints]]:
    """For each member who has history, the positions of their own in the log's `pairs`."""
    bounds = np.searchsorted(data.log.pairs.user, np.arange(len(data.log.users) + 1))
    teams: dict[str, dict[str, Ints]] = defaultdict(dict)
    for user, (start, end) in zip(data.log.users, pairwise(bounds), strict=True):
        for team in data.teams.get(user, ()) if end > start else ():
            teams[team][user] = np.arange(start, end)
    return teams


def _shares(users: Ints, keys: Ints, uses: Floats, ids: list[str], count: int) -> dict[str, float]:
    """For the `count` most used keys, by their ids. A key of -1 stands for none."""
    # A member counts once for each parent, with the item that they use most.
    order = np.argsort(-uses)
    order = order[keys[order] >= 0]
    pairs = keys[order].astype(np.int64) << 32 | users[order]
    counted = order[np.unique(pairs, return_index=True)[1]]
    distinct, key = np.unique(keys[counted], return_inverse=True)
    shares = np.bincount(key, uses[counted]) / len(set(users.tolist()))
    most = np.argsort(-shares, kind="stable")[:count]
    named = map(ids.__getitem__, distinct[most].tolist())
    return dict(zip(named, np.sqrt(shares[most]).round(2).tolist(), strict=True))


def _of_teams(context: Context, kind: str) -> dict[str, float]:
    if not context.profile.teams:
        return {}
    learned: Any = context.learned(Team.name) or {}
    teams = [learned[team][kind] for team in context.profile.teams if team in learned]
    fading = _HALVING_USES / (_HALVING_USES + sum(use.times for use in context.profile.uses))
    return weighted_sum((shares, fading / len(teams) ** 0.5) for shares in teams)
