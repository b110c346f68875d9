"""Personalised search for data dictionaries, on Elasticsearch or OpenSearch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ddrerank.errors import (
    BuildRefusedError,
    ConflictError,
    DdrerankError,
    InputError,
    NotBuiltError,
    SettingsError,
    StoreError,
)
from ddrerank.ranker import Ranker, personalized_search
from ddrerank.serving.recording import Event
from ddrerank.serving.results import Hit, Result

if TYPE_CHECKING:
    from ddrerank.pipeline.build import build

__all__ = [
    "BuildRefusedError",
    "ConflictError",
    "DdrerankError",
    "Event",
    "Hit",
    "InputError",
    "NotBuiltError",
    "Ranker",
    "Result",
    "SettingsError",
    "StoreError",
    "build",
    "personalized_search",
]

# These load pandas, which a search backend should not pay for.
_ON_DEMAND = {"build": "ddrerank.pipeline.build"}


def __getattr__(name: str) -> Any:
    if name not in _ON_DEMAND:
        raise AttributeError(f"module 'ddrerank' has no attribute {name!r}")
    return getattr(import_module(_ON_DEMAND[name]), name)
