"""What a store does, in four small parts. The engine and the embedded folder each provide all."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

from ddrerank.blend.examples import Example
from ddrerank.blend.items import ItemRecord
from ddrerank.blend.manifest import Manifest
from ddrerank.blend.profile import Live, LiveEvent, Profile
from ddrerank.errors import ConflictError, NotBuiltError
from ddrerank.query.plan import Page, Plan
from ddrerank.types import Json

UserPart = Literal["profile", "cases"]


class UserRecord(NamedTuple):
    """One part of what a build knows of a user."""

    handle: str
    user: str
    kind: UserPart
    body: Json


class Recorded(NamedTuple):
    """An event that arrived through `record`."""

    key: str
    user: str
    item: str
    action: str
    at: float
    arrived: float
    query: str | None = None
    event_id: str | None = None
    shown: Json | None = None  # Set when this is no event but a list shown in an experiment.

    def live(self) -> LiveEvent:
        return LiveEvent(self.key, self.item, self.action, self.at, self.arrived)


class Builds(Protocol):
    """Builds are written whole, under new names, and served by moving one pointer."""

    def prepare(self) -> None:
        """Create what outlasts builds, unless it exists."""

    def vector_dialect(self) -> Literal["binary", "dense_vector"]: ...

    def served(self) -> Manifest | None: ...

    def stored(self) -> dict[str, Manifest | None]:
        """Every build of this name, finished or not. One cut short may have no manifest."""

    def begin(self, manifest: Manifest, items: Iterable[ItemRecord]) -> None: ...

    def settle(self, manifest: Manifest) -> None:
        """Make the items quick to search. This is slow, and may run beside `finish`."""

    def finish(self, manifest: Manifest, users: Iterable[UserRecord]) -> None:
        """Store the users, and the manifest as it has become."""

    def publish(self, build: str, instead_of: str | None) -> None:
        """Serve `build`, or raise ConflictError if `instead_of` is no longer served."""

    def drop(self, build: str) -> None: ...

    def drop_users(self, handles: Collection[str]) -> None:
        """Remove these users from every stored build."""

    def change_items(
        self, manifest: Manifest, put: Sequence[ItemRecord], removed: Collection[str]
    ) -> None:
        """Change a finished build's items, and store its new manifest."""

    def size_in_bytes(self, build: str) -> int: ...


class Reader(Protocol):
    """Reads one build by its name. Raises NotBuiltError if that build is gone."""

    def search(self, manifest: Manifest, plan: Plan) -> Page: ...

    def items(self, manifest: Manifest, ids: Collection[str]) -> list[ItemRecord]:
        """The items among these that exist."""

    def user(self, manifest: Manifest, handle: str) -> tuple[Profile | None, Live]: ...

    def stamp(self, handle: str) -> str | None:
        """That of the user's live state."""

    def user_ids(self, manifest: Manifest, prefix: str, count: int) -> list[str]: ...

    def user_records(self, manifest: Manifest, kind: UserPart) -> Iterator[UserRecord]: ...


class Journal(Protocol):
    """Recorded events and erasures, which outlast builds."""

    def append(
        self, events: Sequence[Recorded], handle_of: Callable[[Recorded], str | None]
    ) -> None:
        """Keep each event once. Those with a handle also join that user's live state."""

    def events(self, since: float = 0) -> Iterator[Recorded]:
        """Every event that has arrived since then."""

    def erase(self, user: str, handle: str, at: float) -> None: ...

    def discard(self, keys: Collection[str]) -> None:
        """Delete these events, which are in no live state."""

    def erasures(self) -> dict[str, float]:
        """When each handle was last erased."""

    def expire(self, arrived_before: float) -> None: ...


class Documents(Protocol):
    """Small named documents that outlast builds, such as the tuning."""

    def get(self, name: str) -> tuple[Json | None, Any]:
        """The document and its version; None twice if there is none."""

    def put(self, name: str, body: Json) -> None: ...

    def swap(self, name: str, body: Json, version: Any) -> None:
        """Write, or raise ConflictError if the document no longer has this version."""


@dataclass(frozen=True)
class Store:
    label: str  # Safe to print.
    is_remote: bool
    builds: Builds
    reader: Reader
    journal: Journal
    documents: Documents
    close: Callable[[], None]

    def manifest(self) -> Manifest:
        if manifest := self.builds.served():
            return manifest
        raise NotBuiltError(
            f"Nothing is built in {self.label}. Run `ddrerank build`, or check the store and name."
        )


def stored_examples(reader: Reader, manifest: Manifest) -> list[Example]:
    records = sorted(reader.user_records(manifest, "cases"), key=lambda record: record.handle)
    return [Example.read(case) for record in records for case in record.body["cases"]]


def overtaken() -> ConflictError:
    return ConflictError(
        "Another build or rollback of this name was published meanwhile, and is served. "
        "Run this again if it is still wanted."
    )


def changed_meanwhile(name: str) -> ConflictError:
    return ConflictError(f"Someone else has just changed the {name}. Look at it, then try again.")


def changed(documents: Documents, name: str, change: Callable[[Json], Json]) -> None:
    """Apply a change that stays right whoever else has written the document meanwhile."""
    while True:
        stored, version = documents.get(name)
        with suppress(ConflictError):
            return documents.swap(name, change(stored or {}), version)
