"""The two ways of keeping a vector in an engine. Each is a mapping, an encoder and a product."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ddrerank.types import Json
from ddrerank.vectors import decoded


@dataclass(frozen=True)
class Dialect:
    field: str
    mapping: Callable[[int], Json]
    encode: Callable[[str], Any]  # From base64 bytes.
    add_product: str  # Painless, with FIELD for the field's name.


DIALECTS = {
    # Needs no plugin, on either engine.
    "binary": Dialect(
        field="vector",
        mapping=lambda dimensions: {"type": "binary", "doc_values": True},
        encode=lambda vector: vector,
        add_product="""
            BytesRef stored = doc[FIELD].value;
            List vector = params.vector;
            for (int i = 0; i < stored.length; i++) {
                exponent += stored.bytes[stored.offset + i] * (double) vector[i];
            }""",
    ),
    # Floats, because Elasticsearch before 9.1 refuses a fractional query against bytes.
    "dense_vector": Dialect(
        field="dense",
        mapping=lambda dimensions: {"type": "dense_vector", "dims": dimensions, "index": False},
        encode=lambda vector: decoded([vector])[0].tolist(),
        add_product="exponent += dotProduct(params.vector, FIELD);",
    ),
}
