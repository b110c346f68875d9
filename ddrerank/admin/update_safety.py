"""Refuse a host's index where updating a document could change more than the attached fields."""

import json
from collections.abc import Container, Iterator
from decimal import Decimal
from typing import Any
from urllib.parse import quote

from ddrerank.errors import InputError
from ddrerank.query.host_functions import ATTACHED
from ddrerank.stores.engine.indices import Indices
from ddrerank.types import Json

_EMBEDDED_AGAIN = {"semantic_text", "semantic"}
_TEXT_TYPES = {"keyword", "text", "wildcard", "match_only_text", "flattened", "flat_object"}
_CERTAIN_DIGITS = 15  # A float keeps so many.


class _Spelt(str):
    """A number with a fraction or an exponent, as the document spells it."""


def refuse_unsafe_indices(indices: Indices, name: str, mappings: Json) -> None:
    target = f"/{quote(name, ',*')}/_settings?flat_settings=true"
    for index, found in indices.transport.request("GET", target).items():
        for danger in _dangers(mappings[index]["mappings"], found["settings"]):
            raise _refusal(f"{index!r} {danger}")


def refuse_lossy_numbers(indices: Indices, name: str, query: Json) -> None:
    """An update reads each number as a float, and writes it again in Java's own spelling."""
    path, keeps_digits = quote(name, ",*"), indices.transport.sender.keeps_digits
    fields = indices.transport.request("GET", f"/{path}/_field_caps?fields=*")["fields"]
    as_text = {field for field, types in fields.items() if types.keys() & _TEXT_TYPES}
    as_text |= {field.rpartition(".")[0] for field in as_text}  # With a subfield that is text.
    for hit in indices.scan(path, query, lambda data: json.loads(data, parse_float=_Spelt)):
        own = {key: value for key, value in hit["_source"].items() if key != ATTACHED}
        for field, number in _fractions(own):
            if not _survives(number, field, as_text, keeps_digits):
                where = f"The document {hit['_id']!r} of {hit['_index']!r}"
                raise _refusal(f"{where} has {number} in {field!r}, which an update may alter")


def _dangers(mapping: Json, settings: Json) -> Iterator[str]:
    source = mapping.get("_source", {})
    modes = {source.get("mode", "stored"), settings.get("index.mapping.source.mode", "stored")}
    if "ddrerank" in mapping.get("_meta", {}):
        yield "is one of ddrerank's own indices, and not the host's"
    if source.get("excludes") or source.get("includes") or source.get("enabled") is False:
        yield "keeps some fields out of _source, and an update would erase them"
    is_derived = settings.get("index.derived_source.enabled") == "true"
    by_mode = settings.get("index.mode") in ("logsdb", "time_series")
    if is_derived or by_mode or {mode.lower() for mode in modes} != {"stored"}:
        yield "has a synthetic _source, which an update would store in place of the real one"
    if settings.get("index.final_pipeline", "_none") != "_none":
        yield "has a final_pipeline, which an update would run again"
    for kind in _EMBEDDED_AGAIN & set(_types(mapping)):
        yield f"has a {kind} field, which an update would embed again"
    there = mapping.get("properties", {}).get(ATTACHED)
    if there and there.get("properties", {}).get("vector", {}).get("type") != "binary":
        yield f"has a field {ATTACHED!r} that attach did not map; leave it out at the next reindex"


def _types(mapping: Json) -> Iterator[str]:
    for field in (*mapping.get("properties", {}).values(), *mapping.get("fields", {}).values()):
        yield field.get("type", "object")
        yield from _types(field)


def _fractions(value: Any, field: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, _Spelt):
        yield field, value
    elif isinstance(value, list):
        yield from (found for part in value for found in _fractions(part, field))
    elif isinstance(value, dict):
        for key, part in value.items():
            yield from _fractions(part, f"{field}.{key}" if field else key)


def _survives(number: str, field: str, as_text: Container[str], keeps_digits: bool) -> bool:
    value, exact = float(number), Decimal(number)
    if field in as_text:  # There 1.10 is not 1.1.
        return keeps_digits and number == repr(value) and (not value or 1e-3 <= abs(value) < 1e7)
    if keeps_digits:
        return Decimal(repr(value)) == exact
    return len(exact.as_tuple().digits) <= _CERTAIN_DIGITS and abs(value) < 10**_CERTAIN_DIGITS


def _refusal(cause: str) -> InputError:
    return InputError(f"{cause}. Nothing was changed. Use personalize without attach.")
