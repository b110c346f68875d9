"""A store in a folder, with no service: SQLite for rows and state, arrays for scoring."""

from pathlib import Path

from ddrerank.config import Settings
from ddrerank.stores.base import Store
from ddrerank.stores.embedded.builds import FolderBuilds
from ddrerank.stores.embedded.database import Database
from ddrerank.stores.embedded.documents import FolderDocuments
from ddrerank.stores.embedded.journal import FolderJournal
from ddrerank.stores.embedded.reader import FolderReader


def open_folder(root: Path, settings: Settings) -> Store:
    state = Database(root / f"{settings.name}-state.sqlite", settings.timeout)
    builds = FolderBuilds(root, state, settings)
    reader = FolderReader(builds, state)
    return Store(
        label=f"{root} under the name '{settings.name}'",
        builds=builds,
        reader=reader,
        journal=FolderJournal(state),
        documents=FolderDocuments(state),
        close=reader.close,
    )
