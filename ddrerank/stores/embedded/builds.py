"""Each build is a folder. A document in the state database says which is served."""

import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Literal

from ddrerank.blend.manifest import FORMAT, Manifest, require_known_format
from ddrerank.config import Settings
from ddrerank.errors import ConflictError, NotBuiltError, StoreError
from ddrerank.features.items import ItemRecord, ItemTable
from ddrerank.stores.base import LASTING_PARTS, UserRecord, overtaken
from ddrerank.stores.embedded.build_folder import BuildFolder
from ddrerank.stores.embedded.database import Database
from ddrerank.stores.embedded.documents import DOCUMENTS_SCHEMA, FolderDocuments
from ddrerank.types import Json

_SCHEMA = f"""
    BEGIN IMMEDIATE;
    {DOCUMENTS_SCHEMA}
    CREATE TABLE IF NOT EXISTS events (key TEXT PRIMARY KEY, user TEXT, arrived REAL, body BLOB);
    CREATE INDEX IF NOT EXISTS events_by_user ON events (user);
    CREATE TABLE IF NOT EXISTS live (
        handle TEXT PRIMARY KEY, stamp TEXT, erased REAL, oldest REAL, events BLOB);
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""
_SERVED = "served"
_BUILD_ID = r"\d{8}t\d{6}-[0-9a-f]{6}"


class FolderBuilds:
    def __init__(self, root: Path, state: Database, settings: Settings) -> None:
        self._root, self._state, self._settings = root, state, settings
        self._documents = FolderDocuments(state)

    def folder(self, build: str) -> BuildFolder:
        path = self._root / f"{self._settings.name}-build-{build}"
        return BuildFolder(path, self._settings.timeout)

    def prepare(self) -> None:
        with self._explained():
            self._root.mkdir(parents=True, exist_ok=True)
        if not self._is_prepared():
            self._state.create(_SCHEMA)

    def lost_parts(self) -> list[str]:
        """All of the lasting parts or none, since one file holds them."""
        return [] if self._is_prepared() else list(LASTING_PARTS)

    def damage(self, manifest: Manifest) -> list[str]:
        with self._opened(manifest.build) as folder:
            return folder.damage(manifest)

    def write_blocks(self) -> list[str]:
        paths = (self._root, self._state.path)
        return [f"{path} cannot be written." for path in paths if not os.access(path, os.W_OK)]

    def vector_dialect(self) -> Literal["binary"]:
        return "binary"

    def served(self) -> Json | None:
        pointer = self._documents.get(_SERVED)[0] if self._is_prepared() else None
        with self._explained():
            return self.folder(pointer["build"]).facts() if pointer else None

    def stored(self) -> dict[str, Manifest | None]:
        ours = re.compile(rf"{re.escape(self._settings.name)}-build-({_BUILD_ID})")
        builds = [found[1] for path in self._root.glob("*") if (found := ours.fullmatch(path.name))]
        return {build: Manifest.if_current(self.folder(build).facts()) for build in builds}

    def begin(self, manifest: Manifest, items: Iterable[ItemRecord]) -> None:
        with self._opened(manifest.build) as folder:
            folder.create()
            folder.put_items(items)

    def documents(self, build: str) -> FolderDocuments:
        return FolderDocuments(self.folder(build).database)

    def settle(self, manifest: Manifest, table: ItemTable | None = None) -> None:
        with self._opened(manifest.build) as folder:
            folder.save_arrays(manifest, table)

    def finish(self, manifest: Manifest, users: Iterable[UserRecord]) -> None:
        with self._opened(manifest.build) as folder:
            folder.put_users(users)
            folder.save_manifest(manifest)

    def publish(self, build: str, instead_of: str | None) -> None:
        pointer, version = self._documents.get(_SERVED)
        served = pointer["build"] if pointer and self.folder(pointer["build"]).facts() else None
        if served != instead_of or not self.folder(build).manifest():
            raise overtaken()
        try:
            self._documents.swap(_SERVED, {"build": build}, version)
        except ConflictError:
            raise overtaken() from None

    def drop(self, build: str) -> None:
        shutil.rmtree(self.folder(build).path, ignore_errors=True)

    def drop_users(self, user_keys: Collection[str]) -> None:
        for build in self.stored():
            # One that has only just begun has no users yet, and a damaged one is never served.
            with suppress(NotBuiltError), self._opened(build) as folder:
                folder.delete("users", "handle", user_keys)

    def change_items(
        self, manifest: Manifest, put: Sequence[ItemRecord], removed: Collection[str]
    ) -> Manifest:
        with self._opened(manifest.build) as folder:
            return folder.change_items(manifest, put, removed)

    def size_in_bytes(self, build: str) -> int:
        return sum(path.stat().st_size for path in self.folder(build).path.rglob("*.*"))

    def _is_prepared(self) -> bool:
        stored = self._state.rows("PRAGMA user_version")[0][0] if self._state.path.exists() else 0
        require_known_format({"format": stored})
        return bool(stored)

    @contextmanager
    def _opened(self, build: str) -> Iterator[BuildFolder]:
        folder = self.folder(build)
        with self._explained(), closing(folder.database):
            yield folder

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"Cannot use the folder {self._root}: {error}.") from None
