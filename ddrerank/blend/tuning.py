"""What admins change without a build: pinned weights, field boosts, synonyms and house rules."""

import re
from collections import defaultdict
from typing import Annotated

from pydantic import Field, field_validator

from ddrerank.blend.manifest import Manifest
from ddrerank.config import Section
from ddrerank.errors import InputError
from ddrerank.lazy import cached_property
from ddrerank.matching.parser import Synonyms
from ddrerank.matching.text_score import DEFAULT_BOOSTS
from ddrerank.names import plain_name
from ddrerank.signals.base import MAX_WEIGHT
from ddrerank.text.filters import known_column
from ddrerank.text.tags import column_tag
from ddrerank.text.words import squash, words

TUNING_DOCUMENT = "tuning"

Weight = Annotated[float, Field(ge=0, le=MAX_WEIGHT)]
_Text = Annotated[str, Field(max_length=200)]


class Rule(Section):
    """Multiplies the score of the items that have this value in this column."""

    column: _Text
    value: _Text
    factor: float = Field(ge=1e-6, le=100)


class Tuning(Section):
    pins: dict[str, Weight] = {}
    boosts: dict[str, Annotated[float, Field(ge=1, le=1_000)]] = {}
    synonyms: dict[_Text, Annotated[list[_Text], Field(max_length=4)]] = Field({}, max_length=5_000)
    rules: list[Rule] = Field([], max_length=50)

    def but(self, **changes: object) -> "Tuning":
        return Tuning.model_validate(self.model_dump() | changes)

    def weights(self, manifest: Manifest) -> dict[str, float]:
        """A pin beats the fit, which beats the default."""
        chosen = manifest.fitted | self.pins
        return {name: chosen.get(name, signal.default) for name, signal in manifest.signals.items()}

    @cached_property
    def field_boosts(self) -> dict[str, float]:
        return DEFAULT_BOOSTS | self.boosts

    @cached_property
    def rule_factors(self) -> dict[str, float]:
        return {rule_tag(rule): rule.factor for rule in self.rules if rule.factor != 1}

    @cached_property
    def phrases(self) -> Synonyms:
        """For each word, what may stand in for it. Two single words stand in for each other."""
        found: dict[str, list[tuple[str, ...]]] = defaultdict(list)
        for short, meanings in self.synonyms.items():
            word = squash(short)
            for phrase in map(tuple, map(words, meanings)):
                found[word].append(phrase)
                if len(phrase) == 1:
                    found[phrase[0]].append((word,))
        return {word: tuple(dict.fromkeys(phrases)) for word, phrases in found.items()}

    def check(self, manifest: Manifest, accepted: "Tuning") -> None:
        """Refuse what this build cannot apply, apart from what was `accepted` under another."""
        manifest.require_signals(self.pins.keys() - accepted.pins.keys())
        for name in self.boosts.keys() - DEFAULT_BOOSTS.keys():
            raise InputError(f"Unknown field {name!r}. Use one of: {', '.join(DEFAULT_BOOSTS)}.")
        for rule in set(self.rules) - set(accepted.rules):
            known_column(rule.column, manifest.columns)
        if len(set(map(rule_tag, self.rules))) < len(self.rules):
            raise InputError("Two rules name the same column and value. Keep one.")
        for short, meanings in self.synonyms.items():
            if len(words(short)) != 1 or not all(0 < len(words(text)) <= 4 for text in meanings):
                raise InputError(
                    f"Synonym {short!r}: give one word, and 1 to 4 words that it means."
                )


class Experiment(Section):
    """Half of the users get `variant` in place of the tuned weights; None is no personalisation."""

    name: str
    variant: dict[str, Weight] | None
    started: float
    stopped: float | None = None

    @field_validator("name")
    @classmethod
    def _is_one_word(cls, name: str) -> str:
        if not re.fullmatch(r"[\w.-]{1,60}", name):
            raise ValueError("use 1 to 60 letters, digits, dots or hyphens, and no spaces")
        return name


class Revision(Section):
    """The tuning as someone saved it. The latest one is served."""

    number: int = 0
    author: _Text = ""
    at: float = 0
    note: str = Field("", max_length=2_000)
    tuning: Tuning = Tuning()
    experiment: Experiment | None = None

    @property
    def running(self) -> Experiment | None:
        return self.experiment if self.experiment and self.experiment.stopped is None else None


def rule_tag(rule: Rule) -> str:
    return column_tag(plain_name(rule.column), rule.value)
