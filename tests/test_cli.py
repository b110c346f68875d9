import json
from pathlib import Path

import pytest

from tests.support.node import free_port
from tests.support.place import command
from tests.support.samples import small_events, small_items


@pytest.fixture
def files():
    small_items().to_csv("items.csv", index=False)
    small_events().to_csv("events.csv", index=False)
    return ["--items", "items.csv", "--events", "events.csv"]


def printed(*arguments):
    done = command(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_the_demo_shows_two_people_their_own_tables_and_never_replaces_real_data(files):
    firsts = {who: found[0] for who, found in printed("demo").items()}
    assert firsts == {"plain BM25": "AML.Party", "ana": "CRM.Party", "ben": "RISK.Party"}
    assert printed("search", "ben", "party")["hits"][0]["id"] == "RISK.Party"
    printed("build", *files)
    assert "real data" in command("demo", "--name", "ddrerank").stderr
    assert printed("search", "ben", "party")["hits"][0]["id"] == "risk.party"


def test_the_commands_of_a_ranker(files):
    built = command("build", *files)
    assert "Reading items" in built.stderr
    assert "19 items, 10 exported" in built.stdout
    found = printed("search", "ana", "party", "--filter", "groups=hr", "--filter", "name!=party")
    assert [hit["id"] for hit in found["hits"]] == ["hr.party_address"]
    assert "= text 1.75e+04 x " in command("search", "ana", "party", "--explain").stdout
    assert printed("recommend", "ana", "--exclude", "crm.party")["hits"][0]["id"] == "crm.account"
    assert printed("similar", "hr", "--disliked", "crm", "--size", "30")["total"] == 17
    assert printed("items", "--remove", "007")["removed"] == 1
    command("forget", "ana")
    assert not printed("search", "ana", "party")["personalized"]


def test_an_items_text_cannot_steer_the_terminal():
    Path("items.csv").write_text("item_id,name,description\na\x1b[2J,party,[bold]\x1b]0;x\x07\n")
    command("build", "--items", "items.csv")
    shown = command("search", "ana", "party").stdout
    assert "[bold]" in shown
    assert not {"\x1b", "\x07"} & set(shown)


@pytest.mark.parametrize(
    ("toml", "arguments", "message"),
    [
        ("", ["search", "ana", "party"], "Run `ddrerank build`"),
        ("", ["build"], "Pass --items"),
        ("", ["build", "--items", "nothing.csv"], "No file found at nothing.csv"),
        ("", ["build", "--items", "events.csv"], "events.csv has no column 'name'"),
        ("", ["status", "--store", f"http://127.0.0.1:{free_port()}"], "Cannot reach"),
        ("", ["status", "--store", "localhost:9200"], "starts with http://"),
        ("", ["status", "--name", "Two Words"], "Setting 'name'"),
        ("", ["serve", "--host", "0.0.0.0"], "needs a token"),
        ("", ["attach", "--index", "host"], "needs a cluster"),
        ("stoer = 'x'", ["status"], "Unknown setting 'stoer'. Did you mean 'store'?"),
        ("store = ", ["status"], "Cannot read ddrerank.toml"),
        ("[model.als]\nfactor = 3", ["build", "--items", "items.csv"], "'model.als.factors'?"),
        ("models = ['als', 'mf']", ["build", "--items", "items.csv"], "are alternatives"),
        ("language = 'klingon'", ["build", "--items", "items.csv"], "Setting 'language'"),
        ("[events]\ntime_zone = 'Mars'", ["status"], "events.time_zone"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(files, toml, arguments, message):
    Path("ddrerank.toml").write_text(toml)
    done = command(*arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr
    assert not Path(".ddrerank").exists()


def test_a_misspelt_variable_is_refused_but_not_those_of_kubernetes(monkeypatch):
    monkeypatch.setenv("DDRERANK_SERVICE_HOST", "x")
    assert "Nothing is built" in command("status").stderr
    monkeypatch.setenv("DDRERANK_STOER", "x")
    assert "Did you mean DDRERANK_STORE?" in command("status").stderr


def test_doctor_passes_a_sound_store_and_leaves_nothing(place, ranker):
    before = place.builds()
    done = place.run("doctor")
    assert (done.returncode, place.builds()) == (0, before), done.stdout


def test_doctor_names_the_remedy_for_forbidden_scripts_and_missing_privileges(cluster, proxy):
    def failed():
        findings = json.loads(
            command("doctor", "--store", proxy.url, "--name", cluster.name, "--json").stdout
        )
        return {each["check"]: each["detail"] for each in findings if not each["ok"]}

    def allow_expensive(value):
        cluster.request(
            "PUT", "/_cluster/settings", {"transient": {"search.allow_expensive_queries": value}}
        )

    allow_expensive(False)
    try:
        assert "allow_expensive_queries" in failed()["scripts"]
    finally:
        allow_expensive(None)
    proxy.when("_forcemerge", lambda forward: (403, b"{}"))
    assert "Grant the privileges" in failed()["privileges"]
    assert cluster.indices() == []
