"""People mostly want a mart, and seldom the raw and staging tables that it is made from."""

import re
from typing import TYPE_CHECKING

import numpy as np

from ddrerank.signals.base import ItemSignal
from ddrerank.text.values import spelling
from ddrerank.types import Floats

if TYPE_CHECKING:
    from ddrerank.data.log import Dataset

# Chosen. By the words with which dbt's conventions begin a table's name or end its schema's.
_LAYERS = {
    **dict.fromkeys(("raw", "src", "source", "sources", "landing", "bronze"), 0.0),
    **dict.fromkeys(("stg", "staging", "tmp"), 0.2),
    **dict.fromkeys(("int", "intermediate"), 0.4),
}
_RAW_TYPES = {"source": 0.0, "seed": 0.2}
_OUTDATED = 0.6
_WORD = re.compile("[a-z0-9]+")


class Finished(ItemSignal):
    name = "finished"
    meaning = "it is no raw source, staging table or outdated version"
    # Enough to put `shop__customers` above a source that is called just `customer`.
    default = 6.0
    needs = "lineage"

    def item_numbers(self, data: "Dataset", clock: float) -> Floats:
        columns = map(data.catalog.text, ("name", "parent_id", "type", "superseded", "deprecated"))
        return np.array(list(map(_finished, *columns)))


def _finished(name: str, parent: str, kind: str, *outdated: str) -> float:
    named, schema = _WORD.findall(name.lower()), _WORD.findall(parent.lower())
    marks = [*named[:1], *(word for word in named[-1:] if word == "tmp"), *schema[-1:]]
    layer = min(_RAW_TYPES.get(kind, 1), *(_LAYERS.get(word, 1) for word in marks), 1)
    return layer * (_OUTDATED if "true" in map(spelling, outdated) else 1)
