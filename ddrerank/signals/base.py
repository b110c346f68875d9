"""What a signal is, and the few forms in which it gives its values. Scorers know only those."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from ddrerank.features.users import Attention, Profile
from ddrerank.text.tags import item_tag, parent_tag
from ddrerank.types import Floats

if TYPE_CHECKING:  # A search backend loads no pandas.
    from ddrerank.data.log import Dataset

MAX_WEIGHT = 100.0


@dataclass(frozen=True)
class ByTag:
    """An item's value is the sum of those of its tags: column values, name stems, parent stems."""

    values: Mapping[str, float]

    def __bool__(self) -> bool:
        return bool(self.values)

    def by_tag(self) -> Mapping[str, float]:
        return self.values


class ByItem(ByTag):
    """Keyed by item id, so that it also works on a host's index."""

    def by_tag(self) -> Mapping[str, float]:
        return dict(zip(map(item_tag, self.values), self.values.values(), strict=True))


class ByParent(ByTag):
    """Keyed by parent id, so that it also works on a host's index."""

    def by_tag(self) -> Mapping[str, float]:
        return dict(zip(map(parent_tag, self.values), self.values.values(), strict=True))


@dataclass(frozen=True)
class ItemNumber:
    """An item's value is the number that the build stored with it."""


@dataclass(frozen=True)
class Vector:
    """An item's value is the product of this with its own vector, from `start` on."""

    start: int
    values: Floats

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + len(self.values))


Values: TypeAlias = ByTag | ItemNumber | Vector


@dataclass(frozen=True)
class Context:
    """Who asks, when, and for what."""

    profile: Profile
    now: float
    learned: Callable[[str], Any]  # Gives what the signal of that name has learned, or None.
    query: str = ""


class Signal:
    """Subclass it in a file of this package. Only `values` is needed."""

    name: str
    meaning: str  # In plain words, for admins and explanations.
    default: float
    floor: float = 0.0  # A fit never goes below this, so that no log switches the signal off.
    # Whether its values depend on the query. If not, they are reused for a minute for each user.
    reads_query: bool = False
    # Whether the items in its values, which must be `ByItem`, match even if they lack the words.
    finds: bool = False
    needs: Literal["lineage", "teams"] | None = None  # A build without this input omits it.

    def values(self, context: Context) -> Values | None:
        raise NotImplementedError

    def user_features(self, attention: Attention) -> Any:
        """JSON to keep in `profile.features`. Worked out again whenever the history changes."""

    def learn(self, data: "Dataset", user_key: Callable[[str], str]) -> Any:
        """JSON to keep with the build, for `context.learned`. It may name users only by key."""

    def forget(self, learned: Any, user_keys: Collection[str]) -> Any:
        """What was learned, without these erased users."""
        return learned


class ItemSignal(Signal):
    """A number for each item, which is the same for all users."""

    def item_numbers(self, data: "Dataset", clock: float) -> Floats:
        """Zero or more for each row of the catalog, as of `clock`."""
        raise NotImplementedError

    def values(self, context: Context) -> Values | None:
        return ItemNumber()
