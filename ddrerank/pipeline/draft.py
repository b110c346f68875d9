"""A build that is learned but not stored yet, and the records that it gives a store."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ddrerank.blend.examples import Example
from ddrerank.blend.items import ItemRecord
from ddrerank.blend.manifest import Manifest
from ddrerank.data.log import Dataset
from ddrerank.pipeline.replay import Replay
from ddrerank.pipeline.statistics import item_statistics
from ddrerank.pipeline.trained_models import TrainedModels
from ddrerank.stores.base import UserRecord


@dataclass(frozen=True)
class Draft:
    data: Dataset
    trained_models: TrainedModels
    manifest: Manifest
    cases: Sequence[Example] = ()
    replay: Replay | None = None

    def items(self) -> Iterator[ItemRecord]:
        return self.trained_models.records(item_statistics(self.data, self.manifest.clock))

    def users(
        self, absorbed: Mapping[str, list[str]], erasures: Mapping[str, float]
    ) -> Iterator[UserRecord]:
        """`absorbed` holds the keys of each user's recorded events, `erasures` times by handle."""
        log, cases = self.data.log, defaultdict(list)
        for case in self.cases:
            cases[case.user].append(case.stored())
        for number, user in enumerate(log.users):
            handle = self.manifest.user_key(user)
            profile = self.trained_models.profile(number, log, log.events_of(number))
            profile = replace(profile, absorbed=absorbed.get(user, []), erased=erasures.get(handle))
            yield UserRecord(handle, user, "profile", profile.stored())
            if user in cases:
                yield UserRecord(handle, user, "cases", {"cases": cases[user]})
