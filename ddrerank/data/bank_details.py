"""What a catalog knows of the made-up bank's tables: columns, owners, sizes, shards and lineage."""

import numpy as np
import pandas as pd

_COLUMNS = {
    "Party": "party_id legal_name birth_date tax_number segment",
    "Party_Address": "party_id street city postal_code country_code",
    "Party_Role": "party_id agreement_id role_type valid_from",
    "Account": "account_id iban balance currency_code branch_id",
    "Agreement": "agreement_id product_id signed_date customer_number",
    "Branch": "branch_id branch_name city region",
    "Currency": "currency_code currency_name exchange_rate",
}
_CLOSED_DOMAINS = {"AML": "compliance", "RISK": "risk"}
_OWNERS = {"CRM": "ana", "AML.Alert": "ana", "RISK": "ben"}  # By schema or by table.
_SHARDED_DAYS, _VERSIONS = 30, 3
_FLOWS = (("_STAGE", ""), ("", "_MART"), ("", "_ARCHIVE"))


def with_details(items: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    items = pd.concat([items, _editions()], ignore_index=True)
    is_table, schemas = items["type"] != "schema", items["parent_id"]
    domains = items["item_id"].str.extract("^([A-Z]+)")[0]
    is_closed = is_table & ~items["name"].isin(_COLUMNS) & domains.isin(_CLOSED_DOMAINS)
    owners = items["item_id"].map(_OWNERS).fillna(schemas.map(_OWNERS))
    sizes = np.random.default_rng(seed).lognormal(11, 3, len(items)).astype(int)
    return items.assign(
        type=items["type"].mask(is_table & schemas.str.endswith("_MART"), "view"),
        keywords=items["name"].where(is_table, "").map(_columns),
        owner=owners.fillna(domains.str.lower() + " team"),
        groups=domains.map(_CLOSED_DOMAINS).where(is_closed, "staff"),
        rows=pd.Series(sizes, dtype=object).where(is_table, None),
    )


def lineage_of(items: pd.DataFrame) -> pd.DataFrame:
    """A table is loaded through its staging schema, and feeds a mart and an archive."""
    tables = items.loc[items["parent_id"] != "", ["parent_id", "name"]].to_numpy().tolist()
    edges = pd.DataFrame(
        [
            (f"{schema}{later}.{name}", f"{schema}{earlier}.{name}")
            for schema, name in tables
            for earlier, later in _FLOWS
        ],
        columns=["item_id", "upstream_id"],
    )
    return edges[edges.isin(set(items["item_id"])).all(axis=1)]


def _columns(table: str) -> list[str]:
    usual = f"{table.lower()}_id account_id amount booking_date" if table else ""
    return _COLUMNS.get(table, usual).split()


def _editions() -> pd.DataFrame:
    days = pd.date_range("2026-01-01", periods=_SHARDED_DAYS).strftime("%Y%m%d")
    tables = [("PAYMENTS", f"Payment_Log_{day}", "One day of payment messages") for day in days]
    tables += [
        (schema, f"Party_Score_v{version + 1}", "How likely each party is to leave the bank")
        for schema in ("CRM_MART", "RISK_MART")
        for version in range(_VERSIONS)
    ]
    frame = pd.DataFrame(tables, columns=["parent_id", "name", "description"])
    ids = frame["parent_id"] + "." + frame["name"]
    return frame.assign(item_id=ids, type="table", status="current")
