"""Turn an item into its tags."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from ddrerank.text.query import path_of
from ddrerank.text.tags import EVERY_ITEM, Field, column_tag, tag
from ddrerank.text.words import MAX_WORD_CHARACTERS, chunks, spellings, stemmer, words

SUMMARY_WORDS = 16
SEARCHED_ONLY = ("description", "keywords")
UNFILTERABLE = (*SEARCHED_ONLY, "created_at")

_NOT_SHARED = frozenset(("item_id", *UNFILTERABLE))
_SCALARS = (str, int, float)
_CACHED_TEXTS = 2**16


class _Label(NamedTuple):
    """A name or a parent, which many items share."""

    spellings: frozenset[str]
    path: list[str]


class Tagger:
    """`names` maps the catalog's ids to names, so that a parent can be found by either."""

    def __init__(self, names: Mapping[str, str], language: str | None, *, is_whole: bool) -> None:
        self._names, self._is_whole = names, is_whole
        self._stem = stemmer(language) if language else None
        self._label = lru_cache(_CACHED_TEXTS)(self._read_label)
        self._prose = lru_cache(_CACHED_TEXTS)(self._read_prose)
        self._column_tag = lru_cache(_CACHED_TEXTS, typed=True)(column_tag)
        self._bare_names = {"".join(self._label(name).path) for name in set(names.values())}

    def tags(self, item: Mapping[str, Any]) -> str:
        """The item's tags, joined by spaces. A word is tagged with its best field only."""
        parent_id = item.get("parent_id") or ""
        parent_labels = {parent_id, self._names.get(parent_id, parent_id)} - {""}
        parents = [self._label(label) for label in parent_labels]
        name = self._label(item["name"])
        in_parent = frozenset().union(*(parent.spellings for parent in parents)) - name.spellings
        in_summary, in_description = self._prose(item.get("description") or "")
        anywhere = name.spellings | in_parent | in_description
        if item["item_id"] != f"{parent_id}.{item['name']}":
            anywhere |= self._spellings(chunks(item["item_id"]))
        if keywords := item.get("keywords"):
            anywhere |= self._spellings(chunks(" ".join(map(str, _listed(keywords)))))
        parts = (
            EVERY_ITEM,
            _prefixed(Field.ANYWHERE, anywhere),
            _prefixed(Field.NAME, name.spellings),
            _prefixed(Field.PARENT, in_parent),
            _prefixed(Field.SUMMARY, in_summary - name.spellings - in_parent),
            tag(Field.WHOLE_NAME, "".join(name.path)),
            *self._qualified_names(parents, name),
            *self._column_tags(item),
        )
        return " ".join(filter(None, parts))

    def _qualified_names(self, parents: list[_Label], name: _Label) -> set[str]:
        qualified = set()
        for parent in parents:
            for start in range(len(parent.path)):
                path = parent.path[start:] + name.path
                qualified.add(".".join(path))
                # `crm party` is qualified too, unless it may be some item's bare name.
                if self._is_whole and (undotted := "".join(path)) not in self._bare_names:
                    qualified.add(undotted)
        return {tag(Field.QUALIFIED_NAME, text) for text in qualified}

    def _column_tags(self, item: Mapping[str, Any]) -> list[str]:
        tags = [column_tag("item_id", item["item_id"])]
        for column, cell in item.items():
            if column in _NOT_SHARED:
                continue
            if isinstance(cell, _SCALARS):
                tags.append(self._column_tag(column, cell))
            elif isinstance(cell, list):
                tags += {self._column_tag(column, v) for v in cell if isinstance(v, _SCALARS)}
        return tags

    def _read_label(self, text: str) -> _Label:
        path = path_of(text)
        unbroken = {"".join(path)[:MAX_WORD_CHARACTERS]} - {""}
        return _Label(self._spellings(chunks(text)) | unbroken, path)

    def _read_prose(self, text: str) -> tuple[frozenset[str], frozenset[str]]:
        found = chunks(text)
        return self._spellings(found[:SUMMARY_WORDS]), self._spellings(found)

    def _spellings(self, found: Iterable[str]) -> frozenset[str]:
        plain = frozenset().union(*map(spellings, found))
        return plain | frozenset(map(self._stem, plain)) if self._stem else plain


def name_length(name: str) -> int:
    """Among equal scores, the name with fewer words comes first, and then the lower id."""
    return len(words(name))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _prefixed(field: Field, found: frozenset[str]) -> str:
    return field + f" {field}".join(found) if found else ""
