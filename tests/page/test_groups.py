import pandas as pd
import pytest

from ddrerank import InputError
from tests.page.conftest import DAYS
from tests.support.place import ids


def sizes(result):
    return {hit.id: hit.group_size for hit in result.hits}


def test_shards_take_one_place_for_each_schema(page):
    result = page.search(None, "ga sessions", filters={"parent_id": "web"}, group=True)
    assert (sizes(result), result.total) == ({"web.GA_SESSIONS_20240112": len(DAYS)}, 1)
    for_ben = page.search("ben", "sessions", group=True).hits
    assert [(hit.source["parent_id"], hit.group_size) for hit in for_ben] == [
        ("ga", 12),
        ("web", 12),
    ]
    assert for_ben[0].id == "ga.GA_SESSIONS_20240103"


def test_the_shard_that_was_asked_for_holds_the_place(page):
    assert page.search(None, "web.GA_SESSIONS_20240105", group=True).hits[0].id.endswith("0105")


def test_versions_are_grouped_and_other_schemas_are_not(page):
    found = sizes(page.search(None, "orders", group=True))
    assert found == {"crm.orders": 2, "risk.orders": 1, "hr.orders": 1, "hr.order_lines": 1}


def test_the_rest_of_a_group_can_be_listed(page):
    (hit,) = page.suggest("ben", "ga_s", size=1, group=True).hits
    members = page.search("ben", "sessions", 100, filters={"$group": hit.group})
    assert sorted(ids(members)) == [f"ga.GA_SESSIONS_{day}" for day in DAYS]


def test_a_group_counts_only_what_is_allowed_and_chosen(page):
    names = {"name": [f"GA_SESSIONS_{day}" for day in DAYS[:2]], "parent_id": "web"}
    for argument in ("filters", "selected"):
        result = page.search(None, "sessions", group=True, **{argument: names})
        assert sizes(result) == {"web.GA_SESSIONS_20240102": 2}


def test_pages_of_groups_neither_repeat_nor_skip(page):
    pages = [page.recommend("ana", 3, offset, group=True) for offset in range(0, 21, 3)]
    hits = [hit for each in pages for hit in each.hits]
    assert len({hit.group for hit in hits}) == len(hits) == pages[0].total == 17
    assert sum(hit.group_size for hit in hits) == page.recommend("ana").total


def test_what_is_one_table(place):
    rows = [
        ("one.public.log_v9", "log_v9", "public"),
        ("one.public.log_v10", "log_v10", "public"),
        ("two.public.log_v9", "log_v9", "public"),
        ("model.shop.log.v1", "log", "mart"),
        ("model.shop.log.v2", "log", "mart"),
        ("1", "log_20240101", "raw"),
        ("2", "log_20240102", "raw"),
        ("3", "log_20240101", ""),
        ("4", "log_20240102", ""),
    ]
    place.build(pd.DataFrame(rows, columns=["item_id", "name", "parent_id"]))
    ranker = place.ranker()
    assert sizes(ranker.search(None, "log", group=True)) == sizes(
        ranker.recommend(None, group=True)
    )
    assert sizes(ranker.recommend(None, group=True)) == {
        "one.public.log_v10": 2,
        "two.public.log_v9": 1,
        "model.shop.log.v2": 2,
        "2": 2,
        "3": 1,
        "4": 1,
    }


def test_likeness_by_one_thing_alone(page):
    assert ids(page.similar("crm.clients_daily", by="use")) == ["crm.invoices"]
    assert ids(page.similar("crm.clients_daily", by="lineage")) == ["crm.orders"]
    assert "clients" in page.similar("crm.clients_daily", by="text").hits[0].id
    assert page.similar("crm.notes", by="use").hits == []
    with pytest.raises(InputError, match="'use' or 'text'"):
        page.similar("crm.notes", by="colour")


def test_likeness_by_lineage_needs_a_lineage(small):
    with pytest.raises(InputError, match="--lineage"):
        small.similar("crm.party", by="lineage")


def test_sizes_are_right_where_groups_are_too_many_to_count(store):
    names = [f"GA_SESSIONS_{day}" for day in DAYS]
    ranker, filters = store.ranker(count_up_to=1), {"name": [*names, "orders", "orders_v2"]}
    few = ranker.search(None, "sessions orders", 0, filters=filters, group=True)
    assert (few.total, few.total_is_exact) == (1, False)
    (hit,) = ranker.search(None, "crm orders sessions", 1, filters=filters, group=True).hits
    assert (hit.id, hit.group_size) == ("crm.orders", 2)
