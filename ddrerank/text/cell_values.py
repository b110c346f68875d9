"""The values of an item's cell, as facets count them and as ranges compare them."""

from collections.abc import Iterator

from ddrerank.text.values import exact_spelling

MAX_FACET_CHARACTERS = 512


def cell_values(cell: object) -> Iterator[str | float]:
    """A list has several. A blank has none, and nor has an object, which no filter can select."""
    if isinstance(cell, list):
        for part in cell:
            yield from cell_values(part)
    elif isinstance(cell, str | int | float) and cell != "":
        yield cell


def facet_values(column: str, cell: object) -> list[str]:
    """Without repeats, and spelt so that a filter on one finds the items that it counted."""
    spelt = (exact_spelling(column, value) for value in cell_values(cell))
    return [text for text in dict.fromkeys(spelt) if 0 < len(text) <= MAX_FACET_CHARACTERS]
