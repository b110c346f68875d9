"""Look at a dbt project or some files, and write the settings that build from them."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ddrerank.config import CONFIG_FILE
from ddrerank.data.formats import dbt, git
from ddrerank.data.recognising import recognise
from ddrerank.data.sql_reads import SqlReader
from ddrerank.errors import InputError
from ddrerank.types import Json

_HEADING = """\
# Settings for ddrerank. docs/settings.md and docs/sources.md explain each.

# Where builds are kept: a folder or, for production, a cluster such as "https://host:9200".
store = ".ddrerank"
"""
_ABOUT = {
    "items": "The tables that people search for.",
    "events": "Who has used which table. List service accounts in exclude_users.",
    "users": "Each person's team, and other ids that they go by.",
    "lineage": "Which table is made from which.",
}
# The most helpful first.
_ADVICE = {
    "use": "your warehouse's query history, which shows who reads which table",
    "users": "a list of staff with their teams, so that newcomers get what their team uses",
    "lineage": "lineage, which puts central and finished tables first",
    "catalog": "target/catalog.json from `dbt docs generate`, which names every column",
    "dialect": "the statements' `dialect`, without which some are not parsed",
}


@dataclass(frozen=True)
class Findings:
    found: list[str]
    would_help: list[str]


def write_first_settings(paths: Sequence[str]) -> Findings:
    """Each path is a dbt project, its manifest, or a file of rows."""
    if Path(CONFIG_FILE).exists():
        raise InputError(f"{CONFIG_FILE} is there already. Edit it, or remove it to start again.")
    survey = _Survey()
    for path in paths or ["."]:
        survey.add(path, is_named=bool(paths))
    if "items" not in survey.sources:
        raise InputError("Found no items. Run this in a dbt project, or name a file of tables.")
    Path(CONFIG_FILE).write_text("\n".join([_HEADING, *survey.sections()]), "utf-8")
    return Findings(survey.found, [text for key, text in _ADVICE.items() if key not in survey.has])


class _Survey:
    def __init__(self) -> None:
        self.sources: dict[str, list[Json]] = defaultdict(list)
        self.found: list[str] = []
        self.has = {"catalog", "dialect"}  # Not advised, unless a source turns out to need them.
        self._dialect: str | None = None

    def add(self, given: str, is_named: bool) -> None:
        path = Path(given)
        manifest = path if path.name == "manifest.json" else path / "target/manifest.json"
        if manifest.is_file():
            self._add_project(manifest)
        elif (path / "dbt_project.yml").exists():
            raise InputError(f"{manifest} is missing. Run `dbt docs generate` in that project.")
        elif is_named:
            self._add_rows(given)

    def sections(self) -> Iterator[str]:
        for name, about in _ABOUT.items():
            for source in self.sources[name]:
                lines = [f"# {about}", "[[events]]" if name == "events" else f"[{name}]"]
                lines += (f"{key} = {_toml(value)}" for key, value in source.items() if value)
                if source.get("format") == "statements":
                    lines.append(self._dialect_line())
                yield "\n".join([*lines, ""])

    def _add_project(self, manifest: Path) -> None:
        catalog, folder = manifest.with_name("catalog.json"), manifest.parent.parent
        project = dbt.Project(manifest, None, "utf-8")
        kinds = Counter(project.items().text("type")).most_common()
        counts = ", ".join(f"{count:,} {kind}s" for kind, count in kinds)
        self.found.append(f"{manifest}: {counts}, and {len(project.lineage()):,} edges of lineage")
        self._keep("items", path=str(manifest), catalog=catalog.exists() and str(catalog))
        self.has = (self.has | {"lineage"}) - (set() if catalog.exists() else {"catalog"})
        with suppress(InputError):
            SqlReader(project.adapter)
            self._dialect = project.adapter
        with suppress(InputError):  # It is no repository.
            commits = git.events(folder, Counter())
            if len(commits) and (folder / "dbt_project.yml").exists():
                authors = commits.text("user_id").nunique()
                self.found.append(
                    f"{folder}: {len(commits):,} changes by {authors:,} people in git"
                )
                self._keep("events", format="git", path=str(folder))

    def _add_rows(self, path: str) -> None:
        kind, columns = recognise(path)
        self.found.append(f"{path}: {kind}")
        if kind == "statements":
            self._keep("events", format=kind, path=path, columns=columns)
        else:
            self._keep(kind, path=path, columns=columns)
        self.has.add("use" if kind in ("statements", "events") else kind)

    def _keep(self, name: str, **source: object) -> None:
        if name != "events" and (others := self.sources[name]):
            raise InputError(
                f"{others[0]['path']} and {source['path']} both hold {name}. Give one."
            )
        self.sources[name].append(source)

    def _dialect_line(self) -> str:
        if self._dialect:
            return f"dialect = {_toml(self._dialect)}"
        self.has.discard("dialect")
        return '# dialect = "snowflake"  # Or bigquery, databricks, trino, postgres, redshift, ...'


def _toml(value: object) -> str:
    """JSON's strings and lists are also TOML's."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(each)}" for key, each in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)
