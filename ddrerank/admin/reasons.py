"""Why a hit has its score, in words and in points that add up to it.

A point is the natural logarithm of a factor. Factors span dozens of orders of magnitude, and a
reader can add small numbers but not multiply those.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from ddrerank.blend.explanation import Explanation
from ddrerank.blend.manifest import Manifest
from ddrerank.features.users import Use
from ddrerank.validation import plain_number

_NOTICEABLE = 0.005  # Less than this would be shown as 0.00.
_LEVEL = 1e-4  # The precision of an engine's scores.
_OWN_USE = ("opened", "frequency", "recency")

# A signal's `meaning` describes an item that has much of it, and would be untrue of one that has
# little. These name what is measured, and leave the amount to the points.
_MEASURES = {
    "popularity": "how much everyone has used it, and how new it is",
    "parent_popularity": "how much everyone has used its schema",
    "centrality": "how many tables feed it or are made from it",
    "finished": "how far it is from a raw source or an outdated version",
    "team": "how much the user's team has used it",
    "team_parent": "how much the user's team has used its schema",
    "words": "rare words that it shares with the user's last items",
    "content": "how much it reads like the user's last items",
    "neighbours": "how often it was opened together with the user's last items",
    "lineage": "how close its lineage is to the user's last items",
    "mf": "how much people with similar habits have used it",
}
_TEXT_PARTS = {
    "words": "missing or loosely matched words",
    "name": "in the name",
    "parent": "in the parent",
    "summary": "in the description",
    "exact_name": "the whole name",
    "phrase": "words side by side",
    "column": "a column's name",
}


@dataclass(frozen=True)
class Reason:
    label: str
    points: float
    words: str


@dataclass(frozen=True)
class Lead:
    """How far a hit is ahead of the next, and what makes the difference, the largest gain first."""

    points: float
    by_label: dict[str, float]


class Reasons:
    """For one user's hits."""

    def __init__(self, manifest: Manifest, uses: Sequence[Use]) -> None:
        self._manifest, self._uses = manifest, uses

    def of(self, item: str, parent: str, why: Explanation) -> list[Reason]:
        """The text first, then the largest. `parent` is as the item's features give it."""
        points = _points(why)
        text = points.pop("text", None)
        shown = sorted(
            (label for label in points if abs(points[label]) >= _NOTICEABLE),
            key=lambda label: -abs(points[label]),
        )
        reasons = [] if text is None else [Reason("text", text, _text_words(why.text))]
        reasons += (Reason(n, points[n], self._words(n, item, parent, why)) for n in shown)
        return reasons

    def _words(self, label: str, item: str, parent: str, why: Explanation) -> str:
        if label == "own use" and (use := next((u for u in self._uses if u.item == item), None)):
            return used_words(use, is_weighted=has_weighted_actions(self._manifest))
        if label == "parent" and (use := next((u for u in self._uses if u.parent == parent), None)):
            return f"last used its schema on {_date(use.last)}"
        if label == "others_choice":
            return f"{math.exp(why.signals[label].value):.0f} people chose it for this query"
        if (factor := why.rules.get(label.removeprefix("rule "))) is not None:
            damping = ", and shrinks the signals' points too" if factor < 1 else ""
            return f"multiplies the score by {plain_number(factor)}{damping}"
        signal = self._manifest.signals.get(label)
        return _MEASURES.get(label, signal.meaning.replace("recent", "last") if signal else label)


def lead(why: Explanation, following: Explanation) -> Lead:
    own, other = _points(why), _points(following)
    gaps = {label: own.get(label, 0) - other.get(label, 0) for label in own | other}
    total = sum(gaps.values())
    largest = sorted((gap for gap in gaps.items() if abs(gap[1]) > _LEVEL), key=lambda gap: -gap[1])
    return Lead(total if abs(total) > _LEVEL else 0, dict(largest))


def has_weighted_actions(manifest: Manifest) -> bool:
    """If so, a use's `times` is not a count of events."""
    return not set(manifest.action_weights.values()) <= {0, 1}


def used_words(use: Use, *, is_weighted: bool) -> str:
    """
    >>> used_words(Use("CRM.Party", "CRM", 14, 0), is_weighted=False)
    'opened it 14 times, last on 1 Jan 1970'
    >>> used_words(Use("CRM.Party", "CRM", 5, 0), is_weighted=True)
    'used it with a total action weight of 5, last on 1 Jan 1970'
    """
    if is_weighted:
        return f"used it with a total action weight of {use.times:,g}, last on {_date(use.last)}"
    if use.times > 1:
        return f"opened it {use.times:,.0f} times, last on {_date(use.last)}"
    return f"opened it once, on {_date(use.last)}"


def _points(why: Explanation) -> dict[str, float]:
    """By label. They add up to the logarithm of the score."""
    points = {"text": math.log(why.text_score)} if why.text or why.text_score != 1 else {}
    for name, share in why.signals.items():
        label = "own use" if name in _OWN_USE else name
        points[label] = points.get(label, 0) + math.log(share.factor)
    return points | {f"rule {rule}": math.log(factor) for rule, factor in why.rules.items()}


def _text_words(factors: Mapping[str, float]) -> str:
    parts = sorted(((math.log(x), name) for name, x in factors.items()), reverse=True)
    listed = [
        f"{_TEXT_PARTS.get(name, name.replace('_', ' '))} {points:+.2f}".replace("-", "−")
        for points, name in parts
        if abs(points) >= _NOTICEABLE
    ]
    return ", ".join(listed) or "has the words, outside the boosted fields"


def _date(time: float) -> str:
    """In UTC, as is every time in the console."""
    day = datetime.fromtimestamp(time, UTC)
    return f"{day.day} {day:%b %Y}"
