from pathlib import Path

from tests.jobs.test_builds import during_next_build
from tests.support.samples import ago, small_events, small_items, times_used

USER = "someone@example.com"


def log():
    return small_events().replace("ana", USER)


def everything_stored(place):
    if place.request:
        place.request("POST", f"/{place.name}-*/_refresh")
        return str(place.request("POST", f"/{place.name}-*/_search", {"size": 1000}))
    return str([path.read_bytes() for path in Path(place.store).rglob("*.*")])


def test_nothing_brings_a_forgotten_user_back(place):
    place.build(small_items(), log())
    ranker, other = place.ranker(), place.ranker()
    ranker.experiments.start("test", {"recency": 1})
    ranker.record(USER, "hr.party")
    place.build(small_items(), log())
    assert ranker.search(USER, "party").personalized
    assert other.search(USER, "party").personalized
    other.services.shown.flush()
    assert USER in everything_stored(place)

    ranker.forget(USER)
    assert USER not in everything_stored(place)
    assert not other.search(USER, "party").personalized
    assert place.run("rollback").returncode == 0
    assert not place.ranker().search(USER, "party").personalized
    ranker.record(USER, "hr.party", at=ago(days=1))
    assert place.build(small_items(), log()).skipped["erased"] == 3
    assert not place.ranker().search(USER, "party").personalized
    assert place.ranker().search("ben", "party").personalized


def test_a_build_in_progress_does_not_keep_them(place, monkeypatch):
    place.build(small_items(), log())
    during_next_build(monkeypatch, lambda: place.ranker().forget(USER))
    place.build(small_items(), log())
    assert USER not in everything_stored(place)


def test_later_events_start_a_new_history(place):
    place.build(small_items(), log())
    ranker = place.ranker()
    ranker.forget(USER)
    ranker.record(USER, "hr.party")
    for _ in range(2):
        assert [times_used(place.ranker(), USER, item) for item in ("crm.party", "hr.party")] == [
            0,
            1,
        ]
        place.build(small_items(), log())
