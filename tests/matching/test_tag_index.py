"""The quick ways to look up tags and to pick the best scores agree with the plain ways."""

import numpy as np
import pytest

from ddrerank.blend.formula import best_first
from ddrerank.text.conditions import AnyOf, Impact
from ddrerank.text.index import Selection, TagIndex
from ddrerank.text.tags import ItemTags, degree_of

ROWS = range(6_000)
EVERY = {"half": 2, "third": 3, "rare": 500}


def tags_of(row):
    return [tag for tag, step in EVERY.items() if row % step == 0]


def impact_of(row):
    return 1 + row % 255


@pytest.fixture(scope="module")
def index():
    impacts = ({tag: impact_of(row) for tag in tags_of(row)} for row in ROWS)
    return TagIndex.of([ItemTags.joined(each, "*") for each in impacts])


@pytest.mark.parametrize("size", [0, 1, 40, 255, 256, 3_000, len(ROWS)])
def test_a_selection_of_any_size_finds_its_rows_tags(index, size):
    rows = sorted(np.random.default_rng(size).choice(ROWS, size, replace=False).tolist())
    selection, values = Selection(index, np.array(rows, int)), {"half": 1, "rare": 10, "none": 5}
    positions, degrees = selection.meeting(Impact("third"))

    assert selection.summed(values).tolist() == [
        sum(values.get(tag, 0) for tag in tags_of(row)) for row in rows
    ]
    assert selection.mask(AnyOf(tuple(EVERY), 1)).tolist() == [bool(tags_of(row)) for row in rows]
    assert [(rows[at], degree) for at, degree in zip(positions, degrees, strict=True)] == [
        (row, degree_of(impact_of(row))) for row in rows if "third" in tags_of(row)
    ]


@pytest.mark.parametrize("count", [0, 1, 10, 101, 5_000])
@pytest.mark.parametrize("distinct", [1, 3, 10**9])
def test_the_best_scores_come_first_and_the_earlier_of_equal_ones(count, distinct):
    rng = np.random.default_rng(0)
    for size in (0, 11, 333, 4_099):
        drawn = np.where(rng.random(size) < 0.3, -np.inf, rng.integers(distinct, size=size))
        for scores in (drawn, np.sort(drawn), np.sort(drawn)[::-1]):
            wanted = np.argsort(-scores, kind="stable")[:count]
            assert best_first(scores, count).tolist() == wanted.tolist()
