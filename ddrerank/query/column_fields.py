"""The fields that hold an item's columns in the engine, for facets, ranges and groups."""

from functools import lru_cache

from xxhash import xxh3_64_hexdigest

from ddrerank.text.filters import CREATED, GROUP
from ddrerank.text.ranges import Scale

FACETS, RANGES = "facets", "ranges"
GROUP_FIELD, EDITION_FIELD = "group", "edition"

# These have fields of their own already.
_OWN_FACETS = {"item_id": "id", GROUP: GROUP_FIELD}
_OWN_RANGES = {(CREATED, Scale.TIME): "created"}


@lru_cache(maxsize=2**12)
def facet_field(column: str) -> str:
    return _OWN_FACETS.get(column) or f"{FACETS}.{_safe(column)}"


@lru_cache(maxsize=2**12)
def range_field(column: str, scale: Scale) -> str:
    return _OWN_RANGES.get((column, scale)) or f"{RANGES}.{_safe(column)}_{scale}"


def _safe(column: str) -> str:
    """A column's name may hold dots and other characters that mean something in a field's."""
    return xxh3_64_hexdigest(column.encode())
