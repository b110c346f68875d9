"""Show an admin one person's search or history, under the served tuning or a proposed one."""

import math
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from ddrerank.blend.explanation import Explanation
from ddrerank.blend.tuning import Tuning
from ddrerank.features.users import Use
from ddrerank.limits import MAX_OFFSET, MAX_PAGE_SIZE
from ddrerank.online.assignment import Assignment
from ddrerank.online.results import Hit, Result
from ddrerank.online.search import Request
from ddrerank.online.services import Services
from ddrerank.types import DAY

PAGE = 10
TEXT_DEPTH = 200

_NOTICEABLE = math.log(1.05)
_OWN_USE = ("opened", "frequency", "recency")
_HISTORY_SHOWN, _SCHEMAS_SHOWN = 50, 10


@dataclass(frozen=True)
class Reason:
    label: str
    factor: float
    words: str


@dataclass(frozen=True)
class Placed:
    hit: Hit
    rank: int | None  # None when it is deeper than was looked.
    text_rank: int | None
    reasons: list[Reason]


@dataclass(frozen=True)
class Trial:
    plain: list[Hit]
    personal: list[Placed]
    result: Result
    text_depth: int = TEXT_DEPTH


@dataclass(frozen=True)
class Person:
    history: list[Use]
    schemas: dict[str, float]  # Each one's share of the user's uses.
    recommended: list[Placed]


class Inspection:
    """Nothing done here is logged as a shown list, or counts as the user's own activity."""

    def __init__(self, services: Services, tuning: Tuning | None = None) -> None:
        self._services, served = services, services.watcher.current()
        if tuning is not None:
            tuning.check(served.manifest, accepted=served.tuning)
            served = served.under(tuning)
        self._served = served
        self._unruled = served.under(served.tuning.but(rules=[]))

    def text_order(self, request: Request) -> Result:
        """With no signal and no house rule."""
        unweighted = Assignment(None, None, dict.fromkeys(self._served.weights, 0))
        return self._services.ranking.for_user(self._unruled, unweighted, _by_admin(request))

    def trial(self, user: str | None, query: str) -> Trial:
        plain = self.text_order(Request(query, TEXT_DEPTH)).hits
        result = self._personal(user, Request(query, PAGE, explain=True))
        placed = self._placed(user, result.hits, {hit.id: n for n, hit in enumerate(plain, 1)})
        return Trial(plain[:PAGE], placed, replace(result, hits=[]))

    def whereabouts(self, user: str | None, query: str, item: str) -> Placed | None:
        """Where one item ranks, or None if the query does not match it."""
        alone = self._personal(user, Request(query, filters={"item_id": item}, explain=True))
        if not alone.hits:
            return None
        ranks: list[int | None] = [None, None]
        for side, search in enumerate((lambda r: self._personal(user, r), self.text_order)):
            for offset in range(0, MAX_OFFSET + 1, MAX_PAGE_SIZE):
                ids = [hit.id for hit in search(Request(query, MAX_PAGE_SIZE, offset)).hits]
                if item in ids:
                    ranks[side] = offset + ids.index(item) + 1
                if item in ids or len(ids) < MAX_PAGE_SIZE:
                    break
        return replace(self._placed(user, alone.hits, {})[0], rank=ranks[0], text_rank=ranks[1])

    def person(self, user: str) -> Person:
        uses = self._uses(user)
        times: dict[str, float] = defaultdict(float)
        for use in uses:
            times[use.parent] += use.times
        parents = sorted(filter(None, times), key=lambda parent: -times[parent])[:_SCHEMAS_SHOWN]
        recommended = self._placed(user, self._personal(user, Request(explain=True)).hits, {})
        schemas = {parent: times[parent] / sum(times.values()) for parent in parents}
        return Person(uses[:_HISTORY_SHOWN], schemas, recommended)

    def _personal(self, user: str | None, request: Request) -> Result:
        assigned = Assignment(user, user and self._served.people.key(user), self._served.weights)
        return self._services.ranking.for_user(self._served, assigned, _by_admin(request))

    def _uses(self, user: str | None) -> list[Use]:
        if user is None:
            return []
        state = self._services.users.current(self._served.manifest, self._served.people.key(user))
        return state.context(self._served, None, self._served.weights).profile.uses

    def _placed(
        self, user: str | None, hits: list[Hit], text_ranks: Mapping[str, int]
    ) -> list[Placed]:
        uses = {use.item: use for use in self._uses(user)}
        return [
            Placed(
                hit, rank, text_ranks.get(hit.id), self._reasons(hit.explanation, uses.get(hit.id))
            )
            for rank, hit in enumerate(hits, 1)
            if hit.explanation
        ]

    def _reasons(self, why: Explanation, use: Use | None) -> list[Reason]:
        signals = self._served.manifest.signals
        reasons = [
            Reason(name, share.factor, signals[name].meaning)
            for name, share in why.signals.items()
            if name not in _OWN_USE
        ]
        if use:
            factor = math.prod(why.signals[name].factor for name in _OWN_USE)
            reasons.append(Reason("own use", factor, _opened(use, time.time())))
        reasons += (Reason("rule", f, f"house rule {rule}") for rule, f in why.rules.items())
        noticeable = [reason for reason in reasons if abs(math.log(reason.factor)) > _NOTICEABLE]
        return sorted(noticeable, key=lambda reason: -abs(math.log(reason.factor)))


def _by_admin(request: Request) -> Request:
    return replace(request, by_admin=True)


def _opened(use: Use, now: float) -> str:
    """
    >>> _opened(Use("CRM.Party", "CRM", 14, 5 * DAY), now=8 * DAY)
    'opened it 14 times, last on Tuesday'
    """
    days, last = int(now // DAY - use.last // DAY), datetime.fromtimestamp(use.last, UTC)
    when = {0: "today", 1: "yesterday"}.get(days)
    when = when or (f"on {last:%A}" if 0 < days < 7 else f"on {last.day} {last:%B %Y}")
    times = round(use.times)
    return f"opened it {times:,} times, last {when}" if times > 1 else f"opened it once, {when}"
