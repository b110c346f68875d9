"""One ranking request, in terms that both stores can run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ddrerank.blend.formula import Boosts
from ddrerank.matching.text_score import NO_TEXT, TextScore
from ddrerank.text.filters import Filter
from ddrerank.types import Json


class ProfileVersion(NamedTuple):
    """The version of a user's live document. It changes with each recorded event."""

    user_key: str
    version: str | None


class Facet(NamedTuple):
    """Asks for the commonest values of a column."""

    column: str
    selected: Sequence[Filter]  # For this count, in place of the plan's.
    size: int


@dataclass(frozen=True, slots=True)
class Plan:
    required: Sequence[Filter]
    boosts: Boosts
    size: int
    offset: int = 0
    selected: Sequence[Filter] = ()  # Hits must meet these too.
    text: TextScore = NO_TEXT
    query_boosts: Mapping[str, float] = field(default_factory=dict)  # By tag; added to `boosts`.
    rules: Mapping[str, float] = field(default_factory=dict)
    until: float | None = None  # Items created later are hidden.
    # If the user's live document has changed since, the plan finds nothing. A cached profile is
    # thus checked by the search itself.
    profile_version: ProfileVersion | None = None
    window: int = 0  # How many candidates the engine's script scores; 0 for every match.
    count_up_to: int = 1
    grouped: bool = False  # Only the best item of each group is a hit. `total` still counts items.
    facets: Mapping[str, Facet] = field(default_factory=dict)


class Page(NamedTuple):
    hits: list[tuple[Json, float]]  # Each item as it was read, and its score.
    total: int
    total_is_exact: bool
    counts: Mapping[str, dict[str, int]] = {}  # For each of the plan's facets, most first.

    @property
    def ids(self) -> list[str]:
        return [source["item_id"] for source, _ in self.hits]


NO_HITS = Page([], 0, True)
