import tomllib
from pathlib import Path

import pandas as pd
import pytest

from tests.day_one.project import commit, write_project
from tests.support.place import command, ids
from tests.support.samples import ago, events, small_items, times_used

MART = "model.p.shop__customers"


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("customer", [MART]),
        ("stg customer", ["model.p.stg_customer"]),
        ("sales", ["model.p.sales.v2"]),
        ("prod.marts.customers_all", [MART]),
        ('"MARTS"."SALES_V1"', ["model.p.sales.v1"]),
        ("shop.customer", ["source.p.shop.customer"]),
        ("lake.o_raw", ["source.p.shop.order"]),
        ("lifetime spending", [MART]),
    ],
)
def test_what_comes_first_without_any_event(place, query, first):
    place.build(write_project("dbt"))
    assert ids(place.ranker().search(None, query, size=1)) == first


def test_owners_tags_and_deprecation_can_be_filtered_on(folder):
    folder.build(write_project("dbt"))
    assert folder.visible({"owner": "growth@x.org"}) == folder.visible({"tags": "gold"}) == {MART}
    assert folder.visible({"deprecated": True}) == {"model.p.old_sales"}
    assert folder.visible({"owner": "eva", "superseded": False}) == {"model.p.sales.v2"}


def test_a_table_next_to_the_users_own_gains_even_through_an_ephemeral_model(place):
    place.build(write_project("dbt"))
    place.ranker().record("ana", "PROD.MARTS.CUSTOMERS_ALL")
    hits = place.ranker().recommend("ana", explain=True).hits
    near = [hit.id for hit in hits if hit.explanation.signals["lineage"].factor > 1]
    assert near == ["model.p.stg_customer"]


def test_lineage_from_a_file_puts_the_central_table_first(folder):
    edges = [("HR.PARTY", "hr.account"), ("hr.party", "crm.account"), ("gone", "hr.party")]
    lineage = pd.DataFrame(edges, columns=["item_id", "upstream_id"])
    assert folder.build(small_items(), lineage=lineage).lineage_skipped == 1
    assert ids(folder.ranker().search(None, "party"))[0] == "hr.party"
    assert "centrality" not in folder.build(small_items()).weights


def test_commits_and_a_log_are_read_together_without_bots_and_bulk_commits(folder):
    manifest = write_project("dbt")
    commit("Ana@x.org", "dbt/models/old_name.sql", "dbt/macros/stg_customer.sql", "elsewhere.sql")
    commit("ben@x.org", renaming=["dbt/models/old_name.sql", "dbt/models/stg_customer.sql"])
    commit("ben@x.org", "dbt/models/sales_v1.sql")
    commit("dependabot[bot]", "dbt/models/sales_v1.sql")
    commit("ana@x.org", "dbt/models/sales_v1.sql", *(f"dbt/models/m{n}.sql" for n in range(30)))
    clicks = events(("ana@x.org", "stg_customer", ago(days=1)))
    summary = folder.build(manifest, [{"format": "git", "path": "dbt"}, clicks])
    assert (summary.events_used, summary.skipped) == (3, {"by a bot": 1, "bulk commit": 31})
    assert times_used(folder.ranker(), "ana@x.org", "model.p.stg_customer") == 2
    assert times_used(folder.ranker(), "ben@x.org", "model.p.sales.v1") == 1


def test_from_init_to_a_personal_search():
    write_project(".")
    commit("eva@x.org", "models/sales_v1.sql")
    assert "query history" in command("init").stdout
    assert "there already" in command("init").stderr
    Path("ddrerank.toml").unlink()
    rows = "".join(f"USER{n},2026-05-01,select * from lake.customer\n" for n in range(3))
    Path("history.csv").write_text("USER_NAME,START_TIME,QUERY_TEXT\n" + rows)
    rows = "".join(f"u{n}@x.org;USER{n};Data\n" for n in range(4))
    Path("staff.csv").write_text("Email;Login;Department\n" + rows)
    assert command("init", ".", "history.csv", "staff.csv").returncode == 0
    assert tomllib.loads(Path("ddrerank.toml").read_text())["events"][1]["dialect"] == "snowflake"
    assert "1 have three or more members" in command("build").stdout
    assert "source.p.shop.customer" in command("search", "u1@x.org", "customer", "--size", 1).stdout
    assert "model.p.sales.v1" in command("search", "eva@x.org", "sales", "--size", 1).stdout


def test_init_recognises_plain_files():
    Path("a.csv").write_text("table_schema,table_name,comment\ncrm,party,\nhr,party,People\n")
    Path("b.csv").write_text("user_email,schema,table,read_count\nana,HR,PARTY,3\n")
    Path("c.csv").write_text("target,source\ncrm.party,hr.party\n")
    Path("d.csv").write_text("x,y\n1,2\n")
    assert "Cannot tell what d.csv holds" in command("init", "a.csv", "d.csv").stderr
    assert "c.csv: lineage" in command("init", "a.csv", "b.csv", "c.csv").stdout
    assert command("build").returncode == 0
    assert "hr.party" in command("search", "ana", "party", "--size", 1).stdout
