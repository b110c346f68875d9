import json
import math
from pathlib import Path

import pandas as pd
import pytest

import ddrerank
from ddrerank import InputError
from ddrerank.evaluation.report import page
from ddrerank.pipeline.stand_ins import stand_in
from tests.support.place import command
from tests.support.samples import bank_frames, small_items

ROWS = [
    ("customer invoices", "crm.CustomerInvoice", 2),
    ("balances", "hr.account", 2),
    ("balances", "crm.account", 1),
    ("balances", "risk.account", 0),
    ("zebras", "crm.party", 1),
]
JUDGED = pd.DataFrame(ROWS, columns=["query", "item_id", "grade"])


def test_the_metrics_follow_the_grades():
    found = ddrerank.evaluate(items=small_items(), queries=JUDGED)
    # Equal scores go by id, so `balances` gives crm.account and then hr.account.
    balances = (1 + 2 / math.log2(3)) / (2 + 1 / math.log2(3))
    ours = found.metrics["ddrerank"]
    assert (ours["ndcg"], ours["found_nothing"]) == pytest.approx(((1 + balances + 0) / 3, 1 / 3))
    assert (found.task, found.rivals) == ("judged", ["bm25"])
    assert "resampling queries" in page(found)


def test_the_command_reads_a_file_without_grades():
    small_items().to_csv("items.csv", index=False)
    JUDGED[:1].drop(columns="grade").to_csv("judged.csv", sep=";", index=False)
    done = command("evaluate", "--items", "items.csv", "--queries", "judged.csv", "--json")
    assert json.loads(done.stdout)["ddrerank"]["ndcg"] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"queries": JUDGED.replace("hr.account", "gone")}, "row 2: item_id 'gone' is not one of"),
        ({"queries": JUDGED.assign(grade="good")}, "is not a number"),
        ({"queries": JUDGED.assign(grade=[2, "n/a", 1, 0, 1])}, "row 2: grade 'n/a' is missing"),
        ({"queries": JUDGED.assign(grade=-1)}, "is below 0"),
        ({"queries": JUDGED.assign(grade=0)}, "No query has an item"),
        ({"queries": JUDGED.drop(columns="query")}, "no column 'query'"),
        ({"task": "judged"}, "needs --queries"),
    ],
)
def test_bad_judgements_are_named(options, message):
    with pytest.raises(InputError, match=message):
        ddrerank.evaluate(items=small_items(), **options)


def test_about_half_of_the_stand_in_queries_have_a_slip():
    clean = {"party address", "party", "address"}
    made_up = [stand_in("Party_Address", "CRM", seed) for seed in range(400)]
    assert 0.3 < sum(query not in clean for query in made_up) / len(made_up) < 0.55
    assert {"partyaddress", "party address crm", "partys"} < set(made_up)


def test_made_up_queries_are_declared_wherever_their_figures_show():
    items, log = bank_frames()
    items.to_csv("items.csv", index=False)
    log[:900].drop(columns="query").to_csv("events.csv", index=False)
    given = ["--items", "items.csv", "--events", "events.csv"]
    evaluation = ["evaluate", *given, "--folds", "1", "--models", "popular", "--report", "r.html"]
    for arguments in (["build", *given], ["weights", "fit"], evaluation):
        assert "made up" in command(*arguments).stdout
    assert "made up" in Path("r.html").read_text("utf-8")
    assert not ddrerank.build(items, log[:900], force=True).quality.made_up_queries


def test_a_report_names_its_data():
    items, log = bank_frames()
    log[:900].to_csv("events.csv", index=False)
    JUDGED.to_csv("judged.csv", index=False)
    html = page(ddrerank.evaluate("events.csv", items, models="popular", split={"folds": 1}))
    assert f"users, from events.csv, dated {log.timestamp[0]:%Y-%m-%d}" in html
    html = page(ddrerank.evaluate(items=small_items(), queries="judged.csv"))
    assert "Queries from judged.csv. 19 items, from a table in memory." in html
