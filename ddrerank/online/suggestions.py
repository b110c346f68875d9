"""Suggestions for a name that is being typed."""

from dataclasses import replace

from ddrerank.blend.formula import Boosts
from ddrerank.matching.completion import Completion
from ddrerank.online.context import UserContext
from ddrerank.online.search import Retrieved, Search
from ddrerank.query.plan import ProfileVersion
from ddrerank.signals.base import ByItem
from ddrerank.text.conditions import one_of_items


class Suggestions(Search):
    def run(self, user: UserContext, version: ProfileVersion | None = None) -> Retrieved:
        """What completes no name may be a typo or part of a description, and is searched for."""
        typed = Completion(self.request.query or "", self.served.tables.parser().vocabulary)
        used = [use.item for use in user.profile.uses]
        if not typed:
            return self._latest_first(user, version, used)
        user = self.visible(user)
        plan = self.plan(user, version, typed.matches(), text=typed.score(used))
        page = self.found(plan)
        if page.total or version:  # With a `version`, the caller first checks the profile.
            return Retrieved(user, plan, page, self.query() if self.request.highlight else None)
        return super().run(user)

    def _latest_first(
        self, user: UserContext, version: ProfileVersion | None, used: list[str]
    ) -> Retrieved:
        order = ByItem({item: 1 - place / len(used) for place, item in enumerate(used)})
        boosts = Boosts.of({"recency": order}, {"recency": 1}, 0)
        plan = self.plan(user, version, one_of_items(used))
        plan = replace(plan, boosts=boosts, rules={}, window=0)
        return Retrieved(user, plan, self.found(plan))
