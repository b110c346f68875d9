"""A dbt project's tables, from `manifest.json` and, when given, `catalog.json`.

Only keys that every manifest since version 4 has are needed.
"""

from pathlib import Path

import orjson
import pandas as pd

from ddrerank.data.files import explained, read_utf8
from ddrerank.data.table import Table
from ddrerank.errors import InputError
from ddrerank.types import Json

_RELATIONS = ("model", "seed", "snapshot", "source")


def items(manifest: Path, catalog: Path | None, encoding: str) -> Table:
    """An item's id is dbt's `unique_id`, and its parent is its schema."""
    built = _nodes(catalog, "catalog", encoding) if catalog else {}
    rows = [
        _item(unique_id, node, built.get(unique_id, {}))
        for unique_id, node in _nodes(manifest, "manifest", encoding).items()
        if node.get("resource_type") in _RELATIONS
        and (node.get("config") or {}).get("materialized") != "ephemeral"
    ]
    return Table.of(pd.DataFrame(rows), str(manifest))


def _nodes(path: Path, kind: str, encoding: str) -> dict[str, Json]:
    with explained(path):
        document = orjson.loads(read_utf8(path, encoding).read())
    metadata = document.get("metadata") if isinstance(document, dict) else None
    if not isinstance(metadata, dict) or f"/{kind}/" not in metadata.get("dbt_schema_version", ""):
        raise InputError(f"{path} is not a dbt {kind}. Give target/{kind}.json.")
    return {**(document.get("nodes") or {}), **(document.get("sources") or {})}


def _item(unique_id: str, node: Json, built: Json) -> Json:
    columns = {name.lower(): name for each in (built, node) for name in each.get("columns") or {}}
    relation = node.get("alias") or node.get("identifier") or node["name"]
    return {
        "item_id": unique_id,
        "name": node["name"],
        "parent_id": node.get("schema"),
        "type": node["resource_type"],
        "description": node.get("description") or built.get("metadata", {}).get("comment"),
        "keywords": [*columns.values(), *([relation] if relation != node["name"] else [])],
        "relation": relation,
        "database": node.get("database"),
        "package": node.get("package_name"),
        "tags": node.get("tags") or [],
    }
