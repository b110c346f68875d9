import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def environment(tmp_path):
    """Installs the project's wheel with other packages, and returns that Python."""

    def uv(*arguments):
        subprocess.run([sys.executable, "-m", "uv", "--quiet", *map(str, arguments)], check=True)

    def install(*arguments):
        python = tmp_path / "venv/bin/python"
        if not python.exists():
            uv("venv", "--python", sys.executable, tmp_path / "venv")
        uv("pip", "install", "--python", python, *arguments)
        return python

    return install
