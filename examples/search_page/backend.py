"""A search page's own backend, over ddrerank's HTTP API and the demo's catalog.

The browser never sees the token, and never says what its user may see: both are added here.

    ddrerank demo && ddrerank serve &
    DDRERANK_SEARCH_TOKEN=... python backend.py http://127.0.0.1:8421
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import urllib3
import uvicorn
from fastapi import APIRouter, Depends, FastAPI, Header, HTTPException, Request
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

GROUPS = {"ana": ["staff"], "ben": ["staff", "risk"]}
FACETS = ["type", "status", "owner"]
PAGE_SIZE = 8
PORT = 8422


class Search(BaseModel):
    query: str = ""
    page: int = 0
    ticked: dict[str, list[str]] = {}
    least_rows: int = 0
    group: str | None = None  # Lists the shards or versions behind one hit.


class Typed(BaseModel):
    query: str


class Click(BaseModel):
    item: str
    query: str = ""


def signed_in(x_user: Annotated[Literal["ana", "ben"], Header()]) -> str:
    """The page may pick its user, since this is a demo. Take yours from your session."""
    return x_user


def connected(request: Request) -> Callable[..., dict]:
    """Calls ddrerank: at the given address, or else in the server where this is mounted."""
    address = request.app.state.api or "http://{}:{}".format(*request.scope["server"])

    def call(path: str, **body: object) -> dict:
        try:
            reply = request.app.state.pool.request("POST", address + path, json=body)
        except urllib3.exceptions.HTTPError:
            raise HTTPException(503, "Search is not answering. Try again.") from None
        if reply.status != 200:
            raise HTTPException(reply.status, reply.json()["error"])
        return reply.json()

    return call


def may_see(user: str) -> dict:
    return {"$or": [{"owner": user}, {"groups": GROUPS[user]}]}


User = Annotated[str, Depends(signed_in)]
Call = Annotated[Callable[..., dict], Depends(connected)]
routes = APIRouter(prefix="/api")


@routes.post("/search")
def search(asked: Search, user: User, call: Call) -> dict:
    selected = dict(asked.ticked)
    if asked.least_rows:
        selected["rows"] = {"at_least": asked.least_rows}
    if asked.group:
        selected["$group"] = asked.group
    listing = {
        "user": user,
        "filters": may_see(user),
        "selected": selected,
        "facets": FACETS,
        "facet_size": 6,
        "group": not asked.group,
        "size": PAGE_SIZE,
        "offset": asked.page * PAGE_SIZE,
    }
    if asked.query.strip():
        return call("/search", query=asked.query, highlight=True, **listing)
    return call("/recommend", **listing)


@routes.post("/suggest")
def suggest(typed: Typed, user: User, call: Call) -> dict:
    options = {"filters": may_see(user), "size": 6, "highlight": True, "group": True}
    return call("/suggest", user=user, query=typed.query, **options)


@routes.post("/open")
def open_item(click: Click, user: User, call: Call) -> dict:
    """Records the click, and returns the related tables."""
    options = {"liked": click.item, "filters": may_see(user), "size": 3, "group": True}
    # This comes first, since it refuses an item that the user may not see.
    related = {by: call("/similar", by=by, **options) for by in ("use", "lineage", "text")}
    call("/events", user=user, item=click.item, query=click.query or None)
    return related


def create_app(api: str | None = None, token: str | None = None) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.api = api
    app.state.pool = urllib3.PoolManager(headers={"Authorization": f"Bearer {token}"}, timeout=10)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    app.include_router(routes)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


if __name__ == "__main__":
    uvicorn.run(create_app(sys.argv[1], os.environ.get("DDRERANK_SEARCH_TOKEN")), port=PORT)
