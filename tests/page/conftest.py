from contextlib import closing

import pandas as pd
import pytest

from tests.conftest import STORES
from tests.support.samples import ago, events

FILLER = "Nothing of note is said in this part of the text. " * 8
DAYS = [f"202401{day:02}" for day in range(1, 13)]


def table(item_id, **columns):
    parent, _, name = item_id.rpartition(".")
    plain = {"type": "table", "owner": "cy", "groups": ["staff"], "description": "", "keywords": []}
    return {"item_id": item_id, "name": name, "parent_id": parent, **plain, **columns}


def warehouse():
    invoices = ["billing_address", "customer_id", "CustomerAddress", "total"]
    return pd.DataFrame(
        [
            table("crm.orders", rows="100", loaded="2024-01-31T18:00:00Z", owner="ana"),
            table("crm.orders_v2", rows="8999.5", loaded="2024-02-01", type="view"),
            table("risk.orders", rows="9000", groups=["risk", "staff", "risk"], type="view"),
            table("hr.orders", rows="n/a", groups=["hr"], created_at="2020-05-05"),
            table("hr.order_lines", rows=["5", "50000"], groups=["hr"], owner="ana", type=""),
            table("crm.clients_last_seen", description="When each client was last active"),
            table("crm.clients_last_sale"),
            table("crm.clients_daily"),
            table("crm.active_clients"),
            table("risk.clients_last_seen"),
            table("crm.sales_summary", description="Sums by date. The data is daily."),
            table("crm.CUSTOMERADDRESS"),
            table("crm.monthly_recurring_revenue"),
            table("crm.invoices", keywords=invoices, column_descriptions={"total": "With VAT"}),
            table("crm.notes", description=f"Refunds. {FILLER}Disputed refunds go here. {FILLER}"),
            table("crm.Straße_Účty", description="😀 e\u0301te\u0301 客户地址表 <b>bold</b>"),
            *(table(f"{schema}.GA_SESSIONS_{day}") for schema in ("ga", "web") for day in DAYS),
        ]
    )


def history():
    uses = [("ana", "risk.clients_last_seen", ago(days=1)), ("ana", "hr.orders", ago(days=2))]
    uses += [("ana", "crm.active_clients", ago(days=9))]
    uses += [("ben", "ga.GA_SESSIONS_20240103", ago(days=1))]
    together = ("crm.clients_daily", "crm.invoices")
    uses += [(f"user{n}", item, ago(days=n + 1)) for n in range(6) for item in together]
    return events(*uses)


@pytest.fixture(scope="package", params=STORES)
def store(request, new_place):
    lineage = pd.DataFrame({"item_id": ["crm.clients_daily"], "upstream_id": ["crm.orders"]})
    with closing(new_place(request.param)) as made:
        made.build(warehouse(), history(), lineage=lineage)
        yield made


@pytest.fixture(scope="package")
def page(store):
    return store.ranker()
