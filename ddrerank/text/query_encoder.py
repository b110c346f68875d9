"""Encode one short text at a time, as a search does."""

import logging
import os
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from ddrerank.text.encoder import DEFAULT_ENCODER, load_encoder
from ddrerank.types import Floats

# The default encoder's weights for ONNX Runtime. It gives the same vectors as torch, in a third of
# the time for one query, and a backend then need not load torch.
_EXPORT, _MOST_PIECES = "Xenova/all-MiniLM-L6-v2", 256

_log = logging.getLogger(__name__)


class QueryEncoder(NamedTuple):
    vector: Callable[[str], Floats]  # Of length one.
    pieces: Callable[[str], list[str]]  # How the encoder's own vocabulary spells a word.


@cache
def query_encoder(name: str) -> QueryEncoder:
    """Raises SettingsError if it cannot be loaded."""
    if name == DEFAULT_ENCODER:
        try:
            return _exported()
        except (ModuleNotFoundError, OSError) as error:
            _log.warning("Queries are encoded by torch, since %s did not load: %s", _EXPORT, error)
    model = load_encoder(name)
    vector = partial(model.encode, normalize_embeddings=True, show_progress_bar=False)
    return QueryEncoder(vector, model.tokenizer.tokenize)


def _exported() -> QueryEncoder:
    # Unless this is set before the import, ONNX Runtime reports on its use to Microsoft.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(_EXPORT, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MOST_PIECES)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # A backend's other cores serve other searches.
    session = onnxruntime.InferenceSession(hf_hub_download(_EXPORT, "onnx/model.onnx"), options)

    def vector(text: str) -> Floats:
        ids = np.array([tokenizer.encode(text).ids], np.int64)
        masks = {"attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = session.run(None, {"input_ids": ids, **masks})[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean))

    return QueryEncoder(
        vector, lambda word: tokenizer.encode(word, add_special_tokens=False).tokens
    )
