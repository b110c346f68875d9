"""The endpoints that read and change the tuning."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from ddrerank.admin.review import review
from ddrerank.admin.revisions import HistoryEntry
from ddrerank.admin.tuner import weights_of
from ddrerank.blend.tuning import Revision, Tuning
from ddrerank.config import Section
from ddrerank.matching.text_score import boosts_in_use
from ddrerank.ranker import Ranker
from ddrerank.server.access import Access, audit
from ddrerank.server.search_api import json_response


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


class Proposal(Section):
    tuning: Tuning | None = None  # None for the served one.


class ReviewRequest(Section):
    tuning: Tuning
    base: int | None = None  # The revision that the draft was begun from; None for the latest.


def weight_routes(ranker: Ranker, access: Access) -> APIRouter:
    routes, tuner = APIRouter(prefix="/weights"), ranker.weights
    Admin = Annotated[str, Depends(access.admin)]  # noqa: N806

    @routes.get("")
    def show() -> Response:
        """Each signal's weight, and the latest revision."""
        served = ranker.services.watcher.refresh()
        facts = {
            "build": served.manifest.build,
            "default_boosts": boosts_in_use(served.manifest.semantic),
            "columns": served.manifest.columns,
        }
        return json_response({"signals": weights_of(served), "revision": served.revision, **facts})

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
    def history(count: Annotated[int, Query(ge=1, le=10_000)] = 50) -> list[HistoryEntry]:
        return tuner.history(count)

    return routes


def draft_routes(ranker: Ranker, access: Access) -> APIRouter:
    """These look at a tuning that is not live, and change nothing."""
    routes, tuner = APIRouter(prefix="/weights"), ranker.weights
    Admin = Annotated[str, Depends(access.admin)]  # noqa: N806

    @routes.post("/review")
    def review_draft(request: ReviewRequest) -> Response:
        """What publishing a tuning would change, on top of any revisions since `base`."""
        return json_response(review(ranker.services, request.tuning, request.base))

    @routes.post("/fit")
    def fit(request: Proposal) -> dict[str, float]:
        """Propose weights."""
        return tuner.what_if.fit(request.tuning)

    @routes.post("/rescore")
    def rescore(request: Proposal, admin: Admin) -> Response:
        """Compare a tuning with the served one on held-out past searches."""
        comparison = tuner.what_if.compare(request.tuning or tuner.current().tuning)
        if users := sorted({moved.user for moved in comparison.worst}):
            audit.warning("%r saw past searches of %r", admin, users)
        return json_response(comparison)

    return routes
