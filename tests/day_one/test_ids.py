"""Events find their item and their user, however the log spells them."""

import re

import pandas as pd
import pytest

from ddrerank import BuildRefusedError, InputError
from ddrerank.config import ItemSource
from ddrerank.pipeline.inputs import read_items
from tests.support.place import ids
from tests.support.samples import ago, events, small_events, small_items, times_used

ITEMS = pd.DataFrame(
    [
        ("prod.crm.party", "party", "prod.crm", ["prod.crm.client", "urn:7"]),
        ("prod.risk.party", "party", "prod.risk", []),
        ("prod.ga.events", "events", "prod.ga", []),
        ("prod.ga.hits_*", "hits_*", "prod.ga", []),
        ("prod.ga.events_20260101", "events_20260101", "prod.ga", []),
        ("42", "orders", "shop", []),
        ("shop", "shop", "", []),
        ("Twin.A", "A", "Twin", []),
        ("twin.a", "a", "twin", []),
    ],
    columns=["item_id", "name", "parent_id", "aliases"],
)
MEANT = {
    "PROD.CRM.PARTY": "prod.crm.party",
    '"prod"."crm"."Party"': "prod.crm.party",
    "`prod:crm.party`": "prod.crm.party",
    "[crm].[party]": "prod.crm.party",
    "account.prod.crm.party": "prod.crm.party",
    "crm.client": "prod.crm.party",
    "urn:7": "prod.crm.party",
    "ga.events_20260311": "prod.ga.events",
    "ga.events$20260311": "prod.ga.events",
    "ga.events_p2026_03": "prod.ga.events",
    "GA.EVENTS_20260101": "prod.ga.events_20260101",
    "ga.hits_20260311": "prod.ga.hits_*",
    "db.shop.orders": "42",
    "orders": "42",
    "twin.a": "twin.a",
}
AMBIGUOUS, UNKNOWN = ["party", "TWIN.A"], ["dev.crm.party", "hr.party", "db.x.shop", "crm.par_ty"]


def log(*uses):
    return events(*((user, item, ago(days=1)) for user, item in uses))


def test_only_the_one_item_that_fits_is_found():
    found = read_items(ITEMS, ItemSource(), store=None).catalog.resolve(
        [*MEANT, *AMBIGUOUS, *UNKNOWN]
    )
    assert found.items | {"twin.a": "twin.a"} == MEANT
    assert found.ambiguous == set(AMBIGUOUS)


@pytest.mark.parametrize("way", ["exported", "recorded"])
def test_an_event_counts_for_that_item(place, way):
    given = [*MEANT, *AMBIGUOUS, *UNKNOWN]
    summary = place.build(
        ITEMS, log(*zip(given, given, strict=True)) if way == "exported" else None
    )
    ranker = place.ranker()
    for each in given if way == "recorded" else ():
        ranker.record(each, each)
    for each in given:
        used = {item for item in ITEMS.item_id if times_used(ranker, each, item)}
        assert used == {MEANT[each]} if each in MEANT else not used
    if way == "exported":
        assert summary.skipped == {"ambiguous item": 2, "unknown item": 4}


def test_an_alias_carries_history_across_a_rename_and_still_finds_the_table(place, ranker):
    ranker.record("eva", "hr.account")
    renamed = small_items().assign(aliases=lambda items: items.item_id)
    renamed.loc[renamed.item_id == "hr.account", ["item_id", "name"]] = "hr.ledger", "ledger"
    place.build(renamed, small_events())
    assert times_used(place.ranker(), "eva", "hr.ledger") == 1
    for user, query in (("eva", "account"), (None, "hr.account")):
        assert ids(place.ranker().search(user, query))[0] == "hr.ledger"


def test_a_build_whose_events_find_no_items_is_refused_and_shows_why(folder):
    uses = [("ana", f"urn-{n % 3}-crm-party") for n in range(100)]
    with pytest.raises(BuildRefusedError, match=r"1 of the 101.*'urn-0-crm-party'.*'crm\.party'"):
        folder.build(small_items(), log(*uses, ("ana", "hr")))
    summary = folder.build(small_items(), log(*uses, *[("ana", "hr")] * 3))
    assert summary.unmatched[0] == ("urn-0-crm-party", 34, "crm.party")


def test_addresses_that_differ_in_case_are_one_user_and_other_ids_are_pointed_out(place):
    uses = log(*((user, "hr.party") for user in ("Ana@X.org", "ana@x.org", "BEN", "ben")))
    assert place.build(small_items(), uses).users_alike == [["BEN", "ben"]]
    ranker = place.ranker()
    ranker.record("ANA@X.ORG", "hr.party")
    assert [times_used(ranker, user, "hr.party") for user in ("ana@X.org", "ben")] == [3, 1]
    assert not place.build(small_items(), uses, ignore_user_case=True).users_alike
    assert times_used(place.ranker(), "Ben", "hr.party") == 2


STAFF = pd.DataFrame({"user_id": ["ana"], "aliases": ["ASMITH; Ana@X.org"]})


def test_a_persons_aliases_share_one_history_and_one_erasure(place):
    uses = log(("ASMITH", "hr.party"), ("ana@x.org", "hr.party"))
    place.build(small_items(), uses)
    place.ranker().record("ASMITH", "hr.party")
    place.build(small_items(), uses, users=STAFF)
    ranker = place.ranker()
    ranker.record("ANA@x.org", "hr.party")
    assert {times_used(ranker, user, "hr.party") for user in ("ana", "ASMITH")} == {4}
    assert ranker.opt_out("ana").recorded_events == 2
    ranker.record("ASMITH", "hr.party")
    for users in (STAFF, None):
        assert not re.search(r"ASMITH|x\.org", place.everything_stored())
        place.build(small_items(), uses, users=users)
    assert not place.ranker().search("ASMITH", "party").personalized


def test_an_erasure_outlasts_the_joining_of_ids_until_the_person_opts_in(place):
    uses = log(("ASMITH", "hr.party"), ("ana", "hr.party"))
    place.build(small_items(), uses)
    place.ranker().opt_out("ASMITH")
    assert place.build(small_items(), uses, users=STAFF).skipped == {"erased": 2}
    assert place.ranker().search("ana", "party").reason == "the user has opted out"
    place.ranker().opt_in("ana")
    place.ranker().record("ASMITH", "hr.account")
    assert place.build(small_items(), uses, users=STAFF).events_used == 1


def test_an_id_of_two_people_is_refused(folder):
    staff = pd.DataFrame({"user_id": ["ana", "anna"], "aliases": "a"})
    with pytest.raises(InputError, match="row 2: 'a' is an id of both"):
        folder.build(small_items(), users=staff)


@pytest.mark.parametrize("item_id", [["db", "Schema", "table"], "{db}://{schema}/{table}"])
def test_counts_without_times_and_ids_from_several_columns(folder, item_id):
    rows = {
        "db": "hive",
        "schema": ["hr", "crm", "risk"],
        "table": "party",
        "read_count": [40, 2, 0],
    }
    pd.DataFrame(rows).assign(user_id="ana").to_csv("usage.csv")
    folder.build(small_items(), usage := {"path": "usage.csv", "columns": {"item_id": item_id}})
    ranker = folder.ranker()
    assert [times_used(ranker, "ana", f"{s}.party") for s in rows["schema"]] == [40, 2, 0]
    ranker.forget("ana")
    ranker.opt_in("ana")
    assert folder.build(small_items(), usage).events_used == 0
