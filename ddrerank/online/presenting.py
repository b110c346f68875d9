"""Turn what a search retrieved into its result, with all that the caller asked to be added."""

from dataclasses import replace

from ddrerank.blend.explanation import Explanation, explain
from ddrerank.features.columns import meeting
from ddrerank.matching.matchers.editions import edition_of
from ddrerank.online.assignment import Assignment
from ddrerank.online.context import UserContext
from ddrerank.online.results import Hit, Result
from ddrerank.online.search import Retrieved, Search
from ddrerank.query.plan import Facet
from ddrerank.text.filters import GROUP, known_column, read_filters


def present(search: Search, found: Retrieved, assigned: Assignment) -> Result:
    reason, why = why_not_personal(assigned, found.user), _explanations(search, found)
    result = Result(
        hits=[
            Hit(item["item_id"], score, item, why.get(item["item_id"]))
            for item, score in found.page.hits
        ],
        total=found.page.total,
        total_is_exact=found.page.total_is_exact,
        personalized=not reason,
        reason=reason,
        matching=_matching(search, found),
        variant=None if found.user.profile.has_opted_out else assigned.variant,
        notice=search.notice,
    )
    if search.request.highlight:
        result = replace(result, hits=_highlighted(result.hits, found))
    if search.request.facets:
        result = replace(result, facets=_facets(search, found))
    return _grouped(result, search, found) if search.request.group and result.total else result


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
        return "".join(each.columns["name"] for each in meeting(parents, search.scope.access))

    return found.query.matching(item, parent_name).value


def _explanations(search: Search, found: Retrieved) -> dict[str, Explanation]:
    if not search.request.explain:
        return {}
    manifest, tuning, user = search.served.manifest, search.served.tuning, found.user
    records = search.reader.items(manifest, found.page.ids)
    synonyms = found.query.synonyms if found.query else {}
    return explain(records, found.plan.text, user.values, user.weights, tuning, manifest, synonyms)


def _highlighted(hits: list[Hit], found: Retrieved) -> list[Hit]:
    if not found.query:
        return hits
    highlighter, used = found.query.highlighter(), found.user.profile.columns
    marked = ((hit, highlighter.of(hit.source, used.get(hit.id, ()))) for hit in hits)
    return [
        replace(hit, highlights=spans, passage=passage, columns=columns)
        for hit, (spans, passage, columns) in marked
    ]


def _facets(search: Search, found: Retrieved) -> dict[str, dict[str, int]]:
    request, manifest = search.request, search.served.manifest
    columns = [known_column(name, manifest.columns) for name in request.facets]
    facets = [Facet(each, search.scope.chosen(each), request.facet_size) for each in columns]
    counts = search.reader.counts(manifest, found.plan, facets)
    return dict(zip(request.facets, counts, strict=True))


def _grouped(result: Result, search: Search, found: Retrieved) -> Result:
    """With each hit's group and its size, and with `total` counting groups, as paging needs."""
    groups, most = [edition_of(hit.source).group for hit in result.hits], search.most_counted
    chosen, on_page = search.scope.chosen(), read_filters({GROUP: groups}, ())
    wanted = [Facet(GROUP, chosen, most + 1), Facet(GROUP, chosen + on_page, len(groups) + 1)]
    every, sizes = search.reader.counts(search.served.manifest, found.plan, wanted)
    hits = [
        replace(hit, group=group, group_size=sizes.get(group, 1))
        for hit, group in zip(result.hits, groups, strict=True)
    ]
    return replace(
        result, hits=hits, total=min(len(every), most), total_is_exact=len(every) <= most
    )
