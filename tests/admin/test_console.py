"""The console, in real Chromium."""

import os
import re
import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.samples import NOW, events
from tests.support.serving import served

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    # Without one on the PATH, Playwright uses its own.
    program = os.environ.get("TEST_CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def console(banks):
    with served(banks["embedded"]) as (url, _):
        yield url
    banks["embedded"].ranker().weights.reset(text=True)


@pytest.fixture
def page(browser):
    opened, faults = browser.new_page(), []
    opened.on("pageerror", lambda error: faults.append(error))
    opened.on("request", lambda r: r.url.startswith("http://127.0.0.1") or faults.append(r.url))
    expect.set_options(timeout=20_000)
    yield opened
    opened.close()
    assert faults == []


def card(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title, exact=True))


def test_try_by_keyboard_alone(page, console):
    page.goto(console)
    expect(page.get_by_text("Pick a user and type a query")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("party")
    page.keyboard.press("Shift+Tab")
    page.keyboard.type("ana\n")
    first = card(page, "For ana").locator("li").first
    expect(first).to_contain_text(re.compile(r"CRM\.Party▲ up \d+.*opened it \d+ times, last"))
    expect(card(page, "By text alone").locator("li").first).to_contain_text("AML.Party")
    for item, answer in (
        ("CRM.Branch", "too little of this query"),
        ("no", "no item 'no'"),
        ("AML.Party", "▼ down"),
    ):
        page.get_by_label("Where does this item rank?").fill(item)
        page.keyboard.press("Enter")
        expect(page.get_by_text(answer).first).to_be_visible()


def test_a_draft_is_previewed_and_live_only_once_published(page, console, banks):
    tuner = banks["embedded"].ranker().weights
    page.goto(f"{console}/?user=ana&query=party#tune")
    page.get_by_text("Field boosts, synonyms and house rules").click()
    page.get_by_role("button", name="Add a rule").click()
    page.get_by_label("Column").select_option("parent_id")
    page.get_by_label("Value").fill("CRM")
    page.locator("#slider-recency").fill("2")
    expect(card(page, "Preview").locator("li b").first).to_have_text(re.compile("^CRM_"))
    expect(card(page, "Past searches")).to_contain_text("The worst falls")
    assert tuner.show()["recency"].source == "fitted"

    page.get_by_label("Note").fill("More recency")
    page.keyboard.press("Enter")
    expect(card(page, "History")).to_contain_text("More recency")
    assert (tuner.show()["recency"].value, len(tuner.current().tuning.rules)) == (2, 1)
    page.get_by_role("button", name="Revert").last.click()
    expect(card(page, "History")).to_contain_text("Revert to revision 0")

    page.get_by_role("button", name="Fit").click()
    expect(page.get_by_text("proposed weights")).to_be_visible()
    tuner.set({"parent": 1}, author="someone else")
    page.get_by_role("button", name="Publish").click()
    expect(page.get_by_role("alert")).to_contain_text("someone else has saved revision")


def test_user_and_health(page, console):
    page.goto(f"{console}/?user=ben#user")
    expect(card(page, "Schemas").locator("td").first).to_have_text("RISK")
    expect(card(page, "Recommended").locator("li")).to_have_count(10)
    page.get_by_role("link", name="Health").click()
    expect(page.get_by_text("No problem is known.")).to_be_visible()
    expect(card(page, "Jobs, and quality across builds")).to_contain_text("published")


def test_sign_in_markup_as_text_an_experiment_and_a_lost_server(page, folder, monkeypatch):
    items = pd.DataFrame({"item_id": [MARKUP], "name": ["party"], "description": [MARKUP]})
    folder.build(items, events((MARKUP, MARKUP, NOW)))
    monkeypatch.setenv("DDRERANK_ADMIN_TOKENS__EVE", "right")
    with served(folder) as (url, server):
        page.goto(f"{url}/?user={MARKUP}&query=party")
        for token in ("wrong", "right"):
            expect(page.get_by_text("was not accepted")).to_be_visible(visible=token == "right")
            page.get_by_label("Your admin token").fill(token)
            page.keyboard.press("Enter")
        expect(card(page, f"For {MARKUP}").locator("li b")).to_have_text(MARKUP)
        assert page.locator("img").count() == 0
        assert "'eve' looked at the history of" in server.stderr.readline()

        page.get_by_role("link", name="Experiment").click()
        page.get_by_label("Name", exact=True).fill("first")
        page.keyboard.press("Enter")
        expect(card(page, "first")).to_contain_text("too early to tell")
        page.get_by_role("button", name="Stop the experiment").click()
        expect(card(page, "first")).to_contain_text("Ran until")
    page.get_by_role("link", name="Health").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
