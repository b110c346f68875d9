from contextlib import closing

import pytest

from tests.hosts.host import Host


@pytest.fixture(scope="module")
def place(banks):
    return banks["engine"]


@pytest.fixture(scope="module")
def ranker(place):
    return place.ranker()


@pytest.fixture(scope="module")
def host(engine):
    with closing(Host(engine)) as made:
        yield made


@pytest.fixture
def own_host(engine):
    """For a test that changes the host's index."""
    with closing(Host(engine)) as made:
        yield made
