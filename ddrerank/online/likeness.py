"""Items like some given ones. A made-up user, who has opened only those, ranks the others."""

from collections.abc import Sequence
from typing import Literal

from ddrerank.errors import InputError
from ddrerank.features.users import Profile
from ddrerank.online.context import UserContext
from ddrerank.online.search import Retrieved, Search
from ddrerank.signals import user_features
from ddrerank.text.conditions import one_of_items

Likeness = Literal["all", "use", "text", "lineage"]

# Chosen, not measured. The tuned weights are about people, so they do not apply.
_BY_USE = {"neighbours": 0.3, "item2vec": 0.8, "item_knn": 0.3}
_BY_TEXT = {"words": 0.7, "content": 4.0}
_WEIGHTS: dict[Likeness, dict[str, float]] = {
    "all": _BY_USE | _BY_TEXT,
    "use": _BY_USE,
    "text": _BY_TEXT,
    "lineage": {"lineage": 1.0},
}


def alike(search: Search, liked: Sequence[str], disliked: Sequence[str], by: Likeness) -> Retrieved:
    manifest = search.served.manifest
    if by == "lineage" and "lineage" not in manifest.signals:
        raise InputError("The served build has no lineage. Build it from dbt, or with --lineage.")
    records = search.reader.items(manifest, {*liked, *disliked})
    items = {record.id: record.features for record in search.accessible(records)}
    for item in (item for item in (*liked, *disliked) if item not in items):
        raise InputError(f"Unknown item {item!r}. Give an item_id of the served build.")
    attention = [(items[item], 1 / len(liked)) for item in liked]
    attention += [(items[item], -1 / max(len(liked), len(disliked))) for item in disliked]
    profile = Profile(features=user_features(attention, manifest.signals.values()))
    user = UserContext.of(search.served, profile, 0, _WEIGHTS[by])
    if by in ("all", "text") or user.boosts.vector is not None:
        return search.listed(user, None)
    # Under "people also use", an item that nobody also uses would be a false claim.
    linked = [item for item, boost in user.boosts.items.items() if boost > 0]
    return search.listed(user, None, one_of_items(linked))
