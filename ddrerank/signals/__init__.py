"""The signals. Each is one file here, and is found without being listed anywhere."""

import pkgutil
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from importlib import import_module

from ddrerank.features.items import ItemFeatures
from ddrerank.features.users import Attention, Profile
from ddrerank.signals.base import ByItem, Context, Signal, Values
from ddrerank.types import Json

SIGNALS_TABLE = "signals"


def _discovered() -> Iterable[Signal]:
    for _, name, _ in pkgutil.iter_modules(__path__):
        module = import_module(f"{__name__}.{name}")
        for kind in vars(module).values():
            is_own = isinstance(kind, type) and kind.__module__ == module.__name__
            if is_own and issubclass(kind, Signal) and "name" in vars(kind):
                yield kind()


BUILT_IN = tuple(_discovered())


def built_in(extras: Collection[str]) -> list[Signal]:
    """Those of a build that has these of the things that signals need."""
    return [signal for signal in BUILT_IN if signal.needs in (None, *extras)]


def user_features(attention: Attention, signals: Iterable[Signal]) -> Json:
    found = {signal.name: signal.user_features(attention) for signal in signals if attention}
    return {name: features for name, features in found.items() if features is not None}


def with_features(
    profile: Profile, items: Mapping[str, ItemFeatures], signals: Iterable[Signal]
) -> Profile:
    """The profile, with what the signals make of its recent items."""
    features = user_features(profile.attention(items), signals)
    return replace(profile, features=profile.features | features)


def signal_values(signals: Iterable[Signal], context: Context) -> dict[str, Values]:
    """By name, for the signals that have anything to say."""
    return {each.name: values for each in signals if (values := each.values(context))}


def found_items(
    values: Mapping[str, Values], signals: Mapping[str, Signal], weights: Mapping[str, float]
) -> tuple[str, ...]:
    """The ids of the items that match because a signal finds them."""
    finding = (each for name, each in values.items() if signals[name].finds and weights.get(name))
    return tuple(sorted({i for each in finding if isinstance(each, ByItem) for i in each.values}))
