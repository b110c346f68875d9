"""Files of named arrays, without pickle."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from ddrerank.errors import SettingsError


def save_arrays(path: Path, **arrays: Any) -> None:
    """A reader sees the old file or the new one, never a part."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.npz")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(draft, allow_pickle=False, **arrays)
        draft.replace(path)
    except OSError as error:
        raise SettingsError(f"Cannot write {path}: {error}. Check the setting 'cache'.") from None


def load_arrays(path: Path) -> dict[str, Any]:
    with np.load(path, allow_pickle=False) as file:
        return dict(file)
