"""A change to an item holds until an export changes the same thing."""

import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ddrerank
from ddrerank import InputError
from ddrerank.pipeline import build_edits
from tests.support.builds import during_next_build
from tests.support.place import ids
from tests.support.samples import NOW, small_events, small_items

STAFF = {"groups": "staff"}
RESTRICTED = [{"item_id": "hr.party", "groups": ["hr"]}]
FAMILY = pd.DataFrame(
    {"item_id": ["1", "2"], "name": ["merger", "costs"], "parent_id": ["", "1"], "groups": "staff"}
)


def exported(**changes):
    """The small catalog, with other cells for `hr.party`."""
    rows = small_items().to_dict("records")
    return pd.DataFrame([row | changes if row["item_id"] == "hr.party" else row for row in rows])


def held(place):
    return [change.id for change in ddrerank.held_changes(place.store, place.name)]


@pytest.fixture(params=[{"items": RESTRICTED}, {"remove": "hr.party"}], ids=["put", "removed"])
def hide(request, place):
    return lambda: place.change(**request.param)


def test_it_outlasts_a_rollback_and_stale_exports(place, hide):
    for _ in range(2):
        place.build(small_items(), small_events())
    hide()
    for step in (place.rollback, *[lambda: place.build(small_items(), small_events())] * 2):
        step()
        assert "hr.party" not in place.visible(STAFF)
    place.rollback(older_columns=True)
    assert "hr.party" not in place.visible(STAFF)
    assert held(place) == ["hr.party"]


def test_it_reaches_a_build_that_is_running(place, hide, monkeypatch):
    place.build(small_items())
    during_next_build(monkeypatch, hide)
    # This export was read before the change, so it cannot end it, now or when it is read again.
    for _ in range(2):
        place.build(exported(groups=["hr", "staff", "interns"]))
        assert "hr.party" not in place.visible(STAFF)


def test_it_ends_when_an_export_changes_that_column_and_not_another(place):
    place.build(small_items())
    place.change(RESTRICTED)
    place.build(exported(description="Reworded"))
    (hit,) = place.ranker().search(None, "reworded").hits
    assert hit.source["groups"] == ["hr"]
    place.build(exported(groups=["audit"]))
    assert (place.visible({"groups": "audit"}), held(place)) == ({"hr.party"}, [])


def test_it_ends_when_the_export_catches_up(place):
    place.build(small_items())
    place.change([*RESTRICTED, {"item_id": "new", "name": "new"}], "007")
    assert place.build(small_items()).held_changes == 3
    assert {"new", "007"} & place.visible() == {"new"}
    caught_up = exported(groups=["hr"]).replace({"item_id": {"007": "new"}, "name": {"NA": "new"}})
    place.build(caught_up)
    assert held(place) == []


def test_the_command_lists_what_is_held_and_drops_one(folder):
    folder.build(small_items())
    folder.change(RESTRICTED, "007")
    assert "hr.party" in folder.run("items").stdout
    assert folder.run("items", "--drop", "007").returncode == 0
    assert [change["id"] for change in json.loads(folder.run("items", "--json").stdout)] == [
        "hr.party"
    ]
    assert "No change of '007' is held" in folder.run("items", "--drop", "007").stderr
    folder.build(small_items())
    assert "007" in folder.visible()


def test_a_rollback_takes_back_what_was_learned_and_keeps_the_newest_columns(place):
    place.build(small_items(), small_events())
    newer = exported(groups=["hr"]).replace({"item_id": {"007": "008"}})
    place.build(newer, small_events().replace("risk.party", "crm.party"))
    place.rollback()
    assert ids(place.ranker().search("ben", "party"))[0] == "risk.party"
    assert "hr.party" not in place.visible(STAFF)
    assert {"007", "008"} & place.visible() == {"008"}


def test_a_flag_restores_the_older_columns(place):
    place.build(small_items())
    place.build(small_items().assign(groups="broken"))
    assert place.run("rollback", "--older-columns").returncode == 0
    assert "hr.party" in place.visible(STAFF)


def test_a_put_reads_lists_as_the_build_did_and_keeps_the_columns_that_it_lacks(place):
    small_items().assign(groups=lambda items: items.groups.str.join(";")).to_csv("items.csv")
    place.build({"path": "items.csv", "list_columns": {"groups": ";"}})
    place.change([{"item_id": "hr.party", "groups": "hr;secret"}])
    (hit,) = place.ranker().recommend(None, filters={"groups": "secret"}).hits
    assert (hit.source["name"], hit.source["description"]) == ("party", "People and firms")
    assert "hr.party" not in place.visible({"groups": {"none_of": ["secret"]}})
    with pytest.raises(InputError, match="is new, so it needs the column 'name'"):
        place.change([{"item_id": "hr.typo", "groups": "hr"}])


@pytest.mark.parametrize("rewritten", [False, True], ids=["unchanged", "changed and back"])
def test_putting_items_as_they_are_changes_no_search(place, rewritten):
    items = small_items()
    place.build(items, small_events())

    def searches():
        with ddrerank.Ranker(place.store, place.name, profile_timeout=10) as ranker:
            results = [
                ranker.search(user, query, size=30, at=NOW, filters=filters)
                for user in ("ana", None)
                for query in ("crm party", "party", "crm", "invoice", "firms", "客户")
                for filters in (None, STAFF)
            ] + [ranker.recommend("ana", at=NOW), ranker.similar("crm.party")]
        hits = [[(hit.id, hit.score, hit.source) for hit in result.hits] for result in results]
        # On an engine, an item that was written again comes last among equal scores.
        return list(map(sorted, hits)) if rewritten else hits

    before = searches()

    @settings(max_examples=8)
    @given(st.sets(st.sampled_from(range(len(items))), min_size=1))
    def check(rows):
        chosen = items.iloc[sorted(rows)]
        if rewritten:
            place.change(chosen.assign(type="other"))
        place.change(chosen)
        for now, then in zip(searches(), before, strict=True):
            assert now == then

    check()


def during_next_edit(monkeypatch, action):
    """Once, between an edit's reading of the items and its writing."""
    records = build_edits._records

    def then_act(*arguments):
        monkeypatch.setattr(build_edits, "_records", records)
        made = records(*arguments)
        action()
        return made

    monkeypatch.setattr(build_edits, "_records", then_act)


@pytest.mark.parametrize(
    "hiding",
    [{"items": [{"item_id": "2", "groups": "hr"}]}, {"remove": "2"}],
    ids=["put", "removed"],
)
def test_a_change_of_its_parent_at_the_same_time_does_not_undo_it(place, hiding, monkeypatch):
    place.build(FAMILY)
    during_next_edit(monkeypatch, lambda: place.change(**hiding))
    place.change([{"item_id": "1", "name": "customers"}])
    assert place.visible(STAFF) == {"1"}


def test_a_change_of_its_child_at_the_same_time_does_not_reveal_its_name(place, monkeypatch):
    place.build(FAMILY)
    during_next_edit(monkeypatch, lambda: place.change([{"item_id": "1", "groups": "hr"}]))
    place.change([{"item_id": "2", "name": "customers"}])
    assert not place.ranker().search(None, "merger", filters=STAFF).total
    assert ids(place.ranker().search(None, "merger")) == ["1", "2"]
