"""Call `ddrerank serve` as a backend would."""

from contextlib import contextmanager

from benchmarks.workload import requests_to
from tests.support.place import Place
from tests.support.serving import served


@contextmanager
def http_api(store, name):
    """Yields a function from a path and a body to the reply."""
    with served(Place(store, name)) as (url, _):
        request = requests_to(url)
        yield lambda path, **body: request("POST", path, body)
