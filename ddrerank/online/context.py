"""A user's side of every signal, at one moment and under one set of weights."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ddrerank.blend.formula import Boosts
from ddrerank.blend.manifest import Manifest
from ddrerank.features.sparse import weighted_sum
from ddrerank.features.users import Profile
from ddrerank.online.served import Served
from ddrerank.signals import signal_values
from ddrerank.signals.base import ByTag, Context, Values
from ddrerank.text.tags import Field


@dataclass(frozen=True)
class UserContext:
    context: Context
    values: dict[str, Values]
    weights: Mapping[str, float]
    boosts: Boosts
    # Boosts by tag that depend on the query. They are apart, so that `boosts` outlasts a query.
    query_boosts: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of(
        cls, served: Served, profile: Profile, now: float, weights: Mapping[str, float]
    ) -> "UserContext":
        """With every signal that does not depend on the query."""
        context, manifest = Context(profile, now, served.tables.learned), served.manifest
        signals = (s for s in manifest.signals.values() if s.name in weights and not s.reads_query)
        values = signal_values(signals, context)
        return cls(context, values, weights, Boosts.of(values, weights, manifest.dimensions))

    @property
    def profile(self) -> Profile:
        return self.context.profile

    def asking(self, query: str, manifest: Manifest) -> "UserContext":
        """With the signals that depend on the query too."""
        context = replace(self.context, query=query)
        added = signal_values((s for s in manifest.signals.values() if s.reads_query), context)
        sparse = {name: each for name, each in added.items() if isinstance(each, ByTag)}
        weighted = ((each.by_tag(), self.weights.get(name)) for name, each in sparse.items())
        by_tag = weighted_sum((tags, weight) for tags, weight in weighted if weight)
        user = self._with({name: added[name] for name in added if name not in sparse}, manifest)
        return UserContext(self.context, user.values | sparse, self.weights, user.boosts, by_tag)

    def without_parent_names(self, manifest: Manifest) -> "UserContext":
        """For a filtered search, whose scores must not depend on a hidden parent's name."""
        plain = {
            name: ByTag(
                {t: x for t, x in each.values.items() if not t.startswith(Field.PARENT_NAME)}
            )
            for name, each in self.values.items()
            if type(each) is ByTag and any(t.startswith(Field.PARENT_NAME) for t in each.values)
        }
        return self._with(plain, manifest)

    def _with(self, changed: Mapping[str, Values], manifest: Manifest) -> "UserContext":
        if not changed:
            return self
        values = {**self.values, **changed}
        boosts = Boosts.of(values, self.weights, manifest.dimensions)
        return replace(self, values=values, boosts=boosts)
