"""A warehouse's query history."""

import json
from pathlib import Path

import pandas as pd
import pytest
import sqlalchemy
import sqlglot

from ddrerank import InputError, SettingsError
from ddrerank.config import EventSource
from ddrerank.data.sql_reads import SqlReader
from ddrerank.pipeline.inputs import read_exported
from tests.support.place import ids
from tests.support.postgres import running_postgres
from tests.support.samples import ago, small_items, times_used

HISTORY = Path(__file__).parents[2] / "jobs/history"
SOURCE = {"path": "history.csv", "format": "statements"}


def credited(dialect=None, **row):
    rows = pd.DataFrame([{"user_id": "ana", "timestamp": "2026-01-01"} | row])
    events = read_exported(rows, EventSource(format="statements", dialect=dialect), store=None)
    return dict(zip(events.item_id, events["column"], strict=True))


def write(*rows):
    pd.DataFrame(rows, columns=["USER_NAME", "START_TIME", "QUERY_TEXT"]).to_csv("history.csv")


@pytest.mark.parametrize(
    ("dialect", "statement", "tables"),
    [
        (None, "WITH A AS (SELECT 1 FROM t), b AS (SELECT * FROM a) SELECT * FROM b, s.a", "t s.a"),
        (None, "WITH t AS (SELECT * FROM t) SELECT * FROM t", "t"),
        (None, "SELECT * FROM (WITH x AS (SELECT 1) SELECT * FROM x) y JOIN x ON true", "x"),
        (None, "INSERT INTO a (x) SELECT x FROM b; CREATE TABLE c AS SELECT * FROM d", "b d"),
        (None, "MERGE INTO a USING b ON a.x = b.x WHEN MATCHED THEN DELETE", "b"),
        (None, "DROP TABLE a; SELECT 'FROM b' -- FROM c", ""),
        ("postgres", "WITH RECURSIVE r AS (SELECT 1 FROM a UNION SELECT 1 FROM r) SELECT 1", "a"),
        ("postgres", "SELECT * INTO b FROM a, generate_series(1, 3) g", "a"),
        ("postgres", "DELETE FROM a USING b WHERE x IN (SELECT x FROM c)", "b c"),
        ("tsql", "WITH r AS (SELECT 1 x FROM a UNION ALL SELECT x FROM r) SELECT * FROM r", "a"),
        ("tsql", "SELECT TOP 5 * FROM [db].[dbo].[Tab] WITH (NOLOCK)", "db.dbo.Tab"),
        ("snowflake", "SELECT * FROM IDENTIFIER('d.s.a'), LATERAL FLATTEN(input => v)", "d.s.a"),
        ("snowflake", 'SELECT v:a::int FROM "D"."S"."A" AT(OFFSET => -60) QUALIFY 1 = 1', "D.S.A"),
        ("bigquery", "SELECT * FROM `my-1.d.e_*` t, UNNEST(hits), t.items", "my-1.d.e_*"),
        ("bigquery", "SELECT * FROM my-project.d.a", "my-project.d.a"),
        ("databricks", "SELECT * FROM c.s.a VERSION AS OF 3 LATERAL VIEW explode(x) y", "c.s.a"),
        ("trino", "SELECT * FROM c.s.a CROSS JOIN UNNEST(x) AS u (y)", "c.s.a"),
        ("oracle", "SELECT * FROM s.a x, s.b WHERE x.i = b.i (+)", "s.a s.b"),
        ("redshift", "UPDATE a SET x = 1 FROM s.b", "s.b"),
    ],
)
def test_the_tables_that_a_statement_reads(dialect, statement, tables):
    assert credited(dialect, statement=statement).keys() == set(tables.split())


def test_columns_are_credited_and_the_sessions_schema_completes_a_name():
    statement = "SELECT p.Name, a.city FROM party p JOIN hr.address a ON a.id = p.id"
    assert credited(statement=statement, database="prod", schema="crm") == {
        "prod.crm.party": "id,name",
        "prod.hr.address": "city,id",
    }


def test_only_literals_and_comments_leave_the_shape_the_same():
    shape = SqlReader("snowflake").shape
    same = [
        "SELECT a FROM t1 WHERE b = 'x' AND c IN (1, 2) -- it's",
        "SELECT a FROM t1 WHERE b = 'it\\'s' AND c IN (7.5) ",
    ]
    assert shape(same[0]) == shape(same[1])
    others = ["t2", '"t 1"', '"t 2"', "p-1.t", "p-2.t", "IDENTIFIER('a')", "IDENTIFIER('b')"]
    assert len({shape(same[0].replace("t1", table)) for table in others}) == len(others)


@pytest.mark.parametrize("encode", [json.dumps, list])
def test_the_lists_that_snowflake_and_bigquery_export(encode):
    table = {"objectDomain": "Table", "objectName": "D.S.A", "columns": [{"columnName": "X"}]}
    accessed = [{"objectDomain": "FUNCTION", "objectName": "D.S.F"}, table]
    assert credited(direct_objects_accessed=encode(accessed)) == {"D.S.A": "x"}
    referenced = [{"table_id": "a", "project_id": "p", "dataset_id": "d"}]
    assert credited(referenced_tables=encode(referenced), query="SELECT 1 FROM b") == {"p.d.a": ""}


def test_no_secret_is_stored_or_printed_and_what_does_not_parse_is_counted(place):
    statements = [
        "SELECT * FROM hr.party WHERE password = 'hunter2'",
        "ALTER SECRET x SET PASSWORD 'hunter2' FROBNICATE",
        "SELECT 'hunter2' FROM (((",
        "SELECT " + "(" * 5_000 + "'hunter2'",
    ]
    write(*(("ana", ago(days=1), statement) for statement in statements))
    small_items().drop(columns="groups").to_csv("items.csv")
    Path("ddrerank.toml").write_text('[events]\npath = "history.csv"\nformat = "statements"')
    done = place.run("build", "--items", "items.csv", "--json")
    assert json.loads(done.stdout)["skipped"] == {"not parsed": 2, "reads no table": 1}
    assert "hunter2" not in done.stdout + done.stderr + place.everything_stored()
    for content in (f"user_id,timestamp,statement\nana,{statements[0]},x", f"a,{statements[0]}"):
        Path("history.csv").write_text(content)
        with pytest.raises(InputError) as raised:
            place.build(small_items(), SOURCE)
        assert "hunter2" not in str(raised.value)


def test_a_dashboard_does_not_drown_what_a_person_does(folder):
    refreshes = [
        ("ana", ago(minutes=10 * n), f"SELECT * FROM risk.party WHERE at > {n}")
        for n in range(3000)
    ]
    write(*refreshes, *(("ana", ago(days=n), f"SELECT c{n} FROM hr.party") for n in (2, 5, 9)))
    assert folder.build(small_items(), SOURCE).skipped == {"repeated statement": 2999}
    assert ids(folder.ranker().search("ana", "party"))[:2] == ["hr.party", "risk.party"]


def test_an_unknown_dialect_is_named():
    with pytest.raises(SettingsError, match="snowflake"):
        credited("snowflak", statement="SELECT 1")


@pytest.mark.parametrize("path", sorted(HISTORY.glob("*.sql")), ids=lambda path: path.stem)
def test_each_shipped_query_parses_in_its_dialect_and_gives_our_columns(path):
    query = sqlglot.parse_one(path.read_text(), path.stem)
    assert query.named_selects == ["user_id", "item_id", "timestamp", "count"]


def test_a_history_that_is_reduced_where_it_lives(folder):
    line = 'AUDIT: SESSION,1,1,{},SELECT,TABLE,{},"select a, b",<not logged>'
    messages = [line.format("READ", "hr.party")] * 9 + [line.format("WRITE", "crm.party"), "other"]
    log = pd.DataFrame({"message": messages, "log_time": ago(days=1), "user_name": "ana"})
    with running_postgres() as url:
        engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
        log.assign(database_name="prod").to_sql("postgres_log", engine)
        source = {"url": url, "sql": (HISTORY / "postgres.sql").read_text()}
        assert folder.build(small_items(), source).events_read == 1
    assert times_used(folder.ranker(), "ana", "hr.party") == 5
