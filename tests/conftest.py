"""Tests run on a real node: one that they start, or the cluster at TEST_ENGINE_URL."""

import os
import secrets
from contextlib import ExitStack, closing

import pytest
from hypothesis import HealthCheck, settings

from ddrerank.stores import open_store
from tests.support.node import running_node
from tests.support.place import Place
from tests.support.proxy import Proxy
from tests.support.samples import bank_frames, small_events, small_items

CREDENTIALS = {f"DDRERANK_{name}" for name in ("API_KEY", "USERNAME", "PASSWORD", "CA_FILE")}
STORES = ["embedded", "engine"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def no_outside_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for variable in [
            v for v in os.environ if v.startswith("DDRERANK_") and v not in CREDENTIALS
        ]:
            patch.delenv(variable)
        patch.setenv("DDRERANK_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def engine_url():
    with ExitStack() as stack:
        yield os.environ.get("TEST_ENGINE_URL") or stack.enter_context(running_node())


@pytest.fixture(scope="session")
def engine(engine_url):
    """Sends any request to the cluster."""
    with closing(open_store(engine_url)[0]) as store:
        yield store.indices.transport.request


@pytest.fixture(scope="session")
def new_place(request, tmp_path_factory):
    def make(kind):
        name = f"test-{secrets.token_hex(4)}"
        if kind == "embedded":
            return Place(str(tmp_path_factory.mktemp("store") / "folder"), name)
        return Place(request.getfixturevalue("engine_url"), name, request.getfixturevalue("engine"))

    return make


@pytest.fixture(params=STORES)
def place(request, new_place):
    """An empty store."""
    with closing(new_place(request.param)) as made:
        yield made


@pytest.fixture
def cluster(new_place):
    """An empty store on the engine."""
    with closing(new_place("engine")) as made:
        yield made


@pytest.fixture
def folder(new_place):
    with closing(new_place("embedded")) as made:
        yield made


@pytest.fixture
def ranker(place):
    """Over the small catalog, for a test that changes things."""
    place.build(small_items(), small_events())
    return place.ranker()


@pytest.fixture(scope="session", params=STORES)
def small(request, new_place):
    """Over the small catalog, for a test that only reads."""
    with closing(new_place(request.param)) as made:
        made.build(small_items(), small_events())
        yield made.ranker()


@pytest.fixture(scope="session")
def banks(new_place):
    """The demo's data, large enough to fit on, built once in each store."""
    with ExitStack() as stack:
        places = {kind: stack.enter_context(closing(new_place(kind))) for kind in STORES}
        for made in places.values():
            made.build(*bank_frames())
        yield places


@pytest.fixture(params=STORES)
def bank(request, banks):
    yield banks[request.param]
    banks[request.param].ranker().weights.reset(text=True)


@pytest.fixture
def proxy(engine_url):
    with closing(Proxy(engine_url)) as made:
        yield made
