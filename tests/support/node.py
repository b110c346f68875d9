"""Run a throwaway OpenSearch node on loopback.

`python -m tests.support.node` keeps one running, for benchmarks and repeated test runs.
"""

import argparse
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import urllib3

from tests.support.conda import UNPRIVILEGED, installed

VERSION = os.environ.get("TEST_OPENSEARCH_VERSION", "3.5.0")
START_SECONDS = 180


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def prepare(folder, home, settings):
    shutil.copytree(home / "config", folder / "config")
    options = folder / "config/jvm.options"
    kept = [line for line in options.read_text().splitlines() if "gc.log" not in line]
    options.write_text("\n".join(kept))
    lines = [f"{key}: {value}" for key, value in settings.items()]
    (folder / "config/opensearch.yml").write_text("\n".join(lines))
    for name in ("data", "logs", "tmp"):
        (folder / name).mkdir()
    if UNPRIVILEGED:
        for path in (folder, *folder.rglob("*")):
            os.chown(path, UNPRIVILEGED["user"], UNPRIVILEGED["group"])


def wait_until_ready(url, process, log):
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(urllib3.exceptions.HTTPError):
            if urllib3.request("GET", url, retries=False, timeout=5).status == 200:
                return
        time.sleep(0.25)
    raise RuntimeError(f"OpenSearch did not start:\n{log.read_text()[-3000:]}")


@contextmanager
def running_node(*, version=VERSION, port=None, heap="1g", cluster=None, timed=False):
    """Yield the URL of a fresh node. `cluster` holds the settings that join it to others.

    Only a node that is `timed` gets Java's optimising compiler, which takes a third of the node's
    CPU time during the tests.
    """
    prefix = installed(f"opensearch=={version}", "openjdk=21")
    home = prefix / "libexec/opensearch"
    (home / "plugins").mkdir(exist_ok=True)
    port, highest_tier = port or free_port(), 4 if timed else 1
    with tempfile.TemporaryDirectory(prefix="ddrerank-node-") as scratch:
        folder = Path(scratch)
        settings = {
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": free_port(),
            "path.data": folder / "data",
            "path.logs": folder / "logs",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
            **(cluster or {"discovery.type": "single-node"}),
        }
        prepare(folder, home, settings)
        environment = {
            "PATH": os.environ["PATH"],
            "OPENSEARCH_JAVA_HOME": str(prefix / "lib/jvm"),
            "OPENSEARCH_PATH_CONF": str(folder / "config"),
            "OPENSEARCH_TMPDIR": str(folder / "tmp"),
            "OPENSEARCH_JAVA_OPTS": f"-Xms{heap} -Xmx{heap} -XX:TieredStopAtLevel={highest_tier}",
        }
        log = folder / "node.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [home / "bin/opensearch"],
                env=environment,
                stdout=output,
                stderr=output,
                **UNPRIVILEGED,
            )
        try:
            url = f"http://127.0.0.1:{port}"
            wait_until_ready(url, process, log)
            yield url
        finally:
            process.kill()
            process.wait()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=9200)
    parser.add_argument("--version", default=VERSION)
    parser.add_argument("--heap", default="2g")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    options = vars(parser.parse_args())
    with suppress(KeyboardInterrupt), running_node(timed=True, **options) as url:
        print(f"OpenSearch is at {url}; Ctrl-C stops it and deletes its data.", flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
