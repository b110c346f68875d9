"""Which builds have been served. It is kept apart from them, for when one is lost."""

from contextlib import suppress
from typing import NamedTuple

from ddrerank.blend.manifest import Manifest
from ddrerank.errors import StoreError
from ddrerank.stores.base import Documents, changed
from ddrerank.types import Json

_DOCUMENT = "published"
_KEPT = 20


class Published(NamedTuple):
    build: str
    previous: str | None
    columns_digest: str
    access_columns: list[str]


def published(documents: Documents) -> list[Published]:
    """The latest first."""
    return list(map(Published._make, (documents.get(_DOCUMENT)[0] or {}).get("builds", [])))


def note_published(documents: Documents, manifest: Manifest) -> None:
    """The build is served by now, so a failure here is no failure of the job.

    An admin who was told that a rollback failed would repeat it, and go back two builds.
    """
    entry = [getattr(manifest, name) for name in Published._fields]

    def with_entry(old: Json) -> Json:
        return {"builds": [entry, *old.get("builds", [])][:_KEPT]}

    with suppress(StoreError):
        changed(documents, _DOCUMENT, with_entry)
