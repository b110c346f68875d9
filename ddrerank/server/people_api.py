"""The endpoints that look at one person's searches and history, or erase them. Each is audited."""

from typing import Annotated

from fastapi import APIRouter, Depends, Response

from ddrerank.admin.inspection import Inspection
from ddrerank.admin.people import person, user_meant, users_like
from ddrerank.config import Section
from ddrerank.limits import MAX_QUERY_CHARACTERS, checked_id, checked_text
from ddrerank.online.erasure import Erasure
from ddrerank.ranker import Ranker
from ddrerank.server.access import Access, audit
from ddrerank.server.search_api import json_response
from ddrerank.server.weights_api import Proposal


class TryRequest(Proposal):
    user: str | None = None
    query: str


class WhereRequest(TryRequest):
    item: str


class UserRequest(Section):
    user: str


def people_routes(ranker: Ranker, access: Access) -> APIRouter:
    routes, services = APIRouter(), ranker.services
    Admin = Annotated[str, Depends(access.admin)]  # noqa: N806

    def looked_at(admin: str, typed: str) -> str:
        user = user_meant(services, checked_id("user", typed))
        audit.warning("%r looked at the history of %r", admin, user)
        return user

    def checked(request: TryRequest, admin: str) -> tuple[str | None, str]:
        query = checked_text("query", request.query, MAX_QUERY_CHARACTERS)
        return looked_at(admin, request.user) if request.user else None, query

    @routes.post("/try")
    def trial(request: TryRequest, admin: Admin) -> Response:
        """A user's search with its reasons, beside the text order or, for a draft, the live one."""
        return json_response(Inspection(services, request.tuning).trial(*checked(request, admin)))

    @routes.post("/where")
    def whereabouts(request: WhereRequest, admin: Admin) -> Response:
        """Where one item ranks in a search and why, and which of the query's words it lacks."""
        item, inspection = checked_id("item", request.item), Inspection(services, request.tuning)
        return json_response(inspection.whereabouts(*checked(request, admin), item))

    @routes.get("/users")
    def users(prefix: str = "") -> list[str]:
        """Some of the known users whose id holds this text, in any case."""
        return users_like(services, checked_text("prefix", prefix, MAX_QUERY_CHARACTERS))

    @routes.post("/user")
    def one_user(request: UserRequest, admin: Admin) -> Response:
        return json_response(person(services, looked_at(admin, request.user)))

    return routes


def erasure_routes(ranker: Ranker, access: Access) -> APIRouter:
    routes = APIRouter()
    Admin = Annotated[str, Depends(access.admin)]  # noqa: N806

    @routes.post("/forget")
    def forget(request: UserRequest, admin: Admin) -> Erasure:
        done = ranker.forget(request.user)
        audit.warning("%r erased a user", admin)
        return done

    @routes.post("/opt-out")
    def opt_out(request: UserRequest, admin: Admin) -> Erasure:
        done = ranker.opt_out(request.user)
        audit.warning("%r opted a user out", admin)
        return done

    @routes.post("/opt-in", status_code=204)
    def opt_in(request: UserRequest, admin: Admin) -> None:
        ranker.opt_in(request.user)
        audit.warning("%r opted a user in", admin)

    return routes
