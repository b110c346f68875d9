"""The search log, and the report on it."""

import json

import pytest

from ddrerank import InputError, Ranker
from ddrerank.admin.queries import Counts, query_report
from ddrerank.pipeline.demo import build_demo
from tests.support.builds import shift_clock
from tests.support.samples import ago, small_events, small_items


@pytest.fixture
def logging(place):
    place.build(small_items(), small_events())
    return place.ranker(log_searches=True)


def listed(summaries):
    return {each.query: each.counts for each in summaries}


def test_the_report_on_a_case_worked_by_hand(logging):
    def minute(number, days=2):
        return ago(days=days, minutes=-number)

    logging.search("ana", "the client", at=minute(0))
    logging.search("ana", "party", at=minute(1))
    logging.record("ana", "hr.party", at=minute(2))
    logging.search("ben", "Clients", at=minute(0))
    logging.search(None, "the client", at=minute(0, days=9))
    # Opened from its second page, which is no search of its own.
    logging.search("cy", "party", size=1, at=minute(0))
    (second,) = logging.search("cy", "party", size=1, offset=1, at=minute(1)).hits
    logging.record("cy", second.id, at=minute(2))
    # Neither an impression, nor another item, nor a late click opens a hit.
    logging.search("dan", "account", at=minute(0))
    logging.record("dan", "hr.account", "impression", at=minute(1))
    logging.record("dan", "hr.party", at=minute(1))
    logging.record("dan", "hr.account", at=minute(31))
    logging.search(None, "party")
    logging.search("eve", "party")
    for unlogged in (logging.suggest("ana", "par"), logging.search("ana", "party", size=0)):
        assert unlogged.total
    logging.recommend("ana")

    found = query_report(logging.services)
    assert found.counts == Counts(searches=8, found_nothing=3, unopened=2)
    assert list(listed(found.frequent).items()) == [
        ("party", Counts(4, 0, 1)),
        ("the client", Counts(3, 3, 0)),
        ("account", Counts(1, 0, 1)),
    ]
    (empty,), (unopened,) = found.found_nothing, found.unopened
    assert (empty.people, empty.retried_as, empty.synonym) == (2, "party", ("client", "party"))
    assert (len(empty.by_period), sum(empty.by_period), empty.by_period[-10]) == (30, 3, 1)
    assert (unopened.query, unopened.first_hit.name) == ("account", "account")
    assert query_report(logging.services, days=7).counts.found_nothing == 2
    assert sum(p.counts.searches for p in query_report(logging.services, days=365).periods) == 8

    assert not empty.finds_now
    logging.weights.set(synonyms={"client": ["party"]})
    assert query_report(logging.services).found_nothing[0].finds_now


def test_no_query_is_kept_by_default_even_in_an_experiment(place, ranker):
    ranker.experiments.start("trial", None)
    ranker.search("ana", "party zebra")
    found = query_report(ranker.services)
    assert (found.is_logging, found.counts.searches) == (False, 0)
    assert "zebra" not in place.everything_stored()


def test_one_record_serves_both_the_log_and_an_experiment(logging):
    logging.search("ana", "party")
    logging.experiments.start("trial", None)
    logging.search("ana", "party")
    assert sum(logging.experiments.report().lists.values()) == 1
    assert query_report(logging.services).counts.searches == 2


def test_erasure_opting_out_exclusion_and_retention_reach_the_log(place, logging, monkeypatch):
    backend = place.ranker(log_searches=True, events={"exclude_users": ["robot"]})
    logging.opt_out("cy")
    for user, query in {
        "ana": "aardvark",
        "cy": "coyote",
        "robot": "rhino",
        "ben": "bison",
    }.items():
        backend.search(user, query)
    backend.services.shown.flush()
    backend.search("ana", "antelope")
    logging.forget("ana")
    backend.services.shown.flush()
    assert list(listed(query_report(logging.services).frequent)) == ["bison"]
    assert not any(word in place.everything_stored() for word in ("aardvark", "coyote", "rhino"))

    backend.search(None, "anonymous")
    backend.services.shown.flush()
    shift_clock(monkeypatch, days=0.03)
    assert place.build(small_items(), small_events(), retention_days=0.01).events_recorded == 0
    assert list(logging.services.store.journal.events()) == []


def test_the_command_prints_queries_as_text(folder):
    folder.build(small_items(), small_events())
    assert "log_searches = true" in folder.run("queries").stdout
    with Ranker(folder.store, folder.name, log_searches=True) as ranker:
        ranker.search("ana", "zebra\x1b[2J\nstripes")
        with pytest.raises(InputError, match="days must be"):
            query_report(ranker.services, days=0)
    assert json.loads(folder.run("queries", "--json").stdout)["counts"]["found_nothing"] == 1
    printed = folder.run("queries").stdout
    assert "Found nothing" in printed
    assert "zebra [2J stripes" in printed


def test_the_demo_logs_searches_and_starts_afresh_each_time(folder):
    build_demo(folder.store, folder.name)
    assert build_demo(folder.store, folder.name)[1].events_recorded == 0
    found = query_report(folder.ranker().services)
    assert found.is_logging
    assert (found.found_nothing[0].synonym, found.found_nothing[0].counts.searches) == (
        ("client", "party"),
        9,
    )
    assert found.unopened


def test_a_hosts_searches_are_logged_without_their_hits(logging):
    body = {"query": {"match": {"name": "party"}}}
    for user, page in (("ana", {}), ("ben", {}), ("ben", {"from": 10})):
        logging.personalize(user, body | page, "urn")
    logging.record("ana", "crm.party", "search")
    assert listed(query_report(logging.services).frequent) == {"party": Counts(2, 0, 1)}
