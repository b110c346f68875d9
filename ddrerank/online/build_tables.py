"""The served build's tables, each read when a call first needs it."""

import logging
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from ddrerank.blend.manifest import Manifest
from ddrerank.errors import SettingsError
from ddrerank.matching.meaning import CLUSTERS_TABLE, MeaningIndex
from ddrerank.matching.parser import QueryParser
from ddrerank.online.people import PEOPLE_TABLE, People
from ddrerank.signals import SIGNALS_TABLE
from ddrerank.stores.base import Builds
from ddrerank.stores.deadline import locked, not_counted
from ddrerank.stores.forks import per_process
from ddrerank.stores.tables import Tables
from ddrerank.text.vocabulary import VOCABULARY_TABLE, Vocabulary
from ddrerank.types import Json

Loaded = TypeVar("Loaded")

_log = logging.getLogger(__name__)


class BuildTables:
    def __init__(self, builds: Builds, manifest: Manifest) -> None:
        self._builds, self._manifest = builds, manifest
        # Names that have also turned out to be a parent and a name; see `Search`.
        self.contested_names: set[str] = set()
        self._erasures: Json | None = None
        self._loaded: dict[str, Any] = {}
        self._loading = per_process(threading.Lock)

    def of(self, manifest: Manifest) -> "BuildTables":
        """These tables, if they are still that build's."""
        return self if manifest == self._manifest else BuildTables(self._builds, manifest)

    def after(self, erasures: Json) -> "BuildTables":
        """These tables, but with the signals' read again if someone has been erased since."""
        if erasures == self._erasures:
            return self
        fresh = BuildTables(self._builds, self._manifest)
        fresh._erasures, fresh._loaded = erasures, dict(self._loaded)
        fresh._loaded.pop(SIGNALS_TABLE, None)
        return fresh

    def parser(self) -> QueryParser:
        return self._table(VOCABULARY_TABLE, lambda table: QueryParser(Vocabulary.read(table)))

    def people(self) -> People:
        links = self._table(PEOPLE_TABLE, dict) if self._manifest.has_user_aliases else {}
        return People(self._manifest, links)

    def learned(self, signal: str) -> Any:
        return self._table(SIGNALS_TABLE, dict).get(signal)

    def meanings(self, wanted: bool | None) -> tuple[MeaningIndex | None, str | None]:
        """The index, or else a notice of why it is missing. `wanted` is the setting `semantic`."""
        if self._manifest.semantic and wanted is not False:
            with not_counted():  # The encoder may even have to be downloaded.
                return self._table(CLUSTERS_TABLE, _with_encoder)
        unbuilt = "Searched by words only: the served build was made without semantic = true."
        return None, unbuilt if wanted else None

    def _table(self, name: str, read: Callable[[Json], Loaded]) -> Loaded:
        if name not in self._loaded:
            with locked(self._loading()):
                if name not in self._loaded:
                    self._loaded[name] = read(
                        Tables.of_build(self._builds, self._manifest.build).get(name)
                    )
        loaded: Loaded = self._loaded[name]
        return loaded


def _with_encoder(table: Json) -> tuple[MeaningIndex | None, str | None]:
    meanings = MeaningIndex.read(table)
    try:
        meanings.encoder()
    # A broken installation or download can raise anything, and must not stop searches.
    except Exception as error:
        cause = error if isinstance(error, SettingsError) else repr(error)
        notice = f"Searched by words only, since the encoder could not be loaded. {cause}"
        _log.warning("%s", notice)
        return None, notice
    return meanings, None
