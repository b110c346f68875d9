"""A `Result` on the terminal."""

import textwrap

from ddrerank.blend.explanation import Explanation
from ddrerank.cli.output import print_json, print_line, print_table
from ddrerank.online.results import Hit, Result

_NOTICEABLE = 0.005
_SUMMARY_CHARACTERS = 60
_COLUMNS_SHOWN = 3


def print_result(result: Result, offset: int, as_json: bool) -> None:
    if as_json:
        return print_json(result)
    print_table(
        (f"{rank:>3}", _title(hit), f"{hit.score:9.4g}", _details(hit))
        for rank, hit in enumerate(result.hits, offset + 1)
    )
    for column, counts in result.facets.items():
        print_line(f"{column}: {', '.join(f'{value} ({n:,})' for value, n in counts.items())}")
    if result.notice:
        print_line(result.notice)
    total = f"{result.total:,}{'' if result.total_is_exact else '+'}"
    loosely = (
        "" if result.matching in (None, "exact") else f", the first as a {result.matching} match"
    )
    personal = "personalised" if result.personalized else f"not personalised: {result.reason}"
    return print_line(f"{total} found{loosely}; {personal}")


def _title(hit: Hit) -> str:
    others = f" (+{hit.group_size - 1:,} in group {hit.group})" if hit.group_size > 1 else ""
    name = hit.source["name"]
    if "item_id" in hit.highlights or not hit.id.endswith(name):
        return _marked(hit, "item_id") + others
    return hit.id.removesuffix(name) + _marked(hit, "name") + others


def _details(hit: Hit) -> str:
    if hit.explanation:
        return _factors(hit.explanation)
    if "description" in hit.highlights:
        summary = " ".join(_marked(hit, "description", hit.passage).split())
    else:
        description = hit.source.get("description") or ""
        summary = textwrap.shorten(description, _SUMMARY_CHARACTERS, placeholder="...")
    columns = f"(columns: {', '.join(hit.columns[:_COLUMNS_SHOWN])}) " if hit.columns else ""
    return columns + summary


def _marked(hit: Hit, column: str, part: tuple[int, int] | None = None) -> str:
    """With brackets around what matched."""
    text, pieces = str(hit.source[column]), []
    place, last = part or (0, len(text))
    for start, end in hit.highlights.get(column, ()):
        if place <= start and end <= last:
            pieces += [text[place:start], f"[{text[start:end]}]"]
            place = end
    return "".join(pieces) + text[place:last]


def _factors(why: Explanation) -> str:
    factors = {name: share.factor for name, share in why.signals.items()} | why.rules
    shown = sorted(factors.items(), key=lambda entry: -entry[1])
    parts = [f"{name} {factor:.3g}" for name, factor in shown if abs(factor - 1) > _NOTICEABLE]
    synonyms = [f" ({word} = {', '.join(others)})" for word, others in why.synonyms.items()]
    return " x ".join([f"= text {why.text_score:.3g}{''.join(synonyms)}", *parts])
