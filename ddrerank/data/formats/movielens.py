"""MovieLens files as they come, and ratings files with short column names."""

import re
from pathlib import Path

import pandas as pd

from ddrerank.data.files import explained, read_text
from ddrerank.data.table import Table

# Other headers that `evaluate` knows, as `columns` settings.
EVENT_COLUMNS = [
    {"user_id": "userId", "item_id": "movieId"},
    {"user_id": "userId", "item_id": "itemId"},
    {"user_id": "user", "item_id": "item"},
]
ITEM_COLUMNS = [{"item_id": "movieId", "name": "title", "description": "genres"}]

_RATINGS = ["user_id", "item_id", "rating", "timestamp"]
# The files of the 100K, 1M and 10M sets have no header.
_HEADLESS = {
    r"u\.data|u\w\.(base|test)": ("\t", _RATINGS),
    r"u\.item": ("|", ["item_id", "name"]),
    r".*(movies|items).*\.dat": ("::", ["item_id", "name", "description"]),
    r".*\.dat": ("::", _RATINGS),
}


def headless(path: Path) -> Table | None:
    """The rows of such a file, or None if its name is not one of theirs."""
    for pattern, (separator, columns) in _HEADLESS.items():
        if re.fullmatch(pattern, path.name.lower()):
            with explained(path):
                lines = read_text(path, "windows-1252").splitlines()
            rows = {
                n: line.split(separator)[: len(columns)] for n, line in enumerate(lines, 1) if line
            }
            frame = pd.DataFrame(list(rows.values()), list(rows), dtype="str")
            return Table(frame.set_axis(columns[: frame.shape[1]], axis=1), str(path))
    return None
