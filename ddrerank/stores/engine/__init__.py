"""Elasticsearch and OpenSearch. They differ only in `query/vectors.py`."""

from dataclasses import dataclass

from ddrerank.config import Settings
from ddrerank.errors import SettingsError
from ddrerank.stores.base import Store
from ddrerank.stores.engine.builds import EngineBuilds
from ddrerank.stores.engine.documents import EngineDocuments
from ddrerank.stores.engine.indices import Indices
from ddrerank.stores.engine.journal import EngineJournal
from ddrerank.stores.engine.reader import EngineReader
from ddrerank.stores.engine.transport import Sender, Transport


@dataclass(frozen=True)
class EngineStore(Store):
    indices: Indices


def open_engine(sender: Sender, settings: Settings) -> EngineStore:
    indices = Indices(Transport(sender, settings.timeout), settings)
    return EngineStore(
        label=f"{sender.label} under the name '{settings.name}'",
        builds=EngineBuilds(indices, settings),
        reader=EngineReader(indices),
        journal=EngineJournal(indices),
        documents=EngineDocuments(indices.transport, indices.alias("state")),
        close=sender.close,
        indices=indices,
    )


def cluster_of(store: Store, purpose: str) -> Indices:
    if not isinstance(store, EngineStore):
        raise SettingsError(f"{purpose} needs a cluster. Set 'store' to its URL.")
    return store.indices
