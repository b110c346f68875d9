"""Builds, item changes, rollbacks, erasures and events in any order, against a simple model."""

from contextlib import closing

import pandas as pd
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import ddrerank
from tests.conftest import STORES
from tests.support.builds import during_next_build
from tests.support.place import ids
from tests.support.samples import ago, events

ITEMS, USERS = ("crm.party_v1", "crm.party_v2", "crm.party_v3"), ("ana", "ben")
ANCHOR = {"item_id": "anchor", "name": "party", "parent_id": "crm", "groups": ["everyone"]}
an_item, a_user = st.sampled_from(ITEMS), st.sampled_from(USERS)


class Catalog(RuleBasedStateMachine):
    """Each item is in one group, or None if it is gone. No group is ever used twice."""

    def __init__(self, place):
        super().__init__()
        self.place, self.groups = place, ["first"]
        self.export = dict.fromkeys(ITEMS, "first")
        self.due = dict(self.export)  # What the next build must show.
        self.shown = dict(self.export)
        self.erased, self.opted_out, self.recorded = set(), set(), set()
        self.earlier_builds = -1
        self.build(None)

    def teardown(self):
        self.place.close()

    def new_group(self):
        self.groups.append(f"group{len(self.groups)}")
        return self.groups[-1]

    @rule(item=an_item)
    def change_the_export(self, item):
        self.export[item] = self.due[item] = self.new_group()

    # The store cannot know that an export which it has not read yet was older than a change.
    @precondition(lambda self: self.due == self.shown)
    @rule(item=an_item, removed=st.booleans())
    def change_an_item(self, item, removed):
        group = self.due[item] = self.shown[item] = None if removed else self.new_group()
        if removed:
            self.place.change(remove=item)
        else:
            self.place.change([ANCHOR | {"item_id": item, "groups": [group]}])

    @rule(meanwhile=st.none() | st.tuples(an_item, st.booleans()) | a_user)
    def build(self, meanwhile):
        rows = [ANCHOR | {"item_id": i, "groups": [group]} for i, group in self.export.items()]
        log = events(
            *((u, i, ago(hours=h)) for u in USERS for i in ("anchor", *ITEMS) for h in (5, -5))
        )
        with pytest.MonkeyPatch.context() as patch:
            if meanwhile in USERS:
                during_next_build(patch, lambda: self.forget(meanwhile, opt_out=False))
            elif meanwhile:
                during_next_build(patch, lambda: self.change_an_item(*meanwhile))
            self.place.build(pd.DataFrame([ANCHOR, *rows]), log, force=True, keep_builds=3)
        self.shown = dict(self.due)
        self.earlier_builds = min(self.earlier_builds + 1, 2)

    @precondition(lambda self: self.earlier_builds)
    @rule()
    def rollback(self):
        self.place.rollback()
        self.earlier_builds -= 1

    @rule(user=a_user)
    def record(self, user):
        with self.ranker() as ranker:
            ranker.record(user, "anchor")
        self.recorded |= {user} - self.opted_out

    @rule(user=a_user, opt_out=st.booleans())
    def forget(self, user, opt_out):
        with self.ranker() as ranker:
            (ranker.opt_out if opt_out else ranker.forget)(user)
        self.erased.add(user)
        self.recorded.discard(user)
        self.opted_out |= {user} if opt_out else set()

    @rule(user=a_user)
    def opt_in(self, user):
        with self.ranker() as ranker:
            ranker.opt_in(user)
        self.opted_out.discard(user)

    @invariant()
    def each_group_sees_its_items_and_only_the_erased_lack_a_history(self):
        with self.ranker() as ranker:
            for group in self.groups:
                allowed = {item for item, its in self.shown.items() if its == group}
                assert self.seen_by(ranker, {"groups": group}) == allowed
            for user in USERS:
                has_history = user in self.recorded or user not in self.erased
                assert ranker.search(user, "party").personalized == has_history

    def seen_by(self, ranker, filters):
        page = {"facets": ["item_id", "groups"], "selected": {"groups": self.groups}}
        result = ranker.search("ana", "party", filters=filters, highlight=True, **page)
        found = set(ids(result))
        counts = {filters["groups"]: len(found)} if found else {}
        assert result.facets == {"item_id": dict.fromkeys(found, 1), "groups": counts}
        assert all(hit.highlights["name"] == [(0, 5)] for hit in result.hits)
        assert set(ids(ranker.recommend("ben", filters=filters))) == found
        assert set(ids(ranker.suggest("ana", "p", filters=filters))) == found
        assert set(ids(ranker.suggest("ana", filters=filters))) <= found
        grouped = ranker.search("ana", "party", filters={"$or": [filters]}, group=True)
        assert [hit.group_size for hit in grouped.hits] == [len(found)] * grouped.total
        assert set(ids(grouped)) <= found
        return found

    def ranker(self):
        return closing(ddrerank.Ranker(self.place.store, self.place.name, profile_timeout=10))


@pytest.mark.parametrize("kind", STORES)
def test_who_may_see_what(new_place, kind):
    limits = settings(max_examples=12, stateful_step_count=20, phases=[Phase.generate])
    run_state_machine_as_test(lambda: Catalog(new_place(kind)), settings=limits)
