"""What a user's colleagues use, for as long as the user has little history of their own."""

from collections import defaultdict
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

import numpy as np

from ddrerank.features.sparse import strongest, weighted_sum
from ddrerank.signals.base import ByItem, ByParent, Context, Signal
from ddrerank.signals.others_choice import LEAST_PEOPLE, short_key
from ddrerank.signals.popularity import faded
from ddrerank.types import DAY, Json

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
        pairs, ids, parents = data.log.pairs, data.catalog.ids, data.catalog.text("parent_id")
        bounds = np.searchsorted(pairs.user, np.arange(len(data.log.users) + 1))
        lately = faded(pairs.last, data.log.clock, _HALF_LIFE) * (1 - 0.5 ** (1 + pairs.uses))
        members: dict[str, dict[str, dict[int, float]]] = defaultdict(dict)
        for number, user in enumerate(data.log.users):
            own = slice(bounds[number], bounds[number + 1])
            for team in data.teams.get(user, ()) if own.stop > own.start else ():
                members[team][user] = dict(zip(pairs.item[own].tolist(), lately[own], strict=True))
        return {
            team: {
                "members": [short_key(user_key(user)) for user in uses],
                "items": _shares(uses.values(), ids, _ITEMS_KEPT),
                "parents": _shares(uses.values(), parents, _PARENTS_KEPT),
            }
            for team, uses in members.items()
            if len(uses) >= LEAST_PEOPLE
        }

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


def _shares(members: Collection[dict[int, float]], keys: list[str], count: int) -> dict[str, float]:
    """A member counts once for each key, however many of its items they use."""
    each = (
        {keys[row]: x for row, x in sorted(uses.items(), key=lambda use: use[1])}
        for uses in members
    )
    shares = weighted_sum((uses, 1 / len(members)) for uses in each)
    shares.pop("", None)
    return {key: round(float(share) ** 0.5, 2) for key, share in strongest(shares, count).items()}


def _of_teams(context: Context, kind: str) -> dict[str, float]:
    if not context.profile.teams:
        return {}
    learned: Any = context.learned(Team.name) or {}
    teams = [learned[team][kind] for team in context.profile.teams if team in learned]
    fading = _HALVING_USES / (_HALVING_USES + sum(use.times for use in context.profile.uses))
    return weighted_sum((shares, fading / len(teams) ** 0.5) for shares in teams)
