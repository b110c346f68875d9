import json
import math
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ddrerank import ConflictError, InputError
from ddrerank.admin.catalog import CatalogLookup
from ddrerank.admin.review import review
from ddrerank.admin.verdict import paired_verdict
from ddrerank.blend.tuning import Tuning
from tests.support.place import ids
from tests.support.samples import small_events, small_items


def test_zero_weights_give_the_text_order_in_every_backend_within_five_seconds(place, ranker):
    assert ids(ranker.search("ben", "party"))[0] == "risk.party"
    assert (
        place.run("weights", "set", *(f"{name}=0" for name in ranker.weights.show())).returncode
        == 0
    )
    deadline = time.monotonic() + 5
    while ids(ranker.search("ben", "party"))[:4] != [
        "crm.party",
        "hr.party",
        "loans.party",
        "risk.party",
    ]:
        assert time.monotonic() < deadline


def test_a_pin_outlasts_builds_and_can_be_reset_and_reverted(place, ranker):
    place.run("weights", "set", "recency=2", "--note", "try it", "--author", "eve")
    place.build(small_items(), small_events())
    shown = json.loads(place.run("weights", "show", "--json").stdout)
    assert (shown["recency"]["value"], shown["recency"]["source"]) == (2, "pinned")
    assert shown["opened"]["source"] == "default"
    ranker.weights.reset("recency")
    assert ranker.weights.show()["recency"].source == "default"
    ranker.weights.revert(1)
    assert ranker.weights.show()["recency"].value == 2
    history = json.loads(place.run("weights", "history", "--json").stdout)
    assert [each["number"] for each in history] == [3, 2, 1]
    assert (history[-1]["author"], history[-1]["note"]) == ("eve", "try it")


def test_admins_saving_at_once_do_not_overwrite_each_other(place, ranker):
    def save(value):
        try:
            return place.ranker().weights.set({"recency": value}, base=0).tuning.pins["recency"]
        except ConflictError:
            return None

    with ThreadPoolExecutor(6) as pool:
        saved = [value for value in pool.map(save, range(1, 7)) if value]
    assert saved == [ranker.weights.show()["recency"].value]


@pytest.mark.parametrize(
    "change",
    [
        *({"weights": {"recency": value}} for value in (math.nan, math.inf, -1, 101, "x")),
        {"weights": {"recncy": 1}},
        {"boosts": {"title": 2}},
        {"boosts": {"name": 0.5}},
        {"synonyms": {"two words": ["x"]}},
        {"rules": [("colour", "red", 2)]},
        {"rules": [("type", "view", 0)]},
    ],
)
def test_a_bad_change_is_refused(small, change):
    with pytest.raises(InputError):
        small.weights.set(**change)
    assert small.weights.history() == []


def test_a_rule_sinks_an_item_however_much_it_is_used(place, ranker):
    place.run("weights", "set", "frequency=100", "--rule", "parent_id=crm:0.1")
    hits = {hit.id: hit for hit in place.ranker().search("ana", "party", explain=True).hits}
    assert hits["crm.party"].score < min(hits[f"{s}.party"].score for s in ("hr", "risk", "loans"))
    assert hits["crm.party"].explanation.rules == {"parent_id=crm": 0.1}


def test_synonyms_and_field_boosts(ranker):
    ranker.weights.set(synonyms={"bill": ["invoice"], "acct": ["account"], "pa": ["party address"]})
    (hit, *_) = ranker.search("ana", "acct", explain=True).hits
    assert (hit.id, hit.explanation.synonyms) == ("crm.account", {"acct": ["account"]})
    assert {hit.source["name"] for hit in ranker.search(None, "pa", 4).hits} == {"party_address"}
    assert ids(ranker.search(None, "bills"))[0] == "crm.CustomerInvoice"
    ranker.weights.set(boosts={"summary": 1000, "name": 1, "exact_name": 1})
    assert ids(ranker.search(None, "party"))[0] == "crm.CustomerInvoice"


def test_rescoring_judges_a_draft_without_serving_it(bank):
    tuner = bank.ranker().weights
    quality, revisions = bank.ranker().services.store.manifest().quality, tuner.history()
    off = tuner.what_if.compare(Tuning(pins=dict.fromkeys(tuner.show(), 0)))
    assert (off.before, off.after) == pytest.approx(
        (quality.personal_mrr, quality.text_mrr), abs=0.01
    )
    assert off.worse > 10 * off.better
    assert (off.verdict.outcome, "95% interval" in off.verdict.words) == ("worse", True)
    assert all(moved.after > moved.before for moved in off.worst)
    sunk = tuner.what_if.compare(
        Tuning(rules=[{"column": "name", "value": "Party", "factor": 0.01}])
    )
    assert sunk.after < sunk.before - 0.05
    assert tuner.what_if.compare(Tuning(pins=tuner.fit())).after == pytest.approx(
        off.before, abs=0.02
    )
    assert tuner.history() == revisions


def test_a_change_that_changes_nothing_saves_nothing(place, ranker):
    first = ranker.weights.set({"recency": 1}, synonyms={"bill": ["invoice"]})
    again = [
        ranker.weights.set({"recency": 1}),
        ranker.weights.replace(first.tuning),
        ranker.weights.revert(1),
        ranker.weights.reset("opened"),
    ]
    assert again == [first] * 4
    assert "nothing was saved" in place.run("weights", "set", "recency=1").stderr


def test_the_commands_show_what_changed_and_warn_of_what_may_not_work(folder):
    folder.build(small_items(), small_events())
    folder.ranker().experiments.start("trial", None)
    twice = ("--synonym", "bill=invoice", "--synonym", "bill=account")
    warnings = folder.run("weights", "set", *twice, "--rule", "type=veiw:0.1").stderr
    assert "type=veiw matches no item" in warnings
    assert "The experiment trial is running" in warnings
    latest, first = folder.run("weights", "history").stdout.splitlines()
    assert "synonym bill: none -> invoice, account; rule type=veiw: none -> 0.1" in latest
    assert "experiment trial: not started -> running" in first


def test_a_draft_goes_on_top_of_later_revisions_setting_by_setting(ranker):
    tuner, views = ranker.weights, {"column": "type", "value": "view", "factor": 0.5}
    base = tuner.set({"recency": 1, "opened": 1, "parent": 1}, synonyms={"pa": ["party"]})
    tuner.set({"recency": 2, "words": 2}, rules=[("type", "schema", 0.1)], author="bob")
    mine = Tuning(pins={"recency": 3, "opened": 1}, synonyms={"bill": ["invoice"]}, rules=[views])
    found = review(ranker.services, mine, base.number)
    assert found.tuning.pins == {"recency": 3, "opened": 1, "words": 2}
    assert found.tuning.synonyms == {"bill": ["invoice"]}
    assert [rule.value for rule in found.tuning.rules] == ["schema", "view"]
    assert [(each.number, each.author) for each in found.newer] == [(found.base, "bob")]
    assert list(map(str, found.overridden)) == ["weight recency: 2 -> 3"]
    assert [each.items for each in found.rules] == [3]


def test_a_columns_values_are_offered_with_their_counts(small):
    def offered(*arguments):
        return {each.value: each.items for each in CatalogLookup(small.services).values(*arguments)}

    assert offered("type") == {"table": 12, "schema": 4, "view": 3}
    assert offered("Groups", "STA") == {"staff": 12}
    assert offered("parent_id", "cr") == {"crm": 5}
    assert offered("item_id", "NA") == {"007": 1}


@pytest.mark.parametrize(
    ("gains", "outcome"),
    [
        ([0] * 40, "same"),
        ([0.5, -0.5] * 20 + [0.01], "unclear"),
        ([0.0001] * 40, "unclear"),
        ([0.5] * 4, "unclear"),
        ([0.5, 0] * 20, "better"),
        ([-0.5, 0] * 20, "worse"),
    ],
)
def test_only_a_clear_difference_is_called_one(gains, outcome):
    before = np.full(len(gains), 0.5)
    found = paired_verdict(before, before + gains, list(map(str, range(len(gains)))))
    assert found.outcome == outcome
