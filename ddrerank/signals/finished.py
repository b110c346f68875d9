"""People mostly want a mart, and seldom the raw and staging tables that it is made from."""

from typing import TYPE_CHECKING

import numpy as np

from ddrerank.signals.base import ItemSignal
from ddrerank.types import Floats

if TYPE_CHECKING:
    from ddrerank.data.log import Dataset

_FIRST_WORD = "^[^a-z0-9]*(?:{})(?:[^a-z0-9]|$)".format
_LAST_WORD = "(?:^|[^a-z0-9])(?:{})[^a-z0-9]*$".format
_RAW = "raw|src|source|sources|landing|bronze"
_STAGING, _INTERMEDIATE = "stg|staging|tmp", "int|intermediate"
# A column, a pattern in it, and the most that such an item gets. The numbers are chosen, and the
# words are those of dbt's conventions.
_LAYERS = [
    ("name", _FIRST_WORD(_RAW), 0.0),
    ("parent_id", _LAST_WORD(_RAW), 0.0),
    ("type", "^source$", 0.0),
    ("name", _FIRST_WORD(_STAGING), 0.2),
    ("name", _LAST_WORD("tmp"), 0.2),
    ("parent_id", _LAST_WORD(_STAGING), 0.2),
    ("type", "^seed$", 0.2),
    ("name", _FIRST_WORD(_INTERMEDIATE), 0.4),
    ("parent_id", _LAST_WORD(_INTERMEDIATE), 0.4),
]
_OUTDATED = 0.6


class Finished(ItemSignal):
    name = "finished"
    meaning = "it is no raw source, staging table or outdated version"
    # Enough to put `shop__customers` above a source that is called just `customer`.
    default = 6.0
    needs = "lineage"

    def item_numbers(self, data: "Dataset", clock: float) -> Floats:
        has = data.catalog.matching
        layers = [np.where(has(column, pattern), most, 1) for column, pattern, most in _LAYERS]
        is_outdated = has("superseded", "^true$") | has("deprecated", "^true$")
        return np.asarray(np.min(layers, axis=0) * np.where(is_outdated, _OUTDATED, 1))
