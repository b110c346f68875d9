"""Tune: no work is lost, and nothing goes live unseen."""

import re

from playwright.sync_api import expect

from tests.admin.console.pages import (
    answer,
    card,
    draft_bar,
    hits,
    hold,
    notice,
    on_both_stores,
    press,
    synonyms,
    weight,
)

TUNE = "?user=ana&query=party#tune"


@on_both_stores
def test_a_draft_is_compared_with_what_is_live_and_goes_live_once_published(open_tab, ranker):
    tab = open_tab(TUNE)
    publish, verdict = tab.get_by_role("button", name="Publish…"), tab.locator(".verdict")
    expect(verdict).to_contain_text("No different from what is live")
    expect(verdict).not_to_have_class(re.compile("good|bad"))
    expect(hits(tab, "Preview").first).to_contain_text("same place")
    expect(publish).to_be_disabled()

    press(tab, "Add a rule")
    tab.get_by_label("Column").select_option("name")
    tab.get_by_label("Value").fill("Prty")
    expect(card(tab, "House rules")).to_contain_text("Matches no item.")
    publish.click()
    expect(tab.get_by_role("dialog")).to_contain_text("name=Prty matches no item")
    answer(tab, "Cancel")
    tab.get_by_label("Value").fill("part")
    tab.get_by_role("option", name="Party (160 items)").click()
    expect(card(tab, "House rules")).to_contain_text("Matches 160 items")
    expect(verdict).to_contain_text(re.compile(r"Worse than what is live.*95% interval"))
    expect(hits(tab, "Preview").first).to_contain_text("▲ up from")
    expect(card(tab, "Preview")).to_contain_text("No longer on the first page")

    synonyms(tab).fill("cust = customer\nfx = currency\ncust = party")
    weight(tab, "recency").fill("")
    expect(draft_bar(tab)).to_contain_text("Give the weight recency a number from 0 to 100.")
    expect(publish).to_be_disabled()
    tab.locator("#weight-recency").fill("2")
    publish.click()
    tab.get_by_label("Note").fill("More recency")
    assert ranker.weights.current().tuning.pins == {}
    answer(tab, "Publish")
    saved = ranker.weights.current()
    assert (saved.author, saved.note, saved.tuning.pins) == ("eve", "More recency", {"recency": 2})
    assert saved.tuning.synonyms == {"cust": ["customer", "party"], "fx": ["currency"]}
    expect(card(tab, "History").locator("li").first).to_contain_text(
        re.compile(r"More recency.*weight recency: not pinned → 2.*rule name=Party: none → 0.1live")
    )
    expect(draft_bar(tab)).to_contain_text(f"This is revision {saved.number}, which is live.")


def test_a_draft_outlasts_a_reload_a_closed_tab_and_a_discard_and_is_one_admins(open_tab):
    tab = open_tab(TUNE)
    weight(tab, "recency").fill("2")
    synonyms(tab).fill("half a li")
    tab.reload()
    expect(synonyms(tab)).to_have_value("half a li")
    tab.close()
    tab, second, bobs = open_tab(TUNE), open_tab(TUNE), open_tab(TUNE, token="bobs-token")
    expect(synonyms(bobs)).to_have_value("")
    synonyms(second).fill("half = line")
    expect(synonyms(tab)).to_have_value("half = line")
    press(tab, "Discard draft")
    expect(synonyms(tab)).to_have_value("")
    press(tab, "Undo")
    expect(weight(tab, "recency")).to_have_value("2")


def test_a_draft_goes_on_top_of_another_admins_change_once_that_is_seen(open_tab, ranker):
    tab = open_tab(TUNE)
    weight(tab, "recency").fill("2")
    press(tab, "Publish…")
    theirs = ranker.weights.set({"recency": 1, "parent": 1}, author="bob").number
    answer(tab, "Publish")
    expect(notice(tab)).to_contain_text(f"bob has saved revision {theirs}")
    live = card(tab, "History").locator("li", has=tab.get_by_text("live", exact=True))
    expect(live).to_contain_text(f"Revision {theirs} by bob")

    press(tab, "See their change…")
    expect(tab.get_by_role("dialog")).to_contain_text("weight parent: not pinned → 1")
    expect(tab.get_by_role("dialog")).to_contain_text("You both changed weight recency")
    answer(tab, "Apply mine on top")
    press(tab, "Publish…")
    answer(tab, "Publish")
    assert ranker.weights.current().tuning.pins == {"recency": 2, "parent": 1}

    ranker.weights.set({"parent": 3}, author="bob")
    tab.clock.fast_forward(5_000)
    expect(weight(tab, "parent")).to_have_value("3")


def test_revert_shows_what_it_would_change_and_keeps_the_draft(open_tab, ranker):
    earlier = ranker.weights.set({"parent": 1}).number
    ranker.weights.set({"parent": 3})
    tab = open_tab(TUNE)
    weight(tab, "recency").fill("2")
    press(tab, f"Revert to revision {earlier}")
    expect(tab.get_by_role("dialog")).to_contain_text(re.compile("weight parent: 3 → 1.*MRR@10"))
    assert ranker.weights.current().tuning.pins == {"parent": 3}
    answer(tab, "Revert")
    assert ranker.weights.current().tuning.pins == {"parent": 1}
    press(tab, "See their change…")
    answer(tab, "Apply mine on top")
    expect(weight(tab, "parent")).to_have_value("1")
    expect(weight(tab, "recency")).to_have_value("2")


def test_a_fit_only_proposes_however_late_it_answers(open_tab):
    tab = open_tab(TUNE)
    fit, held = card(tab, "Fit"), hold(tab, "weights/fit")
    with tab.expect_request("**/admin/weights/fit"):
        press(fit, "Fit")
    expect(fit.get_by_role("progressbar")).to_be_visible()
    weight(tab, "recency").fill("4")
    held[0].fallback()
    expect(fit.get_by_role("row", name="recency")).to_contain_text(re.compile(r"[\d.]+4[\d.]+"))
    expect(fit).to_contain_text("The fit is no better than what is live")
    expect(weight(tab, "recency")).to_have_value("4")

    press(fit, "Accept")
    expect(weight(tab, "recency")).not_to_have_value("4")
    expect(tab.get_by_role("button", name="Unpin mf")).to_have_count(0)
    press(tab, "Undo")
    expect(card(tab, "Weights")).to_contain_text("pinned; the build has")
    press(tab, "Unpin recency")
    expect(draft_bar(tab)).to_contain_text("which is live")


@on_both_stores
def test_one_step_leads_from_a_failing_query_to_a_draft_and_its_preview(open_tab, ranker):
    ranker.search("dora", "patron")
    ranker.record("dora", ranker.search("dora", "party").hits[0].id)
    (unopened,) = ranker.search("ed", "currency", size=1).hits
    ranker.services.shown.flush()
    tab = open_tab("#queries")
    expect(card(tab, "Most frequent")).to_contain_text("currency")
    press(card(tab, "Found nothing").get_by_role("row", name="patron"), "Draft a synonym")
    expect(synonyms(tab)).to_have_value("patron = party")
    expect(synonyms(tab)).to_be_in_viewport()
    expect(hits(tab, "Preview").first).to_contain_text("Party")

    tab.go_back()
    press(card(tab, "Nobody opened a hit").get_by_role("row", name="currency"), "Draft a rule")
    expect(tab.get_by_label("Value")).to_have_value(unopened.id)
    expect(card(tab, "Preview")).to_contain_text("No longer on the first page")
    expect(draft_bar(tab)).to_contain_text("A draft with 2 changes")
