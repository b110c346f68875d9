"""What searches return."""

from dataclasses import dataclass, field

from ddrerank.blend.explanation import Explanation
from ddrerank.types import Json


@dataclass(frozen=True, slots=True)
class Hit:
    id: str
    score: float
    source: Json  # The item's columns.
    explanation: Explanation | None = None
    # With `highlight`. Each span is a start and an end in that column of `source`.
    highlights: dict[str, list[tuple[int, int]]] = field(default_factory=dict)
    passage: tuple[int, int] | None = None  # The part of the description to show.
    columns: list[str] = field(default_factory=list)  # The table's columns that matched.
    # With `group`. The filter {"$group": hit.group} lists the items that this hit stands for.
    group: str | None = None
    group_size: int = 1


@dataclass(frozen=True, slots=True)
class Result:
    hits: list[Hit]
    total: int
    total_is_exact: bool  # If not, there are at least `total` matches.
    personalized: bool
    reason: str | None  # Why the result is not personalised.
    matching: str | None = None  # How the first hit matches the query; see `Matching`.
    variant: str | None = None  # While an experiment runs: "control" or "variant".
    notice: str | None = None  # Why the search was not as the settings ask.
    facets: dict[str, dict[str, int]] = field(default_factory=dict)  # Most frequent first.


class HostBody(Json):
    """A request body, which also says whether it was personalised."""

    def __init__(self, body: Json, reason: str | None, variant: str | None = None) -> None:
        super().__init__(body)
        self.personalized, self.reason, self.variant = reason is None, reason, variant
