"""An item as a document of the items index."""

import re
from base64 import b64decode, b64encode

import orjson

from ddrerank.blend.manifest import Manifest
from ddrerank.features.items import ItemFeatures, ItemRecord
from ddrerank.query.vectors import DIALECTS
from ddrerank.stores.engine.indices import template
from ddrerank.text.tags import Field, ItemTags, tag_key
from ddrerank.types import Json

# The tags that a sparse signal or a rule can name, which the script therefore reads as keys.
_KEYED = re.compile(
    rf"(?<= )(?:{Field.COLUMN}|{Field.NAME}|{Field.PARENT}|{Field.PARENT_NAME})[^ ]*"
)


def items_template(manifest: Manifest) -> Json:
    body = template("items")
    body["mappings"]["properties"] |= signal_mappings(manifest, manifest.vectors)
    return body


def signal_mappings(manifest: Manifest, vectors: str) -> Json:
    """Those of `signal_fields`."""
    dialect, number = DIALECTS[vectors], {"type": "float", "index": False}
    return {
        "keys": {"type": "long", "index": False},
        "statistics": {"properties": dict.fromkeys(manifest.numbers, number)},
        dialect.field: dialect.mapping(manifest.dimensions),
    }


def signal_fields(item: ItemRecord, vectors: str) -> Json:
    """What the script reads for the signals."""
    dialect = DIALECTS[vectors]
    return {
        "keys": list(map(tag_key, _KEYED.findall(item.tags.text))),
        "statistics": item.numbers,
        dialect.field: dialect.encode(item.features.vector),
    }


def to_document(item: ItemRecord, vectors: str) -> Json:
    impacts, tags = item.tags.split()
    return {
        "id": item.id,
        "name_length": item.name_length,
        "tags": tags,
        "impacts": impacts,
        "created": item.created,
        "source": b64encode(item.source).decode(),
        "numbers": item.numbers,
        "meaning": item.meaning or None,
        # As one string, which the engine need not parse. It holds the vector too, since
        # Elasticsearch hides a dense_vector from `_source`.
        "features": orjson.dumps(tuple(item.features)).decode(),
        **signal_fields(item, vectors),
    }


def from_document(document: Json) -> ItemRecord:
    return ItemRecord(
        id=document["id"],
        source=b64decode(document["source"]),
        tags=ItemTags.joined(document["impacts"], document["tags"]),
        name_length=document["name_length"],
        created=document["created"],
        numbers=document["statistics"],
        features=ItemFeatures._make(orjson.loads(document["features"])),
        meaning=document["meaning"] or "",
    )
