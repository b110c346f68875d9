"""The report on the search log: what people ask most, and which queries fail them."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ddrerank.admin.inspection import Inspection
from ddrerank.admin.journal import journal_since
from ddrerank.admin.labels import Label
from ddrerank.admin.query_words import unknown_words
from ddrerank.admin.search_log import LoggedSearch, logged_searches
from ddrerank.limits import checked_count
from ddrerank.online.search import Request
from ddrerank.online.services import Services
from ddrerank.online.shown_lists import ANONYMOUS, logs_searches
from ddrerank.text.stop_words import STOP_WORDS
from ddrerank.text.words import typed_words
from ddrerank.types import DAY

DEFAULT_DAYS, DEFAULT_SIZE = 30, 20

_MOST_DAYS, _MOST_LISTED = 3_650, 200
_MOST_PERIODS = 90
_LONGEST_MEANING = 4  # A synonym's limit, in words.

_Searches = Sequence[LoggedSearch]


@dataclass(frozen=True)
class Counts:
    searches: int
    found_nothing: int
    unopened: int  # Had hits, of which the user opened none.

    @classmethod
    def of(cls, searches: _Searches) -> "Counts":
        empty = sum(each.found_nothing for each in searches)
        return cls(len(searches), empty, sum(each.is_unopened for each in searches))


@dataclass(frozen=True)
class Period:
    start: float
    counts: Counts


@dataclass(frozen=True)
class QuerySummary:
    query: str  # Its commonest spelling.
    counts: Counts
    people: int
    last: float
    by_period: list[int]  # Its searches.
    first_hit: Label | None  # The one that was most often first.
    finds_now: bool  # For an admin, whom no filter limits.
    retried_as: str | None  # The query with which people most often went on to succeed.
    synonym: tuple[str, str] | None  # A word that may need one, and its meaning if that is known.


@dataclass(frozen=True)
class QueryReport:
    is_logging: bool  # Under this process's settings.
    days: int
    counts: Counts
    has_opens: bool  # If not, the backend may record no events, and `unopened` says nothing.
    period_days: int
    periods: list[Period]
    frequent: list[QuerySummary]
    found_nothing: list[QuerySummary]
    unopened: list[QuerySummary]  # Those of which nobody ever opened a hit.


def query_report(
    services: Services, days: int = DEFAULT_DAYS, size: int = DEFAULT_SIZE
) -> QueryReport:
    """On the last `days` days in UTC, today included, with `size` queries in each list."""
    days = checked_count("days", days, _MOST_DAYS, least=1)
    size, inspection = checked_count("size", size, _MOST_LISTED), Inspection(services)
    end, width = (time.time() // DAY + 1) * DAY, math.ceil(days / _MOST_PERIODS)
    start = end - days * DAY
    logged = logged_searches(journal_since(services, start), inspection.served)
    searches = [each for each in logged if start <= each.at < end]

    def by_period(some: _Searches) -> list[list[LoggedSearch]]:
        periods: list[list[LoggedSearch]] = [[] for _ in range(math.ceil(days / width))]
        for each in some:
            periods[int((each.at - start) // (width * DAY))].append(each)
        return periods

    groups = defaultdict(list)
    for search in searches:
        groups[search.key].append(search)
    counted = {key: Counts.of(some) for key, some in groups.items()}
    opened = {search.key for search in searches if search.is_opened}

    def listed(keys: Iterable[str], count: Callable[[Counts], int]) -> list[QuerySummary]:
        ranked = sorted(keys, key=lambda key: (-count(counted[key]), key))[:size]
        shown = (groups[key] for key in ranked if count(counted[key]))
        return [_summary(some, list(map(len, by_period(some))), inspection) for some in shown]

    return QueryReport(
        is_logging=logs_searches(services.settings, inspection.served.manifest),
        days=days,
        counts=Counts.of(searches),
        has_opens=bool(opened),
        period_days=width,
        periods=[
            Period(start + number * width * DAY, Counts.of(some))
            for number, some in enumerate(by_period(searches))
        ],
        frequent=listed(groups, lambda counts: counts.searches),
        found_nothing=listed(groups, lambda counts: counts.found_nothing),
        unopened=listed(groups.keys() - opened, lambda counts: counts.unopened),
    )


def _summary(searches: _Searches, by_period: list[int], inspection: Inspection) -> QuerySummary:
    query = _commonest(each.query for each in searches) or ""
    first = _commonest(each.first_hit for each in searches)
    retried_as = _commonest(each.retried_as for each in searches)
    return QuerySummary(
        query=query,
        counts=Counts.of(searches),
        people=len({each.user for each in searches} - {ANONYMOUS}),
        last=max(each.at for each in searches),
        by_period=by_period,
        first_hit=inspection.labels([first])[first] if first else None,
        finds_now=bool(inspection.search(None, Request(query, size=1)).hits),
        retried_as=retried_as,
        synonym=_synonym(query, unknown_words(inspection.served, query), retried_as or ""),
    )


def _synonym(query: str, unknown: list[str], retried_as: str) -> tuple[str, str] | None:
    """
    >>> _synonym("the client address", [], "party address"), _synonym("kyc file", ["kyc"], "")
    (('client', 'party'), ('kyc', ''))
    """
    typed, retyped = (
        [word for word in typed_words(text) if word not in STOP_WORDS]
        for text in (query, retried_as)
    )
    words = [*unknown, *(word for word in typed if word not in retyped), *typed]
    meaning = [word for word in retyped if word not in typed][:_LONGEST_MEANING]
    return (words[0], " ".join(meaning)) if words else None


def _commonest(values: Iterable[str | None]) -> str | None:
    counts = Counter(filter(None, values))
    return min(counts, key=lambda value: (-counts[value], value), default=None)
