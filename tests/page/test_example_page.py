"""The example search page in real Chromium, through its backend and the HTTP API."""

import os
import runpy
import shutil
import socket
import threading
from contextlib import closing
from pathlib import Path

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from ddrerank.data.bank_details import lineage_of, with_details
from tests.support.samples import bank_frames
from tests.support.serving import served

BACKEND = Path(__file__).parents[2] / "examples/search_page/backend.py"
TOKEN = "kept-on-the-backend"
MARKUP = "😀 <img src=x onerror=fail()> zebra"


@pytest.fixture(scope="module")
def site(new_place):
    items, events = bank_frames()
    items = with_details(items)
    items.loc[items.item_id == "CRM.Lead", "description"] = MARKUP
    with closing(new_place("engine")) as place, pytest.MonkeyPatch.context() as patch:
        place.build(items, events, lineage=lineage_of(items))
        patch.setenv("DDRERANK_SEARCH_TOKEN", TOKEN)
        with served(place) as (api, _), socket.create_server(("127.0.0.1", 0)) as listener:
            app = runpy.run_path(str(BACKEND))["create_app"](api, TOKEN)
            server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
            server.should_exit = True
            thread.join()


@pytest.fixture
def tab(site):
    program = os.environ.get("TEST_CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        opened, faults = playwright.chromium.launch(executable_path=program).new_page(), []
        opened.on("pageerror", lambda error: faults.append(error))
        opened.on("request", lambda sent: TOKEN in str(sent.headers) and faults.append(sent))
        expect.set_options(timeout=20_000)
        opened.goto(site)
        yield opened
    assert faults == []


def search(tab, query):
    tab.get_by_role("combobox").fill(query)
    with tab.expect_response("**/api/search"):
        tab.keyboard.press("Enter")


def titles(tab):
    return tab.locator("#results h3")


def test_each_person_has_their_own_order_and_a_click_changes_it(tab):
    search(tab, "party")
    expect(titles(tab).first).to_have_text("CRM.Party")
    tab.get_by_label("ben").check()
    expect(titles(tab).first).to_have_text("RISK.Party")
    search(tab, "branch")
    expect(titles(tab).last).to_contain_text("Branch")
    last = titles(tab).last.inner_text()
    titles(tab).last.get_by_role("button").click()
    expect(tab.get_by_role("heading", name="Upstream and downstream")).to_be_visible()
    tab.get_by_role("button", name="Search again").click()
    expect(titles(tab).first).to_have_text(last)


def test_facets_ranges_and_back(tab):
    search(tab, "postal code")
    expect(tab.locator("#results .column").first).to_have_text("postal_code")
    tab.get_by_label("view").check()
    expect(tab.locator("#results .facts").first).to_contain_text("view")
    expect(tab.get_by_label("table")).not_to_be_checked()
    tab.get_by_label("1 million or more").check()
    expect(tab.locator("#results .facts").last).to_contain_text("M rows")
    tab.go_back()
    expect(tab.get_by_label("Any")).to_be_checked()
    expect(tab.get_by_label("view")).to_be_checked()


def test_suggestions_groups_and_access(tab):
    tab.get_by_role("combobox").press_sequentially("payment lo")
    expect(tab.get_by_role("option")).to_have_text(["PAYMENTS.Payment_Log_20260130"])
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    expect(tab.locator("aside h2")).to_have_text("PAYMENTS.Payment_Log_20260130")
    tab.get_by_role("button", name="29 more versions").click()
    expect(tab.get_by_role("status")).to_contain_text("30 found")
    search(tab, "alert")
    expect(titles(tab)).to_have_text(["AML.Alert"])
    tab.get_by_label("ben").check()
    expect(tab.get_by_role("status")).to_have_text("Nothing was found.")


def test_a_description_stays_text_and_is_marked_in_the_right_place(tab):
    search(tab, "zebra")
    expect(tab.locator("#results mark")).to_have_text(["zebra"])
    expect(tab.locator("#results li p")).to_have_text(MARKUP)
