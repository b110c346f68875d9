"""The endpoints for the status and for experiments."""

from typing import Annotated

from fastapi import APIRouter, Depends, Response

from ddrerank.admin.status import status
from ddrerank.blend.tuning import Revision
from ddrerank.ranker import Ranker
from ddrerank.server.access import Access
from ddrerank.server.search_api import json_response
from ddrerank.server.weights_api import Change


class StartRequest(Change):
    name: str
    variant: dict[str, float] | None


def operation_routes(ranker: Ranker, access: Access) -> APIRouter:
    routes = APIRouter()
    Admin = Annotated[str, Depends(access.admin)]  # noqa: N806

    @routes.get("/status")
    def health() -> Response:
        return json_response(status(ranker.services.store, ranker.services.settings))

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
