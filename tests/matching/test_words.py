"""However people type, they find their table: on both stores, with no setting and no history."""

import random
import string
from contextlib import closing

import pandas as pd
import pytest

from tests.conftest import STORES
from tests.support.place import ids

# An id, a description and the columns. The id's last part is the name, and the rest its parent.
CATALOG = [
    ("billing.stg_shop__dispute", "", []),
    ("billing.monthly_recurring_revenue", "One row for each customer and month", []),
    ("billing.PayPalFees", "", []),
    ("billing.paypal_refunds", "", []),
    ("billing.categories", "", []),
    ("billing.payments", "", ["client_id", "amount"]),
    ("billing.client_notes", "", ["note_id", "client_name"]),
    ("billing.acct_bal", "", []),
    ("billing.txn_log", "", []),
    ("crm.customer", "", []),
    ("crm.tickets", "Free text from the cust desk about a suplier", []),
    ("crm.supplier", "", []),
    ("crm.department", "", []),
    ("crm.dau", "", []),
    ("crm.erc20_transfers", "", []),
    ("ERP.VENDORLOCATION", "", []),
    ("ERP.STOCKLEVEL", "", []),
    ("ERP.pnl", "Profit & Loss", []),
    ("ERP.outcomes", "Each loss that was made, and what profit remained", []),
    ("cz.faktura", "Vystavené doklady zákazníků", []),
    ("de.Lieferantenrechnungen", "", []),
    ("cn.a", "账户与客服", []),
    ("cn.b", "客户信息表", []),
    ("jp.a", "北京などの都市", []),
    ("jp.b", "京都の売上データ", []),
    ("kr.a", "정산 보고", []),
    ("kr.b", "고객정보를 저장", []),
    *((f"logs.{topic}_daily", "", []) for topic in ("crashes", "clients", "visits", "installs")),
    *((f"logs.shard{number}_daily", "", []) for number in range(30)),
]


@pytest.fixture(scope="module", params=STORES)
def shop(request, new_place):
    rows = [(item, *item.split(".")[::-1], text, columns) for item, text, columns in CATALOG]
    names = ["item_id", "name", "parent_id", "description", "keywords"]
    with closing(new_place(request.param)) as place:
        place.build(pd.DataFrame(rows, columns=names))
        yield place.ranker()


@pytest.mark.parametrize(
    ("query", "first", "matching"),
    [
        ("disputes", "billing.stg_shop__dispute", "exact"),
        ("category", "billing.categories", "exact"),
        ("faktury", "cz.faktura", "fuzzy"),
        ("zakaznika", "cz.faktura", "fuzzy"),
        ("monthly recurring revenue by customer", "billing.monthly_recurring_revenue", "exact"),
        ("monthly recurring revenue forecast", "billing.monthly_recurring_revenue", "partial"),
        ("Which table has the fees that we paid to PayPal?", "billing.PayPalFees", "partial"),
        ("monthly rec", "billing.monthly_recurring_revenue", "prefix"),
        ("paypal r", "billing.paypal_refunds", "prefix"),
        ("dep", "crm.department", "prefix"),
        ("departmnet", "crm.department", "fuzzy"),
        ("epartment", "crm.department", "fuzzy"),
        ("dept", "crm.department", "fuzzy"),
        ("pymts", "billing.payments", "fuzzy"),
        ("account balance", "billing.acct_bal", "fuzzy"),
        ("transactions", "billing.txn_log", "fuzzy"),
        ("mrr", "billing.monthly_recurring_revenue", "fuzzy"),
        ("daily active users", "crm.dau", "fuzzy"),
        ("stock level", "ERP.STOCKLEVEL", "exact"),
        ("stock levels", "ERP.STOCKLEVEL", "exact"),
        ("location", "ERP.VENDORLOCATION", "fuzzy"),
        ("Rechnung", "de.Lieferantenrechnungen", "fuzzy"),
        ("recurringrevenue", "billing.monthly_recurring_revenue", "exact"),
        ("recurringreve", "billing.monthly_recurring_revenue", "prefix"),
        ("erc 20", "crm.erc20_transfers", "exact"),
        ("erc20transfers", "crm.erc20_transfers", "exact"),
        ("client_id", "billing.payments", "exact"),
        ("profit and loss", "ERP.pnl", "exact"),
        ("%disputes*", "billing.stg_shop__dispute", "exact"),
        ("客户", "cn.b", "exact"),
        ("京都", "jp.b", "exact"),
        ("データ", "jp.b", "exact"),
        ("정보", "kr.b", "exact"),
        ("表", "cn.b", "exact"),
    ],
)
def test_the_table_that_was_meant_comes_first(shop, query, first, matching):
    result = shop.search(None, query, explain=True)
    assert (ids(result)[0], result.matching) == (first, matching)
    assert result.hits[0].score == pytest.approx(result.hits[0].explanation.score, rel=1e-3)


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("cust", {"crm.tickets", "crm.customer"}),
        ("suplier", {"crm.tickets", "crm.supplier"}),
        ("paypal", {"billing.paypal_refunds", "billing.PayPalFees"}),
        ("客户", {"cn.b", "cn.a"}),
    ],
)
def test_a_better_match_never_hides_a_looser_one(shop, query, found):
    assert set(ids(shop.search(None, query))) >= found


@pytest.mark.parametrize(
    "query", ["PayPal", "payPalFees", "StockLevel", "clientID", "crashesDaily"]
)
def test_case_changes_nothing(shop, query):
    results = [shop.search(None, each) for each in (query, query.lower(), query.upper())]
    assert results[0].total
    assert results[0] == results[1] == results[2]


def test_a_rare_word_counts_for_more_and_a_common_one_alone_is_no_match(shop):
    assert ids(shop.search(None, "daily disputes")) == ["billing.stg_shop__dispute"]
    assert shop.search(None, "daily").total == 34


def test_nonsense_finds_nothing_even_beside_stop_words(shop):
    rng = random.Random(0)
    made_up = [
        "".join(rng.choices(string.ascii_lowercase, k=rng.randint(5, 12))) for _ in range(60)
    ]
    for query in [*made_up, "the qzxv of each", "purple giraffe", "x9k7"]:
        result = shop.search(None, query)
        assert (query, result.total, result.matching) == (query, 0, None)


def test_match_all_requires_every_word_in_some_form(shop):
    assert ids(shop.search(None, "crash dail", match="all")) == ["logs.crashes_daily"]
    for query in ("crashes clients", "crashes qzxv"):
        assert (
            shop.search(None, query).total > 0,
            shop.search(None, query, match="all").total,
        ) == (True, 0)


@pytest.mark.parametrize("match", ["any", "all"])
def test_the_longest_queries_stay_inside_the_engines_limits(place, match):
    """Each word has every kind of expansion, in every field."""
    roots = [a + b + "rk" for a in "bcdfghjl" for b in "aeiouywx"]
    forms = ["{}", "{}s", "{}en", "{}ation", "pre{}", "{}e", "{}stone", "stone"]
    texts = [" ".join(form.format(root) for root in roots) for form in forms]
    blank = {"name": "x", "parent_id": "", "description": "", "keywords": ""}
    rows = [blank | {field: text[:500]} for text in texts for field in blank]
    place.build(pd.DataFrame(rows).assign(item_id=range(len(rows))))
    ranker = place.ranker()
    ranker.weights.set(synonyms={r: [f"{r} {o} stone {r}en" for o in roots[:4]] for r in roots})
    queries = [" ".join(roots[:count]) for count in (8, 32, 64)]
    queries += [" ".join(f"{root}stone" for root in roots)]
    assert all(ranker.search("ana", query, match=match).total for query in queries)
    unrelated = ["".join(map(chr, range(0x4E00, 0x4E00 + 2000))), "ж" * 2000, "z " * 1000]
    assert not any(ranker.search("ana", query).total for query in unrelated)


def test_the_language_setting_makes_inflected_words_exact(place):
    place.build(pd.DataFrame({"item_id": ["1"], "name": ["Haus"]}), language="german")
    assert place.ranker().search(None, "Häusern").matching == "exact"
