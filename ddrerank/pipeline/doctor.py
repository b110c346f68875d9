"""Check an installation and its store, and name the remedy for each fault."""

import os
import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ddrerank import extras
from ddrerank.config import Settings
from ddrerank.errors import DdrerankError, SettingsError, StoreError
from ddrerank.models.device import Device
from ddrerank.online.assignment import Assignment
from ddrerank.online.search import Request
from ddrerank.online.services import Services
from ddrerank.pipeline.learning import check_settings
from ddrerank.query.painless import score_source
from ddrerank.stores.base import Store
from ddrerank.stores.engine import EngineStore, bulk
from ddrerank.stores.engine.transport import EngineError

_OLDEST = {"Elasticsearch": (8, 0), "OpenSearch": (2, 19)}
_SCRIPT_REMEDY = (
    "The cluster must allow inline Painless: check script.allowed_types and "
    "script.allowed_contexts, and that search.allow_expensive_queries is not false."
)


@dataclass(frozen=True)
class Finding:
    check: str
    ok: bool
    detail: str


def examine(store: Store, settings: Settings) -> list[Finding]:
    findings = [_finding("extras", partial(_extras, settings))]
    if isinstance(store, EngineStore):
        findings.append(_finding("connection", partial(_version, store)))
        if not findings[-1].ok:
            return findings
        findings += _scratch_checks(store)
    else:
        findings.append(_finding("folder", partial(_folder, Path(settings.store).expanduser())))
    return [*findings, _finding("build", partial(_served, store, settings))]


def _finding(check: str, look: Callable[[], str]) -> Finding:
    try:
        return Finding(check, True, look())
    except DdrerankError as error:
        return Finding(check, False, str(error))


def _extras(settings: Settings) -> str:
    check_settings(settings)
    device = Device.chosen(settings.device)
    if settings.items.sql or settings.events.sql:
        extras.require("sql", "A SQL source")
    absent = [extra for extra in extras.EXTRAS if not extras.is_installed(extra)]
    others = f" To add the others: {extras.install_command(','.join(absent))}" if absent else ""
    return f"All that the settings need is installed. Models train on {device}.{others}"


def _folder(path: Path) -> str:
    nearest = next(folder for folder in (path, *path.absolute().parents) if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.R_OK | os.W_OK | os.X_OK):
        raise SettingsError(f"{nearest} is not a writable folder. Change its rights, or 'store'.")
    return f"{path.absolute()} is writable."


def _version(store: EngineStore) -> str:
    version = store.indices.transport.request("GET", "/").get("version", {})
    engine = "OpenSearch" if version.get("distribution") == "opensearch" else "Elasticsearch"
    number, oldest = str(version.get("number", "0.0")), _OLDEST[engine]
    if tuple(map(int, number.split(".")[:2])) < oldest:
        raise StoreError(
            f"{engine} {number} is too old. Upgrade to {oldest[0]}.{oldest[1]} or later."
        )
    return f"{engine} {number}."


def _scratch_checks(store: EngineStore) -> Iterator[Finding]:
    """Do what a build and a search do, on an index of its own that is then deleted."""
    indices, request = store.indices, store.indices.transport.request
    build = f"doctor-{secrets.token_hex(3)}"
    index = indices.of_build("items", build)

    def privileges() -> str:
        indices.create(index, {"settings": {}, "mappings": {}}, f"{index}-writer", build=build)
        bulk.send(indices.transport, f"/{index}/_bulk", [bulk.action("index", "1", {})])
        request("POST", f"/{index}/_forcemerge")
        indices.refresh(index)
        list(indices.scan(index))
        return "This account can build."

    def scripts() -> str:
        # The query matches nothing, so the script is compiled but never run.
        scored = {"query": {"term": {"_id": "none"}}, "script": {"source": score_source("binary")}}
        update = {"script": {"source": "ctx._source.checked = true"}}
        try:
            indices.transport.search(index, {"query": {"script_score": scored}})
            request("POST", f"/{index}/_update/1", update)
        except EngineError as error:
            raise StoreError(f"{error} {_SCRIPT_REMEDY}") from None
        return "Score and update scripts are allowed."

    def tidying() -> str:
        store.builds.drop(build)
        return "This account can delete old builds."

    yield (allowed := _finding("privileges", privileges))
    if allowed.ok:
        yield _finding("scripts", scripts)
    yield _finding("tidying", tidying)


def _served(store: Store, settings: Settings) -> str:
    if (manifest := store.served()) is None:
        return "Nothing is built yet. Run `ddrerank build`."
    services = Services(store, settings)
    served = services.watcher.current()
    services.users.current(manifest, "doctor")
    services.ranking.for_user(
        served, Assignment(None, None, served.weights), Request(size=1, by_admin=True)
    )
    served.tables.parser()
    return f"Build {manifest.build} answers searches, and profiles can be read."
