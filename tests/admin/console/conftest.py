"""The console in real Chromium. On the engine, its requests take turns between two servers."""

import itertools
import os
import shutil
import threading
from contextlib import ExitStack, closing, contextmanager, suppress

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from ddrerank import InputError
from tests.admin.console.pages import LONG_NAME, MARKUP, Site
from tests.support.samples import NOW, bank_frames, events
from tests.support.serving import served

VARIABLES = {
    "DDRERANK_ADMIN_TOKENS__EVE": "eves-token",
    "DDRERANK_ADMIN_TOKENS__BOB": "bobs-token",
    "DDRERANK_LOG_SEARCHES": "true",
    "DDRERANK_PROFILE_TIMEOUT": "10",  # A busy test machine must not look like a slow store.
}


def bank_with_oddities():
    items, log = bank_frames()
    odd = [("1", f"{LONG_NAME}_derived", ""), ("2", LONG_NAME, "1"), (MARKUP, MARKUP, MARKUP)]
    odd = pd.DataFrame(odd, columns=["item_id", "name", "parent_id"])
    late_evening = NOW.replace(year=2019, month=3, day=7, hour=23, minute=30)
    uses = events(("lena", "2", late_evening), (MARKUP, MARKUP, NOW))
    return pd.concat([items, odd]), pd.concat([log, uses])


@pytest.fixture(scope="package")
def browser():
    # Without one on the PATH, Playwright uses its own.
    program = os.environ.get("TEST_CHROMIUM") or shutil.which("chromium")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def serving(place, processes):
    with closing(place), ExitStack() as stack:
        place.build(*bank_with_oddities())
        with pytest.MonkeyPatch.context() as patch:
            for name, value in VARIABLES.items():
                patch.setenv(name, value)
            servers = [stack.enter_context(served(place)) for _ in range(processes)]
        for _, process in servers:
            # An unread audit log would fill its pipe, and stop the server.
            threading.Thread(target=process.stderr.read, daemon=True).start()
        yield Site(place.ranker(log_searches=True), [url for url, _ in servers])


@pytest.fixture(scope="package")
def engine_site(new_place):
    with serving(new_place("engine"), processes=2) as made:
        yield made


@pytest.fixture(scope="package")
def embedded_site(new_place):
    with serving(new_place("embedded"), processes=1) as made:
        yield made


@pytest.fixture
def site(request):
    """The engine's, and also the folder's for a test that is marked `on_both_stores`."""
    return request.getfixturevalue(f"{getattr(request, 'param', 'engine')}_site")


@pytest.fixture
def ranker(site):
    """For what another admin or a backend does meanwhile."""
    yield site.ranker
    with suppress(InputError):
        site.ranker.experiments.stop()
    site.ranker.weights.reset(text=True)


@pytest.fixture
def open_tab(browser, site, ranker):
    """Opens an address, signed in as eve unless `token` says otherwise. Tabs share a profile."""
    # Far from UTC, so that a time in the browser's own zone would show.
    context, faults = browser.new_context(timezone_id="Pacific/Auckland"), []
    first, turns = site.urls[0], itertools.cycle(site.urls)
    context.on("weberror", lambda fault: faults.append(fault.error))
    context.on(
        "request", lambda sent: sent.url.startswith("http://127.0.0.1") or faults.append(sent)
    )
    if len(site.urls) > 1:
        context.route(
            f"{first}/admin/**",
            lambda r: r.continue_(url=r.request.url.replace(first, next(turns))),
        )

    def opened(address="", token="eves-token"):
        tab = context.new_page()
        tab.clock.install()
        if token:
            tab.add_init_script(f"sessionStorage.setItem('token', '{token}')")
        tab.goto(f"{first}/{address}")
        return tab

    yield opened
    context.unroute_all(behavior="ignoreErrors")
    context.close()
    assert faults == []
