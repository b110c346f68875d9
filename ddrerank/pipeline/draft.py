"""A build that is learned but not stored yet, and the records that it gives a store."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ddrerank.blend.examples import Example
from ddrerank.blend.manifest import Manifest
from ddrerank.data.log import Dataset
from ddrerank.features.items import ItemTable
from ddrerank.features.users import Profile
from ddrerank.pipeline.indexed import IndexedCatalog
from ddrerank.pipeline.replay import Replay
from ddrerank.pipeline.signal_training import item_numbers, learned_tables
from ddrerank.pipeline.trained_models import TrainedModels
from ddrerank.signals import SIGNALS_TABLE
from ddrerank.stores.base import UserRecord
from ddrerank.types import Json


@dataclass(frozen=True)
class Draft:
    data: Dataset
    indexed: IndexedCatalog
    models: TrainedModels
    manifest: Manifest
    examples: Sequence[Example] = ()
    replay: Replay | None = None

    def item_table(self) -> ItemTable:
        return self.models.table(item_numbers(self.data, self.manifest.clock))

    def tables(self) -> dict[str, Json]:
        learned = learned_tables(self.data, self.manifest.user_key)
        return self.indexed.tables() | {SIGNALS_TABLE: learned}

    def users(
        self, absorbed: Mapping[str, list[str]], erasures: Mapping[str, float]
    ) -> Iterator[UserRecord]:
        """`absorbed` holds the keys of each user's recorded events, and `erasures` times by key."""
        log = self.data.log
        for number, user in enumerate(log.users):
            key = self.manifest.user_key(user)
            profile = self.models.profile(number, log, log.events_of(number), self.data.teams)
            profile = replace(profile, absorbed=absorbed.get(user, []), erased=erasures.get(key))
            yield UserRecord(key, user, "profile", profile.stored())
        for user in self.data.teams.keys() - set(log.users):
            key = self.manifest.user_key(user)
            profile = Profile(teams=self.data.teams[user], erased=erasures.get(key))
            yield UserRecord(key, user, "profile", profile.stored())
        yield from example_records(self.examples, self.manifest)


def example_records(examples: Iterable[Example], manifest: Manifest) -> Iterator[UserRecord]:
    by_user = defaultdict(list)
    for example in examples:
        by_user[example.user].append(example.stored())
    for user, stored in by_user.items():
        yield UserRecord(manifest.user_key(user), user, "cases", {"examples": stored})
