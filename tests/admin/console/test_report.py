"""The evaluation report, which is a page of its own."""

import re

from playwright.sync_api import expect

import ddrerank
from ddrerank.evaluation.report import page
from tests.admin.console.pages import LONG_NAME
from tests.support.samples import bank_frames


def test_the_report_is_dated_explains_itself_and_fits_the_window(browser):
    items, events = (each.assign(item_id=LONG_NAME + each.item_id) for each in bank_frames())
    found = ddrerank.evaluate(events[-1_000:], items, models="popular", split={"folds": 1})
    assert found.worse
    tab = browser.new_page()
    tab.set_content(page(found))
    expect(tab.locator("body")).to_contain_text(re.compile(r"Made on \d{4}-\d\d-\d\d"))
    explained = tab.locator("li").filter(has_text=re.compile(r": \S")).locator("b")
    assert set(explained.all_inner_texts()) >= {*found.metrics, *found.columns()}
    for width in (1280, 360):
        tab.set_viewport_size({"width": width, "height": 720})
        assert tab.evaluate("document.documentElement.scrollWidth") == width
    tab.close()
