"""An item as a document of the items index."""

from base64 import b64decode, b64encode

import orjson

from ddrerank.blend.items import ItemFeatures, ItemRecord
from ddrerank.blend.manifest import Manifest
from ddrerank.query.vectors import DIALECTS
from ddrerank.stores.engine.indices import template
from ddrerank.text.tags import Field, tag_key
from ddrerank.types import Json

# The tags that a sparse signal or a rule can name, which the script therefore reads as keys.
_KEYED = tuple(field.value for field in (Field.COLUMN, Field.NAME, Field.PARENT))


def items_template(manifest: Manifest) -> Json:
    body, dialect = template("items"), DIALECTS[manifest.vectors]
    body["mappings"]["properties"][dialect.field] = dialect.mapping(manifest.dimensions)
    return body


def signal_fields(item: ItemRecord, vectors: str) -> Json:
    """What the script reads."""
    dialect = DIALECTS[vectors]
    return {
        "keys": [tag_key(tag) for tag in item.tags.split(" ") if tag.startswith(_KEYED)],
        "statistics": item.statistics,
        dialect.field: dialect.encode(item.card.vector),
    }


def to_document(item: ItemRecord, vectors: str) -> Json:
    return {
        "id": item.id,
        "name_length": item.name_length,
        "tags": item.tags,
        "created": item.created,
        "source": b64encode(item.source).decode(),
        "features": item.statistics,
        # As one string, which the engine need not parse. It holds the vector too, since
        # Elasticsearch hides a dense_vector from `_source`.
        "card": orjson.dumps(tuple(item.card)).decode(),
        **signal_fields(item, vectors),
    }


def from_document(document: Json) -> ItemRecord:
    return ItemRecord(
        id=document["id"],
        source=b64decode(document["source"]),
        tags=document["tags"],
        name_length=document["name_length"],
        created=document["created"],
        statistics=document["statistics"],
        card=ItemFeatures._make(orjson.loads(document["card"])),
    )
