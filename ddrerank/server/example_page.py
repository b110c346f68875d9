"""Serve the example search page beside the console, for the demo."""

import runpy
from pathlib import Path

from fastapi import FastAPI

from ddrerank.config import load_settings
from ddrerank.server.app import create_app

_PACKAGE = Path(__file__).parents[1]
_PATH = "/example"


def app_with_example(store: str | None, name: str, host: str) -> FastAPI:
    # A wheel has the example inside the package, and a checkout has it beside it.
    places = (folder / "examples/search_page/backend.py" for folder in (_PACKAGE, _PACKAGE.parent))
    example = runpy.run_path(str(next(filter(Path.exists, places))))
    token = load_settings().search_token
    app = create_app(store, name, host, links={"Example search page": f"{_PATH}/"})
    app.mount(_PATH, example["create_app"](token=token and token.get_secret_value()))
    return app
