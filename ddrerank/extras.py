"""Import what an optional extra provides, or say how to install it."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from ddrerank.errors import SettingsError

# The module that shows whether each extra is installed.
EXTRAS = {
    "server": "fastapi",
    "sql": "sqlalchemy",
    "text": "sentence_transformers",
    "neural": "tensorflow",
    "item2vec": "gensim",
    "gpu": "cupy",
}


def is_installed(extra: str) -> bool:
    return find_spec(EXTRAS[extra]) is not None


def install_command(extra: str) -> str:
    return f'pip install ".[{extra}]"'


def check(extra: str, purpose: str) -> None:
    if not is_installed(extra):
        raise SettingsError(
            f"{purpose} needs the '{extra}' extra. In ddrerank's checkout, run: "
            f"{install_command(extra)}"
        )


def require(extra: str, purpose: str) -> Any:
    """The extra's module. A broken installation raises its own error."""
    check(extra, purpose)
    return import_module(EXTRAS[extra])
