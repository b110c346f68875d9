"""Tell from its header what a file holds, and which of its columns are ours."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ddrerank.data import events
from ddrerank.data.files import find_files, read_tables
from ddrerank.data.formats import statements
from ddrerank.data.lineage import LINEAGE_COLUMNS
from ddrerank.data.table import MissingColumnError
from ddrerank.errors import InputError

_USER = ("user", "user_name", "username", "login", "user_email", "email", "e-mail", "mail")
_TABLE = ("name", "table_name", "table", "object_name", "title")
_WHOLE_ID = ("item", "table_id", "full_name", "table_key", "key", "urn", "fqn")
_SCHEMA = ("schema", "table_schema", "schema_name", "dataset")
_DATABASE = ("database", "table_catalog", "database_name", "project")
_TIME = ("time", "date", "event_time", "start_time", "accessed_at", "created_at")


class _Kind(NamedTuple):
    needed: Sequence[str]
    names: Mapping[str, Sequence[str]]  # For each of our columns, what else it is often called.


# The first that fits applies, so those that need more come first.
_KINDS = {
    "statements": _Kind(
        statements.HEADER,
        # In a click log, `query` is what was typed.
        {**statements.USUAL_NAMES, "user_id": (*_USER, "executed_by")}
        | {"statement": ("query_text", "statement_text", "sql")},
    ),
    "events": _Kind(
        events.EVENT_COLUMNS,
        {
            "user_id": _USER,
            "item_id": (*_WHOLE_ID, *_TABLE[1:]),
            "timestamp": _TIME,
            **events.USUAL_NAMES,
        },
    ),
    "statements in `query`": _Kind(statements.HEADER, statements.USUAL_NAMES),
    "lineage": _Kind(
        LINEAGE_COLUMNS,
        {
            "item_id": ("downstream", "downstream_id", "child", "target"),
            "upstream_id": ("upstream", "parent", "source"),
        },
    ),
    "users": _Kind(
        ("user_id", "team|aliases"),
        {"user_id": _USER, "team": ("teams", "department", "squad", "group"), "aliases": ()},
    ),
    "items": _Kind(
        ("name",),
        {
            "item_id": (*_WHOLE_ID, "id"),
            "name": _TABLE,
            "parent_id": _SCHEMA,
            "description": ("comment", "comments", "remarks"),
        },
    ),
}


class Recognised(NamedTuple):
    kind: str
    columns: dict[str, str | list[str]]  # The setting of that name.


def recognise(pattern: str) -> Recognised:
    path = find_files(pattern)[0]
    for label, kind in _KINDS.items():
        with suppress(MissingColumnError):
            return Recognised(label.split()[0], _mapped(label, kind, _header(path, kind)))
    raise InputError(
        f"Cannot tell what {path} holds. Items need a name; events a user, a table and a time or "
        f"count; statements a user, a time and the SQL; users a user and a team."
    )


def _header(path: Path, kind: _Kind) -> list[str]:
    wanted = [
        "|".join(name for ours in each.split("|") for name in (ours, *kind.names[ours]))
        for each in kind.needed
    ]
    for table in read_tables(path, "utf-8", wanted, rows=100):
        table.renamed({}).require(wanted)
        return list(table.renamed({}).frame.columns)
    raise InputError(f"{path} has no rows.")


def _mapped(label: str, kind: _Kind, header: list[str]) -> dict[str, str | list[str]]:
    def first(names: Sequence[str]) -> list[str]:
        return [name for name in names if name in header][:1]

    columns: dict[str, str | list[str]] = {
        ours: found[0]
        for ours, names in kind.names.items()
        if ours not in header and (found := first(names))
    }
    lacks_id = label in ("items", "events") and not first(("item_id", *_WHOLE_ID))
    if lacks_id and columns.get("item_id") != "id":
        parts = [*first(_DATABASE), *first(_SCHEMA), *first(_TABLE)]
        columns["item_id"] = parts if len(parts) > 1 else parts[0]
    logins = [name for name in _USER if name in header and name != columns.get("user_id")]
    if label == "users" and logins and "aliases" not in header:
        columns["aliases"] = ";".join(f"{{{name}}}" for name in logins)
    return columns
