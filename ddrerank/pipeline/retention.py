"""Decide how old is too old, without trusting this machine's clock alone."""

import time
from collections.abc import Iterable

import numpy as np

from ddrerank.blend.manifest import Manifest
from ddrerank.data.log import robust_latest
from ddrerank.types import DAY

_MOST_ADVANCE = 3_600.0, 2 * DAY


def trusted_time(
    served: Manifest | None, arrivals: Iterable[float], retention_days: float
) -> float:
    """Now, but little later than the last build or the backends that record events have seen.

    Expiry cannot be undone. On a clock that is years ahead, a build thus deletes at most a tenth
    of the retention period early, and two days.
    """
    witnessed = robust_latest(np.sort(np.fromiter(arrivals, float)))
    witnessed = max(witnessed, served.trusted_time if served else 0)
    advance = float(np.clip(retention_days * DAY / 10, *_MOST_ADVANCE))
    return min(time.time(), witnessed + advance) if witnessed else time.time()
