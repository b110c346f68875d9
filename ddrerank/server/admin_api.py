"""The endpoints behind the console, which scripts may call too."""

import logging
from typing import Annotated

from fastapi import APIRouter, Depends, Response

from ddrerank.admin.inspection import Inspection
from ddrerank.admin.status import status
from ddrerank.blend.tuning import Revision, Tuning
from ddrerank.config import Section
from ddrerank.errors import InputError
from ddrerank.limits import MAX_QUERY_CHARACTERS, checked_id, checked_text
from ddrerank.ranker import Ranker
from ddrerank.server.access import Access
from ddrerank.server.search_api import json_response
from ddrerank.text.query import DEFAULT_BOOSTS

_USERS_LISTED = 20

audit = logging.getLogger("ddrerank.audit")


class Change(Section):
    note: str = ""
    base: int | None = None  # The revision that the change was made against.


class SetRequest(Change):
    weights: dict[str, float] = {}
    boosts: dict[str, float] = {}
    synonyms: dict[str, list[str]] = {}
    rules: list[tuple[str, str, float]] = []


class ReplaceRequest(Change):
    tuning: Tuning
    base: int


class ResetRequest(Change):
    signals: list[str] = []
    text: bool = False


class RevertRequest(Change):
    number: int


class StartRequest(Change):
    name: str
    variant: dict[str, float] | None


class Proposal(Section):
    tuning: Tuning | None = None  # None for the served one.


class TryRequest(Proposal):
    user: str | None = None
    query: str


class WhereRequest(TryRequest):
    item: str


class UserRequest(Section):
    user: str


def weight_routes(ranker: Ranker, access: Access) -> APIRouter:
    routes, tuner = APIRouter(prefix="/weights"), ranker.weights
    Admin = Annotated[str, Depends(access.admin)]  # noqa: N806

    @routes.get("")
    def show() -> Response:
        """Each signal's weight, and the latest revision."""
        signals, served = tuner.show(), ranker.backend.watcher.current()
        facts = {"default_boosts": DEFAULT_BOOSTS, "columns": served.manifest.columns}
        return json_response({"signals": signals, "revision": served.revision, **facts})

    @routes.patch("")
    def set_some(request: SetRequest, author: Admin) -> Revision:
        """Pin weights, and set boosts, synonyms and rules, leaving the others as they are."""
        return tuner.set(**vars(request), author=author)

    @routes.put("")
    def replace(request: ReplaceRequest, author: Admin) -> Revision:
        """Replace the whole tuning."""
        return tuner.replace(**vars(request), author=author)

    @routes.post("/reset")
    def reset(request: ResetRequest, author: Admin) -> Revision:
        others = request.model_dump(exclude={"signals"})
        return tuner.reset(*request.signals, **others, author=author)

    @routes.post("/revert")
    def revert(request: RevertRequest, author: Admin) -> Revision:
        return tuner.revert(**vars(request), author=author)

    @routes.get("/history")
    def history() -> list[Revision]:
        return tuner.history()

    @routes.post("/fit")
    def fit(request: Proposal) -> dict[str, float]:
        """Propose weights. Nothing is changed."""
        return tuner.rescoring.fit(request.tuning)

    @routes.post("/rescore")
    def rescore(request: Proposal, admin: Admin) -> Response:
        """Compare a tuning with the served one on held-out past searches."""
        comparison = tuner.rescoring.compare(request.tuning or tuner.current().tuning)
        if users := sorted({moved.user for moved in comparison.worst}):
            audit.warning("%r saw past searches of %r", admin, users)
        return json_response(comparison)

    return routes


def people_routes(ranker: Ranker, access: Access) -> APIRouter:
    routes, backend = APIRouter(), ranker.backend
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
        return json_response(Inspection(backend, request.tuning).trial(*checked(request, admin)))

    @routes.post("/where")
    def whereabouts(request: WhereRequest, admin: Admin) -> Response:
        """Where one item ranks in a search, and why; null if the query does not match it."""
        item, manifest = checked_id("item", request.item), backend.watcher.current().manifest
        if not backend.store.reader.items(manifest, [item]):
            raise InputError(f"There is no item {item!r}. Give its whole item_id.")
        inspection = Inspection(backend, request.tuning)
        return json_response(inspection.whereabouts(*checked(request, admin), item))

    @routes.get("/users")
    def users(prefix: str = "") -> list[str]:
        """Some of the served build's users."""
        start = checked_text("prefix", prefix, MAX_QUERY_CHARACTERS)
        return backend.watcher.using(
            lambda s: backend.store.reader.user_ids(s.manifest, start, _USERS_LISTED)
        )

    @routes.post("/user")
    def person(request: UserRequest, admin: Admin) -> Response:
        return json_response(Inspection(backend).person(looked_at(admin, request.user)))

    @routes.post("/forget", status_code=204)
    def forget(request: UserRequest, admin: Admin) -> None:
        ranker.forget(request.user)
        audit.warning("%r erased a user", admin)

    return routes


def operation_routes(ranker: Ranker, access: Access) -> APIRouter:
    routes = APIRouter()
    Admin = Annotated[str, Depends(access.admin)]  # noqa: N806

    @routes.get("/status")
    def health() -> Response:
        return json_response(status(ranker.backend.store))

    @routes.get("/experiment")
    def report() -> Response:
        """The report on the running experiment or the last one; null if there has been none."""
        return json_response(ranker.experiments.report())

    @routes.post("/experiment/start")
    def start(request: StartRequest, author: Admin) -> Revision:
        return ranker.experiments.start(**vars(request), author=author)

    @routes.post("/experiment/stop")
    def stop(request: Change, author: Admin) -> Revision:
        return ranker.experiments.stop(**vars(request), author=author)

    return routes
