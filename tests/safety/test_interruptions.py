"""A call that is cut off before any one of its writes is finished by making it again."""

import itertools
import re
from contextlib import suppress
from functools import partial

import pandas as pd
import pytest

from ddrerank.stores.embedded.arrays import Arrays
from ddrerank.stores.embedded.build_folder import BuildFolder
from ddrerank.stores.embedded.database import Database
from ddrerank.stores.engine import bulk
from ddrerank.stores.engine.transport import Transport
from tests.support.place import ids
from tests.support.samples import NOW, ago, events, times_used

# Each try has an item and a user of its own, so that all can share the builds.
TRIES = range(24)
ITEMS = pd.DataFrame([{"item_id": f"t{n}", "name": "party", "groups": ["staff"]} for n in TRIES])
EVENTS = events(*((f"user{n}", f"t{n}", ago(days=1)) for n in TRIES))
STAFF = {"groups": "staff"}
FOLDER_WRITES = [(Database, "transaction"), (Arrays, "save"), (BuildFolder, "save_manifest")]


def is_engine_write(_, method, target, *__):
    return method != "GET" and not re.search("/_(count|mget|search)", target)


def is_sql_write(_, sql, *__):
    return not sql.startswith(("SELECT", "PRAGMA"))


def is_cut_off(call, writes_allowed):
    """Make the call, with a Ctrl-C in place of the first write that is not allowed."""
    writes = itertools.count()

    def guard(owner, name, is_write=lambda *_: True):
        original = getattr(owner, name)

        def guarded(*arguments, **options):
            if is_write(*arguments) and next(writes) == writes_allowed:
                raise KeyboardInterrupt
            return original(*arguments, **options)

        patch.setattr(owner, name, guarded)

    with pytest.MonkeyPatch.context() as patch, suppress(KeyboardInterrupt):
        guard(Transport, "request", is_engine_write)
        guard(Database, "rows", is_sql_write)
        for owner, name in FOLDER_WRITES:
            guard(owner, name)
        call()
        return False
    return True


def repeated(call):
    """Yields the number of each try, after `call(number)` was cut off and then made again."""
    for number in TRIES:
        if not is_cut_off(partial(call, number), writes_allowed=number):
            assert number > 0
            return
        call(number)
        yield number
    pytest.fail("The call makes more writes than there are tries.")


@pytest.fixture
def built(place):
    for _ in range(2):
        place.build(ITEMS, EVENTS)
    return place


def staff_see(place):
    found = place.ranker().recommend(None, filters=STAFF, facets=["item_id"], facet_size=len(TRIES))
    assert set(ids(found)) == found.facets["item_id"].keys()
    assert found.total == len(found.hits)
    return set(ids(found))


@pytest.mark.parametrize("removed", [False, True], ids=["put", "removed"])
def test_hiding_an_item(built, removed):
    def hide(n):
        if removed:
            return built.change(remove=f"t{n}")
        return built.change([{"item_id": f"t{n}", "groups": ["hr"], f"column{n}": "new"}])

    for n in repeated(hide):
        assert staff_see(built) == set(ITEMS.item_id[n + 1 :])
        assert removed or built.visible({f"column{n}": "new"}) == {f"t{n}"}
    shown = staff_see(built)
    built.rollback()
    assert staff_see(built) == shown
    assert built.ranker().services.store.manifest().items == len(built.visible())


@pytest.mark.parametrize("removed", [False, True], ids=["put", "removed"])
def test_hiding_a_parent_that_lends_its_name(place, removed, monkeypatch):
    def hide(n):
        if removed:
            return place.change(remove=f"p{n}")
        return place.change([{"item_id": f"p{n}", "groups": ["hr"]}])

    parents = [{"item_id": f"p{n}", "name": "merger", "groups": ["staff"]} for n in TRIES]
    children = ITEMS.assign(parent_id=[f"p{n}" for n in TRIES])
    place.build(pd.concat([pd.DataFrame(parents), children]))
    monkeypatch.setattr(bulk, "_BATCH_BYTES", 1)  # So that one can be written without the other.
    for n in repeated(hide):
        found = place.ranker().search(None, "merger", size=100, filters=STAFF)
        assert set(ids(found)) == {f"{kind}{m}" for kind in "pt" for m in TRIES[n + 1 :]}


def test_rolling_back(place):
    def roll_back(_):
        if store.manifest().build != first:
            place.rollback()

    def build_hiding(count):
        groups = [["hr" if n < count else "staff"] for n in TRIES]
        place.build(ITEMS.assign(groups=groups), EVENTS)

    first, store = place.build(ITEMS, EVENTS).build, place.ranker().services.store
    build_hiding(1)
    for n in repeated(roll_back):
        assert store.manifest().build == first
        assert staff_see(place) == set(ITEMS.item_id[n + 1 :])
        build_hiding(n + 2)


@pytest.mark.parametrize("erase", ["forget", "opt_out"])
def test_erasing_a_user(built, erase):
    ranker = built.ranker()
    for n in TRIES:
        ranker.record(f"user{n}", "t0")
    for n in repeated(lambda n: getattr(ranker, erase)(f"user{n}")):
        assert not built.ranker().search(f"user{n}", "party").personalized
        assert not re.search(rf"user{n}['\"]", built.everything_stored())


def test_opting_in(built):
    ranker = built.ranker()
    for n in TRIES[:4]:
        ranker.opt_out(f"user{n}")
    for n in repeated(lambda n: ranker.opt_in(f"user{n}")):
        ranker.record(f"user{n}", "t0")
        assert times_used(ranker, f"user{n}", "t0") == 1


def test_recording_an_event(built):
    ranker = built.ranker()
    for n in repeated(lambda n: ranker.record("ana", f"t{n}", at=NOW, event_id="click")):
        assert times_used(ranker, "ana", f"t{n}", at=NOW) == 1


def test_changing_a_weight(built):
    weights = built.ranker().weights
    for n in repeated(lambda n: weights.set({"recency": n + 1})):
        assert [each.tuning.pins for each in weights.history()] == [
            {"recency": earlier + 1} for earlier in range(n, -1, -1)
        ]
