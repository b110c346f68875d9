import json

import numpy as np
import pytest

from ddrerank import ConflictError, InputError
from ddrerank.admin.online_metrics import report
from ddrerank.blend.tuning import Experiment
from ddrerank.stores.base import Recorded
from tests.admin.visitors import let_win
from tests.support.builds import shift_clock
from tests.support.place import ids
from tests.support.samples import small_events, small_items

EXPERIMENT = Experiment(name="x", variant=None, started=0)


@pytest.fixture(scope="module")
def manifest(banks):
    return banks["embedded"].ranker().services.store.manifest()


def shown(user, arm, items, at, kind="search"):
    listed = {"experiment": "x", "variant": arm, "items": items, "offset": 0, "kind": kind}
    return Recorded("", user, "", "shown", at, at, shown=listed)


def did(user, action, item, at):
    return Recorded("", user, item, action, at, at)


def simulated(seed, lift):
    """Users differ greatly in how much they search and click, as real ones do."""
    rng = np.random.default_rng(seed)
    for user in map(str, range(200)):
        arm = ("control", "variant")[int(user) % 2]
        keenness = rng.beta(2, 3) + lift * (arm == "variant")
        for at in range(0, 10 * rng.geometric(0.15), 10):
            yield shown(user, arm, ["a", "b", "c"], at)
            if rng.random() < keenness:
                yield did(user, "search", "abc"[rng.integers(3)], at + 1)


def test_a_planted_effect_is_found_and_about_5_percent_of_none_are(manifest):
    assert report(EXPERIMENT, simulated(0, lift=0.2), manifest).winner == "variant"
    assert report(EXPERIMENT, simulated(0, lift=-0.2), manifest).winner == "control"
    alarms = [report(EXPERIMENT, simulated(seed, lift=0), manifest).winner for seed in range(200)]
    assert 0.02 <= np.mean([winner is not None for winner in alarms]) <= 0.09


def test_the_metrics_on_a_case_worked_by_hand(manifest):
    events = [
        shown("u", "control", ["a", "b"], 0),
        did("u", "search", "b", 1),
        did("u", "query_run", "b", 2),
        did("u", "click", "elsewhere", 3),
        shown("u", "control", ["a", "c"], 10),
        did("u", "search", "a", 9999),
        shown("v", "variant", ["a"], 0),
        did("v", "search", "a", 1),
    ]
    found = report(EXPERIMENT, events, manifest)
    assert {name: metric.control.value for name, metric in found.metrics.items()} == {
        "click_mrr": (1 / 2 + 0) / 2,
        "click_through_rate": 1 / 2,
        "mean_click_rank": 2,
        "adoption": 1 / 1,
        "temporal_diversity": 3 / 4,
        "click_spread": 1 / 1,
    }
    assert "too early to tell" in found.verdict


def test_a_list_of_recommendations_does_not_take_a_searchs_click(manifest):
    events = [
        event
        for arm in ("control", "variant")
        for event in (
            shown(arm, arm, ["a", "b"], 0),
            shown(arm, arm, ["b", "c"], 1, "recommend"),
            did(arm, "search", "b", 2),
        )
    ]
    assert report(EXPERIMENT, events, manifest).metrics["mean_click_rank"].control.value == 2


def test_a_name_that_is_used_again_starts_from_nothing(ranker):
    for name, searches in (("again", 3), ("between", 2), ("again", 1)):
        ranker.experiments.start(name, None)
        for _ in range(searches):
            ranker.search("ana", "party")
        ranker.services.shown.flush()
        assert sum(ranker.experiments.report().lists.values()) == searches
        ranker.experiments.stop()


def test_an_experiment_from_start_to_report(place, ranker):
    users = [f"visitor{n}" for n in range(100)]
    assert ranker.search("ana", "party").variant is None
    ranker.experiments.start("off", None)
    with pytest.raises(InputError, match="is running"):
        ranker.experiments.start("other", {"recency": 1})
    arms = {}
    for user in users:
        ranker.record(user, "hr.party_address")
        result = ranker.search(user, "party")
        arms[user] = result.variant
        assert result.personalized == (result.variant == "control")
        assert ids(result)[0].startswith("hr." if result.personalized else "loans.")
        ranker.record(user, "hr.party_address", action="search")
    other = place.ranker()
    assert {
        user: other.recommend(user, size=0).variant for user in users[:9]
    }.items() <= arms.items()
    other.services.shown.flush()
    ranker.experiments.stop()
    assert ranker.search("ana", "party").variant is None
    ranker.services.shown.flush()
    found = json.loads(place.run("experiment", "report", "--json").stdout)
    assert (sum(found["lists"].values()), found["winner"]) == (109, "control")
    assert "mean_click_rank" in place.run("experiment", "report").stdout


@pytest.mark.parametrize(
    ("variant", "winner", "pinned"),
    [
        ({"recency": 2}, "variant", {"recency": 2, "popularity": 1}),
        ({"recency": 2}, "control", {"popularity": 1}),
        (None, "variant", {"recency": 0, "opened": 0, "words": 0, "popularity": 1}),
    ],
)
def test_adopting_the_winner_is_one_revision(folder, variant, winner, pinned):
    folder.build(small_items(), small_events())
    ranker = folder.ranker()
    ranker.weights.set({"popularity": 1})
    started = ranker.experiments.start("trial", variant)
    with pytest.raises(InputError, match="no winner"):
        ranker.experiments.adopt()
    let_win(ranker, winner)
    with pytest.raises(ConflictError):
        ranker.experiments.adopt(base=started.number - 1)
    adopted = ranker.experiments.adopt()
    assert (adopted.number, adopted.running) == (started.number + 1, None)
    assert adopted.tuning.pins.items() >= pinned.items()
    assert "parent_popularity" not in adopted.tuning.pins
    assert ("recency" in adopted.tuning.pins) == (winner == "variant")


def test_a_past_experiment_stays_readable_even_after_its_lists_expire(place, monkeypatch):
    place.build(small_items(), small_events(), retention_days=0.01)
    ranker = place.ranker()
    first = ranker.experiments.start("first", {"recency": 2}).number
    let_win(ranker, "variant")
    retuned = ranker.weights.set({"opened": 1}).number
    ranker.experiments.stop()
    ranker.experiments.start("second", None)
    assert [run.experiment.name for run in ranker.experiments.history()] == ["second", "first"]
    assert f"in revision {retuned}" in ranker.experiments.report(first).notes[0]

    shift_clock(monkeypatch, days=0.03)
    place.build(small_items(), small_events(), retention_days=0.01)
    assert list(ranker.services.store.journal.events()) == []
    kept = place.ranker().experiments.report(first)
    assert (kept.winner, "have expired" in kept.notes[1]) == ("variant", True)
    assert place.run("experiment", "adopt", first).returncode == 0
    assert ranker.weights.current().running.name == "second"
    assert ranker.weights.show()["recency"].value == 2
