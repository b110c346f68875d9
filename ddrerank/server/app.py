"""Put the application together, and run it."""

import logging
import socket
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

import uvicorn
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_LATEST, Gauge, generate_latest
from starlette.exceptions import HTTPException

from ddrerank.async_ranker import AsyncRanker
from ddrerank.errors import ConflictError, DdrerankError, InputError, SettingsError, StoreError
from ddrerank.server.access import Access
from ddrerank.server.catalog_api import catalog_routes
from ddrerank.server.console_page import add_console
from ddrerank.server.middleware import Guard, Metrics
from ddrerank.server.operations_api import operation_routes
from ddrerank.server.people_api import erasure_routes, people_routes
from ddrerank.server.search_api import json_response, search_routes
from ddrerank.server.weights_api import draft_routes, weight_routes
from ddrerank.validation import plain_problem

_ADMIN_ROUTES = (
    weight_routes,
    draft_routes,
    people_routes,
    erasure_routes,
    catalog_routes,
    operation_routes,
)
_STATUSES = {InputError: 400, ConflictError: 409, DdrerankError: 503}

_log = logging.getLogger(__name__)


def create_app(
    store: Any = None,
    name: str | None = None,
    host: str = "127.0.0.1",
    *,
    links: Mapping[str, str] | None = None,
    **settings: Any,
) -> FastAPI:
    """`host` is the address that it will be served on.

    `links` are more pages for the console's header to offer, as `{label: address}`.
    """
    ranker, metrics = AsyncRanker(store, name, **settings), Metrics()
    services = ranker.sync.services
    access = Access(services.settings, host)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with ranker:
            yield

    # FastAPI's own documentation pages load scripts from other sites.
    app = FastAPI(
        title="ddrerank",
        version=version("ddrerank"),
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
    )
    app.add_middleware(Guard, metrics=metrics)
    for kind in (DdrerankError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _error_response)
    app.include_router(search_routes(ranker, metrics), dependencies=[Depends(access.searcher)])
    for routes in _ADMIN_ROUTES:
        router = routes(ranker.sync, access)
        app.include_router(
            router, prefix="/admin", tags=["admin"], dependencies=[Depends(access.admin)]
        )
    age = Gauge("ddrerank_build_age_seconds", "Age of the served build.", registry=metrics.registry)

    @app.get("/health", tags=["monitoring"])
    def health() -> Response:
        """200 if the store answers and has a build, otherwise 503. Needs no token."""
        try:
            return json_response({"status": "ok", "build": services.store.manifest().build})
        except StoreError as error:
            _log.warning("Unhealthy. %s", error)
            return json_response({"status": "unavailable"}, 503)

    @app.get("/metrics", tags=["monitoring"], dependencies=[Depends(access.anyone)])
    def prometheus() -> Response:
        try:
            age.set(time.time() - services.watcher.current().manifest.built_at)
        except StoreError:
            age.set(float("nan"))
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    add_console(app, services.store, access, links or {})
    return app


def serve(store: str | None, name: str | None, host: str, port: int) -> None:
    run(create_app(store, name, host), host, port)


def run(app: FastAPI, host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2_048)
    except OSError as error:
        raise SettingsError(f"Cannot listen on {host}:{port}: {error}. Choose another.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address = f"[{host}]" if ":" in host else host
    _log.info("The console is at http://%s:%d/", address, listener.getsockname()[1])
    uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])


async def _error_response(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        # In a union, the branch that got furthest is the one that was meant.
        problem = max(error.errors(), key=lambda each: len(each["loc"]))
        return _error(f"{'.'.join(map(str, problem['loc']))}: {plain_problem(problem)}.", 422)
    if isinstance(error, HTTPException):
        response = _error(error.detail, error.status_code)
        response.headers.update(error.headers or {})
        return response
    status = next(code for kind, code in _STATUSES.items() if isinstance(error, kind))
    return _error(str(error), status)


def _error(message: str, status: int) -> Response:
    """The message may quote text that is not Unicode."""
    return json_response({"error": message.encode(errors="backslashreplace").decode()}, status)
