"""Run a throwaway PostgreSQL server on loopback."""

import os
import subprocess
import tempfile
from contextlib import contextmanager

from tests.support.conda import UNPRIVILEGED, installed
from tests.support.node import free_port


@contextmanager
def running_postgres():
    programs, port = installed("postgresql=17") / "bin", free_port()
    with tempfile.TemporaryDirectory(prefix="ddrerank-postgres-") as folder:
        if UNPRIVILEGED:
            os.chown(folder, UNPRIVILEGED["user"], UNPRIVILEGED["group"])

        def run(program, *arguments):
            line = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(line, check=True, cwd=folder, stdout=subprocess.DEVNULL, **UNPRIVILEGED)

        run("initdb", "--username=test", "--auth=trust", "--no-sync", "--encoding=UTF8")
        run("pg_ctl", "start", "-l", f"{folder}/log", "-o", f"-h 127.0.0.1 -p {port} -k {folder}")
        try:
            yield f"postgresql+psycopg://test:s3cret@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")
