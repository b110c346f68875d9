"""Show an admin one person's search as that person gets it, now or under a draft."""

import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from ddrerank.admin.catalog import CatalogLookup
from ddrerank.admin.labels import Label, item_labels
from ddrerank.admin.query_words import words_lacked
from ddrerank.admin.reasons import Lead, Reason, Reasons, lead
from ddrerank.blend.tuning import Tuning
from ddrerank.errors import InputError
from ddrerank.features.users import Profile
from ddrerank.limits import MAX_OFFSET, MAX_PAGE_SIZE
from ddrerank.online.assignment import Assignment, assign
from ddrerank.online.item_lookup import items_meant
from ddrerank.online.results import Hit, Result
from ddrerank.online.search import Request
from ddrerank.online.served import Served
from ddrerank.online.services import Services

PAGE = 10
DEPTH = 200  # How far down the order that hits are compared with is read.


@dataclass(frozen=True)
class Placed:
    item: Label
    rank: int | None  # None when it is deeper than was looked, as is `before`.
    before: int | None  # Its rank by text alone or, under a draft, under what is live.
    points: float = 0.0
    reasons: list[Reason] = field(default_factory=list)
    lead: Lead | None = None  # Over the next hit.


@dataclass(frozen=True)
class Trial:
    user: str | None
    experiment: str | None  # The one that the user is in. `result.variant` names their arm.
    result: Result  # Without its hits.
    personal: list[Placed]
    # The first page by text alone or, under a draft, of what is live, with their ranks now.
    compared: list[Placed]
    depth: int = DEPTH


@dataclass(frozen=True)
class Whereabouts:
    item: Label | None  # None if the name fits no single item. See `choices` then.
    placed: Placed | None = None  # None if the query does not match it.
    lacks: list[str] = field(default_factory=list)  # Words of the query.
    choices: list[Label] = field(default_factory=list)
    depth: int = MAX_OFFSET + MAX_PAGE_SIZE


class Inspection:
    """Nothing done here is logged as a shown list, or counts as the user's own activity."""

    def __init__(self, services: Services, draft: Tuning | None = None) -> None:
        # Read afresh, since another server process may have published a moment ago.
        live = services.watcher.refresh()
        self._services, self._live, self._is_draft = services, live, draft is not None
        self.served = live
        if draft is not None:
            draft.check(live.manifest, accepted=live.tuning)
            # A running experiment would go on, so it stays.
            self.served = replace(live, revision=live.revision.model_copy(update={"tuning": draft}))

    def trial(self, user: str | None, query: str) -> Trial:
        baseline = _ranks(self._baseline(user, Request(query, DEPTH)).hits)
        ranks = _ranks(self.search(user, Request(query, DEPTH)).hits)
        # One more than a page, so that the last hit has a lead too.
        result = self.search(user, Request(query, PAGE + 1, explain=True))
        first = list(baseline)[:PAGE]
        labels = self.labels(first)
        running = self.served.revision.running
        return Trial(
            user=user,
            experiment=running.name if running and result.variant else None,
            result=replace(result, hits=[]),
            personal=self.placed(user, result.hits, baseline)[:PAGE],
            compared=[Placed(labels[item], ranks.get(item), baseline[item]) for item in first],
        )

    def whereabouts(self, user: str | None, query: str, item: str) -> Whereabouts:
        """Where an item ranks. It may be given by its id, or by a name that only it has."""
        reader, manifest = self._services.store.reader, self.served.manifest
        if (record := items_meant(reader, manifest, [item]).get(item)) is None:
            if choices := CatalogLookup(self._services).items(item):
                return Whereabouts(None, choices=choices)
            raise InputError(f"There is no item {item!r}, nor any with a name like it.")
        label, lacks = self.labels([record.id])[record.id], words_lacked(self.served, query, record)
        alone = self.search(user, Request(query, filters={"item_id": record.id}, explain=True))
        if not alone.hits:
            return Whereabouts(label, lacks=lacks)
        rank, before = (
            _rank_of(record.id, query, partial(search, user))
            for search in (self.search, self._baseline)
        )
        placed = replace(self.placed(user, alone.hits, {})[0], rank=rank, before=before)
        return Whereabouts(label, placed, lacks)

    def search(self, user: str | None, request: Request) -> Result:
        """In the user's own arm, if an experiment is running."""
        return self._ranked(self.served, self.assigned(user), request)

    def assigned(self, user: str | None) -> Assignment:
        return assign(self.served, user, self._services.settings.excluded_users)

    def profile(self, user: str | None) -> Profile:
        if user is None:
            return Profile()
        state = self._services.users.current(self.served.manifest, self.served.people.key(user))
        return state.context(self.served, None, self.served.weights).profile

    def labels(self, ids: list[str]) -> dict[str, Label]:
        return item_labels(self._services.store.reader, self.served.manifest, ids)

    def placed(self, user: str | None, hits: list[Hit], before: Mapping[str, int]) -> list[Placed]:
        """For hits that were asked for with `explain`."""
        manifest, ids = self.served.manifest, [hit.id for hit in hits]
        reasons, labels = Reasons(manifest, self.profile(user).uses), self.labels(ids)
        parents = {
            i.id: i.features.parent for i in self._services.store.reader.items(manifest, ids)
        }
        explained = [(hit.id, hit.explanation) for hit in hits if hit.explanation]
        leads = {i: lead(why, other) for (i, why), (_, other) in itertools.pairwise(explained)}
        return [
            Placed(
                item=labels[item],
                rank=rank,
                before=before.get(item),
                points=math.log(why.score),
                reasons=reasons.of(item, parents.get(item, ""), why),
                lead=leads.get(item),
            )
            for rank, (item, why) in enumerate(explained, 1)
        ]

    def _baseline(self, user: str | None, request: Request) -> Result:
        """What is live, for a draft. Otherwise the text alone, with no signal and no rule."""
        live = self._live
        if self._is_draft:
            assigned = assign(live, user, self._services.settings.excluded_users)
            return self._ranked(live, assigned, request)
        unweighted = Assignment(None, None, dict.fromkeys(live.weights, 0))
        return self._ranked(live.under(live.tuning.but(rules=[])), unweighted, request)

    def _ranked(self, served: Served, assigned: Assignment, request: Request) -> Result:
        return self._services.ranking.for_user(served, assigned, replace(request, by_admin=True))


def _ranks(hits: list[Hit]) -> dict[str, int]:
    return {hit.id: rank for rank, hit in enumerate(hits, 1)}


def _rank_of(item: str, query: str, search: Callable[[Request], Result]) -> int | None:
    for offset in range(0, MAX_OFFSET + 1, MAX_PAGE_SIZE):
        ranks = _ranks(search(Request(query, MAX_PAGE_SIZE, offset)).hits)
        if item in ranks:
            return offset + ranks[item]
        if len(ranks) < MAX_PAGE_SIZE:
            break
    return None
