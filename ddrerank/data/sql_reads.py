"""The tables and columns that a SQL statement reads. No literal of it is kept or shown."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator

import sqlglot
from sqlglot import exp
from xxhash import xxh3_64_intdigest

from ddrerank.errors import SettingsError

MAX_STATEMENT_CHARACTERS = 1_000_000

Reads = dict[tuple[str, ...], set[str]]  # The columns, by the parts of each table's name.

_WRITES = (exp.Insert, exp.Create, exp.Update, exp.Delete, exp.Merge)


class SqlReader:
    def __init__(self, dialect: str | None) -> None:
        name = {"postgresql": "postgres", "sqlserver": "tsql"}.get(dialect or "", dialect)
        try:
            self._dialect = sqlglot.Dialect.get_or_raise(name)
        except ValueError:
            known = ", ".join(filter(None, (each.value for each in sqlglot.Dialects)))
            raise SettingsError(f"Setting 'dialect': {dialect!r} is not one of {known}.") from None
        has_backslash = "\\" in self._dialect.tokenizer_class.STRING_ESCAPES
        text = r"[^'\\]*(?:\\.[^'\\]*)*" if has_backslash else "[^']*"
        # Each match is a run that is kept, and then a literal or a comment that is not.
        self._kept = re.compile(
            r"""((?:[^'"`/\-\s(,=<>]+|[\s(,=<>]++(?!\d)|"[^"]*"|`[^`]*`|/(?!\*)|-(?!-))*+)"""
            rf"(?:'{text}'|[\s(,=<>]++\d[\d.]*+(?!\w)|--[^\n]*|/\*.*?\*/|(.)|$)",
            re.DOTALL,
        )

    def shape(self, statement: str) -> int:
        """The same for statements that differ only in their literals and comments."""
        if "identifier(" not in statement.lower():  # In identifier('t'), a literal is a table.
            statement = "".join(map("".join, self._kept.findall(statement)))
        return xxh3_64_intdigest(statement.encode(errors="replace"))

    def reads(self, statement: str) -> Reads | None:
        """None if it cannot be parsed."""
        if len(statement) > MAX_STATEMENT_CHARACTERS:
            return None
        # sqlglot logs any statement that it does not know, literals and all.
        (log := logging.getLogger("sqlglot")).addFilter(_never)
        try:
            trees = self._dialect.parse(statement)
        # On odd input the parser raises more than its own errors, and each may quote a secret.
        except Exception:
            return None
        finally:
            log.removeFilter(_never)
        found: Reads = defaultdict(set)
        for tree in trees:
            if isinstance(tree, (exp.Query, *_WRITES)):
                _add_reads(tree, found)
        return found


def _never(record: logging.LogRecord) -> bool:
    return False


def _add_reads(tree: exp.Expr, found: Reads) -> None:
    nodes = list(tree.find_all(exp.Table, exp.Column))
    read: dict[int, dict[str, set[str]]] = defaultdict(dict)  # By query, and the table's alias.
    for table in (node for node in nodes if isinstance(node, exp.Table)):
        if (parts := _parts(table)) and not (_is_written(table) or _is_cte(table)):
            read[id(table.parent_select)][table.alias_or_name.lower()] = found[parts]
    for column in (node for node in nodes if isinstance(node, exp.Column) and not node.is_star):
        tables, alias = read.get(id(column.parent_select), {}), column.table.lower()
        # Without the tables' definitions, a bare column may be of any of them.
        for columns in (each for name, each in tables.items() if alias in ("", name)):
            columns.add(column.name.lower())


def _parts(table: exp.Table) -> tuple[str, ...]:
    if isinstance(table.this, exp.Identifier | exp.Dot):
        return tuple(part.name for part in table.parts)
    if isinstance(table.this, exp.DynamicIdentifier) and table.this.this.is_string:
        return tuple(table.this.this.name.split("."))
    return ()


def _is_written(table: exp.Table) -> bool:
    target = table.parent if isinstance(table.parent, exp.Schema) else table
    is_target = isinstance(target.parent, _WRITES) and target.arg_key == "this"
    return is_target or isinstance(table.parent, exp.Into | exp.Reference)


def _is_cte(table: exp.Table) -> bool:
    return not table.db and table.name.lower() in _visible_ctes(table)


def _visible_ctes(node: exp.Expr) -> Iterator[str]:
    """Inside a CTE, its own name is a real table's, unless it is recursive."""
    while outer := node.parent:
        if isinstance(outer, exp.With):
            is_recursive = outer.recursive or isinstance(node.this, exp.Union)
            visible = outer.expressions[: (node.index or 0) + is_recursive]
            yield from (cte.alias.lower() for cte in visible)
        elif not isinstance(node, exp.With):
            clauses = (each for each in outer.args.values() if isinstance(each, exp.With))
            yield from (cte.alias.lower() for clause in clauses for cte in clause.expressions)
        node = outer
