"""Filters fail closed, and nothing shows through them."""

from pathlib import Path

import pandas as pd
import pytest
from fastapi.testclient import TestClient

from ddrerank import InputError, SettingsError
from ddrerank.server.app import create_app
from tests.support.place import ids
from tests.support.samples import NOW, ago, events, small_items

PUBLIC = {"groups": "all"}
SECRET_CELLS = [
    "['secret', \"o'brien\"]",
    "['secret' 'pii']",
    "['secret', None]",
    "['secret', nan]",
    "array(['pii', 'secret'], dtype=object)",
    "('pii', 'secret')",
    '["pii", "secret"]',
    "{secret,pii}",
    '{"top floor",secret}',
    "[pii, secret]",
    "secret ",
    "['secret ']",
]


def build_cells(place, cells, **settings):
    rows = [(str(number), "table", cell) for number, cell in enumerate(cells)]
    pd.DataFrame(rows, columns=["item_id", "name", "label"]).to_csv("items.csv", index=False)
    place.build({"path": "items.csv"} | settings)


def catalog(*rows):
    return pd.DataFrame(rows, columns=["item_id", "name", "parent_id", "description", "groups"])


def scored(result):
    return [(hit.id, hit.explanation) for hit in result.hits], result.total, result.matching


def test_lists_are_read_however_they_were_printed(place):
    build_cells(place, ["open", *SECRET_CELLS])
    assert place.visible({"label": {"none_of": ["secret"]}}) == {"0"}
    assert len(place.visible({"label": "secret"})) == len(SECRET_CELLS)


def test_none_of_refuses_any_value_like_it_and_any_of_needs_the_very_one(place):
    build_cells(place, ["open", "tajné", "tajne\u0301", "TAJNÉ", "tajné\u200b"])
    for value in ("tajné", "Tajne\u0301 "):
        assert place.visible({"label": {"none_of": [value]}}) == {"0"}
    assert place.visible({"label": "tajné"}) == {"1", "2"}


@pytest.mark.parametrize("value", [3, 3.0, "3", "3.0"])
def test_a_number_beside_a_blank_is_the_same_number(place, value):
    build_cells(place, [None, 3, 30])
    assert "3.0" in Path("items.csv").read_text()
    assert place.visible({"label": {"none_of": [value]}}) == {"0", "2"}
    assert place.visible({"label": value}) == {"1"}


@pytest.mark.parametrize("cell", ["['secret', 'pii'", "[secret pii]", "['a' ... 'z']", "{a;b}"])
def test_a_list_that_cannot_be_read_stops_the_build_unless_it_is_text(folder, cell):
    with pytest.raises(InputError, match=r"row 3: label .* looks like a list"):
        build_cells(folder, ["open", cell])
    build_cells(folder, ["open", cell], text_columns=["label"])
    assert folder.visible({"label": cell}) == {"1"}


@pytest.mark.parametrize("query", ["hr layoffs", "hrlayoffs", "hr", "hr layoffs plan"])
def test_a_hidden_items_name_changes_no_visible_hit(place, query):
    """The hidden item has the same words either way, since their statistics are catalog-wide."""
    seen = []
    for name in ("HrLayoffs", "LayoffsHr"):
        hidden = ("hidden", name, "", "HrLayoffs LayoffsHr", "hr")
        place.build(catalog(hidden, ("shown", "hr_layoffs_plan", "", "", "all")))
        seen.append(scored(place.ranker().search(None, query, filters=PUBLIC, explain=True)))
    assert seen[0] == seen[1]
    assert [item for item, _ in seen[0][0]] == ["shown"]


def test_a_hidden_parents_name_cannot_be_spelt_out_through_its_child(place):
    rows = [("1", "acquisition", "", "", "board"), ("2", "costs", "1", "", "all")]
    place.build(catalog(*rows), events(("ana", "2", ago(days=1))))
    ranker = place.ranker()
    for query in ("acquisition", "acq", "aquisition"):
        assert ranker.search("ana", query, filters=PUBLIC).total == 0
    right, wrong = (
        ranker.search("ana", query, filters=PUBLIC, explain=True, at=NOW, match="all")
        for query in ("costs acquisition", "costs zebra")
    )
    assert right.hits == wrong.hits == []
    assert "acquisi" not in str(ranker.recommend("ana", filters=PUBLIC, explain=True))
    both = {"groups": ["all", "board"]}
    assert ids(ranker.search("ana", "acquisition costs", filters=both, match="all")) == ["2"]
    # The process now holds that query, as someone who sees more has asked it.
    assert not ranker.search("ana", "acquisition costs", filters=PUBLIC, match="all").total


def test_a_parent_that_is_restricted_later_stops_lending_its_name(place):
    place.build(catalog(("1", "acquisition", "", "", "all"), ("2", "costs", "1", "", "all")))
    assert ids(place.ranker().search(None, "acquisition", filters=PUBLIC)) == ["1", "2"]
    place.change([{"item_id": "1", "groups": "board"}])
    assert place.ranker().search(None, "acquisition", filters=PUBLIC).total == 0


def test_a_hidden_id_is_an_unknown_id(small):
    def error(**items):
        with pytest.raises(InputError) as raised:
            small.similar(**{"liked": "crm.party"} | items, filters={"groups": "crm"})
        return str(raised.value)

    for side in ("liked", "disliked"):
        assert error(**{side: "hr.party"}) == error(**{side: "nil"}).replace("nil", "hr.party")


def test_with_access_columns_a_call_without_that_filter_is_refused(place):
    place.build(small_items(), access_columns=["groups"])
    place.build(small_items())  # A job that lacks the setting opens nothing.
    ranker = place.ranker()
    calls = (
        lambda filters: ranker.search("ana", "party", filters=filters),
        lambda filters: ranker.recommend("ana", filters=filters),
        lambda filters: ranker.similar("crm.party", filters=filters),
    )
    for call in calls:
        for filters in (None, {}, {"type": "table"}):
            with pytest.raises(InputError, match="filtered by 'groups' for access"):
                call(filters)
        assert {item.split(".")[0] for item in ids(call({"groups": ["crm"]}))} == {"crm"}
    # Other filters only narrow, so they make no id unknown.
    assert ids(ranker.similar("crm.party", filters={"groups": "crm", "type": "schema"})) == ["crm"]
    with TestClient(create_app(place.store, place.name), "http://127.0.0.1") as client:
        assert client.post("/search", json={"user": "ana", "query": "party"}).status_code == 400
    place.build(small_items(), access_columns=[])
    assert len(place.visible()) == len(small_items())


def test_an_access_column_must_be_there_and_be_readable(folder):
    with pytest.raises(SettingsError, match="no column 'owner'"):
        folder.build(small_items(), access_columns=["owner"])
    with pytest.raises(InputError, match="may be several values"):
        folder.build(small_items().assign(groups="hr;secret"), access_columns=["groups"])
    folder.build(small_items(), access_columns=["groups"])
    with pytest.raises(InputError, match="needs the column 'groups'"):
        folder.change([{"item_id": "new", "name": "new"}])
