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
from ddrerank.online.erasure import Erasure
from ddrerank.online.recording import Event
from ddrerank.online.results import Hit, HostBody, Result
from ddrerank.ranker import Ranker, personalized_search

if TYPE_CHECKING:
    from ddrerank.admin.attach import attach
    from ddrerank.async_ranker import AsyncRanker
    from ddrerank.evaluation.evaluate import evaluate
    from ddrerank.pipeline.build import build
    from ddrerank.pipeline.item_changes import change_items, drop_changes, held_changes
    from ddrerank.pipeline.migration import migrate

__all__ = [
    "AsyncRanker",
    "BuildRefusedError",
    "ConflictError",
    "DdrerankError",
    "Erasure",
    "Event",
    "Hit",
    "HostBody",
    "InputError",
    "NotBuiltError",
    "Ranker",
    "Result",
    "SettingsError",
    "StoreError",
    "attach",
    "build",
    "change_items",
    "drop_changes",
    "evaluate",
    "held_changes",
    "migrate",
    "personalized_search",
]

# Imported when first used, so that a search backend does not pay for pandas or asyncio.
_ON_DEMAND = {
    "AsyncRanker": "ddrerank.async_ranker",
    "attach": "ddrerank.admin.attach",
    "change_items": "ddrerank.pipeline.item_changes",
    "drop_changes": "ddrerank.pipeline.item_changes",
    "held_changes": "ddrerank.pipeline.item_changes",
    "evaluate": "ddrerank.evaluation.evaluate",
    "build": "ddrerank.pipeline.build",
    "migrate": "ddrerank.pipeline.migration",
}


def __getattr__(name: str) -> Any:
    if name not in _ON_DEMAND:
        raise AttributeError(f"module 'ddrerank' has no attribute {name!r}")
    return getattr(import_module(_ON_DEMAND[name]), name)
