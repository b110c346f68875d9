"""All that an admin should know before publishing a draft."""

import itertools
from dataclasses import dataclass

from ddrerank.admin.catalog import CatalogLookup, ColumnValue
from ddrerank.admin.changes import Change, rebased, tuning_changes
from ddrerank.admin.revisions import HistoryEntry, Revisions
from ddrerank.blend.tuning import Revision, Tuning
from ddrerank.errors import InputError
from ddrerank.online.services import Services

_NEWER_SHOWN = 20


@dataclass(frozen=True)
class Review:
    base: int  # The latest revision.
    tuning: Tuning  # The draft, on top of that revision.
    changes: list[Change]  # What publishing it would change.
    newer: list[HistoryEntry]  # The revisions saved since the draft was begun, newest first.
    overridden: list[Change]  # What those changed, and the draft changes again.
    rules: list[ColumnValue]  # What each of the draft's rules matches.
    warnings: list[str]
    problem: str | None  # Why it cannot be published.


def review(services: Services, draft: Tuning, base: int | None = None) -> Review:
    """`base` is the revision that the draft was begun from; None for the latest."""
    revisions, served = Revisions(services), services.watcher.refresh()
    latest, tuning, overridden = served.revision, draft, list[Change]()
    newer: list[HistoryEntry] = []
    if base is not None and base != latest.number:
        begun = revisions.numbered(base) or Revision()
        tuning, overridden = rebased(begun.tuning, draft, latest.tuning)
        since = itertools.takewhile(lambda each: each.number > base, revisions.history())
        newer = list(itertools.islice(since, _NEWER_SHOWN))
    problem = None
    try:
        draft.check(served.manifest, accepted=latest.tuning)
    except InputError as error:
        problem = str(error)
    rules = CatalogLookup(services).counted((r.column, r.value) for r in draft.rules)
    warnings = [
        f"The rule {rule.column}={rule.value} matches no item, so it does nothing for now."
        for rule, matched in zip(draft.rules, rules, strict=True)
        if not matched.items
    ]
    changes = tuning_changes(latest.tuning, tuning)
    warnings += experiment_warnings(latest)
    return Review(latest.number, tuning, changes, newer, overridden, rules, warnings, problem)


def experiment_warnings(revision: Revision) -> list[str]:
    if not revision.running:
        return []
    return [
        f"The experiment {revision.running.name} is running. A change reaches both of its arms, "
        f"and its report will mix the searches from before and after."
    ]
