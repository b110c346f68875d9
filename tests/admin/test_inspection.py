"""What the console says of a search or a person must be true."""

import itertools
import math
from datetime import UTC, datetime

import pandas as pd
import pytest

from ddrerank.admin.inspection import Inspection
from ddrerank.admin.labels import Label
from ddrerank.admin.people import person, user_meant, users_like
from ddrerank.blend.tuning import Tuning
from ddrerank.features.users import KEPT_ITEMS
from tests.support.place import ids
from tests.support.samples import NOW, events, small_events, small_items


def words_of(placed):
    return {reason.label: reason.words for reason in placed.reasons}


@pytest.mark.parametrize("query", ["party", "CRM.Party", "paty adress", "card transaction zebra"])
def test_the_reasons_add_up_to_the_score_and_say_why_each_hit_leads(bank, query):
    ranker = bank.ranker()
    ranker.weights.set(rules=[("parent_id", "CRM_PL", 0.9), ("name", "Party_Address", 3)])
    hits = Inspection(ranker.services).trial("ana", query).personal
    served = ranker.search("ana", query).hits
    assert [hit.item.id for hit in hits] == [hit.id for hit in served]
    for hit, real in zip(hits, served, strict=True):
        total = sum(reason.points for reason in hit.reasons)
        assert total == pytest.approx(math.log(real.score), abs=0.03)
    for hit, following in itertools.pairwise(hits):
        assert hit.lead.points == pytest.approx(hit.points - following.points, abs=1e-3)
        assert sum(hit.lead.by_label.values()) == pytest.approx(hit.lead.points, abs=1e-2)


def test_each_user_is_shown_their_own_arm(ranker):
    users = [f"visitor{n}" for n in range(24)]
    for user in users:
        ranker.record(user, "hr.party_address")
    ranker.experiments.start("off", None)
    for user, draft in itertools.product(users, (None, Tuning(pins={"words": 1}))):
        trial, real = (
            Inspection(ranker.services, draft).trial(user, "party"),
            ranker.search(user, "party"),
        )
        assert (trial.experiment, trial.result.variant) == ("off", real.variant)
        assert trial.personal[0].item.id == real.hits[0].id
    assert {person(ranker.services, user).arm for user in users} == {"control", "variant"}


def test_a_drafts_moves_are_from_what_is_live(bank):
    ranker = bank.ranker()
    live = ids(ranker.search("ana", "party"))
    sinking = Tuning(rules=[{"column": "item_id", "value": live[0], "factor": 0.01}])
    trial = Inspection(ranker.services, sinking).trial("ana", "party")
    assert [(hit.item.id, hit.before) for hit in trial.personal[:2]] == [(live[1], 2), (live[2], 3)]
    assert (trial.compared[0].item.id, trial.compared[0].rank) == (live[0], None)


def test_reasons_claim_no_more_than_the_log_holds(folder):
    long_ago = datetime(2019, 3, 7, 23, 30, tzinfo=UTC)
    log = events(("ana", "crm.party", long_ago), ("ben", "crm.party", long_ago))
    folder.build(small_items(), log, action_weights={"click": 5})
    services = folder.ranker().services
    words = words_of(Inspection(services).trial("ana", "party").personal[0])
    assert words["own use"] == "used it with a total action weight of 5, last on 7 Mar 2019"
    assert words["parent"] == "last used its schema on 7 Mar 2019"
    assert "popularity" in words
    assert not any(claim in str(words) for claim in ("lately", "recent", "many people"))
    assert person(services, "ana").is_weighted


def test_numeric_ids_are_shown_and_found_by_name_and_a_cut_profile_says_so(folder):
    numbers = range(2, KEPT_ITEMS + 12)
    rows = [("1", "sales", ""), *((str(n), f"orders_{n}", "1") for n in numbers)]
    items = pd.DataFrame(rows, columns=["item_id", "name", "parent_id"])
    folder.build(items, events(("ben", "7", NOW), *(("ana", str(n), NOW) for n in numbers)))
    services = folder.ranker().services
    ana, ben = person(services, "ana"), person(services, "ben")
    assert ben.history[0].item == ben.recommended[0].item == Label("7", "orders_7", "sales")
    assert (ben.schemas[0].schema.name, ben.schemas[0].share) == ("sales", 1)
    assert (ana.is_profile_full, ana.kept_items, ben.is_profile_full) == (True, KEPT_ITEMS, False)
    assert Inspection(services).whereabouts("ben", "orders", "Orders_7").placed.rank == 1


def test_an_admin_can_ask_where_any_item_ranks_and_what_it_lacks(bank):
    ranker = bank.ranker()
    order, inspection = ids(ranker.search("ana", "party", size=500)), Inspection(ranker.services)
    assert inspection.whereabouts("ana", "party", order[200]).placed.rank == 201
    unmatched = inspection.whereabouts("ana", "party", "crm.branch")
    assert (unmatched.item.id, unmatched.placed, unmatched.lacks) == ("CRM.Branch", None, ["party"])
    assert inspection.whereabouts("ana", "the paty zebra", "CRM.Party").lacks == ["zebra"]
    several = inspection.whereabouts("ana", "party", "Branch")
    assert (several.item, {item.name for item in several.choices}) == (None, {"Branch"})


def test_users_are_found_in_any_case_and_as_soon_as_they_come(place):
    place.build(small_items(), small_events())
    ranker = place.ranker(log_searches=True)
    ranker.record("Newcomer", "hr.party")
    ranker.search(None, "party")
    ranker.services.shown.flush()
    assert users_like(ranker.services, "NEW") == ["Newcomer"]
    assert users_like(ranker.services, "")[:2] == ["Newcomer", "ana"]
    assert [user_meant(ranker.services, u) for u in ("ANA", "newcomer", "zed")] == [
        "ana",
        "Newcomer",
        "zed",
    ]
    ranker.forget("ANA")
    assert user_meant(ranker.services, "ANA") == "ANA"
