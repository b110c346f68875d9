"""Run `ddrerank serve` on a free port."""

import re
from contextlib import contextmanager


@contextmanager
def served(place):
    """Yields the URL and the process, whose standard error holds the audit log."""
    with place.start("serve", "--port", 0) as process:
        try:
            first_line = process.stderr.readline()
            address = re.search(r"http://\S+(?=/)", first_line)
            assert address, first_line + process.stderr.read()
            yield address[0], process
        finally:
            process.terminate()
