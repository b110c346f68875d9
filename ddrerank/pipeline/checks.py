"""Refuse to replace the served build with one that looks broken."""

from collections.abc import Collection

import numpy as np

from ddrerank.blend.examples import Example
from ddrerank.blend.manifest import Manifest
from ddrerank.blend.tuning import Tuning
from ddrerank.data.joining import described
from ddrerank.errors import BuildRefusedError, NotBuiltError
from ddrerank.pipeline.draft import Draft
from ddrerank.pipeline.journalled import Inputs
from ddrerank.pipeline.learning import Learner
from ddrerank.pipeline.logged_queries import LoggedQuery
from ddrerank.stores.base import Reader, stored_examples

_LEAST_SHARE = 0.5  # Of the served build's items, and of its events.
_LEAST_MATCHED = 0.02
_LEAST_SEARCHES, _MOST_SEARCHES = 100, 400
_LARGE_DROP, _STANDARD_ERRORS = 0.2, 3.0
# An export may be a sliding window, whose first searches have lost the history behind them.
_SKIPPED_SHARE_OF_LOG = 0.25


def check_ids(inputs: Inputs) -> None:
    if inputs.on_known_items < _LEAST_MATCHED * inputs.exported:
        found = f"{inputs.on_known_items:,} of the {inputs.exported:,} exported events"
        raise _refused(f"only {found} find their item. {described(inputs.unmatched)}")


def check_size(served: Manifest, items: int, exported: int) -> None:
    sizes = {"items": (items, served.items), "events on known items": (exported, served.exported)}
    for what, (now, before) in sizes.items():
        if now < _LEAST_SHARE * before:
            raise _refused(f"the export has {now:,} {what}, and the served build's had {before:,}")


def check_quality(
    served: Manifest, draft: Draft, learner: Learner, reader: Reader, excluded: Collection[str]
) -> None:
    """Replay the served build's held-out searches on the new data, with the new weights."""
    old = [
        example for example in _comparable(served, draft, reader) if example.user not in excluded
    ]
    if len(old) < _LEAST_SEARCHES:
        return
    users = {user: number for number, user in enumerate(draft.data.log.users)}
    rows = draft.data.catalog.rows([example.items[example.target] for example in old]).tolist()
    searches = [
        LoggedQuery(c.at, users.get(c.user, -1), c.query, r) for c, r in zip(old, rows, strict=True)
    ]
    new = learner.replay(draft, searches[0].at).examples(searches)
    # A search whose query no longer finds its item scores zero.
    scores = dict(zip(map(_identity, new), _scores(new, draft.manifest, learner), strict=True))
    before = np.array(_scores(old, served, learner))
    drop = before - [scores.get(_identity(example), 0) for example in old]
    noise = _STANDARD_ERRORS * drop.std() / np.sqrt(len(drop))
    if drop.mean() > max(_LARGE_DROP * before.mean(), noise):
        fall = f"{before.mean():.3f} to {before.mean() - drop.mean():.3f}"
        raise _refused(f"MRR@10 falls from {fall} on the same {len(old)} past searches")


def _comparable(served: Manifest, draft: Draft, reader: Reader) -> list[Example]:
    try:
        examples = stored_examples(reader, served)
    except NotBuiltError:  # A damaged build is no reason to refuse the one that replaces it.
        return []
    times = draft.data.log.time
    if not len(times):
        return []
    start = times[0] + _SKIPPED_SHARE_OF_LOG * (min(draft.data.log.clock, served.clock) - times[0])
    rows = draft.data.catalog.rows([example.items[example.target] for example in examples])
    kept = [
        example
        for example, row in zip(examples, rows, strict=True)
        if example.held_out and example.at >= start and row >= 0
    ]
    return sorted(kept, key=lambda example: example.at)[-_MOST_SEARCHES:]


def _identity(example: Example) -> tuple[float, str, str]:
    return example.at, example.query, example.items[example.target]


def _scores(examples: list[Example], manifest: Manifest, learner: Learner) -> list[float]:
    if not examples:
        return []
    return list(learner.reciprocal_ranks(examples, Tuning().weights(manifest)))


def _refused(why: str) -> BuildRefusedError:
    return BuildRefusedError(f"Not published: {why}. If that is intended, build with --force.")
