"""Install servers from conda-forge, with no need of conda itself."""

import asyncio
import os
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import rattler
from filelock import FileLock

# Servers refuse to run as root, so root runs them as `nobody`.
UNPRIVILEGED = {"user": 65534, "group": 65534} if os.getuid() == 0 else {}


def installed(*specs):
    """The folder that holds these packages. It is not under a home, which `nobody` cannot read."""
    label = re.sub(r"=+", "-", specs[0])
    prefix = Path(tempfile.gettempdir(), f"ddrerank-{label}-{os.getuid()}")

    async def download():
        platform = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], specs, virtual_packages=platform)
        await rattler.install(records, prefix, show_progress=False)

    with FileLock(f"{prefix}.lock"):  # Tests run in several processes.
        if not (prefix / "complete").exists():
            # In a thread of its own, since a browser test has an event loop running in this one.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, download()).result()
            (prefix / "complete").touch()
    return prefix
