"""How a build's time and memory grow with the catalog and with the log."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import timed_command
from benchmarks.workload import arguments, read_log, scratch_name, show

# Copies of the catalog, events and users.
SIZES = {
    "tenth": (19, 230_000, 1_000),
    "large": (190, 2_300_000, 10_000),
    "long log": (19, 20_000_000, 10_000),
}


def write_log(path, events, copies, count, users):
    """Each user draws from the real events, moved to their own tenant and by up to a month."""
    rng = np.random.default_rng(0)
    for start in range(0, count, 1_000_000):
        drawn = events.sample(
            min(1_000_000, count - start), replace=True, random_state=rng, ignore_index=True
        )
        user = pd.Series(rng.integers(users, size=len(drawn)))
        drawn["user_id"] = "u" + user.astype("str")
        drawn["item_id"] = "t" + (user % copies).astype("str") + "_" + drawn.item_id
        moved = drawn.timestamp.dt.tz_localize(None) - pd.to_timedelta(
            rng.integers(2_600_000, size=len(drawn)), "s"
        )
        drawn["timestamp"] = moved.to_numpy("datetime64[s]").astype(str)
        drawn.to_csv(path, index=False, mode="a", header=not start)


def main():
    options = arguments(__doc__, sizes=",".join(SIZES))
    for label in options.sizes.split(","):
        copies, count, users = SIZES[label]
        with tempfile.TemporaryDirectory() as folder, scratch_name(options.engine) as name:
            items, events = Path(folder, "items.csv"), Path(folder, "events.csv")
            read_log(options.data, copies)[0].to_csv(items, index=False)
            write_log(events, read_log(options.data)[1], copies, count, users)
            place = ["--store", options.engine, "--name", name]
            took, peak = timed_command("build", "--items", items, "--events", events, *place)
            show(label, seconds=took, peak_gb=peak)


if __name__ == "__main__":
    main()
