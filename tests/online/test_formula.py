"""NumPy and Painless are one formula, and the fast request finds what the full script does."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ddrerank.blend.tuning import Tuning
from ddrerank.online.assignment import Assignment
from ddrerank.online.search import FEW_WINDOWS, Request
from ddrerank.signals import BUILT_IN
from tests.support.place import ids
from tests.support.samples import NOW

SIGNALS = [*(signal.name for signal in BUILT_IN), "content", "mf", "neighbours"]
USERS = ["ana", "ben", *(f"analyst{n:02}" for n in range(8))]
QUERIES = [
    *("party", "party address", "crm.party", "risk party", "card", "records", "acount", "pay"),
    *("cust", "cardtransactions", "which offices does the bank have in each region", None),
]

tunings = st.builds(
    Tuning,
    pins=st.dictionaries(st.sampled_from(SIGNALS), st.sampled_from([0, 0.3, 2, 60])),
    boosts=st.dictionaries(st.sampled_from(["name", "parent", "summary"]), st.sampled_from([1, 9])),
    synonyms=st.sampled_from([{}, {"cust": ["customer", "party role"]}]),
    rules=st.lists(
        st.sampled_from(
            [
                {"column": "status", "value": "deprecated", "factor": 0.1},
                {"column": "parent_id", "value": "CRM", "factor": 0.5},
                {"column": "name", "value": "Party_Role", "factor": 3},
            ]
        ),
        unique_by=str,
    ),
)


@pytest.fixture(scope="module", autouse=True)
def always_picking_candidates():
    """The bank is so small that the script would otherwise score every match."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ddrerank.online.search.FEW_WINDOWS", 0)
        yield


@pytest.fixture(scope="module")
def scorers(banks):
    """The folder, the engine's script over all matches, and the rescoring request that serves."""
    ways = [("embedded", 0), ("engine", 0), ("engine", 10_000)]
    return [banks[kind].ranker(window=window, count_up_to=9999).services for kind, window in ways]


@settings(max_examples=80)
@given(tuning=tunings, user=st.sampled_from([None, *USERS]), query=st.sampled_from(QUERIES))
def test_the_stores_and_the_explanation_agree_on_every_score(scorers, tuning, user, query):
    results = []
    for services in scorers:
        served = services.watcher.current().under(tuning)
        request = Request(query, size=40, explain=True, at=NOW.timestamp())
        results.append(
            services.ranking.for_user(
                served, Assignment(user, user and served.people.key(user), served.weights), request
            )
        )
    embedded, *on_engine = results
    for engine in on_engine:
        assert (engine.total, engine.matching) == (embedded.total, embedded.matching)
        scores = [hit.score for hit in engine.hits]
        assert scores == pytest.approx([hit.score for hit in embedded.hits], rel=1e-3)
        assert scores == pytest.approx([hit.explanation.score for hit in engine.hits], rel=1e-3)


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"weights": {"content": 2, "mf": 1}},
        {"weights": {"popularity": 0}},
        {"weights": {"parent_popularity": 5}, "rules": [("status", "current", 0.3)]},
    ],
)
def test_the_fast_top_ten_is_that_of_the_script_over_all_matches(banks, change):
    fast, full = banks["engine"].ranker(), banks["engine"].ranker(window=0)
    fast.weights.set(**change)
    pairs = [
        (user, query) for user in USERS for query in ("party", "the", "records", "a", "acount card")
    ]
    tops = [[set(ids(r.search(*pair, at=NOW))) for r in (fast, full)] for pair in pairs]
    fast.weights.reset(text=True)
    assert sum(len(one & other) for one, other in tops) >= 0.99 * 10 * len(pairs)


@pytest.mark.parametrize("size", [7, 50])
def test_pages_neither_repeat_nor_skip(bank, size):
    ranker = bank.ranker()
    pages = [ranker.search("ana", "party", size, offset, at=NOW) for offset in range(0, 500, size)]
    paged = [hit.id for page in pages for hit in page.hits]
    assert len(paged) == len(set(paged)) == pages[0].total == 480
    assert paged == ids(ranker.search("ana", "party", 1000, at=NOW))


@pytest.mark.parametrize(
    "pins",
    [
        {},
        {"popularity": 0},
        {"parent_popularity": 0},
        {"popularity": 100, "parent_popularity": 0},
    ],
)
def test_ties_break_alike_in_scorers(banks, pins):
    pages = {}
    for kind, place in banks.items():
        ranker = place.ranker()
        ranker.weights.set(pins)
        pages[kind] = [hit for size in (10, 200) for hit in ranker.search(None, "party", size).hits]
        ranker.weights.reset()
    exact = {hit.id: hit.score for hit in pages["embedded"]}
    for one, other in zip(*pages.values(), strict=True):
        # Fitted weights can give two scores that are too close for the engine's 32-bit floats.
        is_too_close = not pins and 0 < abs(exact[one.id] / exact[other.id] - 1) < 1e-5
        assert one.id == other.id or is_too_close


@pytest.mark.parametrize(("window", "is_rescored"), [(40, False), (10, True)])
def test_few_matches_are_all_scored_at_once(banks, proxy, monkeypatch, window, is_rescored):
    monkeypatch.setattr("ddrerank.online.search.FEW_WINDOWS", FEW_WINDOWS)
    result = banks["engine"].ranker(proxy.url, window=window).search("ana", "party", 5, at=NOW)
    assert (b'"rescore"' in proxy.seen[-1].body) == is_rescored
    assert ids(result) == ids(banks["embedded"].ranker().search("ana", "party", 5, at=NOW))


def test_popularity_that_is_switched_off_does_not_even_break_ties(bank):
    ranker = bank.ranker()
    ranker.weights.set({"popularity": 0, "parent_popularity": 0})
    result = ranker.search(None, "party")
    assert len({hit.score for hit in result.hits}) == 1
    assert ids(result) == sorted(ids(ranker.search(None, "party", filters={"name": "Party"})))
    assert result.total == 480


def test_a_total_that_was_cut_short_says_so(banks):
    result = banks["engine"].ranker(count_up_to=100).search("ana", "party")
    assert (result.total, result.total_is_exact) == (100, False)
