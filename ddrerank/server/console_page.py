"""Serve the console's files, and tell it who is signed in."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from ddrerank.server.access import Access
from ddrerank.server.search_api import json_response
from ddrerank.stores.base import Store

_FOLDER = Path(__file__).with_name("console")
_HEADERS = {
    "content-security-policy": "default-src 'self'; frame-ancestors 'none'",
    # Otherwise a browser could mix the modules of two releases after an upgrade.
    "cache-control": "no-cache",
}


class _ConsoleFiles(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers.update(_HEADERS)
        return response


def add_console(app: FastAPI, store: Store, access: Access, links: Mapping[str, str]) -> None:
    @app.get("/", include_in_schema=False)
    def page() -> Response:
        return FileResponse(_FOLDER / "index.html", headers=_HEADERS)

    @app.get("/admin/session", tags=["admin"])
    def session(admin: Annotated[str, Depends(access.admin)]) -> Response:
        """Whose token this is, and which catalog is served."""
        facts = {"admin": admin, "has_token": not access.is_open, "catalog": store.label}
        return json_response(facts | {"links": dict(links)})

    app.mount("/console", _ConsoleFiles(directory=_FOLDER))
