"""ddrerank beside older packages, each in an environment of its own."""

import os
import subprocess
import tomllib

import pytest

from tests.installs.conftest import ROOT

pytestmark = pytest.mark.installs

THROUGH_A_CLIENT = """
import sys, pandas, ddrerank
from elasticsearch import Elasticsearch

url, name = sys.argv[1:]
client = Elasticsearch(url.replace("//", "//job:secret@"))
ddrerank.build(pandas.DataFrame({"item_id": ["a", "b"], "name": "party"}), None, client, name)
ranker = ddrerank.Ranker(client, name, profile_timeout=10)
ranker.personalize("ana", {}, "id")
ranker.record("ana", "b")
print(ranker.search("ana", "party").hits[0].id, ranker.personalize("ana", {}, "id").personalized)
"""
TEST_TOOLS = ["elasticsearch[async]", "httpx", "hypothesis", "openpyxl", "opensearch-py"]
TEST_TOOLS += ["psycopg[binary]", "py-rattler", "pytest", "trustme"]


@pytest.mark.parametrize("packages", ["elasticsearch==7.13.3 numpy<2", "elasticsearch==8.*"])
def test_older_clients(environment, cluster, proxy, packages):
    line = [environment(ROOT, *packages.split()), "-c", THROUGH_A_CLIENT, proxy.url, cluster.name]
    assert subprocess.check_output(line, text=True) == "b True\n"
    assert all("authorization" in seen.headers for seen in proxy.seen)


def test_the_lowest_versions_that_are_allowed(environment, engine_url):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    wanted = [*project["dependencies"], *extras["server"], *extras["sql"]]
    python = environment(ROOT, *(each.replace(">=", "==") for each in wanted), *TEST_TOOLS)
    suites = ["data", "hosts", "online", "safety", "admin/test_http.py", "jobs", "test_cli.py"]
    line = [python, "-m", "pytest", "-q", "-x", "-k", "not zones"]
    line += [f"tests/{suite}" for suite in suites]
    subprocess.run(line, cwd=ROOT, env=os.environ | {"TEST_ENGINE_URL": engine_url}, check=True)
