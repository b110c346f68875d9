"""All that a reader must know about a build."""

import hashlib
import secrets
import time
from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from ddrerank.errors import InputError, StoreError
from ddrerank.lazy import cached_property
from ddrerank.names import UserCase, folded_user
from ddrerank.signals import built_in
from ddrerank.signals.base import ItemSignal, Signal
from ddrerank.signals.model import ModelSignal
from ddrerank.types import Json

FORMAT = 2


class Quality(BaseModel):
    """MRR@10 on past searches that the fit did not see."""

    searches: int
    text_mrr: float
    personal_mrr: float
    made_up_queries: bool = False  # If the log had too few, and names stood in for them.


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True, ignored_types=(cached_property,))

    format: int = FORMAT
    build: str
    previous: str | None
    revision: int = 0  # Changes with each change to the items since the build.
    built_at: float
    trusted_time: float = 0  # What retention counts back from; see `pipeline/retention.py`.
    clock: float
    is_demo: bool = False
    secret: str = Field(repr=False)
    items: int
    users: int
    events: int
    exported: int = 0  # The export's events on known items, before any were skipped.
    columns: list[str]
    columns_digest: str = ""  # The same for two builds whose items have the same columns.
    list_columns: dict[str, str] = {}
    text_columns: list[str] = []
    decimal_comma_columns: tuple[str, ...] = ()  # Where a range takes `1,250` as 1.25.
    access_columns: list[str] = []
    excluded: list[str] = []  # The keys of `exclude_users`.
    user_case: UserCase = "exact"
    has_user_aliases: bool = False
    extras: list[str] = []  # Which of lineage and teams it was given.
    language: str | None
    usual_length: float  # Of an item's description and keywords, in characters.
    semantic: bool = False
    action_weights: dict[str, float]
    retention_days: float
    vectors: Literal["binary", "dense_vector"]
    numbers: list[str]  # The signals for which each item has a number.
    model_signals: list[ModelSignal]
    made_up_queries: bool = False  # Whether the training examples have them.
    fitted: dict[str, float] = {}
    quality: Quality | None = None

    @classmethod
    def read(cls, stored: Json) -> "Manifest":
        require_known_format(stored)
        if stored["format"] < FORMAT:
            raise StoreError(
                f"The store has format {stored['format']}, and this ddrerank needs {FORMAT}. "
                f"Nothing was changed. Run `ddrerank migrate`."
            )
        return cls.model_validate(stored)

    @classmethod
    def if_current(cls, stored: Json | None) -> "Manifest | None":
        return cls.read(stored) if stored and stored["format"] >= FORMAT else None

    @cached_property
    def signals(self) -> dict[str, Signal]:
        """Without those that need a number which this build is too old to have."""
        given = built_in(self.extras)
        usable = [s for s in given if s.name in self.numbers or not isinstance(s, ItemSignal)]
        return {signal.name: signal for signal in (*usable, *self.model_signals)}

    @cached_property
    def dimensions(self) -> int:
        return max(signal.stop for signal in self.model_signals)

    def require_signals(self, names: Iterable[str]) -> None:
        for name in (name for name in names if name not in self.signals):
            raise InputError(f"Unknown signal {name!r}. Use one of: {', '.join(self.signals)}.")

    def user_key(self, user: str) -> str:
        """Of this id. An alias has a key of its own, which `People` leads to its person's."""
        return keyed_hash(self.secret, folded_user(user, self.user_case))


def build_id(started: float) -> str:
    """Ids sort by time."""
    return f"{time.strftime('%Y%m%dt%H%M%S', time.gmtime(started))}-{secrets.token_hex(3)}"


def keyed_hash(secret: str, text: str) -> str:
    """Names a user's documents, and is all that an erasure keeps of their id."""
    return hashlib.blake2b(text.encode(), key=secret.encode(), digest_size=12).hexdigest()


def require_known_format(stored: Json) -> None:
    if stored["format"] > FORMAT:
        raise StoreError(
            f"The store has format {stored['format']}, and this ddrerank knows up to {FORMAT}. "
            f"Nothing was changed. Upgrade ddrerank."
        )
