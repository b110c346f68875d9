"""The endpoints that look at one person's searches and history, or erase them. Each is audited."""

from typing import Annotated

from fastapi import APIRouter, Depends, Response

from ddrerank.admin.inspection import Inspection
from ddrerank.config import Section
from ddrerank.errors import InputError
from ddrerank.limits import MAX_QUERY_CHARACTERS, checked_id, checked_text
from ddrerank.online.erasure import Erasure
from ddrerank.online.people import known_users
from ddrerank.ranker import Ranker
from ddrerank.server.access import Access, audit
from ddrerank.server.search_api import json_response
from ddrerank.server.weights_api import Proposal

_USERS_LISTED = 20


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

    def looked_at(admin: str, user: str) -> str:
        audit.warning("%r looked at the history of %r", admin, checked_id("user", user))
        return user.strip()

    def checked(request: TryRequest, admin: str) -> tuple[str | None, str]:
        query = checked_text("query", request.query, MAX_QUERY_CHARACTERS)
        return looked_at(admin, request.user) if request.user else None, query

    @routes.post("/try")
    def trial(request: TryRequest, admin: Admin) -> Response:
        """A search in text order and in the user's order, with the reasons."""
        return json_response(Inspection(services, request.tuning).trial(*checked(request, admin)))

    @routes.post("/where")
    def whereabouts(request: WhereRequest, admin: Admin) -> Response:
        """Where one item ranks in a search, and why; null if the query does not match it."""
        item, manifest = checked_id("item", request.item), services.watcher.current().manifest
        if not services.store.reader.items(manifest, [item]):
            raise InputError(f"There is no item {item!r}. Give its whole item_id.")
        inspection = Inspection(services, request.tuning)
        return json_response(inspection.whereabouts(*checked(request, admin), item))

    @routes.get("/users")
    def users(prefix: str = "") -> list[str]:
        """Some of the known users whose id holds this text, in any case."""
        start = checked_text("prefix", prefix, MAX_QUERY_CHARACTERS).casefold()
        found = (user for user in known_users(services.store) if start in user.casefold())
        return sorted(found, key=lambda u: (not u.casefold().startswith(start), u))[:_USERS_LISTED]

    @routes.post("/user")
    def person(request: UserRequest, admin: Admin) -> Response:
        return json_response(Inspection(services).person(looked_at(admin, request.user)))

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
