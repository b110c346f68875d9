"""Experiment: from the form to adopting a winner, beside another admin."""

import re

from playwright.sync_api import expect

from tests.admin.console.pages import answer, card, notice, press, weight
from tests.admin.visitors import let_win


def test_from_the_form_to_adopting_the_winner(open_tab, ranker):
    tab = open_tab("?user=ana&query=party#experiment")
    tab.get_by_label("Name", exact=True).fill("more recency")
    press(tab, "Start…")
    expect(notice(tab)).to_contain_text("Move at least one weight")
    weight(tab, "recency").fill("2")
    press(tab, "Start…")
    press(tab.get_by_role("dialog"), "Start the experiment")
    expect(tab.get_by_role("dialog").get_by_role("alert")).to_contain_text("and no spaces")
    answer(tab, "Cancel")
    tab.get_by_label("Name", exact=True).fill("more-recency")
    press(tab, "Start…")
    ranker.weights.set({"parent": 1}, author="bob")
    answer(tab, "Start the experiment")
    expect(notice(tab)).to_contain_text("bob has saved revision")
    expect(weight(tab, "parent")).to_have_value("1")
    press(tab, "Start…")
    answer(tab, "Start the experiment")
    assert ranker.weights.current().running.variant == {"recency": 2}
    expect(card(tab, "more-recency")).to_contain_text("too early to tell")

    ranker.services.watcher.refresh()
    arm = ranker.search("ana", "party").variant
    tab.get_by_role("link", name="Tune").click()
    expect(card(tab, "Preview")).to_contain_text(f"ana is in the {arm} arm of the experiment more-")
    weight(tab, "words").fill("2")
    press(tab, "Publish…")
    expect(tab.get_by_role("dialog")).to_contain_text("The experiment more-recency is running")
    answer(tab, "Cancel")

    let_win(ranker, "variant")
    tab.go_back()
    expect(tab.locator(".verdict.good")).to_contain_text("The variant is better")
    expect(tab.get_by_role("row", name="Click-through").get_by_role("cell")).to_contain_text(
        ["The share of lists with a click.", "0.000", "1.000", "1.000"]
    )
    expect(tab.get_by_role("row", name="Click-through").get_by_role("cell")).to_have_count(4)
    press(tab, "Adopt the variant…")
    answer(tab, "Adopt")
    adopted = ranker.weights.current()
    assert (adopted.tuning.pins, adopted.running) == ({"parent": 1, "recency": 2}, None)


def test_a_stale_tab_stops_nobody_elses_and_past_experiments_stay_readable(open_tab, ranker):
    ranker.experiments.start("mine", None)
    let_win(ranker, "control")
    tab = open_tab("#experiment")
    press(tab, "Stop…")
    ranker.experiments.stop(author="bob")
    ranker.experiments.start("theirs", None, author="bob")
    answer(tab, "Stop the experiment")
    expect(notice(tab)).to_contain_text("bob has saved revision")
    assert ranker.weights.current().running.name == "theirs"

    press(card(tab, "theirs"), "Stop…")
    answer(tab, "Stop the experiment")
    expect(card(tab, "theirs")).to_contain_text("It ended without a winner")
    tab.get_by_role("link", name="mine").click()
    tab.reload()
    verdict = card(tab, "mine").locator(".verdict")
    expect(verdict).to_contain_text(re.compile("The control is better.*95% interval"))
    expect(verdict).to_have_class("verdict bad")
