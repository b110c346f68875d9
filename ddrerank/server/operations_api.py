"""The endpoints for the status, the search log and experiments."""

from typing import Annotated

from fastapi import APIRouter, Depends, Response

from ddrerank.admin.experiments import Run
from ddrerank.admin.queries import DEFAULT_DAYS, DEFAULT_SIZE, query_report
from ddrerank.admin.status import status
from ddrerank.blend.tuning import Revision
from ddrerank.ranker import Ranker
from ddrerank.server.access import Access, audit
from ddrerank.server.search_api import json_response
from ddrerank.server.weights_api import Change


class StartRequest(Change):
    name: str
    variant: dict[str, float] | None


class AdoptRequest(Change):
    number: int | None = None


def operation_routes(ranker: Ranker, access: Access) -> APIRouter:
    routes = APIRouter()
    Admin = Annotated[str, Depends(access.admin)]  # noqa: N806

    @routes.get("/status")
    def health() -> Response:
        return json_response(status(ranker.services.store, ranker.services.settings))

    @routes.get("/queries")
    def queries(admin: Admin, days: int = DEFAULT_DAYS, size: int = DEFAULT_SIZE) -> Response:
        """The most frequent queries, those that found nothing, and those that nobody opened."""
        found = query_report(ranker.services, days, size)
        audit.warning("%r looked at the search log", admin)
        return json_response(found)

    @routes.get("/experiment")
    def report(number: int | None = None) -> Response:
        """The report on one experiment, by default the latest; null if there has been none."""
        return json_response(ranker.experiments.report(number))

    @routes.get("/experiment/history")
    def history() -> list[Run]:
        return ranker.experiments.history()

    @routes.post("/experiment/start")
    def start(request: StartRequest, author: Admin) -> Revision:
        return ranker.experiments.start(**vars(request), author=author)

    @routes.post("/experiment/stop")
    def stop(request: Change, author: Admin) -> Revision:
        return ranker.experiments.stop(**vars(request), author=author)

    @routes.post("/experiment/adopt")
    def adopt(request: AdoptRequest, author: Admin) -> Revision:
        """Give everyone the arm that won, and stop the experiment."""
        return ranker.experiments.adopt(**vars(request), author=author)

    return routes
