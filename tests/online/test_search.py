import math
import subprocess
import sys

import pandas as pd
import pytest

from ddrerank import InputError, NotBuiltError, personalized_search
from tests.support.place import ids
from tests.support.samples import NOW, ago, events, small_events, small_items


def test_each_user_gets_their_own_table_first(small):
    ana, ben = small.search("ana", "party"), small.search("ben", "party")
    assert (ids(ana)[0], ids(ben)[0]) == ("crm.party", "risk.party")
    assert (ana.personalized, ana.reason, ana.total) == (True, None, 9)
    assert ana.hits[0].source["groups"] == ["crm", "staff"]


@pytest.mark.parametrize(("user", "reason"), [("stranger", "no history"), (None, "no user")])
def test_others_get_the_popular_table_first(small, user, reason):
    result = small.search(user, "party")
    assert ids(result)[0] == "loans.party"
    assert not result.personalized
    assert reason in result.reason


def test_one_old_use_beats_a_table_that_everyone_uses(place):
    crowd = [(f"user{n}", "loans.party", ago(hours=h)) for n in range(15) for h in (1, 2, 3)]
    summary = place.build(small_items(), events(("ana", "hr.party", ago(days=900)), *crowd))
    assert not summary.fitted
    assert ids(place.ranker().search("ana", "party"))[0] == "hr.party"


def test_without_events_the_order_is_exact_name_then_name_then_description(place):
    place.build(small_items())
    found = ids(place.ranker().search("ana", "party"))
    assert found[:5] == ["crm.party", "hr.party", "loans.party", "risk.party", "crm.party_address"]
    assert found[-1] == "crm.CustomerInvoice"


@pytest.mark.parametrize(
    ("query", "first", "matching"),
    [
        ("party address", "crm.party_address", "exact"),
        ("PARTY_ADDRESS", "crm.party_address", "exact"),
        ("partyAddress", "crm.party_address", "exact"),
        ("partyaddress", "crm.party_address", "exact"),
        ("ucet KLIENTA", "crm.Účet_Klienta", "exact"),
        ("přehled", "crm.Účet_Klienta", "exact"),
        ("customer invoice", "crm.CustomerInvoice", "exact"),
        ("地址", "007", "exact"),
        ("NA", "007", "exact"),
        ("party addr", "crm.party_address", "prefix"),
        ("party adress", "crm.party_address", "fuzzy"),
        ("ivnoice", "crm.CustomerInvoice", "fuzzy"),
    ],
)
def test_identifiers_are_found_however_they_are_typed(small, query, first, matching):
    result = small.search("ana", query)
    assert (ids(result)[0], result.matching) == (first, matching)


@pytest.mark.parametrize(
    "query", ["", "  ", "*", "?*", "_exists_:name", "zzzz OR qqqq", '"}]', "\0"]
)
def test_query_text_is_never_syntax(small, query):
    assert small.search("ana", query).total == 0


def test_parent_and_name_beat_any_history_but_a_bare_name_does_not(place):
    rows = [
        ("crm.party", "party", "crm"),
        ("crm_old.party", "party", "crm_old"),
        ("party", "party", ""),
    ]
    rows += [("party.role", "role", "party"), ("crm_old.party_role", "party_role", "crm_old")]
    uses = [("ana", item, NOW) for item in ("crm_old.party", "crm_old.party_role")] * 20
    place.build(pd.DataFrame(rows, columns=["item_id", "name", "parent_id"]), events(*uses))
    ranker = place.ranker()
    ranker.weights.set({"frequency": 100})
    assert ids(ranker.search("ana", "crm.party"))[0] == "crm.party"
    assert ids(ranker.search("ana", "CRM party"))[0] == "crm.party"
    assert ids(ranker.search("ana", "party"))[0] == "crm_old.party"
    assert ids(ranker.search("ana", "party_role"))[0] == "crm_old.party_role"
    assert ids(ranker.search("ana", "party.role"))[0] == "party.role"


@pytest.mark.parametrize(
    ("filters", "found"),
    [
        ({"type": "view"}, {"crm.CustomerInvoice"}),
        ({"parent_id": ["hr", "nowhere"], "name": "party"}, {"hr.party"}),
        ({"groups": "risk"}, {"risk.party", "risk.party_address"}),
        ({"groups": {"none_of": ["staff"]}}, {"crm.CustomerInvoice"}),
        ({"Groups": {"any_of": ["hr", "crm"], "none_of": "crm"}}, {"hr.party", "hr.party_address"}),
        ({"groups": []}, set()),
    ],
)
def test_filters_decide_hits_and_total(small, filters, found):
    result = small.search("ana", "party", filters=filters, explain=True)
    assert (set(ids(result)), result.total) == (found, len(found))
    assert "crm.party" not in repr(result)


def test_a_hidden_exact_match_does_not_give_itself_away_by_stopping_looser_matching(place):
    place.build(
        pd.DataFrame({"item_id": ["1", "2"], "name": ["pay", "payroll"], "secret": [True, False]})
    )
    result = place.ranker().search(None, "pay", filters={"secret": False})
    assert (ids(result), result.matching) == (["2"], "prefix")


def test_explanations_multiply_out_to_the_score(small):
    for hit in small.search("ana", "party", explain=True).hits:
        why = hit.explanation
        product = why.text_score * math.prod(share.factor for share in why.signals.values())
        assert hit.score == pytest.approx(product, rel=1e-4)


def test_recommend_keeps_used_items_unless_they_are_excluded(small):
    assert set(ids(small.recommend("ana", size=2))) == {"crm.party", "crm.account"}
    result = small.recommend("ana", exclude=["crm.party"], filters={"type": "table"})
    assert "crm.party" not in ids(result)
    assert result.total == 11


def test_similar_answers_for_an_unopened_item_and_never_returns_its_inputs(small):
    nearest = set(ids(small.similar("hr.party_address", size=5)))
    assert nearest >= {"hr.party", "risk.party_address", "loans.party_address"}
    steered = ids(small.similar(["hr.party_address"], disliked="crm.party", size=50))
    assert not {"hr.party_address", "crm.party"} & set(steered)
    assert steered.index("crm.party_address") > steered.index("risk.party_address")


def test_at_hides_later_items(place):
    items = small_items().assign(created_at=ago(days=9))
    items.loc[items.item_id == "hr.party", "created_at"] = ago(days=1)
    place.build(items, small_events())
    ranker = place.ranker()
    assert "hr.party" not in ids(ranker.search("ana", "party", at=ago(days=2)))
    assert "hr.party" in ids(ranker.search("ana", "party", at=ago(days=1)))


def test_a_new_item_starts_as_popular_as_one_that_one_person_opened(place):
    ages = {"a.party": 400, "b.party": 14, "c.party": 0, "d.party": 400}
    created = [ago(days=days) for days in ages.values()]
    items = pd.DataFrame({"item_id": list(ages), "name": "party", "created_at": created})
    opened = {"user_id": ["ana"], "item_id": ["d.party"], "timestamp": [ago(days=0)]}
    place.build(items, pd.DataFrame(opened))
    hits = place.ranker().search(None, "party", explain=True).hits
    votes = {hit.id: math.expm1(hit.explanation.signals["popularity"].value) / 4 for hit in hits}
    expected = {"a.party": 0, "b.party": 0.5, "c.party": 1, "d.party": 1}
    assert votes == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: r.search("ana", "x" * 2001), "limit is 2,000"),
        (lambda r: r.search("ana", " ".join(map(str, range(65))), match="all"), "limit is 64"),
        (lambda r: r.search("ana", "party", match="most"), "'any' or 'all'"),
        (lambda r: r.search("ana", "\ud800"), "Unicode"),
        (lambda r: r.search("ana", None), "must be a string"),
        (lambda r: r.search(7, "party"), "user must be a string"),
        (lambda r: r.search("é" * 300, "party"), "512 bytes"),
        (lambda r: r.search("ana", "party", size=1001), "size"),
        (lambda r: r.search("ana", "party", offset=-1), "offset"),
        (lambda r: r.search("ana", "party", at="today"), "datetime"),
        (lambda r: r.search("ana", "party", filters={"grups": "hr"}), "Cannot select by 'grups'"),
        (lambda r: r.search("ana", "party", filters={"groups": None}), "must be a string"),
        (lambda r: r.search("ana", "party", filters={"groups": {"not": "hr"}}), "none_of"),
        (lambda r: r.similar("nothing"), "Unknown item"),
        (lambda r: r.similar([]), "at least one"),
        (lambda r: r.record("ana", ""), "item must hold"),
    ],
)
def test_bad_arguments_are_named(small, call, message):
    with pytest.raises(InputError, match=message):
        call(small)


def test_a_store_never_built_says_so(place):
    with pytest.raises(NotBuiltError, match="ddrerank build"):
        place.ranker().search("ana", "party")


def test_personalized_search_takes_its_store_from_the_settings(place, tmp_path):
    place.build(small_items(), small_events())
    (tmp_path / "ddrerank.toml").write_text(f'store = "{place.store}"\nname = "{place.name}"')
    assert ids(personalized_search("ben", "party", size=1)) == ["risk.party"]


def test_a_search_backend_loads_no_heavy_library(place):
    place.build(small_items(), small_events())
    program = f"""
import sys, ddrerank
ddrerank.Ranker({place.store!r}, {place.name!r}).search("ana", "party", explain=True)
print(*{{"pandas", "scipy", "torch", "tensorflow", "fastapi"}} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""
