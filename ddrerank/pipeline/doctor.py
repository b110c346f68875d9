"""Check an installation and its store, and name the remedy for each fault."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ddrerank import extras
from ddrerank.config import Settings
from ddrerank.errors import DdrerankError, InputError, SettingsError, StoreError
from ddrerank.models.device import gpu_problem
from ddrerank.online.assignment import Assignment
from ddrerank.online.host_ids import id_match
from ddrerank.online.search import Request
from ddrerank.online.services import Services
from ddrerank.pipeline.learning import check_settings
from ddrerank.pipeline.rehearsal import Rehearsal
from ddrerank.stores.base import Store
from ddrerank.stores.engine import EngineStore

_OLDEST = {"Elasticsearch": (8, 0), "OpenSearch": (2, 19)}


@dataclass(frozen=True)
class Finding:
    check: str
    ok: bool
    detail: str


def examine(
    store: Store, settings: Settings, index: str | None = None, id_field: str = "_id"
) -> list[Finding]:
    findings = [_finding("extras", partial(_extras, settings))]
    if isinstance(store, EngineStore):
        findings.append(_finding("connection", partial(_version, store)))
        if not findings[-1].ok:
            return findings
        findings += _rehearsed(Rehearsal(store, settings))
    else:
        findings.append(_finding("folder", partial(_folder, Path(settings.store).expanduser())))
    findings.append(_finding("build", partial(_served, store, settings)))
    if index:
        findings.append(_finding("host's ids", partial(_host_ids, store, index, id_field)))
    return findings


def _finding(check: str, look: Callable[[], str]) -> Finding:
    try:
        return Finding(check, True, look())
    except DdrerankError as error:
        return Finding(check, False, str(error))


def _extras(settings: Settings) -> str:
    check_settings(settings)
    if any(
        s.sql for s in (settings.items, *settings.event_sources, settings.users, settings.lineage)
    ):
        extras.require("sql", "A SQL source")
    absent = [extra for extra in extras.EXTRAS if not extras.is_installed(extra)]
    others = f" To add the others: {extras.install_command(','.join(absent))}" if absent else ""
    return f"All that the settings need is installed.{_gpu(settings)}{others}"


def _gpu(settings: Settings) -> str:
    if settings.device == "cpu" or not extras.is_installed("gpu"):
        return ""
    problem = gpu_problem()
    return f" The GPU is not used: {problem}." if problem else " The GPU works."


def _folder(path: Path) -> str:
    nearest = next(folder for folder in (path, *path.absolute().parents) if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.R_OK | os.W_OK | os.X_OK):
        raise SettingsError(f"{nearest} is not a writable folder. Change its rights, or 'store'.")
    return f"{path.absolute()} is writable."


def _version(store: EngineStore) -> str:
    engine, version = store.indices.flavour.engine, store.indices.flavour.version
    if version is None:
        return f"{engine}, as a managed service that does not tell its version."
    number, oldest = (".".join(map(str, each)) for each in (version, _OLDEST[engine]))
    if version < _OLDEST[engine]:
        raise StoreError(f"{engine} {number} is too old. Upgrade to {oldest} or later.")
    return f"{engine} {number}."


def _rehearsed(rehearsal: Rehearsal) -> Iterator[Finding]:
    for check, step in rehearsal.steps():
        yield (found := _finding(check, step))
        if not found.ok:
            break
    yield _finding("tidying", rehearsal.tidy)


def _host_ids(store: Store, index: str, id_field: str) -> str:
    match = id_match(store, store.manifest(), index, id_field)
    if not match.works:
        raise InputError(str(match))
    return str(match)


def _served(store: Store, settings: Settings) -> str:
    if (manifest := store.served()) is None:
        return "Nothing is built yet. Run `ddrerank build`."
    services = Services(store, settings)
    served = services.watcher.current()
    services.users.current(manifest, served.people.key("doctor"))
    services.ranking.for_user(
        served, Assignment(None, None, served.weights), Request(size=1, by_admin=True)
    )
    served.tables.parser()
    return f"Build {manifest.build} answers searches, and profiles can be read."
