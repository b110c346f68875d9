"""Try, Find, User and Health, and what all screens share."""

import re

import pytest
from playwright.sync_api import expect

from tests.admin.console.pages import (
    LONG_NAME,
    MARKUP,
    answer,
    card,
    hits,
    hold,
    notice,
    on_both_stores,
    press,
    settled,
    weight,
)

SCREENS = ("Try", "Tune", "Queries", "User", "Experiment", "Health")
# Whatever lies outside its card, or makes the page scroll sideways.
OVERFLOWING = """() => [...document.querySelectorAll("header *, main *")].filter((element) => {
    const limit = element.parentElement.closest("section")?.getBoundingClientRect().right;
    return element.getBoundingClientRect().right > (limit ?? innerWidth) + 1;
}).map((element) => element.outerHTML.slice(0, 80))"""


def test_the_token_is_asked_for_on_arrival_and_sign_out_forgets_it(open_tab):
    tab = open_tab("?user=ana#user", token=None)
    for token in ("wrong", "bobs-token"):
        expect(tab.get_by_text("was not accepted")).to_be_visible(visible=token != "wrong")
        tab.get_by_label("Your admin token").fill(token)
        tab.keyboard.press("Enter")
    expect(tab.get_by_role("banner")).to_contain_text("Signed in as bob")
    expect(card(tab, "Latest items")).to_be_visible()
    press(tab, "Sign out")
    expect(card(tab, "Latest items")).to_have_count(0)
    tab.reload()
    expect(tab.get_by_label("Your admin token")).to_be_focused()


@on_both_stores
def test_a_search_by_keyboard_has_an_address_that_links_back_and_reload_keep(open_tab):
    tab = open_tab("?user=ben&query=account")
    expect(card(tab, "For ben")).to_be_visible()
    tab.keyboard.press("/")
    tab.keyboard.press("Control+a")
    tab.keyboard.type("party")
    tab.keyboard.press("Shift+Tab")
    tab.keyboard.type("AN")
    expect(tab.get_by_role("option").first).to_have_text("ana")
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    first = hits(tab, "For ana").first
    expect(first).to_contain_text(re.compile(r"Party in CRM▲ up from \d+ [\d.]+ points"))
    expect(first).to_contain_text(re.compile(r"text: .*opened it \d+ times.*Ahead of the next by"))

    tab.get_by_label("Where does this item rank?").fill("crm bran")
    tab.get_by_role("option", name="Branch in CRM", exact=True).click()
    expect(tab.get_by_text("It lacks the word “party”.")).to_be_visible()
    assert tab.url.endswith("/?user=ana&query=party&item=CRM.Branch#try")
    tab.reload()
    expect(tab.get_by_text("It lacks the word “party”.")).to_be_visible()
    tab.get_by_role("link", name="User").click()
    expect(card(tab, "ana")).to_be_visible()
    for _ in range(3):
        tab.go_back()
    expect(card(tab, "For ben")).to_be_visible()
    expect(tab.get_by_label("Query")).to_have_value("account")


def test_names_and_dates_agree_between_a_table_and_the_reasons_beside_it(open_tab):
    tab = open_tab("?user=LENA#user")
    expect(card(tab, "lena")).to_be_visible()
    latest = card(tab, "Latest items")
    expect(latest).to_contain_text(f"{LONG_NAME} in {LONG_NAME}_derived · id 2")
    expect(latest).to_contain_text("7 Mar 2019, 23:30 UTC")
    expect(card(tab, "Recommended")).to_contain_text("opened it once, on 7 Mar 2019")
    expect(card(tab, "Schemas")).to_contain_text("Of their use of the 1 item in their profile")


def test_erasing_and_opting_out_ask_first_and_name_the_person(open_tab, ranker):
    ranker.record("leaver", "CRM.Party")
    tab = open_tab("?user=leaver#user")
    press(tab, "Erase…")
    expect(tab.get_by_role("dialog")).to_contain_text("Erase leaver?")
    tab.keyboard.press("Enter")  # The focus is on Cancel.
    assert ranker.search("leaver", "party").personalized
    press(tab, "Erase…")
    answer(tab, "Erase leaver")
    expect(card(tab, "leaver")).to_contain_text("They have no history.")
    assert not ranker.search("leaver", "party").personalized

    for offer, agreement, reason in (
        ("Opt out…", "Opt leaver out", "the user has opted out"),
        ("Opt in…", "Opt leaver in", None),
    ):
        press(tab, offer)
        answer(tab, agreement)
        expect(notice(tab)).to_be_in_viewport()
        ranker.record("leaver", "CRM.Party")
        assert ranker.search("leaver", "party").reason == reason


def test_a_hung_request_says_so_blocks_nothing_and_can_be_tried_again(open_tab):
    tab = open_tab("?user=ana")
    hold(tab, "try")
    for query in ("account", "party"):
        with tab.expect_request(lambda sent, query=query: query in (sent.post_data or "")):
            tab.get_by_label("Query").fill(query)
            tab.keyboard.press("Enter")
    tab.clock.fast_forward(4_000)
    expect(tab.get_by_text("Still waiting for the server")).to_be_visible()
    tab.clock.fast_forward(20_000)
    failure = tab.get_by_role("main").get_by_role("alert")
    expect(failure).to_contain_text("did not answer within 20 seconds")
    tab.unroute("**/admin/try")
    press(failure, "Try again")
    expect(hits(tab, "For ana").first).to_contain_text("Party in CRM")


def test_health_explains_its_figures_and_refreshes_by_itself(open_tab):
    tab = open_tab("#health")
    expect(tab.get_by_text("No problem is known.")).to_be_visible()
    jobs = card(tab, "Jobs, and quality across builds")
    expect(jobs).to_contain_text(re.compile("published.*MRR@10: the mean of 1 ÷ the rank"))
    tab.route("**/admin/status", lambda route: route.abort())
    tab.clock.fast_forward(10_000)
    expect(tab.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(tab.get_by_text("No problem is known.")).to_have_count(0)
    tab.unroute("**/admin/status")
    tab.clock.fast_forward(10_000)
    expect(tab.get_by_text("No problem is known.")).to_be_visible()


@pytest.mark.parametrize("text", [MARKUP, LONG_NAME], ids=["markup", "long"])
def test_on_every_screen_text_stays_text_and_inside_its_card(open_tab, ranker, text):
    ranker.weights.set(rules=[("name", text, 2)], note=text, author=text)
    ranker.experiments.start(f"{len(text)}-{LONG_NAME}"[:60], None, author=text)
    ranker.search(text, text)
    ranker.record(text, "2")
    ranker.services.shown.flush()
    tab = open_tab(f"?user={text}&query={text}&item={text}")
    for screen in SCREENS:
        tab.get_by_role("navigation").get_by_role("link", name=screen).click()
        settled(tab)
        if screen != "Health":
            expect(tab.get_by_role("main")).to_contain_text(text)
        for width in (1280, 360):
            tab.set_viewport_size({"width": width, "height": 720})
            assert tab.evaluate(OVERFLOWING) == [], (screen, width)
        assert tab.locator("img").count() == 0


def test_the_preview_stays_in_sight_beside_every_control(open_tab):
    tab = open_tab("?user=ana&query=party#tune")
    for control in (weight(tab, "mf"), tab.get_by_label("The boost summary, exactly")):
        control.fill("2")
        expect(hits(tab, "Preview").first).to_be_in_viewport()
        expect(tab.get_by_role("button", name="Publish…")).to_be_in_viewport()
    tab.set_viewport_size({"width": 360, "height": 720})
    weight(tab, "opened").fill("2")
    press(tab, "Effects")
    expect(card(tab, "Past searches")).to_be_in_viewport()
