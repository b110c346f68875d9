"""Line charts as inline SVG."""

import math
from collections.abc import Collection, Mapping, Sequence
from html import escape

_WIDTH, _HEIGHT = 440, 290
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 22, 12, 44
_COLOURS = 8


def line_class(number: int, is_rival: bool) -> str:
    return f"c{number % _COLOURS}{' rival' if is_rival else ''}"


def chart(
    xs: Mapping[str, Sequence[float]],
    ys: Mapping[str, Sequence[float]],
    labels: tuple[str, str],
    rivals: Collection[str],
) -> str:
    """One line for each name in `ys`."""
    x_ticks, y_ticks = (_ticks(max(map(max, values.values()))) for values in (xs, ys))

    def x_at(x: float) -> float:
        return round(_LEFT + x / x_ticks[-1] * (_WIDTH - _LEFT - _RIGHT), 1)

    def y_at(y: float) -> float:
        return round(_HEIGHT - _BOTTOM - y / y_ticks[-1] * (_HEIGHT - _TOP - _BOTTOM), 1)

    parts = [
        f'<text x="{x_at(x)}" y="{y_at(0) + 17}" text-anchor="middle">{x:g}</text>' for x in x_ticks
    ]
    for y in y_ticks:
        parts.append(f'<path class="grid" d="M{_LEFT} {y_at(y)}H{x_at(x_ticks[-1])}"/>')
        parts.append(f'<text x="{_LEFT - 7}" y="{y_at(y) + 4}" text-anchor="end">{y:g}</text>')
    for number, name in reversed(list(enumerate(ys))):
        points = " ".join(f"{x_at(x)},{y_at(y)}" for x, y in zip(xs[name], ys[name], strict=True))
        style = line_class(number, name in rivals)
        parts.append(
            f'<polyline class="{style}" points="{points}"><title>{escape(name)}</title></polyline>'
        )
    x_label, y_label = map(escape, labels)
    parts.append(
        f'<text x="{x_at(x_ticks[-1] / 2)}" y="{_HEIGHT - 6}" text-anchor="middle">{x_label}</text>'
    )
    return (
        f"<figure><figcaption>{y_label}</figcaption>"
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" '
        f'aria-label="{y_label} against {x_label}">{"".join(parts)}</svg></figure>'
    )


def _ticks(highest: float) -> list[float]:
    """
    >>> _ticks(0.43)
    [0.0, 0.1, 0.2, 0.3, 0.4, 0.5]
    """
    rough = (highest or 1) / 5
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    return [round(step * n, 12) for n in range(math.ceil((highest or 1) / step) + 1)]
