import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.installs.conftest import ROOT

pytestmark = pytest.mark.installs


def test_the_example_makes_the_real_search_service_personal(environment, cluster):
    environment(ROOT, "amundsen-search==4.2.0", "numpy<2", "pyhocon", "setuptools<80")
    python = environment("--no-deps", "amundsen-databuilder==7.5.1")  # Only for its mapping.
    variables = {
        "PROXY_ENDPOINT": cluster.store,
        "DDRERANK_NAME": cluster.name,
        "DDRERANK_PROFILE_TIMEOUT": "10",
        "PYTHONPATH": str(ROOT / "examples"),
    }
    line = [python, Path(__file__).with_name("amundsen_service.py"), f"{cluster.name}-tables"]
    assert json.loads(subprocess.check_output(line, env=os.environ | variables)) == {
        "firsts": ["hive://gold.CRM/Party", "hive://gold.RISK/Party"],
        "highlight": ["<em>Party</em>"],
        "misplaced": [],
    }
