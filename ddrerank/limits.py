"""The stated limits on input, and the checks that enforce them."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral

from ddrerank.errors import InputError

MAX_QUERY_CHARACTERS = 2_000
MAX_REQUIRED_WORDS = 64  # With match="all", each takes a clause.
MAX_PAGE_SIZE = 1_000
MAX_OFFSET = 9_000  # With a full page, the engines' default result window.
MAX_ID_BYTES = 512  # The engines' limit on a document id.
MAX_FILTER_VALUES = 50_000
MAX_FILTER_BRANCHES = 32
MAX_FACETS = 20
DEFAULT_FACET_SIZE, MAX_FACET_SIZE = 100, 1_000
MAX_SIMILAR_ITEMS = 100
MAX_EVENTS_PER_CALL = 1_000
MAX_BODY_DEPTH = 120  # The engines allow 30 nested queries, of up to three levels each.


def checked_text(what: str, value: object, most: int) -> str:
    if not isinstance(value, str):
        raise InputError(f"{what} must be a string, not {type(value).__name__}.")
    if len(value) > most:
        raise InputError(f"{what} has {len(value):,} characters; the limit is {most:,}.")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise InputError(f"{what} is not valid Unicode.") from None
    return value


def checked_id(what: str, value: object) -> str:
    """Outer spaces are dropped here as they are in files, so that both name the same thing."""
    text = checked_text(what, value, MAX_ID_BYTES).strip()
    if not 0 < len(text.encode()) <= MAX_ID_BYTES:
        raise InputError(f"{what} must hold 1 to {MAX_ID_BYTES} bytes of UTF-8.")
    return text


def checked_ids(what: str, given: str | Iterable[str], most: int) -> list[str]:
    """One id or several, as a list without repeats."""
    ids = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if len(ids) > most:
        raise InputError(f"{what} has {len(ids):,} items; the limit is {most:,}.")
    return list(dict.fromkeys(checked_id(f"An item in {what}", item) for item in ids))


def checked_count(what: str, value: object, most: int, least: int = 0) -> int:
    if type(value) is bool or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{what} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)


def check_choice(what: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"{what} must be {' or '.join(map(repr, choices))}, not {value!r}.")


def check_json(what: str, value: object) -> None:
    """Refuse what is nested too deeply to be copied and sent, or holds text that is not Unicode."""
    level = [value]
    for _ in range(MAX_BODY_DEPTH):
        below: list[object] = []
        for node in level:
            if isinstance(node, str) and not node.isascii():
                checked_text(f"Text in {what}", node, len(node))
            elif isinstance(node, list | tuple):
                below += node
            elif isinstance(node, Mapping):
                below += [*node, *node.values()]
        if not (level := below):
            return
    raise InputError(f"{what} is nested more than {MAX_BODY_DEPTH} levels deep.")
