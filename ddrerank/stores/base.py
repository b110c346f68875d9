"""What a store does, in four small parts. The engine and the embedded folder each provide all."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

from ddrerank.blend.examples import Example
from ddrerank.blend.manifest import Manifest
from ddrerank.blend.tuning import TUNING_DOCUMENT, Revision
from ddrerank.errors import ConflictError, NotBuiltError
from ddrerank.features.items import ItemRecord, ItemTable
from ddrerank.features.users import Live, LiveEvent, Profile
from ddrerank.query.plan import Page, Plan
from ddrerank.text.conditions import Condition
from ddrerank.text.query_key import query_key
from ddrerank.types import Json

# A user's training examples are stored as "cases". An erasure finds them by that name in the builds
# of every format.
UserPart = Literal["profile", "cases"]
LASTING_PARTS = ("state", "events", "live")


class UserRecord(NamedTuple):
    """One part of what a build knows of a user."""

    user_key: str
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
    shown: Json | None = None  # Set when this is not a use, but a list that a user was shown.

    def live(self) -> LiveEvent:
        asked = query_key(self.query or "")
        return LiveEvent(self.key, self.item, self.action, self.at, self.arrived, asked)


class Builds(Protocol):
    """Builds are written whole, under new names, and served by moving one pointer."""

    def prepare(self) -> None:
        """Create what outlasts builds, unless it exists."""

    def lost_parts(self) -> list[str]:
        """Which of LASTING_PARTS do not exist."""

    def damage(self, manifest: Manifest) -> list[str]:
        """What is wrong with this build's own parts, in words."""

    def write_blocks(self) -> list[str]:
        """What keeps the store from being written, in words."""

    def vector_dialect(self) -> Literal["binary", "dense_vector"]: ...

    def served(self) -> Json | None:
        """The served build's manifest, as it is stored, in whatever format."""

    def stored(self) -> dict[str, Manifest | None]:
        """Every build of this name, finished or not. One cut short, or of an earlier format, has
        no manifest."""

    def begin(self, manifest: Manifest, items: Iterable[ItemRecord]) -> None: ...

    def documents(self, build: str) -> "Documents":
        """The documents of a build that has begun. They are dropped with it."""

    def settle(self, manifest: Manifest, table: ItemTable | None = None) -> None:
        """Make the items quick to search. This is slow, and may run beside `finish`.

        A caller that has the items' `table` spares the folder from making it again. Its rows must
        be in the order of `name_length`, and then of the id.
        """

    def finish(self, manifest: Manifest, users: Iterable[UserRecord]) -> None:
        """Store the users, and the manifest as it has become."""

    def publish(self, build: str, instead_of: str | None) -> None:
        """Serve `build`, or raise ConflictError if `instead_of` is no longer served."""

    def drop(self, build: str) -> None: ...

    def drop_users(self, user_keys: Collection[str]) -> None:
        """Remove these users from every stored build."""

    def change_items(
        self, manifest: Manifest, put: Sequence[ItemRecord], removed: Collection[str]
    ) -> Manifest:
        """Change a finished build's items, and store its manifest with their new count.

        This also makes searchable what an interrupted change had stored.
        """

    def size_in_bytes(self, build: str) -> int: ...


class Reader(Protocol):
    """Reads one build by its name. Raises NotBuiltError if that build is gone."""

    def search(self, manifest: Manifest, plan: Plan) -> Page: ...

    def items(self, manifest: Manifest, ids: Collection[str]) -> list[ItemRecord]:
        """The items among these that exist."""

    def columns(self, manifest: Manifest, condition: Condition) -> Iterator[Json]:
        """The columns of every item that meets the condition."""

    def user(self, manifest: Manifest, user_key: str) -> tuple[Profile | None, Live]: ...

    def live_version(self, user_key: str) -> str | None:
        """The version of the user's live document; it changes with each recorded event."""

    def user_ids(self, manifest: Manifest) -> set[str]: ...

    def user_records(self, manifest: Manifest, kind: UserPart) -> Iterator[UserRecord]: ...


class Journal(Protocol):
    """Recorded events and erasures, which outlast builds."""

    def append(self, events: Sequence[Recorded], key_of: Callable[[Recorded], str | None]) -> None:
        """Keep each event once. Those with a user key also join that user's live state."""

    def events(self, since: float = 0) -> Iterator[Recorded]:
        """Every event that has arrived since then."""

    def users(self) -> set[str]:
        """The ids that have events."""

    def erase(self, users: Collection[str], user_key: str, at: float | None) -> int:
        """Empty the live state, which keeps `at` as its erasure, and delete these ids' events.

        Returns how many there were.
        """

    def discard(self, keys: Collection[str]) -> None:
        """Delete these events, which are in no live state."""

    def erasures(self, user_keys: Collection[str] | None = None) -> dict[str, float]:
        """When each user was last erased: all who ever were, or those among these."""

    def expire(self, arrived_before: float) -> None: ...


class Documents(Protocol):
    """Named documents, such as the tuning."""

    def get(self, name: str) -> tuple[Json | None, Any]:
        """The document and its version; None twice if there is none."""

    def put(self, name: str, body: Json) -> None: ...

    def swap(self, name: str, body: Json, version: Any) -> None:
        """Write, or raise ConflictError if the document no longer has this version."""


@dataclass(frozen=True)
class Store:
    label: str  # Safe to print.
    builds: Builds
    reader: Reader
    journal: Journal
    documents: Documents  # Those that outlast builds.
    close: Callable[[], None]

    def served(self) -> Manifest | None:
        stored = self.builds.served()
        return Manifest.read(stored) if stored else None

    def manifest(self) -> Manifest:
        if manifest := self.served():
            return manifest
        if any(self.builds.stored().values()):
            raise NotBuiltError(
                f"{self.label} has builds, but serves none: the served one's items or the pointer "
                f"to it are lost. Run `ddrerank build`, or `ddrerank rollback`."
            )
        raise NotBuiltError(
            f"Nothing is built in {self.label}. Run `ddrerank build`, or check the store and name."
        )


def stored_examples(reader: Reader, manifest: Manifest) -> list[Example]:
    records = sorted(reader.user_records(manifest, "cases"), key=lambda record: record.user_key)
    return [Example.read(each) for record in records for each in record.body["examples"]]


def stored_revision(documents: Documents) -> Revision:
    return Revision(**documents.get(TUNING_DOCUMENT)[0] or {})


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
