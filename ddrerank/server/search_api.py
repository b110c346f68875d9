"""The endpoints that a search backend calls. Each body holds the arguments of a `Ranker` method."""

from datetime import datetime
from typing import Any

import orjson
from fastapi import APIRouter, Response
from pydantic import BaseModel

from ddrerank.async_ranker import AsyncRanker
from ddrerank.config import Section
from ddrerank.limits import DEFAULT_FACET_SIZE
from ddrerank.online.likeness import Likeness
from ddrerank.online.recording import Event
from ddrerank.online.results import Result
from ddrerank.ranker import Match
from ddrerank.server.middleware import Metrics


class Listing(Section):
    size: int = 10
    offset: int = 0
    filters: dict[str, Any] | None = None
    explain: bool = False
    at: datetime | None = None
    group: bool = False


class FacetedListing(Listing):
    user: str | None = None
    facets: list[str] = []
    facet_size: int = DEFAULT_FACET_SIZE
    selected: dict[str, Any] | None = None


class SearchRequest(FacetedListing):
    query: str
    match: Match = "any"
    highlight: bool = False


class SuggestRequest(Section):
    user: str | None = None
    query: str = ""
    size: int = 8
    filters: dict[str, Any] | None = None
    at: datetime | None = None
    highlight: bool = False
    group: bool = False


class RecommendRequest(FacetedListing):
    size: int = 25
    exclude: list[str] = []


class SimilarRequest(Listing):
    liked: str | list[str]
    disliked: str | list[str] = []
    by: Likeness = "all"


class EventRequest(Section):
    user: str
    item: str
    action: str = "click"
    query: str | None = None
    at: datetime | None = None
    event_id: str | None = None


class PersonalizeRequest(Section):
    user: str | None = None
    body: dict[str, Any]
    id_field: str
    parent_field: str | None = None
    at: datetime | None = None
    query: str | None = None
    index: str | None = None


class Personalized(BaseModel):
    body: dict[str, Any]
    personalized: bool
    reason: str | None
    variant: str | None


class Accepted(BaseModel):
    recorded: int


def json_response(value: object, status: int = 200) -> Response:
    """Several times quicker than FastAPI's own conversion of dataclasses."""
    content = orjson.dumps(value, default=_plain, option=orjson.OPT_SERIALIZE_NUMPY)
    return Response(content, status, {"cache-control": "no-store"}, "application/json")


def search_routes(ranker: AsyncRanker, metrics: Metrics) -> APIRouter:
    routes = APIRouter(tags=["search"])

    def counted(result: Result) -> Response:
        metrics.results.labels(str(result.personalized).lower()).inc()
        return json_response(result)

    @routes.post("/search", response_model=Result)
    async def search(request: SearchRequest) -> Response:
        """The items that the query may mean, in this user's order."""
        return counted(await ranker.search(**vars(request)))

    @routes.post("/suggest", response_model=Result)
    async def suggest(request: SuggestRequest) -> Response:
        """The items whose names complete what is being typed, the user's own first."""
        return json_response(await ranker.suggest(**vars(request)))

    @routes.post("/recommend", response_model=Result)
    async def recommend(request: RecommendRequest) -> Response:
        """All items in this user's order."""
        return counted(await ranker.recommend(**vars(request)))

    @routes.post("/similar", response_model=Result)
    async def similar(request: SimilarRequest) -> Response:
        """Other items, like the liked ones and unlike the disliked ones."""
        return json_response(await ranker.similar(**vars(request)))

    @routes.post("/events")
    async def events(request: EventRequest | list[EventRequest]) -> Accepted:
        """Record one event or a list. If one is invalid, none is kept."""
        listed = request if isinstance(request, list) else [request]
        await ranker.record_many([Event(**vars(event)) for event in listed])
        return Accepted(recorded=len(listed))

    @routes.post("/personalize")
    async def personalize(request: PersonalizeRequest) -> Personalized:
        """A request for the caller's own index, with the same matches in this user's order."""
        body = await ranker.personalize(**vars(request))
        metrics.results.labels(str(body.personalized).lower()).inc()
        return Personalized(body=body, **vars(body))

    return routes


def _plain(value: Any) -> object:
    """For pydantic models and named tuples, which orjson does not know."""
    return value.model_dump() if isinstance(value, BaseModel) else value._asdict()
