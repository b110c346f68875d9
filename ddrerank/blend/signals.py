"""The signals that need no model. Models add their own; see `Manifest.signals`."""

from enum import StrEnum

from pydantic import BaseModel, ConfigDict

MAX_WEIGHT = 100.0


class Form(StrEnum):
    """How a signal reaches the engine. The first three are maps from a tag to a value."""

    ITEMS = "items"
    PARENTS = "parents"
    WORDS = "words"
    STATISTIC = "statistic"
    VECTOR = "vector"


class Signal(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    form: Form
    default: float
    meaning: str
    floor: float = 0.0  # A fit never goes below this, so that no log switches the signal off.
    # For a model: whether the user's side follows their recent items, and its part of the vector.
    live: bool = True
    start: int = 0
    stop: int = 0


def _signal(name: str, form: Form, default: float, meaning: str, floor: float = 0.0) -> Signal:
    return Signal(name=name, form=form, default=default, meaning=meaning, floor=floor)


BUILT_IN = (
    _signal("opened", Form.ITEMS, 1.5, "the user has opened it before", floor=0.3),
    _signal("frequency", Form.ITEMS, 0.5, "the user has opened it often", floor=0.1),
    _signal("recency", Form.ITEMS, 0.2, "the user opened it lately", floor=0.05),
    _signal("parent", Form.PARENTS, 0.3, "the user was in its schema lately", floor=0.05),
    _signal("words", Form.WORDS, 0.8, "shares rare words with the user's recent items"),
    _signal("popularity", Form.STATISTIC, 0.35, "many people have used it lately", floor=0.01),
    _signal("parent_popularity", Form.STATISTIC, 0.2, "its schema is much used", floor=0.01),
)
STATISTICS = tuple(signal.name for signal in BUILT_IN if signal.form is Form.STATISTIC)
