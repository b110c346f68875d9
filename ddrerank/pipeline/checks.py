"""Refuse to replace the served build with one that looks broken."""

from collections.abc import Collection

import numpy as np

from ddrerank.blend.examples import Example, Examples, reciprocal_ranks
from ddrerank.blend.manifest import Manifest
from ddrerank.blend.tuning import Tuning
from ddrerank.errors import BuildRefusedError, NotBuiltError
from ddrerank.pipeline.draft import Draft
from ddrerank.pipeline.learning import Learner
from ddrerank.pipeline.logged_queries import LoggedQuery
from ddrerank.stores.base import Reader, stored_examples

_LEAST_SHARE = 0.5  # Of the served build's items, and of its events.
_LEAST_SEARCHES, _MOST_SEARCHES = 100, 400
_LARGE_DROP, _STANDARD_ERRORS = 0.2, 3.0
# An export may be a sliding window, whose first searches have lost the history behind them.
_SKIPPED_SHARE_OF_LOG = 0.25


def check_size(served: Manifest, items: int, exported: int) -> None:
    sizes = {"items": (items, served.items), "events on known items": (exported, served.exported)}
    for what, (now, before) in sizes.items():
        if now < _LEAST_SHARE * before:
            raise _refused(f"the export has {now:,} {what}, and the served build's had {before:,}")


def check_quality(
    served: Manifest, draft: Draft, learner: Learner, reader: Reader, excluded: Collection[str]
) -> None:
    """Replay the served build's held-out searches on the new data, with the new weights."""
    old = [case for case in _comparable(served, draft, reader) if case.user not in excluded]
    if len(old) < _LEAST_SEARCHES:
        return
    users = {user: number for number, user in enumerate(draft.data.log.users)}
    rows = draft.data.catalog.rows([case.items[case.target] for case in old]).tolist()
    searches = [
        LoggedQuery(c.at, users.get(c.user, -1), c.query, r) for c, r in zip(old, rows, strict=True)
    ]
    new = list(learner.replay(draft, searches[0].at).cases(searches))
    # A search whose query no longer finds its item scores zero.
    scores = dict(zip(map(_identity, new), _scores(new, draft.manifest), strict=True))
    before = np.array(_scores(old, served))
    drop = before - [scores.get(_identity(case), 0) for case in old]
    noise = _STANDARD_ERRORS * drop.std() / np.sqrt(len(drop))
    if drop.mean() > max(_LARGE_DROP * before.mean(), noise):
        fall = f"{before.mean():.3f} to {before.mean() - drop.mean():.3f}"
        raise _refused(f"MRR@10 falls from {fall} on the same {len(old)} past searches")


def _comparable(served: Manifest, draft: Draft, reader: Reader) -> list[Example]:
    try:
        cases = stored_examples(reader, served)
    except NotBuiltError:  # A damaged build is no reason to refuse the one that replaces it.
        return []
    times = draft.data.log.time
    if not len(times):
        return []
    start = times[0] + _SKIPPED_SHARE_OF_LOG * (min(times[-1], served.clock) - times[0])
    rows = draft.data.catalog.rows([case.items[case.target] for case in cases])
    kept = [
        case
        for case, row in zip(cases, rows, strict=True)
        if case.held_out and case.at >= start and row >= 0
    ]
    return sorted(kept, key=lambda case: case.at)[-_MOST_SEARCHES:]


def _identity(case: Example) -> tuple[float, str, str]:
    return case.at, case.query, case.items[case.target]


def _scores(cases: list[Example], manifest: Manifest) -> list[float]:
    if not cases:
        return []
    return list(reciprocal_ranks(Examples(cases).ranks(Tuning().weights(manifest))))


def _refused(why: str) -> BuildRefusedError:
    return BuildRefusedError(f"Not published: {why}. If that is intended, build with --force.")
