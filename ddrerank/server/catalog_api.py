"""The endpoints that offer items and column values, for an admin to pick from."""

from fastapi import APIRouter, Response

from ddrerank.admin.catalog import CatalogLookup
from ddrerank.limits import MAX_ID_BYTES, checked_text
from ddrerank.ranker import Ranker
from ddrerank.server.access import Access
from ddrerank.server.search_api import json_response


def catalog_routes(ranker: Ranker, _: Access) -> APIRouter:
    routes, catalog = APIRouter(), CatalogLookup(ranker.services)

    @routes.get("/items")
    def items(text: str) -> Response:
        """The items that an id, a name or the start of one may mean."""
        return json_response(catalog.items(checked_text("text", text, MAX_ID_BYTES)))

    @routes.get("/values")
    def values(column: str, text: str = "") -> Response:
        """A column's commonest values that hold this text, with how many items have each."""
        return json_response(catalog.values(column, checked_text("text", text, MAX_ID_BYTES)))

    return routes
