"""Time contenders against each other, in one run."""

import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.workload import show


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def in_turns(contenders, cases, warm_up=0, before=None):
    """Each contender's p50 and p95 in milliseconds. They take each case in a shuffled order.

    `before` gets the case ahead of every call, and is not timed.
    """
    times, rng = {name: [] for name in contenders}, random.Random(0)
    for case in cases:
        for name in rng.sample(list(contenders), len(contenders)):
            if before:
                before(*case)
            started = time.perf_counter()
            contenders[name](*case)
            times[name].append(1_000 * (time.perf_counter() - started))
    return {name: np.percentile(each[warm_up:], [50, 95]) for name, each in times.items()}


def against(times, ours, theirs):
    """Show the ratios of two contenders' times from `in_turns`."""
    (p50, p95), (rival_p50, rival_p95) = times[ours], times[theirs]
    show(f"{ours} / {theirs}", p50=p50 / rival_p50, p95=p95 / rival_p95, ours_p50_ms=p50)


def per_second(contender, cases, clients):
    with ThreadPoolExecutor(clients) as pool:
        return len(cases) / seconds(lambda: list(pool.map(lambda case: contender(*case), cases)))


def timed_command(*arguments, variables=None):
    """The seconds and the peak gigabytes of one `ddrerank` command."""
    started, line = time.perf_counter(), [sys.executable, "-m", "ddrerank", *map(str, arguments)]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(line, env=os.environ | (variables or {}), **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{line} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 2**20
