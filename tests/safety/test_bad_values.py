"""One bad value must not harm everyone."""

from pathlib import Path

import pandas as pd
import pytest

from tests.support.builds import shift_clock
from tests.support.samples import (
    NOW,
    ago,
    bank_frames,
    events,
    small_events,
    small_items,
    times_used,
)


@pytest.mark.parametrize("days_later", [35 * 365, 300], ids=["in the future", "in the past"])
def test_no_signal_takes_its_clock_from_a_stray_event(folder, days_later):
    items, log = bank_frames()
    log = log[:1500].assign(timestamp=lambda rows: rows.timestamp - pd.Timedelta(days=400))
    user, end = log.user_id.iloc[-1], log.timestamp.max()
    stray = events(("stray", items.item_id.iloc[-1], end + pd.Timedelta(days=days_later)))

    def signals(rows):
        summary = folder.build(items, rows, force=True)
        wanted = {"item_id": list(log.item_id[log.user_id == user])}
        hits = folder.ranker().recommend(user, 100, filters=wanted, explain=True, at=end).hits
        values = {(h.id, n): s.value for h in hits for n, s in h.explanation.signals.items()}
        return summary, values

    (_, clean), (summary, harmed) = signals(log), signals(pd.concat([log, stray]))
    assert any(value for (_, name), value in clean.items() if name == "neighbours")
    assert harmed == pytest.approx(clean, abs=0.05)
    assert summary.events_from_the_future == (days_later > 400)
    assert ("from the future" in str(summary)) == (days_later > 400)


def test_a_build_on_a_clock_years_ahead_deletes_no_recorded_event(place, ranker):
    ranker.record("ana", "hr.party")
    with pytest.MonkeyPatch.context() as patch:
        shift_clock(patch, days=3 * 365)
        place.build(small_items(), small_events())
    assert "dated in the future" in place.run("status").stdout
    assert place.build(small_items(), small_events()).events_recorded == 1
    assert times_used(place.ranker(), "ana", "hr.party") == 1


@pytest.mark.parametrize("no_id", ["NULL", "\\N", "None", "nan", "0", "-1"])
def test_a_placeholder_for_an_event_id_joins_no_events(folder, no_id):
    small_events().assign(event_id=no_id).to_csv("events.csv")
    summary = folder.build(small_items(), "events.csv")
    assert (summary.events_used, summary.skipped) == (len(small_events()), {})


def test_rows_are_one_event_only_if_their_content_agrees(place):
    rows = events(*[("ana", "hr.party", ago(hours=1))] * 3)
    rows = rows.assign(event_id="1", action=["impression", "click", "click"])
    assert place.build(small_items(), rows).skipped == {"not a use": 1, "repeated": 1}
    ranker = place.ranker()
    for action in ("impression", "click", "click"):
        ranker.record("ben", "hr.party", action, event_id="2", at=NOW)
    assert [times_used(ranker, user, "hr.party") for user in ("ana", "ben")] == [1, 1]


@pytest.mark.parametrize("total", ["Total,,31", "TOTAL,2,31", ",Grand total,31", "Celkem:,,"])
def test_a_totals_row_is_no_item_but_a_table_called_totals_is(folder, total):
    Path("items.csv").write_text(f"item_id,name,rows\na,a,1\nb,totals,30\n{total}\n")
    folder.build("items.csv")
    assert folder.visible() == {"a", "b"}


@pytest.mark.parametrize("above", [0, 100])
def test_a_huge_cell_is_read_wherever_it_is(folder, above):
    rows = [f"{n},table,\n" for n in range(above)] + [f"long,table,{'word ' * 30_000}\n"]
    Path("items.csv").write_text("item_id,name,description\n" + "".join(rows))
    assert folder.build("items.csv").items == above + 1
