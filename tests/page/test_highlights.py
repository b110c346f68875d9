from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ddrerank.matching.highlighter import PASSAGE_CHARACTERS
from tests.page.conftest import warehouse
from tests.support.samples import ago


def hit_for(ranker, query, item, user=None):
    (hit,) = ranker.search(user, query, filters={"item_id": item}, highlight=True).hits
    return hit


def marked(hit, column):
    return [hit.source[column][start:end] for start, end in hit.highlights.get(column, ())]


@pytest.mark.parametrize(
    ("query", "item", "column", "expected"),
    [
        ("client seen", "crm.clients_last_seen", "name", ["clients", "seen"]),
        ("clients", "crm.clients_last_seen", "description", ["client"]),
        ("cleints dai", "crm.clients_daily", "name", ["clients", "daily"]),
        ("clientsdaily", "crm.clients_daily", "name", ["clients", "daily"]),
        ("crm orders", "crm.orders", "parent_id", ["crm"]),
        ("address", "crm.CUSTOMERADDRESS", "name", ["ADDRESS"]),
        ("mrr", "crm.monthly_recurring_revenue", "name", ["monthly_recurring_revenue"]),
        ("the date by sums", "crm.sales_summary", "description", ["Sums", "date"]),
        ("strasse ucty", "crm.Straße_Účty", "name", ["Straße", "Účty"]),
        ("ete bold", "crm.Straße_Účty", "description", ["e\u0301te\u0301", "bold"]),
        ("客户地址", "crm.Straße_Účty", "description", ["客户地址"]),
    ],
)
def test_what_matched_is_marked(page, query, item, column, expected):
    assert marked(hit_for(page, query, item), column) == expected


def test_a_synonym_is_marked(page):
    page.weights.set(synonyms={"bills": ["invoices"]})
    hit = hit_for(page, "bills", "crm.invoices")
    page.weights.reset(text=True)
    assert marked(hit, "name") == ["invoices"]


def test_the_passage_is_where_most_of_the_query_is(page):
    hit = hit_for(page, "disputed refunds", "crm.notes")
    (start, end), text = hit.passage, hit.source["description"]
    assert "Disputed refunds" in text[start:end]
    assert end - start <= PASSAGE_CHARACTERS
    assert text[start - 1] == text[end] == " "
    assert hit_for(page, "notes", "crm.notes").passage[0] == 0
    assert hit_for(page, "orders", "crm.orders").passage is None


def test_a_hit_names_the_columns_that_matched_best_first(page):
    hit = hit_for(page, "customer address", "crm.invoices")
    assert (hit.columns[0], len(hit.columns)) == ("CustomerAddress", 3)
    assert hit_for(page, "vat", "crm.invoices").columns == ["total"]
    assert not page.search(None, "customer address").hits[0].highlights


def test_the_columns_that_a_user_has_read_come_first(place):
    statement = "select BILLING_ADDRESS from crm.invoices"
    log = pd.DataFrame([{"user_id": "ana", "statement": statement, "timestamp": ago(days=1)}])
    log.to_csv("history.csv", index=False)

    Path("ddrerank.toml").write_text('[events]\nformat = "statements"\n')
    place.build(warehouse(), "history.csv")
    hit = hit_for(place.ranker(), "customer address", "crm.invoices", "ana")
    assert hit.columns == ["billing_address", "CustomerAddress", "customer_id"]


@settings(max_examples=60)
@given(
    st.lists(
        st.sampled_from(
            ["stra", "ß", "é", "客", "地址", "b", "<b>", "😀", "cli", "2024", "the", "_", "ordr"]
        ),
        max_size=4,
    )
)
def test_spans_lie_in_order_inside_their_text(page, words):
    for hit in page.search(None, " ".join(words), highlight=True).hits:
        for column, spans in hit.highlights.items():
            edges = [edge for span in spans for edge in span]
            assert edges == sorted(edges)
            assert edges[-1] <= len(hit.source[column])
            assert all(marked(hit, column))
