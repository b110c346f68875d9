"""A data dictionary's export, in which an item is a model code and an object code."""

from html.parser import HTMLParser

import pandas as pd

from ddrerank.data.table import Table

ITEM_HEADER = ("model_code", "object_code")
EVENT_HEADER = (*ITEM_HEADER, "accessed_date", "user_id")
ACTIONS = {"1": "search", "2": "click"}

_TYPES = {"1": "model", "2": "table", "3": "view"}
_INLINE_TAGS = {"a", "b", "code", "em", "font", "i", "span", "strong", "sub", "sup", "u"}


def items(table: Table) -> Table:
    table.require(ITEM_HEADER)
    model, code, kind = (table.text(name) for name in (*ITEM_HEADER, "object_type_id"))
    comments = table.text("comment")
    plain = {comment: without_html(comment) for comment in comments.unique()}
    frame = table.frame.drop(columns=[*ITEM_HEADER, "object_type_id", "comment"], errors="ignore")
    frame = frame.assign(
        item_id=_item_ids(table),
        name=code.where(code != "", model),
        parent_id=model.where(code != "", ""),
        type=kind.replace(_TYPES),
        description=comments.map(plain),
    )
    return Table(frame[kind != "4"], table.origin)  # A column is not an item.


def events(table: Table) -> Table:
    """An event on a column is an event on its table."""
    table.require(EVENT_HEADER)
    frame = table.frame.assign(
        item_id=_item_ids(table),
        timestamp=table.frame["accessed_date"],
        action=table.text("action_type_id"),
        column=table.text("sub_object_code"),
    )
    return Table(frame, table.origin)


def without_html(comment: str) -> str:
    """
    >>> without_html("<p>P<b>a</b>rty &amp; role</p><style>p {}</style>x < 3")
    'Party & role x < 3'
    """
    reader = _TextReader()
    reader.feed(comment)
    reader.close()
    return " ".join("".join(reader.parts).split())


def _item_ids(table: Table) -> "pd.Series[str]":
    model, code = map(table.text, ITEM_HEADER)
    return model.where(code == "", model + "." + code)


class _TextReader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._in_code = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        self._in_code = tag in ("script", "style")

    def handle_endtag(self, tag: str) -> None:
        self._in_code = False
        if tag not in _INLINE_TAGS:
            self.parts.append(" ")

    def handle_data(self, data: str) -> None:
        if not self._in_code:
            self.parts.append(data)
