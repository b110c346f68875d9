"""Ways to find and do things on the console's screens."""

from typing import NamedTuple

import pytest
from playwright.sync_api import expect

from ddrerank import Ranker

MARKUP = "<img src=x onerror=alert(1)>"
LONG_NAME = "clients_histogram_aggregates_unnested_by_application_and_channel_and_build_v12"

on_both_stores = pytest.mark.parametrize("site", ["embedded", "engine"], indirect=True)


class Site(NamedTuple):
    ranker: Ranker
    urls: list[str]


def card(tab, title):
    return tab.locator("section", has=tab.get_by_role("heading", name=title, exact=True))


def hits(tab, title):
    return card(tab, title).locator(".hits").first.locator("li")


def press(within, label):
    within.get_by_role("button", name=label, exact=True).click()


def answer(tab, label):
    """Agree to the dialog, and wait for what it does."""
    press(tab.get_by_role("dialog"), label)
    expect(tab.get_by_role("dialog")).to_have_count(0)


def weight(tab, name):
    return tab.get_by_label(f"The weight {name}, exactly")


def synonyms(tab):
    return card(tab, "Synonyms").get_by_role("textbox")


def draft_bar(tab):
    return tab.locator(".publish")


def notice(tab):
    return tab.locator(".notice")


def settled(tab):
    expect(tab.locator("main section").first).to_be_visible()
    expect(tab.locator("[aria-busy=true]")).to_have_count(0)


def hold(tab, path):
    """Keeps requests to this admin path unanswered. Returns the list that they gather in."""
    held = []
    tab.route(f"**/admin/{path}", lambda route: held.append(route))
    return held
