"""Between callers' datetimes and the seconds used inside."""

from datetime import UTC, datetime

from ddrerank.errors import InputError


def seconds(at: datetime | None) -> float | None:
    """A time with no zone is UTC."""
    if at is None:
        return None
    if not isinstance(at, datetime) or at != at:  # pandas' NaT is a datetime unequal to itself.
        raise InputError(f"at must be a datetime, not {at!r}.")
    return (at if at.tzinfo else at.replace(tzinfo=UTC)).timestamp()


def spelt(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%d %H:%M UTC")
