import signal
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from ddrerank import SettingsError
from ddrerank.pipeline.schedule import cron_trigger, is_overdue
from tests.support.samples import small_items

FRIDAY = datetime(2027, 1, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("cron", "zone", "first"),
    [
        ("30 2 * * *", "Europe/Prague", "2027-01-02 01:30"),
        ("0 3 * * 0", "UTC", "2027-01-03 03:00"),
        ("0 3 * * 7", "UTC", "2027-01-03 03:00"),
        ("0 3 * * 1-5", "UTC", "2027-01-04 03:00"),
        ("0 3 15 * mon", "UTC", "2027-01-04 03:00"),
        ("0 3 * * sun-sun", "UTC", "2027-01-03 03:00"),
        ("@monthly", "UTC", "2027-02-01 00:00"),
    ],
)
def test_cron_means_what_it_means_to_cron(cron, zone, first):
    fired = cron_trigger(cron, ZoneInfo(zone)).get_next_fire_time(None, FRIDAY)
    assert f"{fired.astimezone(UTC):%Y-%m-%d %H:%M}" == first


@pytest.mark.parametrize(
    ("start", "runs"),
    [
        ("2027-10-29", ["30 00:30", "31 00:30", "01 01:30"]),
        ("2027-03-26", ["27 01:30", "28 01:30", "29 00:30"]),
    ],
)
def test_a_night_when_the_clocks_change_has_one_run(start, runs):
    trigger = cron_trigger("30 2 * * *", ZoneInfo("Europe/Prague"))
    fired, now = None, datetime.fromisoformat(f"{start} 12:00Z")
    for run in runs:
        fired = trigger.get_next_fire_time(fired, now)
        now = fired.astimezone(UTC) + timedelta(seconds=1)
        assert f"{now:%d %H:%M}" == run


@pytest.mark.parametrize("cron", ["daily", "61 * * * *", "0 0 * * 8"])
def test_a_bad_schedule_is_named(cron):
    with pytest.raises(SettingsError, match="five fields"):
        cron_trigger(cron, ZoneInfo("UTC"))


@pytest.mark.parametrize(("hours_ago", "overdue"), [(9, False), (11, True), (200, True)])
def test_a_missed_run_is_overdue(hours_ago, overdue):
    nightly = cron_trigger("0 2 * * *", ZoneInfo("UTC"))
    assert is_overdue(nightly, FRIDAY.timestamp() - 3600 * hours_ago, FRIDAY) == overdue


def test_it_makes_up_a_run_retries_it_and_stops_cleanly(folder):
    Path("ddrerank.toml").write_text("[schedule]\nretries = 5\nretry_seconds = 0.5")
    with folder.start("schedule", "--cron", "@monthly", "--items", "items.csv") as scheduler:
        next(line for line in scheduler.stderr if "retries left" in line)
        small_items().to_csv("items.csv", index=False)
        next(line for line in scheduler.stdout if "Published" in line)
        scheduler.send_signal(signal.SIGTERM)
        assert scheduler.wait(30) == 0
    with folder.start("schedule", "--cron", "@monthly", "--items", "items.csv") as scheduler:
        assert "-01 00:00 UTC" in scheduler.stderr.readline()
        scheduler.terminate()
    assert len(folder.builds()) == 1
