"""Load a sentence encoder, and spell identifiers so that it can read them."""

from typing import Any

import regex

from ddrerank import extras
from ddrerank.errors import SettingsError

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

_WORD_BREAK = regex.compile(r"_+|(?<=\p{Ll})(?=\p{Lu})")


def load_encoder(name: str, device: str = "cpu") -> Any:
    """`name` is that of a sentence-transformers model on huggingface.co, or a folder."""
    library = extras.require("text", "A sentence model")
    try:
        return library.SentenceTransformer(name, device=device)
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise SettingsError(f"Setting 'encoder': cannot load {name!r}. {cause}") from None


def as_prose(text: str) -> str:
    """
    >>> as_prose("partyAddress_history")
    'party Address history'
    """
    return _WORD_BREAK.sub(" ", text)
