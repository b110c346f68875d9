"""Names pasted from SQL, and how far history may move a match."""

from contextlib import closing

import pandas as pd
import pytest

from tests.conftest import STORES
from tests.support.place import ids
from tests.support.samples import NOW, events

ITEMS = [
    ("prod.sales.orders", "orders", "sales"),
    ("dev.sales.orders", "orders", "sales"),
    ("sales.orders", "orders", "sales"),
    ("prod.sales.orders_daily", "orders_daily", "sales"),
    ("model.shop.stores", "stores", "marts"),
    ("prod.sales.stores", "stores", "sales"),
    ("4711", "Ledger", "fin"),
    ("fin.ledger_4711", "ledger_4711", "fin"),
    ("flat", "flat", ""),
    ("fin.flat_rates", "flat_rates", "fin"),
    ("dw.client_order_lines", "client_order_lines", "dw"),
    ("dw.client_order_lines_hist", "client_order_lines_hist", "dw"),
    ("dw.clients_daily", "clients_daily", "dw"),
    ("dw.clients_daily_v2", "clients_daily_v2", "dw"),
    ("ops.crashes_daily_v1", "crashes_daily_v1", "ops"),
    ("hr.layoffs", "layoffs", "hr"),
    ("secret.HrLayoffs", "HrLayoffs", "secret"),
]
FAVOURITES = [
    *("dev.sales.orders", "prod.sales.orders_daily", "prod.sales.stores", "fin.ledger_4711"),
    *("fin.flat_rates", "dw.client_order_lines_hist", "dw.clients_daily_v2", "secret.HrLayoffs"),
]


def frame(rows):
    return pd.DataFrame(rows, columns=["item_id", "name", "parent_id"])


@pytest.fixture(scope="module", params=STORES)
def warehouse(request, new_place):
    with closing(new_place(request.param)) as place:
        place.build(frame(ITEMS), events(*[("ana", item, NOW) for item in FAVOURITES] * 5))
        yield place.ranker()


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("prod.sales.orders", "prod.sales.orders"),
        ('"PROD"."SALES"."ORDERS";', "prod.sales.orders"),
        ("`my-project.prod.sales.orders`", "prod.sales.orders"),
        ("[sales].[orders]", "sales.orders"),
        ("analytics.marts.stores", "model.shop.stores"),
        ("shop.stores", "model.shop.stores"),
        ("model.shop.stores", "model.shop.stores"),
        ("marts stores", "model.shop.stores"),
        ("warehouse.public.flat", "flat"),
        ("4711", "4711"),
        ("client order lines", "dw.client_order_lines"),
        ("CLIENTORDERLINES", "dw.client_order_lines"),
        ("crashes daily", "ops.crashes_daily_v1"),
    ],
)
def test_no_history_overrules_the_query(warehouse, query, first):
    assert ids(warehouse.search("ana", query))[0] == first


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("orders", "dev.sales.orders"),
        ("other.sales.orders", "dev.sales.orders"),
        ("clients daily", "dw.clients_daily_v2"),
        ("client order", "dw.client_order_lines_hist"),
    ],
)
def test_history_chooses_among_good_matches(warehouse, query, first):
    assert ids(warehouse.search("ana", query))[0] == first


def test_two_words_name_an_item_outright_unless_a_visible_one_is_called_so(warehouse):
    for _ in range(2):  # The second round starts from the other guess.
        for offset in (0, 1):
            open_only = warehouse.search(
                "ana", "hr layoffs", filters={"parent_id": ["hr"]}, explain=True
            )
            assert "named_outright" in open_only.hits[0].explanation.text
            both = ids(warehouse.search("ana", "hr layoffs", offset=offset))
            assert both == ["secret.HrLayoffs", "hr.layoffs"][offset:]
