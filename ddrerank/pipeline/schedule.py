"""Run the build on a cron schedule. Each run is a new process, so its memory is returned."""

import logging
import re
import signal
import subprocess
import threading
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.combining import OrTrigger
from apscheduler.triggers.cron import CronTrigger

from ddrerank.config import Schedule
from ddrerank.errors import REFUSED_EXIT_CODE, SettingsError

_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
}
_STOP_SECONDS = 20

_log = logging.getLogger(__name__)


class _OncePerLocalTime(CronTrigger):  # type: ignore[misc]
    """When the clocks go back, a set hour comes twice. As in cron, only the first counts."""

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> Any:
        due = super().get_next_fire_time(previous_fire_time, now)
        while due and due.utcoffset() != due.replace(fold=0).utcoffset():
            due = super().get_next_fire_time(due, due.astimezone(UTC) + timedelta(seconds=1))
        return due


def cron_trigger(cron: str, zone: ZoneInfo) -> Any:
    """With cron's rules, not APScheduler's: 0 is Sunday, and either day field may match."""
    try:
        minute, hour, day, month, weekday = _SHORTHANDS.get(cron, cron).split()
        times = {"minute": minute, "hour": hour, "month": month, "timezone": zone}
        days = [{"day": day}, {"day_of_week": _weekdays(weekday)}]
        kind = CronTrigger if hour.startswith("*") else _OncePerLocalTime
        if day.startswith("*") or weekday.startswith("*"):
            return kind(**times, **days[0], **days[1])
        return OrTrigger([kind(**times, **either) for either in days])
    except ValueError as error:
        remedy = "Give five fields, such as '30 2 * * *'"
        raise SettingsError(f"Setting 'schedule.cron': {cron!r}: {error}. {remedy}.") from None


def is_overdue(trigger: Any, last_success: float | None, now: datetime) -> bool:
    if last_success is None:
        return True
    due = trigger.get_next_fire_time(None, datetime.fromtimestamp(last_success, UTC))
    return due is not None and bool(due <= now)


class Scheduler:
    def __init__(self, schedule: Schedule, command: Sequence[str], environment: Mapping[str, str]):
        self._schedule, self._command, self._environment = schedule, command, environment
        self._trigger = cron_trigger(schedule.cron, schedule.time_zone)
        self._stopping = threading.Event()

    def run(self, last_success: float | None) -> None:
        """Until SIGTERM or SIGINT. However many runs were missed, one makes up for them."""
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, lambda *_: self._stopping.set())
        now = datetime.now(self._schedule.time_zone)
        first = self._trigger.get_next_fire_time(None, now)
        if first is None:
            raise SettingsError(f"Setting 'schedule.cron': {self._schedule.cron!r} never comes.")
        if is_overdue(self._trigger, last_success, now):
            first = now
        timer = BackgroundScheduler(timezone=self._schedule.time_zone)
        rules = {"max_instances": 1, "coalesce": True, "misfire_grace_time": None}
        timer.add_job(self._with_retries, self._trigger, name="build", next_run_time=first, **rules)
        _log.info("The first build is at %s", f"{first:%Y-%m-%d %H:%M %Z}")
        timer.start()
        self._stopping.wait()
        timer.shutdown()
        _log.info("Stopped")

    def _with_retries(self) -> None:
        for retries_left in range(self._schedule.retries, -1, -1):
            code = self._once()
            # The same export would be refused again.
            if code in (0, REFUSED_EXIT_CODE) or self._stopping.is_set():
                return
            _log.warning("The build failed with exit code %d; %d retries left", code, retries_left)
            if retries_left and self._stopping.wait(self._schedule.retry_seconds):
                return

    def _once(self) -> int:
        with subprocess.Popen(self._command, env=self._environment) as build:
            while build.poll() is None and not self._stopping.wait(0.2):
                pass
            build.terminate()
            try:
                return build.wait(_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                build.kill()
                return build.wait()


def _weekdays(field: str) -> str:
    """
    >>> _weekdays("0,5-7"), _weekdays("*/3"), _weekdays("MON-wed")
    ('sun,fri,sat', 'sun,wed,sat', 'mon,tue,wed')
    >>> _weekdays("sun-sun"), _weekdays("sat-sun"), _weekdays("fri-mon")
    ('sun', 'sun,sat', 'sun,mon,fri,sat')
    """
    numeric = field.lower().replace("*", "0-6")
    for number, name in enumerate(_WEEKDAYS):
        numeric = numeric.replace(name, str(number))
    days: set[int] = set()
    for part in numeric.split(","):
        if not (found := re.fullmatch(r"([0-7])(?:-([0-7]))?(?:/([1-7]))?", part)):
            raise ValueError(f"{field!r} is not a day of the week")
        first, last, step = found.groups()
        start, end = int(first), int(last or (7 if step else first))
        days.update(day % 7 for day in range(start, end + 7 * (end < start) + 1, int(step or 1)))
    return ",".join(_WEEKDAYS[day] for day in sorted(days))
