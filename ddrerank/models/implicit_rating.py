"""The user's implicit ratings, as a ranking of their own."""

from typing import ClassVar

from ddrerank.data.log import Dataset
from ddrerank.data.ratings import Ratings
from ddrerank.models.base import Grid, Learned, Model, Run


class ImplicitRating(Model, Ratings):
    """Frequency, with weights by kind of event, indirect events and ageing."""

    signal: ClassVar[str] = "implicit_rating"
    meaning: ClassVar[str] = "the user's implicit rating of it at the last build"
    grid: ClassVar[Grid] = {"form": ["harmonic", "steep"], "half_life_days": [14, 60, 180]}

    def train(self, data: Dataset, run: Run) -> Learned:
        return Learned(picks=self.matrix(data))
