"""Turn an item into its tags."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, reduce
from typing import Any, NamedTuple

from ddrerank.matching.matcher import ItemText
from ddrerank.matching.matchers import MATCHERS
from ddrerank.matching.matchers.names import ends_with_name
from ddrerank.names import several
from ddrerank.text.stop_words import STOP_WORDS
from ddrerank.text.tags import (
    BORROWED,
    EVERY_ITEM,
    Field,
    ItemTags,
    impact_of,
    loose_column_tags,
    value_tags,
)
from ddrerank.text.words import camel_case_words, is_unspaced, spellings, tokens, words
from ddrerank.types import Json

SUMMARY_WORDS = 16
SEARCHED_ONLY = ("description", "keywords", "column_descriptions")
UNFILTERABLE = (*SEARCHED_ONLY, "created_at")

# A word's impact in a description follows BM25, with these as k1 and b, between these bounds.
# Measured on ten sets of judged queries. The lower bound makes having a word matter most.
_SATURATION, _LENGTH_NORMALISATION = 1.2, 0.75
_IMPACT_RANGE = (0.7, 1.0)

_NOT_SHARED = frozenset(("item_id", *UNFILTERABLE))
_LEADING_PARTS = re.compile(r".*[./:]")
_VERSION = re.compile(r"[vV]\d+")
_SCALARS = (str, int, float)
_CACHED_TEXTS = 2**16


class NewWords(NamedTuple):
    stems: dict[str, str]  # By word.
    added: set[str]  # Stems that belong to no word, such as a name's initials.


class _Token(NamedTuple):
    words: list[str]  # Every word by which the token can be found.
    stems: tuple[str, ...]  # The stems of those words, without repeats.
    in_order: tuple[str, ...]  # The stems of its camel-case words, without stop words.


class _Passage(NamedTuple):
    """A description, or a column's name."""

    counts: dict[str, int]  # By stem.
    summary: frozenset[str]
    in_order: list[str]


class _Label(NamedTuple):
    """A name or a parent, which many items share."""

    words: frozenset[str]
    stems: frozenset[str]
    shares: dict[str, int]  # The share of the name that each word makes up, as an impact by tag.

    def joined(self, other: "_Label") -> "_Label":
        return _Label(
            self.words | other.words, self.stems | other.stems, other.shares | self.shares
        )


class Tagger:
    """`parents` has the columns of the items that are parents, by id.

    `usual_length` is the mean of `body_length` over the catalog's items that have one.
    """

    def __init__(
        self, parents: Mapping[str, Json], stem: Callable[[str], str], usual_length: float
    ) -> None:
        self._parents, self._stem, self._usual_length = parents, stem, usual_length
        self._stems: dict[str, str] = {}  # Of every word that was tagged.
        self._new = NewWords({}, set())
        self._token = lru_cache(4 * _CACHED_TEXTS)(self._read_token)
        self._name = lru_cache(_CACHED_TEXTS)(self._read_name)
        self._label = lru_cache(_CACHED_TEXTS)(self._read_label)
        self._passage = lru_cache(_CACHED_TEXTS)(self._read_passage)
        self._parent_name = lru_cache(_CACHED_TEXTS)(self._read_parent_name)
        self._value_tags = lru_cache(_CACHED_TEXTS, typed=True)(value_tags)

    def tags(self, item: Mapping[str, Any]) -> ItemTags:
        parent_id = item.get("parent_id") or ""
        name = reduce(_Label.joined, map(self._name, all_names(item)))
        parent = self._label(parent_id)
        parent_name, parent_stems, parent_columns = self._parent_name(parent_id)
        labelled, columns = name.stems | parent.stems, column_names(item)
        aliases = several(item.get("aliases"))
        texts = [item.get("description") or "", *columns, *column_descriptions(item)]
        passages = list(map(self._passage, texts))
        body = self._body(item, passages, labelled)
        in_order = [passage.in_order for passage in passages]
        text = ItemText(
            item["item_id"],
            item["name"],
            parent_id,
            parent_name,
            aliases,
            columns,
            in_order,
            labelled,
        )
        others = [
            EVERY_ITEM,
            _prefixed(Field.ANYWHERE, [*labelled, *body]),
            _prefixed(Field.NAME, name.stems),
            _prefixed(Field.PARENT, parent.stems - name.stems),
            _prefixed(Field.PARENT_NAME, parent_stems - labelled),
            _prefixed(Field.AS_TYPED, name.words),
            parent_columns,
            *self._column_tags(item),
        ]
        for matcher in MATCHERS:
            others += matcher.tags(text)
        summary = passages[0].summary
        impacts = {(Field.SUMMARY if s in summary else Field.BODY) + s: x for s, x in body.items()}
        return ItemTags.joined(impacts | name.shares, " ".join(filter(None, others)))

    def new_words(self) -> NewWords:
        """Those that were met for the first time since the last call."""
        found, self._new = self._new, NewWords({}, set())
        return found

    def _body(
        self, item: Mapping[str, Any], passages: list[_Passage], labelled: frozenset[str]
    ) -> dict[str, int]:
        """The impact of each stem that is not in the name or parent."""
        counts = passages[0].counts
        if item["item_id"] != f"{item.get('parent_id')}.{item['name']}":
            counts = self._read_passage(item["item_id"]).counts | counts
        if passages[1:]:
            counts = Counter(counts)
            counts.update(itertools.chain(*(passage.counts for passage in passages[1:])))
        length = round(body_length(item) / self._usual_length, 2)
        return {s: _impact(count, length) for s, count in counts.items() if s not in labelled}

    def _column_tags(self, item: Mapping[str, Any]) -> set[str]:
        tags = set(value_tags("item_id", item["item_id"]))
        for column, cell in item.items():
            if column in _NOT_SHARED:
                continue
            if isinstance(cell, _SCALARS):
                tags.update(self._value_tags(column, cell))
            elif cell:
                tags.update(self._nested_tags(column, cell))
        return tags

    def _nested_tags(self, column: str, cell: Any) -> Iterator[str]:
        if isinstance(cell, _SCALARS):
            yield from self._value_tags(column, cell)
        elif isinstance(cell, list):
            yield from (tag for part in cell for tag in self._nested_tags(column, part))
        elif isinstance(cell, dict):  # A dict's values count for `none_of`, but match no filter.
            yield from (loose_column_tags(column, leaf)[1] for leaf in _leaves(cell))

    def _read_parent_name(self, parent_id: str) -> tuple[str, frozenset[str], str]:
        """The parent's name, its stems and its columns' tags.

        All are empty if the parent's id ends with its name, since the child's `parent_id` then has
        the same words.
        """
        parent = self._parents.get(parent_id)
        if parent is None or ends_with_name(parent_id, parent["name"]):
            return "", frozenset(), ""
        stems = self._label(parent["name"]).stems
        return parent["name"], stems, _prefixed(BORROWED, self._column_tags(parent))

    def _read_token(self, token: str) -> _Token:
        spelt = spellings(token)
        for word in spelt:
            if word not in self._stems:
                self._stems[word] = self._new.stems[word] = self._stem(word)
        in_order = [w for w in camel_case_words(token) if not (w in STOP_WORDS or is_unspaced(w))]
        stem = self._stems.__getitem__
        return _Token(spelt, tuple(dict.fromkeys(map(stem, spelt))), tuple(map(stem, in_order)))

    def _read_passage(self, text: str) -> _Passage:
        read = list(map(self._token, tokens(text)))
        return _Passage(
            counts=Counter([stem for token in read for stem in token.stems]),
            summary=frozenset().union(*(token.stems for token in read[:SUMMARY_WORDS])),
            in_order=[stem for token in read for stem in token.in_order],
        )

    def _read_label(self, text: str) -> _Label:
        spelt = frozenset().union(*(self._token(token).words for token in tokens(text)))
        return _Label(spelt, frozenset(map(self._stems.__getitem__, spelt)), {})

    def _read_name(self, name: str) -> _Label:
        # Otherwise `orders_v9` would be more of a match for `orders` than `orders_v10` is.
        letters = sum(len("v1" if _VERSION.fullmatch(each) else each) for each in tokens(name))
        label = self._read_label(name)
        shares = {
            Field.NAME_SHARE + self._stems[word]: impact_of(len(word) / letters)
            for word in sorted(label.words, key=len)
        }
        added = _added_stems(name)
        self._new.added.update(added)
        return _Label(label.words, label.stems | added, shares)


def column_names(item: Mapping[str, Any]) -> list[str]:
    """From `keywords`, which is a list, or text with spaces or commas between the names."""
    keywords = item.get("keywords")
    if isinstance(keywords, list):
        return [str(keyword) for keyword in keywords if keyword is not None]
    return [] if keywords is None else str(keywords).replace(",", " ").replace(";", " ").split()


def column_descriptions(item: Mapping[str, Any]) -> list[str]:
    """From text, a list, or an object with one for each column."""
    about = item.get("column_descriptions") or []
    if isinstance(about, dict):
        about = list(dict.fromkeys(filter(None, about.values())))
    return list(map(str, about if isinstance(about, list) else [about]))


def all_names(item: Mapping[str, Any]) -> list[str]:
    """The item's own name, and the last part of each alias."""
    others = (_LEADING_PARTS.sub("", alias) for alias in several(item.get("aliases")))
    return list(dict.fromkeys([item["name"], *others]))


def body_length(item: Mapping[str, Any]) -> int:
    """The characters of the description and the keywords."""
    return len(item.get("description") or "") + sum(map(len, column_names(item)))


def stems_held(
    item: Json, stem: Callable[[str], str], parent_name: Callable[[], str]
) -> Iterator[set[str]]:
    """An item's stems so far, after each of its fields. A caller may stop once it has enough."""
    held: set[str] = set()

    def after(*texts: str | None) -> set[str]:
        distinct = set(tokens(" ".join(filter(None, texts))))
        held.update(stem(word) for token in distinct for word in spellings(token))
        return held

    yield after(*all_names(item))
    yield after(item.get("parent_id"), item["item_id"])
    held.update(_added_stems(item["name"]))
    yield after(item.get("description"), *column_names(item), *column_descriptions(item))
    yield after(parent_name())


def _leaves(cell: Any) -> Iterator[Any]:
    if isinstance(cell, _SCALARS):
        yield cell
    elif cell:
        for part in [*cell, *cell.values()] if isinstance(cell, dict) else cell:
            yield from _leaves(part)


def _added_stems(name: str) -> set[str]:
    return {stem for matcher in MATCHERS for stem in matcher.name_stems(name)}


def name_length(name: str) -> int:
    """Among equal scores, the name with fewer words comes first, and then the lower id."""
    return len(words(name))


@lru_cache(maxsize=2**14)
def _impact(count: int, relative_length: float) -> int:
    damping = _SATURATION * (1 + _LENGTH_NORMALISATION * (relative_length - 1))
    lowest, highest = _IMPACT_RANGE
    return impact_of(lowest + (highest - lowest) * count / (count + damping))


def _prefixed(prefix: str, found: Iterable[str]) -> str:
    return prefix + f" {prefix}".join(found) if found else ""
