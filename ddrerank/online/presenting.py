"""Turn what a search retrieved into its result, with all that the caller asked to be added."""

from dataclasses import replace

from ddrerank.blend.explanation import Explanation, explain
from ddrerank.blend.formula import NO_BOOSTS
from ddrerank.matching.highlighter import Highlights
from ddrerank.matching.matchers.editions import edition_of
from ddrerank.online.assignment import Assignment
from ddrerank.online.context import UserContext
from ddrerank.online.results import Hit, Result
from ddrerank.online.search import Retrieved, Search
from ddrerank.query.plan import Facet, Plan
from ddrerank.text.filters import GROUP, read_filters


def present(search: Search, found: Retrieved, assigned: Assignment) -> Result:
    reason, why = why_not_personal(assigned, found.user), _explanations(search, found)
    page, marks = found.page, _highlights(search, found)
    result = Result(
        hits=[
            Hit(item, score, source, why.get(item), *marks.get(item, ()))
            for item, (source, score) in zip(page.ids, page.hits, strict=True)
        ],
        total=page.total,
        total_is_exact=page.total_is_exact,
        personalized=not reason,
        reason=reason,
        matching=_matching(search, found),
        variant=None if found.user.profile.has_opted_out else assigned.variant,
        notice=search.notice,
        facets={name: page.counts[name] for name in search.request.facets},
    )
    return _grouped(result, search, found) if search.request.group else result


def why_not_personal(assigned: Assignment, user: UserContext) -> str | None:
    if assigned.user_key is None:
        return assigned.reason or "no user was given"
    if user.profile.has_opted_out:
        return "the user has opted out"
    return None if user.profile.uses or "team" in user.values else "the user has no history"


def _matching(search: Search, found: Retrieved) -> str | None:
    request = search.request
    if not (found.query and found.page.hits) or request.for_host or request.suggesting:
        return None
    item = found.page.hits[0][0]

    def parent_name() -> str:
        parents = search.reader.items(search.served.manifest, [item.get("parent_id") or " "])
        return "".join(each.columns["name"] for each in search.accessible(parents))

    return found.query.matching(item, parent_name).value


def _explanations(search: Search, found: Retrieved) -> dict[str, Explanation]:
    if not search.request.explain:
        return {}
    manifest, tuning, user = search.served.manifest, search.served.tuning, found.user
    records = search.reader.items(manifest, found.page.ids)
    synonyms = found.query.synonyms if found.query else {}
    return explain(records, found.plan.text, user.values, user.weights, tuning, manifest, synonyms)


def _highlights(search: Search, found: Retrieved) -> dict[str, Highlights]:
    if not (search.request.highlight and found.query):
        return {}
    highlighter, used = found.query.highlighter(), found.user.profile.columns
    items = {item["item_id"]: item for item, _ in found.page.hits}
    return {key: highlighter.of(item, used.get(key, ())) for key, item in items.items()}


def _grouped(result: Result, search: Search, found: Retrieved) -> Result:
    """With each hit's group and its size, and with `total` counting groups, as paging needs."""
    groups, most = [edition_of(hit.source).group for hit in result.hits], search.most_counted
    sizes = largest = found.page.counts[GROUP]
    if len(largest) > most and min(largest.values()) > 1:
        # A group that was too small to be counted may still have several items.
        facets = {GROUP: Facet(GROUP, found.plan.selected, most)}
        required = [*found.plan.required, *read_filters({GROUP: groups}, ())]
        on_page = Plan(required, NO_BOOSTS, size=0, until=found.plan.until, facets=facets)
        sizes = search.found(on_page).counts[GROUP]
    hits = [
        replace(hit, group=group, group_size=sizes.get(group, 1))
        for hit, group in zip(result.hits, groups, strict=True)
    ]
    total, is_exact = min(len(largest), most), len(largest) <= most
    return replace(result, hits=hits, total=total, total_is_exact=is_exact)
