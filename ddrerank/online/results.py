"""What searches return."""

from dataclasses import dataclass

from ddrerank.blend.explanation import Explanation
from ddrerank.types import Json


@dataclass(frozen=True, slots=True)
class Hit:
    id: str
    score: float
    source: Json  # The item's columns.
    explanation: Explanation | None = None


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


class HostBody(Json):
    """A request body, which also says whether it was personalised."""

    def __init__(self, body: Json, reason: str | None, variant: str | None = None) -> None:
        super().__init__(body)
        self.personalized, self.reason, self.variant = reason is None, reason, variant
