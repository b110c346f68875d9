"""Find a user, and show an admin what is known of them."""

import math
from collections import Counter
from dataclasses import dataclass

from ddrerank.admin.inspection import PAGE, Inspection, Placed
from ddrerank.admin.labels import Label
from ddrerank.admin.reasons import has_weighted_actions
from ddrerank.features.users import KEPT_ITEMS
from ddrerank.online.erasure import export_cutoffs
from ddrerank.online.people import known_users
from ddrerank.online.search import Request
from ddrerank.online.services import Services
from ddrerank.online.shown_lists import ANONYMOUS

_USERS_LISTED, _HISTORY_SHOWN, _SCHEMAS_SHOWN = 20, 50, 10


@dataclass(frozen=True)
class ItemUse:
    item: Label
    times: float
    last: float


@dataclass(frozen=True)
class SchemaShare:
    schema: Label
    share: float  # Of the user's use of the items that their profile keeps.


@dataclass(frozen=True)
class Person:
    user: str
    history: list[ItemUse]  # The latest first.
    schemas: list[SchemaShare]
    kept_items: int
    is_profile_full: bool  # If so, they may have used other items too.
    is_weighted: bool  # If so, `times` adds up the actions' weights.
    erased: float | None  # Nothing from before this counts. None if they have opted out.
    has_opted_out: bool
    ignores_exports: bool  # From an erasure until they opt in.
    experiment: str | None
    arm: str | None
    impersonal: str | None  # Why their results are not personalised.
    recommended: list[Placed]


def users_like(services: Services, text: str) -> list[str]:
    """Ids that hold the text in any case, from the builds and from events recorded since."""
    part = text.strip().casefold()
    found = (user for user in known_users(services.store) - {ANONYMOUS} if part in user.casefold())
    return sorted(found, key=lambda u: (not u.casefold().startswith(part), u))[:_USERS_LISTED]


def user_meant(services: Services, typed: str) -> str:
    """The id itself, unless nothing is known of it and one user differs from it only in case."""
    served = services.watcher.current()
    state = services.users.current(served.manifest, served.people.key(typed))
    if state.built.uses or state.built.erased or state.events:
        return typed
    alike = {user for user in known_users(services.store) if user.casefold() == typed.casefold()}
    return alike.pop() if len(alike) == 1 else typed


def person(services: Services, user: str) -> Person:
    inspection = Inspection(services)
    profile, served = inspection.profile(user), inspection.served
    times = Counter[str]()
    for use in profile.uses:
        times.update({use.parent: use.times})
    parents = [parent for parent, _ in times.most_common() if parent][:_SCHEMAS_SHOWN]
    latest = profile.uses[:_HISTORY_SHOWN]
    labels = inspection.labels([*parents, *(use.item for use in latest)])
    result = inspection.search(user, Request(size=PAGE + 1, explain=True))
    running, key = served.revision.running, served.people.key(user)
    return Person(
        user=user,
        history=[ItemUse(labels[use.item], use.times, use.last) for use in latest],
        schemas=[SchemaShare(labels[each], times[each] / times.total()) for each in parents],
        kept_items=len(profile.uses),
        is_profile_full=len(profile.uses) >= KEPT_ITEMS,
        is_weighted=has_weighted_actions(served.manifest),
        erased=None if profile.has_opted_out else profile.erased,
        has_opted_out=profile.has_opted_out,
        ignores_exports=bool(profile.erased)
        and export_cutoffs(services.store, [key])[key] == math.inf,
        experiment=running.name if running and result.variant else None,
        arm=result.variant,
        impersonal=result.reason,
        recommended=inspection.placed(user, result.hits, {})[:PAGE],
    )
