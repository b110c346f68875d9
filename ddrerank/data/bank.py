"""A made-up bank: many schemas that repeat the same tables, and teams who each live in a few."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd

# The two people whom the demo shows, and the schema where each works most.
SHOWN_USERS = {"ana": "CRM", "ben": "RISK"}

_DOMAINS = {
    "CRM": ["Campaign", "Lead", "Complaint", "Contact_History"],
    "RISK": ["Exposure", "Credit_Rating", "Collateral", "Default_Event"],
    "CARDS": ["Card", "Card_Transaction", "Merchant", "Chargeback"],
    "LOANS": ["Loan", "Repayment_Schedule", "Interest_Rate", "Arrears"],
    "PAYMENTS": ["Payment", "Payment_Order", "Standing_Order", "Clearing_Batch"],
    "AML": ["Alert", "Sanctions_List", "Case_File", "Screening_Result"],
    "FINANCE": ["Ledger_Entry", "Cost_Centre", "Budget", "Balance_Sheet"],
    "TREASURY": ["Deal", "Position", "Yield_Curve", "Liquidity_Gap"],
}
_EVERYWHERE = {
    "Party": "A person or organisation that the bank deals with",
    "Party_Address": "Postal addresses of each party",
    "Party_Role": "The roles that a party plays in agreements",
    "Account": "Accounts and their balances",
    "Agreement": "Contracts between the bank and a customer",
    "Product": "What the bank sells",
    "Branch": "Offices and their regions",
    "Currency": "ISO currency codes",
}
_COUNTRIES = ("", "_CZ", "_SK", "_AT", "_PL")
_LAYERS = ("", "_STAGE", "_MART", "_ARCHIVE")
_ANALYSTS = 60
_DAYS = 120


def bank(seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Items and events. The log ends today."""
    items, rng = _items(), np.random.default_rng(seed)
    tables = items[items["type"] == "table"]
    homes = [domain + country for country in _COUNTRIES for domain in _DOMAINS]
    analysts = {f"analyst{n:02}": str(rng.choice(homes)) for n in range(_ANALYSTS)}
    logs = [_events(user, home, tables, rng) for user, home in (SHOWN_USERS | analysts).items()]
    return items, pd.concat(logs).sort_values("timestamp", ignore_index=True)


def _items() -> pd.DataFrame:
    rows = []
    for domain, own in _DOMAINS.items():
        described = _EVERYWHERE | {name: f"{name.replace('_', ' ')} records" for name in own}
        for schema in (domain + country + layer for country in _COUNTRIES for layer in _LAYERS):
            status = "deprecated" if schema.endswith("_ARCHIVE") else "current"
            rows.append((schema, schema, "", "schema", f"The {schema} data model", status))
            rows += [(f"{schema}.{n}", n, schema, "table", d, status) for n, d in described.items()]
    return pd.DataFrame(
        rows, columns=["item_id", "name", "parent_id", "type", "description", "status"]
    )


def _events(user: str, home: str, tables: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    schemas = tables["parent_id"]
    interest = 0.01 + 1.5 * schemas.str.startswith(f"{home}_") * schemas.str.count("_").rpow(0.5)
    interest += 25 * (schemas == home)
    interest *= np.where(tables["name"] == "Party", 4, rng.exponential(size=len(tables)))
    visits = int(rng.integers(10, 40))
    starts = np.repeat(rng.uniform(0, _DAYS, visits), rng.integers(1, 7, visits))
    opened = tables.sample(len(starts), replace=True, weights=interest, random_state=rng)
    searched = rng.random(len(opened)) < 0.6
    ago = pd.to_timedelta(starts + rng.uniform(0, 0.01, len(starts)), "D").round("s")
    return pd.DataFrame(
        {
            "user_id": user,
            "item_id": opened["item_id"].to_numpy(),
            "action": np.where(searched, "search", "click"),
            "query": np.where(searched, opened["name"].str.lower().str.split("_").str[0], ""),
            "timestamp": datetime.now(UTC).replace(microsecond=0) - ago,
        }
    )
