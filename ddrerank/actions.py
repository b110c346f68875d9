"""How much each action counts as a use."""

from collections.abc import Mapping

from ddrerank.names import plain_name

_DEFAULT_WEIGHTS = {"impression": 0.0}


def action_weight(action: str, weights: Mapping[str, float]) -> float:
    """An action with no weight of its own counts as a click."""
    known = _DEFAULT_WEIGHTS | {plain_name(name): weight for name, weight in weights.items()}
    return known.get(action, 1.0 if action == "search" else known.get("click", 1.0))
