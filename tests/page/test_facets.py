import asyncio
import json
from collections import Counter
from datetime import UTC, date, datetime

import pandas as pd
import pytest

from ddrerank import AsyncRanker, InputError
from tests.page.conftest import table, warehouse
from tests.support.place import ids

ORDERS = {"crm.orders", "crm.orders_v2", "risk.orders", "hr.orders", "hr.order_lines"}


def test_facets_count_all_matches_most_frequent_first(page):
    result = page.search("ana", "orders", size=1, facets=["groups", "Type", "item_id"])
    assert list(result.facets["groups"].items()) == [("staff", 3), ("hr", 2), ("risk", 1)]
    assert list(result.facets["Type"].items()) == [("table", 2), ("view", 2)]
    assert result.facets["item_id"] == dict.fromkeys(ORDERS, 1)
    assert page.search("ana", "orders", facets="groups", facet_size=1).facets == {
        "groups": {"staff": 3}
    }


def test_a_facet_ignores_its_own_choice_but_no_other(page):
    selected = {"type": ["view"], "groups": ["hr", "risk"], "owner": []}
    result = page.search(None, "orders", facets=["type", "groups", "owner"], selected=selected)
    assert ids(result) == ["risk.orders"]
    assert result.facets == {
        "type": {"table": 1, "view": 1},
        "groups": {"staff": 2, "risk": 1},
        "owner": {"cy": 1},
    }


def test_a_choice_never_lifts_a_filter_on_the_same_column(page):
    both = {"groups": ["hr"]}
    result = page.search(None, "orders", filters=both, selected=both, facets=["groups"])
    assert result.facets == {"groups": {"hr": 2}}


def test_a_choice_that_leaves_nothing_can_still_be_changed(page):
    result = page.search("ana", "orders", selected={"type": "cube"}, facets=["type"])
    assert (result.total, result.facets) == (0, {"type": {"table": 2, "view": 2}})


@pytest.mark.parametrize("query", ["xqzzk", "", "?"])
def test_no_match_has_no_counts(page, query):
    assert page.search("ana", query, facets=["type"]).facets == {"type": {}}


def test_a_listing_has_facets_too(page):
    counted = page.recommend("ana", filters={"owner": {"none_of": "ana"}}, facets=["parent_id"])
    others = warehouse().query("owner != 'ana'")
    assert counted.facets["parent_id"] == Counter(others.parent_id)


def test_each_counted_value_finds_what_it_counted(page):
    for column, counts in page.recommend(None, facets=["rows", "name", "loaded"]).facets.items():
        for value, count in counts.items():
            assert page.recommend(None, selected={column: value}).total == count


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"rows": {"at_least": 100, "below": 9000}}, {"crm.orders", "crm.orders_v2"}),
        ({"rows": {"above": "100", "at_most": 9e3}}, {"crm.orders_v2", "risk.orders"}),
        ({"rows": {"above": 9000}}, {"hr.order_lines"}),
        ({"rows": {"above": 9000, "below": 10}}, set()),
        ({"rows": {"at_least": 100, "none_of": [9000, 5]}}, {"crm.orders", "crm.orders_v2"}),
        ({"rows": {"at_least": "1970-01-01"}}, set()),
        ({"owner": {"at_least": 0}}, set()),
        ({"loaded": {"at_most": "2024-01-31"}}, {"crm.orders"}),
        ({"loaded": {"above": date(2024, 1, 31)}}, {"crm.orders_v2"}),
        ({"loaded": {"below": "2024-01-31T19:00:00+01:00"}}, set()),
        ({"created_at": {"below": datetime(2021, 1, 1, tzinfo=UTC)}}, {"hr.orders"}),
        (
            {"$or": [{"owner": "ana"}, {"groups": ["risk"]}]},
            {"crm.orders", "hr.order_lines", "risk.orders"},
        ),
        (
            {"$or": [{"owner": "ana", "rows": {"below": 10}}, {"groups": {"none_of": "staff"}}]},
            {"hr.orders", "hr.order_lines"},
        ),
        ({"$or": [{"groups": []}]}, set()),
        (
            {"$and": [{"$or": [{"owner": "ana"}, {"type": "view"}]}, {"$or": [{"groups": "hr"}]}]},
            {"hr.order_lines"},
        ),
    ],
)
def test_ranges_and_alternatives(page, filters, expected):
    assert set(ids(page.search("ana", "orders", filters=filters))) == expected
    assert set(ids(page.recommend("ana", 100, filters=filters))) & ORDERS == expected


@pytest.mark.parametrize(
    "filters",
    [
        *({"$or": branches} for branches in ([], [{}], [None], {"owner": "ana"}, "owner", None)),
        {"$or": [{"owner": "ana"}, {"colour": "red"}]},
        {"$or": [{"owner": "ana"}] * 33},
        {"$and": []},
        {"$not": [{"owner": "ana"}]},
        *({"rows": {"below": x}} for x in (None, "many", True, float("nan"), float("inf"), [1])),
        {"rows": {"gte": 1}},
        {"rows": {"above": 1, "below": "2024-01-01"}},
        {"loaded": {"above": "31/01/2024"}},
        {"created_at": "2020-05-05"},
    ],
)
def test_a_malformed_filter_is_an_error(page, filters):
    for argument in ("filters", "selected"):
        with pytest.raises(InputError):
            page.search("ana", "orders", **{argument: filters})


def test_a_filter_that_holds_itself_is_an_error(page):
    filters = {"$or": []}
    filters["$or"].append(filters)
    with pytest.raises(InputError, match="branches"):
        page.search("ana", "orders", filters=filters)


@pytest.mark.parametrize("facets", [["description"], ["colour"], [None], ["$group"]])
def test_a_facet_must_be_a_filterable_column(page, facets):
    with pytest.raises(InputError):
        page.search("ana", "orders", facets=facets)


def test_only_a_filter_that_cannot_be_walked_around_counts_for_access(store):
    ranker = store.ranker(access_columns=["groups", "owner"])
    mine = {"$or": [{"owner": "ana"}, {"groups": ["risk"]}]}
    assert ranker.search("ana", "orders", filters=mine).total == 3
    for unsafe in (
        {"selected": mine},
        {"filters": {"$or": [{"owner": "ana", "groups": "hr"}, {"type": "view"}]}},
        {"filters": {"$or": [{"owner": "ana"}]}},
    ):
        with pytest.raises(InputError, match="for access"):
            ranker.search("ana", "orders", **unsafe)


def test_a_column_that_comes_after_the_build_is_counted_and_compared(place):
    place.build(warehouse())
    place.change([table("crm.new", **{"a.b": "2024-01-01", "size": 16_777_217})])
    ranker = place.ranker()
    assert ranker.recommend(None, facets=["a.b"]).facets == {"a.b": {"2024-01-01": 1}}
    for filters in ({"size": {"above": 16_777_216}}, {"a.b": {"at_most": "2024-01-01"}}):
        assert ids(ranker.recommend(None, filters=filters)) == ["crm.new"]


def test_a_catalog_may_have_hundreds_of_columns(cluster):
    cluster.build(warehouse()[:2].join(warehouse()[["rows"] * 600].set_axis(range(600), axis=1)))
    assert cluster.ranker().recommend(None, filters={"599": {"below": 101}}).total == 1


def test_the_command_and_async_calls_agree(store, page):
    either = json.dumps({"$or": [{"owner": "ana"}, {"type": "view"}]})
    options = [
        "--facet",
        "type",
        "--select",
        "type=view",
        "--filter",
        "rows<9000",
        "--filter",
        either,
    ]
    printed = store.run("search", "ana", "orders", *options, "--highlight").stdout
    assert "crm.[orders]_v2" in printed
    assert "type: table (1), view (1)\n1 found" in printed

    async def asked():
        async with AsyncRanker(store.store, store.name) as ranker:
            return await ranker.suggest("ana", "cl")

    suggested = json.loads(store.run("suggest", "ana", "cl", "--json").stdout)["hits"]
    assert [hit["id"] for hit in suggested] == ids(asyncio.run(asked()))
    assert ids(asyncio.run(asked())) == ids(page.suggest("ana", "cl"))


def test_a_range_reads_each_column_by_its_own_decimal_mark(place, tmp_path):
    rows = ["item_id;name;gb;rows", "a;a;1,250;1,250", "b;b;0,5;350", "c;c;1.200,5;1,200,000"]
    (tmp_path / "items.csv").write_text("\n".join(rows))
    place.build(tmp_path / "items.csv")
    place.change([{"item_id": "a", "cost": "2,125"}, {"item_id": "b", "cost": "2,5"}])

    assert place.visible({"gb": {"above": 0.4, "at_most": 1.25}}) == {"a", "b"}
    assert place.visible({"gb": {"at_least": 1200.5}}) == {"c"}
    assert place.visible({"rows": {"at_least": 1250}}) == {"a", "c"}
    assert place.visible({"cost": {"below": 2.2}}) == {"a"}


@pytest.mark.parametrize(
    ("cells", "large"),
    [
        (["1.200", "350", "15.432"], {"a", "c"}),
        (["１.２００", "３５０", "15.432"], {"a", "c"}),
        (["1.200", "350.000", "0"], set()),
        (["1.200", "350", "0.125"], set()),
    ],
)
def test_a_point_in_a_column_of_whole_numbers_marks_thousands(place, cells, large):
    place.build(pd.DataFrame({"item_id": list("abc"), "name": "party", "rows": cells}))
    assert place.visible({"rows": {"at_least": 1000}}) == large
