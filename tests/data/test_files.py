"""A file as people save it gives the clean file's result, or a message that names the cause."""

import gzip
import io
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest

from ddrerank import InputError
from ddrerank.config import EventSource, ItemSource
from ddrerank.pipeline.inputs import read_exported, read_items

CLEAN = """user_id,item_id,action,timestamp
007,NA,search,2024-03-13 14:30:00
Zoë,a.b,click,2024-03-14 00:00:00
"""
TIMES = [
    datetime(2024, 3, 13, 14, 30, tzinfo=UTC).timestamp(),
    datetime(2024, 3, 14, tzinfo=UTC).timestamp(),
]
WANTED = [["007", "NA", "search", TIMES[0]], ["Zoë", "a.b", "click", TIMES[1]]]


def read(content, name="events.csv", **source):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return rows(name, **source)


def rows(given, **source):
    events = read_exported(given, EventSource(**source), store=None)
    return events[["user_id", "item_id", "action", "timestamp"]].to_numpy().tolist()


def dated(*times):
    return "user_id,item_id,timestamp\n" + "".join(f'u,i,"{time}"\n' for time in times)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        f"```csv\n{CLEAN}```\n",
        *(CLEAN.replace(",", mark) for mark in (";", "\t", "|", ", ", " , ")),
        *(CLEAN.replace("\n", ending) for ending in ("\r\n", "\r", "\n\n", ",\n", "\n,,,\n")),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("user_id,item_id", " User ID ,ITEM_ID").replace("search", "Search"),
        "Usage report, March\n\n" + CLEAN,
        "sep=,\n" + CLEAN,
        CLEAN + CLEAN.partition("\n")[0],
    ],
)
def test_text_files(content):
    assert read(content) == WANTED


def test_other_kinds_of_file_and_frames():
    frame = pd.read_csv(io.StringIO(CLEAN), dtype=str, keep_default_na=False)
    typed = frame.assign(timestamp=pd.to_datetime(frame.timestamp))
    typed.to_parquet("e.parquet")
    typed.to_excel("e.xlsx", index=False, startrow=2)
    frame.to_json("e.jsonl", orient="records", lines=True)
    Path("e.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    for given in ("e.parquet", "e.xlsx", "e.jsonl", "e.csv.gz", frame, typed):
        assert rows(given) == WANTED


def test_a_folder_or_glob_of_daily_files():
    header, *lines = CLEAN.splitlines()
    Path("logs").mkdir()
    for day, line in enumerate([*lines, ""]):
        Path(f"logs/{day}.csv").write_text(f"{header}\n{line}\n", "utf-8")
    Path("logs/_SUCCESS").touch()
    assert rows("logs") == rows("logs/*.csv") == WANTED


def test_mapped_columns_actions_and_encoding():
    content = (
        CLEAN.replace("user_id", "Login Name").replace("search", "Result Click").encode("cp1252")
    )
    source = {"columns": {"user_id": "login_name"}, "actions": {"result_click": "search"}}
    assert read(content, encoding="windows-1252", **source) == WANTED


@pytest.mark.parametrize(
    ("spelt", "source"),
    [
        (["2024-03-13T14:30:00Z", "2024-03-14"], {}),
        (["2024-03-13T16:30:00+02:00", "2024-03-14 00:00"], {}),
        (["2024-03-13 14:30:00 UTC", "2024/03/14"], {}),
        (["13.3.2024 14:30", "14.03.2024"], {}),
        (["3/13/2024 2:30 PM", "3/14/24"], {}),
        (["13 March 2024 14:30", "Mar 14, 2024"], {}),
        (["Wed, 13 Mar 2024 15:30:00 +0100", "14-Mar-2024"], {}),
        (["2024-03-13 15:30:00 GMT+01:00", "2024-03-13 18:30:00 GMT-0530"], {}),
        (["2024-03-13 15:30:00 UTC+1", "Thu Mar 14 2024 01:00:00 GMT+0100 (CET)"], {}),
        (["13-MAR-24 02.30.00.000000 PM", "13-MAR-24 05.00.00.000000000 PM -07:00"], {}),
        (["13-MAR-24 03.30.00,000 PM EUROPE/PRAGUE", "2024-03-14-00.00.00.000000"], {}),
        (["Mar 13 2024  2:30PM", "14 Mar 2024 00:00:00:000"], {}),
        (["Mar 13 2024  2:30:00:000PM", "2024-03-14 01:00:00.0000000 +01:00"], {}),
        (["2024-03-13 07:30:00 PDT", "Thu Mar 14 01:00:00 CET 2024"], {}),
        (["2024-03-13 10:30:00.000 America/New_York", "2024-03-14T09:00+09:00[Asia/Tokyo]"], {}),
        (["2024-03-13 20:00:00 IST", "2024-03-14 05:30"], {"time_zone": "Asia/Kolkata"}),
        (["1.7103402E9", "1.7103744e+12"], {}),
        (["1710340200", "1710374400000"], {}),
        (["20240313143000", "20240314"], {}),
        (["45364.6041666667", "45365"], {}),
        (["2024-03-13 15:30:00", "2024-03-14T00:00:00Z"], {"time_zone": "Europe/Prague"}),
    ],
)
def test_date_spellings(spelt, source):
    assert [row[3] for row in read(dated(*spelt), **source)] == TIMES


def test_a_zone_that_is_several_places_is_not_guessed():
    with pytest.raises(InputError, match="has the zone CST"):
        read(dated("2024-01-13 14:30:00 CST"))


def test_an_ambiguous_date_is_read_in_the_order_that_is_set():
    first, second = (read(dated("01/02/2024"), date_order=order)[0][3] for order in ("dmy", "mdy"))
    assert (first - second) / 86400 == 30


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("user_id", "who"), r"events.csv has no column 'user_id' \(it has: who,"),
        ("", "has no column"),
        (
            dated("2024-01-01", "yesterday"),
            "events.csv, row 3: timestamp 'yesterday' is not a time",
        ),
        *(
            (dated(time), "is not a time")
            for time in ("now", "10:15", "2024-02-30", "March 3", "9" * 30)
        ),
        (dated("2024-01-01", ""), "row 3: timestamp '' is empty"),
        (dated("01/02/2024"), "row 2.*Set date_order"),
        (CLEAN.encode("cp1252"), "set 'encoding'"),
        (CLEAN.encode("utf-16-le"), "set 'encoding'"),
        (CLEAN.replace("a.b", "a,b"), "row 3 has more cells"),
        (CLEAN.replace("a.b", '"a.b'), "Cannot read events.csv"),
        (CLEAN.replace("action", "User ID"), "two columns called 'user_id'"),
        (CLEAN.replace("a.b", "x" * 513), "longer than 512 bytes"),
    ],
)
def test_what_cannot_be_read_is_named(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("name", ["e.parquet", "e.xlsx", "e.jsonl", "e.csv.gz"])
def test_a_damaged_file_is_named(name):
    with pytest.raises(InputError, match=name):
        read(b"not what its name says", name)


def test_items_keep_their_other_columns():
    Path("i.csv").write_text('item_id,name,Owner Team,tags,groups\n1,,ops,"[""a"",""b""]",x; y\n')
    catalog = read_items("i.csv", ItemSource(list_columns={"groups": ";"}), store=None).catalog
    wanted = {
        "item_id": "1",
        "name": "1",
        "owner_team": "ops",
        "tags": ["a", "b"],
        "groups": ["x", "y"],
    }
    assert list(catalog.records()) == [wanted]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("item_id,name\na,x\nb,y\na,z\n", "i.csv, row 4: item_id 'a' is already in i.csv, row 2"),
        ("item_id,name\n,x\n", "row 2: item_id '' is empty"),
        ("item_id,name\n", "holds no items"),
    ],
)
def test_bad_items_are_named(content, message):
    Path("i.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_items("i.csv", ItemSource(), store=None)


def counts(*cells):
    frame = pd.DataFrame({"user_id": "u", "item_id": "i", "count": cells})
    return read_exported(frame, EventSource(), store=None)["count"].tolist()


@pytest.mark.parametrize("mark", [",", ".", " ", "\u00a0", "'"])
def test_a_count_may_have_thousands_marks(mark):
    assert counts("3", f"15{mark}000", f"1{mark}234{mark}567") == [3, 15_000, 1_234_567]


@pytest.mark.parametrize("cells", [("3.000", "15.000"), ("2,125", "0,5")])
def test_a_count_whose_mark_may_be_a_decimal_point_is_refused(cells):
    with pytest.raises(InputError, match=r"row 1: count .* could have decimals or thousands"):
        counts(*cells)


@pytest.mark.parametrize(
    "spelling",
    [
        "%m/%d/%Y %I:%M:%S.%f %p",
        "%b %d, %Y, %I:%M:%S.%f %p %z",
        "%a %b %d %H:%M:%S.%f %Z %Y",
        "%d-%b-%y %I.%M.%S.%f %p",
    ],
)
def test_times_that_share_an_hour_keep_their_minutes_and_seconds(spelling):
    times = pd.date_range("2024-03-13", periods=200, freq="457123456us", tz="UTC")
    found = read(dated(*times.strftime(spelling)))
    assert [row[3] for row in found] == pytest.approx(
        [t.timestamp() for t in times], abs=1e-5, rel=0
    )


@pytest.mark.parametrize("time", ["Mar 13 2024 2:61 PM", "Mar 13 2024 2:30:75 PM"])
def test_minutes_or_seconds_past_sixty_are_refused(time):
    with pytest.raises(InputError, match=r"row 3.*is not a time"):
        read(dated("Mar 13 2024 2:30 PM", time))


@pytest.mark.parametrize(
    "values", [["a", "b c"], ["it's", "b"], ['a", "b'], ["a\\", "b"], ["a', 'b"]]
)
def test_a_list_that_python_printed_keeps_its_quotes_and_backslashes(values):
    pd.DataFrame([{"item_id": "a", "name": "a", "tags": values}]).to_csv("i.csv", index=False)
    assert read_items("i.csv", ItemSource(), store=None).catalog.record("a")["tags"] == values
