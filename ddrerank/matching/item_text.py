"""The texts by which an item is found, from cells as catalogs spell them."""

import re
from collections.abc import Callable, Iterable, Iterator

from ddrerank.matching.matchers import MATCHERS
from ddrerank.names import several
from ddrerank.text.words import spellings, tokens, words
from ddrerank.types import Json

SEARCHED_ONLY = ("description", "keywords", "column_descriptions")
UNFILTERABLE = (*SEARCHED_ONLY, "created_at")

_LEADING_PARTS = re.compile(r".*[./:]")


def column_names(keywords: object) -> list[str]:
    """From a list, or from text with spaces or commas between the names."""
    if isinstance(keywords, list):
        return [str(keyword) for keyword in keywords if keyword is not None]
    return [] if keywords is None else str(keywords).replace(",", " ").replace(";", " ").split()


def column_descriptions(cell: object) -> list[str]:
    """From text, a list, or an object with one for each column."""
    if isinstance(cell, dict):
        cell = list(dict.fromkeys(filter(None, cell.values())))
    return list(map(str, cell if isinstance(cell, list) else [cell])) if cell else []


def all_names(name: str, aliases: Iterable[str]) -> list[str]:
    """The item's own name, and the last part of each alias."""
    return list(dict.fromkeys([name, *(_LEADING_PARTS.sub("", alias) for alias in aliases)]))


def name_length(name: str) -> int:
    """Among equal scores, the name with fewer words comes first, and then the lower id."""
    return len(words(name))


def added_stems(name: str) -> set[str]:
    """Those that belong to no word of the name, such as its initials."""
    return {stem for matcher in MATCHERS for stem in matcher.name_stems(name)}


def stems_held(
    item: Json, stem: Callable[[str], str], parent_name: Callable[[], str]
) -> Iterator[set[str]]:
    """An item's stems so far, after each of its fields. A caller may stop once it has enough."""
    held: set[str] = set()

    def after(*texts: str | None) -> set[str]:
        distinct = set(tokens(" ".join(filter(None, texts))))
        held.update(stem(word) for token in distinct for word in spellings(token))
        return held

    yield after(*all_names(item["name"], several(item.get("aliases"))))
    yield after(item.get("parent_id"), item["item_id"])
    held.update(added_stems(item["name"]))
    about_columns = column_descriptions(item.get("column_descriptions"))
    yield after(item.get("description"), *column_names(item.get("keywords")), *about_columns)
    yield after(parent_name())
