from itertools import pairwise

import pytest

from tests.page.conftest import history, warehouse
from tests.support.place import ids


def test_the_users_own_come_first_from_the_first_letter(page):
    own = {"risk.clients_last_seen", "crm.active_clients"}
    for typed in ("c", "CL", "cli", "clients"):
        assert set(ids(page.suggest("ana", typed))[:2]) == own
        assert ids(page.suggest(None, typed))[0] == "crm.clients_daily"


@pytest.mark.parametrize("name", ["clients last seen", "clients_last_seen", "GA_SESSIONS_20240103"])
def test_each_letter_only_narrows_the_list(page, name):
    lists = [ids(page.suggest("ben", name[:end], 100)) for end in range(1, len(name) + 1)]
    for earlier, later in pairwise(lists):
        assert later
        assert set(later) <= set(earlier)


def test_a_last_letter_completes_a_word(page):
    assert ids(page.suggest("ana", "clients last s")) == [
        "risk.clients_last_seen",
        "crm.clients_last_seen",
        "crm.clients_last_sale",
    ]


def test_a_schema_may_be_typed_first(page):
    assert ids(page.suggest(None, "risk.o")) == ["risk.orders"]
    assert ids(page.suggest(None, "hr ord")) == ["hr.orders", "hr.order_lines"]


@pytest.mark.parametrize(
    ("typed", "item"), [("invocies", "crm.invoices"), ("客", "crm.Straße_Účty")]
)
def test_what_completes_no_name_is_searched_for(page, typed, item):
    for _ in ("with the profile read", "and with it cached"):
        assert ids(page.suggest("ana", typed))[0] == item


def test_suggestions_can_be_marked(page):
    assert page.suggest(None, "clients d", highlight=True).hits[0].highlights["name"] == [
        (0, 7),
        (8, 13),
    ]


def test_nothing_typed_gives_the_recent_items_latest_first(place):
    place.build(warehouse(), history())
    ranker, before = place.ranker(), ["risk.clients_last_seen", "hr.orders", "crm.active_clients"]
    assert ids(ranker.suggest("ana")) == before
    place.ranker().record("ana", "crm.notes")
    assert ids(ranker.suggest("ana", " ")) == ["crm.notes", *before]
    assert ids(ranker.suggest("ana", filters={"groups": "hr"})) == ["hr.orders"]
    assert ranker.suggest("newcomer").hits == ranker.suggest(None).hits == []
