"""Find a served build's items by ids that may be spelt in another way, as a build does."""

from collections.abc import Collection

from ddrerank.blend.formula import NO_BOOSTS
from ddrerank.blend.manifest import Manifest
from ddrerank.features.items import ItemRecord
from ddrerank.limits import MAX_PAGE_SIZE
from ddrerank.matching.item_ids import candidate_tags, resolve
from ddrerank.query.plan import Plan
from ddrerank.stores.base import Reader
from ddrerank.text.conditions import any_of


def items_meant(reader: Reader, manifest: Manifest, ids: Collection[str]) -> dict[str, ItemRecord]:
    """By the id that was given. One that fits no item, or several, is left out."""
    found = {item.id: item for item in reader.items(manifest, ids)}
    if others := set(ids) - found.keys():
        candidates = {item.id: item for item in _candidates(reader, manifest, sorted(others))}
        parents = {item.id for item in candidates.values() if item.features.parent == item.id}
        meant = resolve(others, (item.columns for item in candidates.values()), parents).items
        found |= {given: candidates[item] for given, item in meant.items()}
    return found


def _candidates(reader: Reader, manifest: Manifest, ids: list[str]) -> list[ItemRecord]:
    """None for an id with more than a page of them, which is then too ambiguous anyway."""
    tags = any_of(*(tag for given in ids for tag in candidate_tags(given)))
    plan = Plan([tags], NO_BOOSTS, size=MAX_PAGE_SIZE, count_up_to=MAX_PAGE_SIZE + 1)
    if (page := reader.search(manifest, plan)).total <= MAX_PAGE_SIZE:
        return reader.items(manifest, page.ids)
    halves = (ids[: len(ids) // 2], ids[len(ids) // 2 :]) if len(ids) > 1 else ()
    return [item for half in halves for item in _candidates(reader, manifest, half)]
