"""What people chose for a query lifts an item, and finds one that lacks the words."""

from tests.support.builds import during_next_build
from tests.support.place import ids
from tests.support.samples import ago, events, small_items


def chosen_by(*users, query="deposits"):
    return events(*((user, "hr.account", ago(days=2)) for user in users)).assign(query=query)


def finds(ranker, user, query="deposits"):
    return "hr.account" in ids(ranker.search(user, query))


def test_others_choices_count_once_three_people_agree(place):
    place.build(small_items(), chosen_by("ana", "ben", "ben", "ben"))
    assert [finds(place.ranker(), user) for user in ("ana", "cleo", None)] == [True, False, False]
    place.build(small_items(), chosen_by("ana", "ben", "dan"))
    result = place.ranker().search("cleo", "the Deposit", explain=True)
    assert (ids(result), result.total, result.matching) == (["hr.account"], 1, "related")
    assert result.hits[0].explanation.signals["others_choice"].factor > 1


def test_a_users_own_choice_counts_at_once_and_outlasts_a_build(place, ranker):
    other = place.ranker()
    assert not finds(other, "ana")
    ranker.record("ana", "hr.account", "search", query="deposits")
    ranker.record("ben", "hr.account", "impression", query="deposits")
    assert [finds(other, user) for user in ("ana", "ben")] == [True, False]
    place.build(small_items(), force=True)
    assert finds(place.ranker(), "ana")


def test_a_choice_obeys_filters_match_all_and_its_weight(place):
    place.build(small_items(), chosen_by("ana", "ben", "dan"))
    ranker = place.ranker()
    assert not ranker.search("ana", "deposits", filters={"groups": "crm"}).total
    assert not ranker.search("ana", "deposits", match="all").total
    ranker.weights.set({"own_choice": 0, "others_choice": 0})
    assert not finds(ranker, "ana")


def test_an_erased_users_choices_go_at_once_and_from_the_previous_build(place):
    for _ in range(2):
        place.build(small_items(), chosen_by("ana", "ben", "dan"))
    ranker, other = place.ranker(), place.ranker()
    assert finds(other, "cleo")
    ranker.forget("ana")
    other.services.watcher.refresh()
    assert [finds(r, user) for r in (ranker, other) for user in ("ana", "cleo")] == [False] * 4
    assert finds(other, "ben")
    assert place.run("rollback").returncode == 0
    assert not finds(place.ranker(), "cleo")


def test_an_erasure_during_a_build_takes_the_choices_out_of_it(place, monkeypatch):
    log = chosen_by("ana", "ben", "dan")
    place.build(small_items(), log)
    during_next_build(monkeypatch, lambda: place.ranker().forget("ana"))
    place.build(small_items(), log)
    assert not finds(place.ranker(), "cleo")
