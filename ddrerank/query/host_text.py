"""Read what was typed out of a request for someone else's index."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ddrerank.text.stop_words import STOP_WORDS
from ddrerank.types import Json

_ON_ONE_FIELD = {
    *("match", "match_phrase", "match_phrase_prefix", "match_bool_prefix"),
    *("fuzzy", "prefix", "wildcard"),
}
_WITH_SYNTAX = {"query_string", "simple_query_string"}
_ON_FIELDS = {"multi_match", "combined_fields", *_WITH_SYNTAX}
_UNREADABLE = re.compile("wrapper|intervals|span_.*|more_like_this|neural.*|semantic|sparse_vector")
# Clauses under these keys add nothing to the score, or hold no clause.
_UNSCORED = {"filter", "must_not", "negative", "params", "term", "terms", "range", "inner_hits"}
_SYNTAX = re.compile(r"(?:\bNOT\s+|(?<!\S)-)\S+|\b(?:AND|OR)\b|[\w.]+:(?!/)|[~^][\d.]*")


class HostText(NamedTuple):
    text: str | None  # None if the request scores by text that cannot be read.
    fields: list[str]

    def every_word(self) -> Json:
        """Matches the host's documents that have all the words."""
        words = (self.text or "").split()
        wanted = " ".join([word for word in words if word.lower() not in STOP_WORDS] or words)
        options = {"type": "cross_fields", "operator": "and", "lenient": True}
        return {"multi_match": {"query": wanted, "fields": self.fields, **options}}


def host_text(body: Mapping[str, Any]) -> HostText:
    """The text is "" for a request that only filters or lists.

    >>> host_text({"query": {"query_string": {"query": "name:crash* AND daily -old"}}}).text
    'crash* daily'
    """
    clauses = list(_text_clauses(body.get("query")))
    texts = list(dict.fromkeys(" ".join(each.text.split()) for each in clauses if each.text))
    # A host often repeats the text in several spellings, or a part of it.
    kept: list[str] = []
    for text in sorted(texts, key=lambda each: -len(_letters(each))):
        kept += [] if any(_letters(text) in _letters(each) for each in kept) else [text]
    is_hidden = not kept and any(each.text is None for each in clauses)
    fields = list(dict.fromkeys(field for each in clauses for field in each.fields))
    return HostText(None if is_hidden else " ".join(kept), fields)


def _text_clauses(node: Any) -> Iterator[HostText]:
    if isinstance(node, list | tuple):
        yield from (clause for part in node for clause in _text_clauses(part))
    for kind, inner in node.items() if isinstance(node, Mapping) else ():
        if kind in _ON_ONE_FIELD and isinstance(inner, Mapping):
            for field, given in inner.items():
                options = given if isinstance(given, Mapping) else {"query": given}
                yield HostText(str(options.get("query", options.get("value", ""))), [field])
        elif kind in _ON_FIELDS and isinstance(inner, Mapping):
            text, fields = str(inner.get("query", "")), inner.get("fields", [])
            listed = [fields] if isinstance(fields, str) else fields
            plain = [str(field).partition("^")[0] for field in listed]
            yield HostText(_SYNTAX.sub(" ", text) if kind in _WITH_SYNTAX else text, plain)
        elif _UNREADABLE.fullmatch(str(kind)):
            yield HostText(None, [])
        elif kind not in _UNSCORED:
            yield from _text_clauses(inner)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
