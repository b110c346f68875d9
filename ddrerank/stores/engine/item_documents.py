"""An item as a document of the items index."""

import re
from base64 import b64decode, b64encode
from collections.abc import Container
from functools import lru_cache

import orjson

from ddrerank.blend.manifest import Manifest
from ddrerank.features.items import ItemFeatures, ItemRecord
from ddrerank.matching.item_text import UNFILTERABLE
from ddrerank.matching.matchers.editions import edition_of
from ddrerank.query.column_fields import EDITION_FIELD, GROUP_FIELD, facet_field, range_field
from ddrerank.query.vectors import DIALECTS
from ddrerank.stores.engine.indices import template
from ddrerank.text.cell_values import cell_values, facet_values
from ddrerank.text.ranges import Scale, measured
from ddrerank.text.tags import Field, ItemTags, tag_key
from ddrerank.types import Json

# The tags that a sparse signal or a rule can name, which the script therefore reads as keys.
_KEYED = re.compile(rf" ((?:{Field.COLUMN}|{Field.NAME}|{Field.PARENT}|{Field.PARENT_NAME})[^ ]*)")


def items_template(manifest: Manifest) -> Json:
    body = template("items")
    mappings = body["mappings"]
    mappings["properties"] |= signal_mappings(manifest, manifest.vectors)
    # The dynamic templates serve columns that come later. Another's index template could get
    # ahead of them, so those that are known are mapped by name.
    facet, measure = (next(iter(t.values()))["mapping"] for t in mappings["dynamic_templates"])
    fields = {facet_field(column): facet for column in manifest.columns}
    fields |= {range_field(c, scale): measure for c in manifest.columns for scale in Scale}
    mappings["properties"] = fields | mappings["properties"]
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


def to_document(item: ItemRecord, manifest: Manifest) -> Json:
    impacts, tags = item.tags.split()
    return _column_fields(item.columns, manifest.decimal_comma_columns) | {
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
        **signal_fields(item, manifest.vectors),
    }


def _column_fields(item: Json, decimal_comma_columns: Container[str]) -> Json:
    edition = edition_of(item)
    fields: Json = {GROUP_FIELD: edition.group, EDITION_FIELD: edition.order}
    for column, cell in item.items():
        if column not in UNFILTERABLE:
            of_cell = _cell_fields if isinstance(cell, (list, dict)) else _scalar_fields
            fields |= of_cell(column, cell, column in decimal_comma_columns)
    return fields


def _cell_fields(column: str, cell: object, decimal_comma: bool) -> Json:
    fields: Json = {facet_field(column): facet_values(column, cell)}
    for scale, number in filter(None, (measured(v, decimal_comma) for v in cell_values(cell))):
        fields.setdefault(range_field(column, scale), []).append(number)
    return fields


_scalar_fields = lru_cache(2**16, typed=True)(_cell_fields)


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
