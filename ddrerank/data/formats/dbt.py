"""A dbt project's tables and lineage, from `manifest.json` and, when given, `catalog.json`.

Only keys that every manifest since version 4 has are needed.
"""

from collections.abc import Iterator
from pathlib import Path

import orjson
import pandas as pd

from ddrerank.data.files import explained, read_text
from ddrerank.data.table import Table
from ddrerank.errors import InputError
from ddrerank.types import Json

_RELATIONS = ("model", "seed", "snapshot", "source")


class Project:
    def __init__(self, manifest: Path, catalog: Path | None, encoding: str) -> None:
        document, self._origin = _document(manifest, "manifest", encoding), str(manifest)
        self.adapter: str | None = document["metadata"].get("adapter_type")
        self._nodes = _nodes(document)
        self._built = _nodes(_document(catalog, "catalog", encoding)) if catalog else {}
        groups = (document.get("groups") or {}).values()
        self._owners = {group["name"]: group.get("owner") for group in groups}
        self._tables = {key: node for key, node in self._nodes.items() if _is_table(node)}

    def items(self) -> Table:
        """An item's id is dbt's `unique_id`, and its parent is its schema."""
        rows = [self._item(key, node) for key, node in self._tables.items()]
        return Table.of(pd.DataFrame(rows, dtype=object), self._origin)

    def lineage(self) -> Table:
        edges = [(key, upstream) for key in self._tables for upstream in self._upstream(key, set())]
        return Table.of(pd.DataFrame(edges, columns=["item_id", "upstream_id"]), self._origin)

    def _upstream(self, key: str, seen: set[str]) -> Iterator[str]:
        """An ephemeral model is no table, so what it reads stands in for it."""
        for other in (self._nodes.get(key, {}).get("depends_on") or {}).get("nodes") or ():
            if other not in seen:
                seen.add(other)
                yield from [other] if other in self._tables else self._upstream(other, seen)

    def _item(self, key: str, node: Json) -> Json:
        built = self._built.get(key, {})
        columns = {
            name.lower(): name for each in (built, node) for name in each.get("columns") or {}
        }
        about = {
            columns[name.lower()]: text
            for each in (built, node)
            for name, column in (each.get("columns") or {}).items()
            if (text := column.get("description") or column.get("comment"))
        }
        relation = node.get("alias") or node.get("identifier") or node["name"]
        version, latest = node.get("version"), node.get("latest_version")
        is_source = node["resource_type"] == "source"
        return {
            "item_id": key,
            "name": node["name"],
            "parent_id": node.get("schema"),
            "type": node["resource_type"],
            "description": node.get("description") or built.get("metadata", {}).get("comment"),
            "keywords": [*columns.values(), *([relation] if relation != node["name"] else [])],
            "column_descriptions": about,
            "aliases": _aliases(node, relation),
            "relation": relation,
            "database": node.get("database"),
            "package": node.get("package_name"),
            "tags": node.get("tags") or [],
            "owner": self._owner(node),
            "version": None if version is None else str(version),
            "superseded": _is_not_latest(version, latest),
            "deprecated": bool(node.get("deprecation_date")),
            "file": None if is_source else node.get("original_file_path"),
        }

    def _owner(self, node: Json) -> object:
        metas = (node.get("meta"), (node.get("config") or {}).get("meta"), node.get("source_meta"))
        owners = [
            *((meta or {}).get("owner") for meta in metas),
            self._owners.get(node.get("group")),
        ]
        owner = next(filter(None, owners), None)
        return owner.get("email") or owner.get("name") if isinstance(owner, dict) else owner


def _document(path: Path, kind: str, encoding: str) -> Json:
    with explained(path):
        document = orjson.loads(read_text(path, encoding))
    metadata = document.get("metadata") if isinstance(document, dict) else None
    if not isinstance(metadata, dict) or f"/{kind}/" not in metadata.get("dbt_schema_version", ""):
        raise InputError(f"{path} is not a dbt {kind}. Give target/{kind}.json.")
    return dict(document)


def _nodes(document: Json) -> dict[str, Json]:
    return {**(document.get("nodes") or {}), **(document.get("sources") or {})}


def _is_table(node: Json) -> bool:
    is_ephemeral = (node.get("config") or {}).get("materialized") == "ephemeral"
    return node.get("resource_type") in _RELATIONS and not is_ephemeral


def _aliases(node: Json, relation: str) -> list[str]:
    """Its name in the warehouse and, for a source, in dbt's own SQL."""
    in_warehouse = ".".join(filter(None, (node.get("database"), node.get("schema"), relation)))
    source = node.get("source_name")
    return [in_warehouse, *([f"{source}.{node['name']}"] if source else [])]


def _is_not_latest(version: object, latest: object) -> bool:
    """A version above dbt's `latest_version` is not released yet, so it counts as outdated too."""
    return None not in (version, latest) and str(version) != str(latest)
