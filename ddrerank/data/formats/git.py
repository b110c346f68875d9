"""A dbt project's commits as events: whoever changes a model uses it."""

import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from ddrerank.data.table import Table
from ddrerank.errors import InputError
from ddrerank.matching.item_ids import DBT_FILES

# Chosen: a commit that changes more is a rename, a reformatting or an upgrade.
_MOST_FILES = 20
_BOT = re.compile(r"(?i)\bbot\b|dependabot|renovate|github.actions|gitlab.ci|jenkins|^ci[ @]")
_NOT_MODELS = re.compile(r"(macros|tests|analyses|analysis|target|dbt_packages|scripts|\.\w+)/")
_COMMIT = "\x01"


def events(project: Path, skipped: Counter[str]) -> Table:
    """An event's item is the file's present path, which the catalog's column `file` also has."""
    rows, renamed = [], dict[str, str]()
    for commit in _log(project).split(_COMMIT)[1:]:  # The latest first.
        heading, *changes = commit.split("\0")
        email, name, time = heading.split("\t")
        files = [f for f in _files(changes, renamed) if f.endswith(DBT_FILES)]
        files = [file for file in files if "/" in file and not _NOT_MODELS.match(file)]
        if _BOT.search(name) or _BOT.search(email):
            skipped["by a bot"] += len(files)
        elif len(files) > _MOST_FILES:
            skipped["bulk commit"] += len(files)
        else:
            rows += [(email, file, time) for file in files]
    return Table.of(pd.DataFrame(rows, columns=["user_id", "item_id", "timestamp"]), str(project))


def _log(project: Path) -> str:
    options = ["--no-merges", "--no-show-signature", "--relative", "--name-status", "-M", "-z"]
    line = ["git", "log", *options, f"--format={_COMMIT}%aE%x09%aN%x09%aI", "--", "."]
    try:
        done = subprocess.run(line, cwd=project, capture_output=True, check=True)
    except subprocess.CalledProcessError as error:
        cause = error.stderr.decode(errors="replace").strip()
        raise InputError(f"Cannot read the commits of {project}: {cause}") from None
    except OSError as error:
        raise InputError(f"Cannot run git in {project}: {error}.") from None
    return done.stdout.decode(errors="replace")


def _files(changes: list[str], renamed: dict[str, str]) -> Iterator[str]:
    """Those that a commit added or changed. Adds its renames to `renamed`, for earlier commits."""
    fields = iter(changes)
    for status in filter(None, map(str.strip, fields)):
        file = next(fields)
        if status[0] in "RC":
            old, file = file, next(fields)
            renamed[old] = renamed.get(file, file)
        if status not in ("D", "R100"):
            yield renamed.get(file, file)
