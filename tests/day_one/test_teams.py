import pandas as pd
import pytest

from tests.support.place import ids
from tests.support.samples import ago, events, small_events, small_items

MEMBERS = ["m1", "m2", "m3"]
STAFF = pd.DataFrame(
    {"user_id": [*MEMBERS, "newcomer"], "team": ["People"] * 3 + ["['people', 'x']"]}
)


def log(members=MEMBERS):
    return pd.concat([small_events(), events(*((m, "hr.account", ago(days=2)) for m in members))])


def team_factor(place, user="newcomer"):
    (hit,) = place.ranker().recommend(user, filters={"item_id": "hr.account"}, explain=True).hits
    return hit.explanation.signals["team"].factor


def test_a_newcomer_gets_what_their_team_uses_and_that_fades(place):
    assert place.build(small_items(), log(), users=STAFF).teams == 1
    ranker = place.ranker()
    result, at_first = ranker.search("newcomer", "party"), team_factor(place)
    assert (ids(result)[0], result.personalized, at_first > 5) == ("hr.party", True, True)
    assert "hr.account" in str(ranker.personalize("newcomer", {}, "id"))
    for _ in range(40):
        ranker.record("newcomer", "risk.account")
    assert 1 < team_factor(place) < 2
    assert ids(ranker.search("newcomer", "party"))[0] == "risk.party"
    ranker.weights.set({"team": 0})
    assert team_factor(place) == 1


def test_a_team_with_under_three_histories_shows_nothing(folder):
    assert folder.build(small_items(), log(MEMBERS[:2]), users=STAFF).teams == 0
    assert folder.ranker().search("newcomer", "party").reason == "the user has no history"


@pytest.mark.parametrize("user", ["m1", "newcomer"])
def test_an_erasure_covers_the_users_table_at_once_and_for_good(place, user):
    place.build(small_items(), log(), users=STAFF)
    place.ranker().forget(user)
    for _ in range(2):
        assert team_factor(place) == 1
        assert f'"{user}"' not in place.everything_stored().replace("'", '"')
        place.build(small_items(), log(), users=STAFF)
