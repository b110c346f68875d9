"""Small made-up catalogs and logs."""

import math
from datetime import UTC, datetime, timedelta
from functools import cache

import pandas as pd

from ddrerank.data.bank import bank

NOW = datetime.now(UTC).replace(microsecond=0)
SCHEMAS = ("crm", "risk", "loans", "hr")


def ago(**time):
    return NOW - timedelta(**time)


def small_items():
    tables = {
        "party": "People and firms",
        "party_address": "Where they live",
        "account": "Balances",
    }
    rows = [(schema, schema, "", "schema", "", [schema]) for schema in SCHEMAS]
    rows += [
        (f"{schema}.{name}", name, schema, "table", description, [schema, "staff"])
        for schema in SCHEMAS
        for name, description in tables.items()
    ]
    rows += [
        ("crm.Účet_Klienta", "Účet_Klienta", "crm", "view", "Přehled účtů", []),
        ("crm.CustomerInvoice", "CustomerInvoice", "crm", "view", "Bills sent to a party", []),
        ("007", "NA", "hr", "view", "客户地址", []),
    ]
    columns = ["item_id", "name", "parent_id", "type", "description", "groups"]
    return pd.DataFrame(rows, columns=columns)


def events(*rows):
    """Each row is a user, an item and a time."""
    return pd.DataFrame(list(rows), columns=["user_id", "item_id", "timestamp"])


def small_events():
    uses = [("ana", "crm.party")] * 2 + [("ana", "crm.account"), ("ben", "risk.party")]
    uses += [(f"user{n}", "loans.party") for n in range(6)]
    return events(*((user, item, ago(days=3, hours=n)) for n, (user, item) in enumerate(uses)))


bank_frames = cache(bank)


def times_used(ranker, user, item, at=None):
    """How many uses the served score counts."""
    (hit,) = ranker.recommend(user, filters={"item_id": item}, explain=True, at=at).hits
    return round(math.expm1(hit.explanation.signals["frequency"].value), 2)
