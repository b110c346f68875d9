"""A failure shows in the status, and a build or a rollback heals what can be healed."""

import shutil
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import ddrerank
from ddrerank import BuildRefusedError, DdrerankError, SettingsError, StoreError
from ddrerank.server.app import create_app
from tests.support.builds import during_next_build
from tests.support.place import ids
from tests.support.samples import small_events, small_items


def build(place, **settings):
    return place.build(small_items(), small_events(), **settings).build


def problems(place):
    with TestClient(create_app(place.store, place.name), "http://127.0.0.1") as client:
        reply = client.get("/admin/status").json()
    return " ".join(reply["problems"]) if "problems" in reply else reply["error"]


def assert_well(place):
    assert problems(place) == ""
    assert ids(place.ranker().search("ben", "party"))[0] == "risk.party"


def assert_no_crash(place):
    """Whatever still works may, and the rest must say what to do."""
    ranker = place.ranker()
    for call in (ranker.search, ranker.record, lambda user, item: ranker.similar(item)):
        try:
            call("ana", "crm.party")
        except DdrerankError as error:
            assert "`ddrerank " in str(error)  # noqa: PT017


def test_a_killed_build_shows(place, ranker):
    small_items().drop(columns="groups").to_csv("items.csv")
    with place.start("build", "--items", "items.csv") as job:
        next(line for line in job.stderr if "Reading" in line)
        job.kill()
    status = place.run("status")
    assert (status.returncode, "it was killed" in status.stdout) == (2, True)
    build(place)
    assert_well(place)


def test_a_running_build_is_no_problem(place, ranker, monkeypatch):
    seen = []
    during_next_build(monkeypatch, lambda: seen.append(problems(place)))
    build(place)
    assert seen == [""]


@pytest.mark.parametrize("setting", [{"keep_builds": -1}, {"models": ["nothing"]}, {"typo": 1}])
def test_a_build_that_fails_on_a_setting_shows(place, ranker, setting):
    with pytest.raises(SettingsError):
        build(place, **setting)
    assert "The last job failed" in problems(place)


def test_a_write_block_shows(cluster):
    build(cluster)
    settings = f"/{cluster.name}-*/_settings"
    cluster.request("PUT", settings, {"index.blocks.write": True})
    assert "has the setting index.blocks.write" in problems(cluster)
    cluster.request("PUT", settings, {"index.blocks.write": None})
    assert_well(cluster)


def test_a_build_that_loses_its_node_shows(cluster, proxy, monkeypatch):
    build(cluster)
    during_next_build(monkeypatch, lambda: proxy.when("", lambda forward: (502, b"{}")))
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    with pytest.raises(StoreError):
        ddrerank.build(small_items(), small_events(), proxy.url, cluster.name)
    assert "The last job failed" in problems(cluster)


@pytest.mark.parametrize("remedy", ["build", "rollback"])
@pytest.mark.parametrize("role", ["items", "users"])
def test_a_lost_index_of_the_served_build(cluster, role, remedy):
    build(cluster)
    cluster.request("DELETE", f"/{cluster.name}-{role}-{build(cluster)}")
    assert "`ddrerank rollback`" in problems(cluster)
    assert_no_crash(cluster)
    build(cluster) if remedy == "build" else cluster.rollback()
    assert_well(cluster)


@pytest.mark.parametrize("role", ["events", "live"])
def test_a_lost_index_of_recorded_events(cluster, role):
    build(cluster)
    cluster.request("DELETE", "/" + cluster.indices(f"{role}-*")[0])
    assert "has lost its" in problems(cluster)
    assert_no_crash(cluster)
    build(cluster)
    assert_well(cluster)


def test_lost_state_needs_an_admins_word(place):
    build(place)
    if place.request:
        place.request("DELETE", "/" + place.indices("state-*")[0])
    for path in Path(place.store).glob("*.sqlite*") if not place.request else ():
        path.unlink()
    assert place.run("status").returncode
    assert_no_crash(place)
    with pytest.raises(BuildRefusedError, match="lost its state"):
        build(place, force=True)
    assert "--accept-loss" in place.run("repair").stderr
    assert place.run("repair", "--accept-loss").returncode == 0
    build(place)
    assert_well(place)


@pytest.mark.parametrize("remedy", ["build", "rollback"])
@pytest.mark.parametrize("harm", ["emptied", "deleted"])
@pytest.mark.parametrize("file", ["manifest.json", "rows.sqlite", "arrays-0/rowids.npy", ""])
def test_a_lost_file_of_the_served_build(folder, file, harm, remedy):
    build(folder)
    path = Path(folder.store, f"{folder.name}-build-{build(folder)}", file)
    if not file:
        shutil.rmtree(path)
    else:
        path.write_bytes(b"") if harm == "emptied" else path.unlink()
    assert "`ddrerank " in problems(folder)
    assert_no_crash(folder)
    build(folder) if remedy == "build" else folder.rollback()
    assert_well(folder)


def test_a_rollback_does_not_guess_at_the_columns_of_a_lost_build(cluster):
    build(cluster)
    newer = cluster.build(small_items().assign(groups="hr"), small_events()).build
    cluster.request("DELETE", f"/{cluster.name}-items-{newer}")
    assert "could show what they hid" in cluster.run("rollback").stderr
    cluster.rollback(older_columns=True)
    assert_well(cluster)


def test_a_rollback_that_took_effect_does_not_report_a_failure(cluster):
    older = cluster.build(small_items(), small_events()).build
    build(cluster)
    cluster.request("PUT", f"/{cluster.name}-state/_settings", {"index.blocks.write": True})
    assert cluster.rollback().build == cluster.ranker().services.store.manifest().build == older
