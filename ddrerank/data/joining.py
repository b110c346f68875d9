"""Spell each event's user and item as the users table and the catalog do."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import pandas as pd
from rapidfuzz import fuzz, process

from ddrerank.data.catalog import Catalog
from ddrerank.data.log import AMBIGUOUS
from ddrerank.data.users import Roster

_EXAMPLES = 5


class Unmatched(NamedTuple):
    id: str
    events: int
    nearest: str  # The catalog's most similar id.


def joined(events: pd.DataFrame, catalog: Catalog, roster: Roster) -> pd.DataFrame:
    found = catalog.resolve(events["item_id"].cat.categories)
    items = found.items | dict.fromkeys(found.ambiguous, AMBIGUOUS)
    return events.assign(
        user_id=_renamed(events["user_id"], roster.person),
        item_id=_renamed(events["item_id"], lambda item: items.get(item, item)),
    )


def commonest_unmatched(given: "pd.Series[str]", catalog: Catalog) -> list[Unmatched]:
    counts, ids = given.value_counts()[:_EXAMPLES], catalog.ids
    return [
        Unmatched(str(item), count, best[0])
        for item, count in counts[counts > 0].items()
        if (best := process.extractOne(str(item), ids, scorer=fuzz.ratio, processor=str.casefold))
    ]


def described(unmatched: Iterable[Unmatched]) -> str:
    pairs = (f"the events have {each.id!r} and the catalog {each.nearest!r}" for each in unmatched)
    return f"For example, {'; '.join(pairs)}. Give the items `aliases`, or set `columns`"


def alike_but_for_case(users: Iterable[str]) -> list[list[str]]:
    spellings = defaultdict(list)
    for user in sorted(users):
        spellings[user.casefold()].append(user)
    return [each for each in spellings.values() if len(each) > 1]


def _renamed(values: "pd.Series[str]", rename: Callable[[str], str]) -> "pd.Series[str]":
    codes, distinct = pd.factorize(
        pd.Index([rename(str(each)) for each in values.cat.categories], dtype="str")
    )
    renamed = pd.Categorical.from_codes(codes[values.cat.codes], distinct)
    return pd.Series(renamed, values.index)
