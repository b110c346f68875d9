"""The programs and settings that the documentation shows."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from ddrerank.config import Settings, load_settings
from ddrerank.models import MODELS, blended_models
from tests.support.place import Place, command
from tests.support.samples import bank_frames, small_items

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language, pages=PAGES):
    pattern = re.compile(rf"```{language}\n(.*?)```", re.DOTALL)
    return [block for page in pages for block in pattern.findall(page.read_text("utf-8"))]


def python(*arguments):
    return subprocess.check_output([sys.executable, *map(str, arguments)], text=True)


def test_the_readmes_program_prints_what_it_says():
    (program,), (output, *_) = blocks("python", PAGES[:1]), blocks("text", PAGES[:1])
    command("demo")
    assert python("-c", program) == output


def test_the_python_and_tuning_examples_run_on_the_demo():
    command("demo")
    pages = [ROOT / "docs" / name for name in ("searching.md", "search-page.md", "tuning.md")]
    python("-c", "\n".join(blocks("python", pages)))
    lines = [line for block in blocks("sh", pages) for line in block.splitlines()]
    for line in (line for line in lines if not re.search("serve|--console", line)):
        done = command(*shlex.split(line, comments=True)[1:])
        assert done.returncode == 0, (line, done.stderr)


@pytest.mark.parametrize("toml", [*blocks("toml"), (ROOT / "jobs/ddrerank.toml").read_text()])
def test_every_settings_file_is_valid(toml):
    Path("ddrerank.toml").write_text(toml, "utf-8")
    assert blended_models(load_settings())


def test_every_setting_and_model_is_documented():
    for page, names in (("settings.md", Settings.model_fields), ("models.md", MODELS)):
        text = (ROOT / "docs" / page).read_text("utf-8")
        assert [name for name in names if not re.search(rf"`\[?{name}\b", text)] == []


def test_the_host_backend(engine_url, engine):
    with closing(Place(engine_url, "example", engine)):
        printed = python(ROOT / "examples/host_backend.py", engine_url)
    assert printed == "ana urn:LOANS.Party\nben urn:RISK.Party\n"


def test_the_nightly_job():
    small_items().to_csv("items.csv", index=False)
    Path("ddrerank.toml").write_text('[items]\npath = "items.csv"')
    python(ROOT / "jobs/nightly.py")
    assert command("status").returncode == 0


def test_a_signal_is_added_by_one_file_and_nothing_else(place, tmp_path):
    place.build(*(frame[:900] for frame in bank_frames()))
    for folder in ("ddrerank", "index_templates"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (source,) = blocks("python", [ROOT / "docs/architecture.md"])
    (tmp_path / "ddrerank/signals/house_style.py").write_text(source)

    def run(*arguments):  # The working directory comes first in the path, so the copy is run.
        done = place.run(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    assert run("weights", "fit")["named_type"] > 0  # On examples that were stored without it.
    small_items().drop(columns="groups").to_csv("items.csv", index=False)
    run("build", "--items", "items.csv", "--force")
    hits = run("search", "ana", "crm view", "--explain")["hits"]
    assert [h["score"] for h in hits] == pytest.approx(
        [h["explanation"]["score"] for h in hits], rel=1e-3
    )
    for hit in hits:
        signals, item = hit["explanation"]["signals"], hit["source"]
        assert signals["named_type"]["value"] == (item["type"] == "view")
        assert signals["documented"]["value"] == bool(item["description"])
    assert len(hits) == 6
