"""Spread work in Python over the cores, in forked processes, which need nothing sent to them."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from ddrerank.errors import DdrerankError

Part = TypeVar("Part")
Done = TypeVar("Done")

# Chosen. Each process costs memory, and beyond this the steps that are not shared take most time.
_MOST_PROCESSES = 8

_work: Callable[[Any], Any]  # Set only in a worker.


@contextmanager
def in_parallel(
    work: Callable[[Part], Done], parts: Sequence[Part], *, may_fork: bool = True
) -> Iterator[Iterator[Done]]:
    """Like `map`, but the work starts at once, and goes on while the caller does something else.

    `work` must use no store, GPU or neural network, and only what it returns is kept. Where forking
    is not safe or would not help, each part is done in this process, when its result is read.
    """
    processes = min(len(parts), usable_cores()) if may_fork else 1
    started = _started(work, parts, processes) if processes > 1 else None
    if started is None:
        yield map(work, parts)
        return
    pool, results = started
    try:
        yield results
    except BrokenProcessPool:
        raise DdrerankError(
            "A worker process was killed, perhaps for lack of memory. Give the job more memory, or "
            "fewer cores with `taskset`."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _started(
    work: Callable[[Part], Done], parts: Sequence[Part], processes: int
) -> tuple[ProcessPoolExecutor, Iterator[Done]] | None:
    """None where the system allows no more processes, or has no semaphores, as on AWS Lambda."""
    context, others = multiprocessing.get_context("fork"), multiprocessing.active_children()
    # The limit is set here for the workers to inherit, since each has only one core to itself.
    with threadpool_limits(1), warnings.catch_warnings():
        # Python warns of any other thread, such as the one that sends a job's heartbeat.
        warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)
        try:
            pool = ProcessPoolExecutor(processes, context, _start_worker, (work,))
            return pool, pool.map(_do, parts)
        except (OSError, NotImplementedError):
            for worker in set(multiprocessing.active_children()).difference(others):
                worker.kill()
            return None


def usable_cores() -> int:
    """One, unless this is a plain program on Linux. A server's threads may hold locks, which a
    forked process would wait on for ever, and a daemon process may start no other."""
    if sys.platform != "linux" or multiprocessing.current_process().daemon:
        return 1
    busy = [thread for thread in threading.enumerate() if not thread.daemon]
    cores = min(len(os.sched_getaffinity(0)), _MOST_PROCESSES)
    return cores if busy == [threading.current_thread()] else 1


def _start_worker(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    os.nice(10)  # What the parent does meanwhile, such as feeding the engine, takes longest.
    gc.freeze()  # The parent's objects, such as its connections, must not be closed from here.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """Otherwise the workers of a killed build would stay, and hold its job's lock."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(part: Any) -> Any:
    return _work(part)
