"""Work that is spread over processes gives the same result, and leaves no process behind."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ddrerank.pipeline.parallel import in_parallel
from tests.support.samples import bank_frames

# Each runs in a new process, since a process with other threads, as pytest has, is not forked.
TWO_CORES = "import os; os.sched_getaffinity = lambda _: {0, 1}\n"
LEARNING = """
import dataclasses
from ddrerank.blend.tuning import Tuning
from ddrerank.config import load_settings
from ddrerank.pipeline.learning import Learner
from ddrerank.text import index
from tests.models.worlds import dataset

index._ITEMS_PER_BLOCK = BLOCK
data, learner = dataset("items.csv", "events.csv"), Learner(load_settings(), Tuning())
draft = learner.fitted(learner.draft(data, previous=None, secret="", vectors="binary"))
assert draft.examples
print([each.stored() for each in draft.examples], draft.manifest.fitted, draft.indexed.tables())
print([array.tolist() for array in dataclasses.astuple(draft.indexed.index)[1:]])
print("forked" if os.times().children_user else "alone")
"""


def start(program):
    paths = [str(Path(__file__).parents[2]), *sys.path]
    variables = os.environ | {"PYTHONHASHSEED": "0", "PYTHONPATH": os.pathsep.join(paths)}
    line = [sys.executable, "-c", program]
    return subprocess.Popen(
        line, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def test_a_build_learns_the_same_on_one_core_and_on_several():
    for frame, name in zip(bank_frames(), ("items", "events"), strict=True):
        frame.to_csv(f"{name}.csv", index=False)
    one_core = TWO_CORES.replace("0, 1", "0")
    programs = [f"{one_core}BLOCK = 10**6{LEARNING}", f"{TWO_CORES}BLOCK = 50{LEARNING}"]
    alone, forked = (start(program).communicate()[0].splitlines() for program in programs)
    assert (alone[-1], forked[-1]) == ("alone", "forked")
    assert alone[:-1] == forked[:-1]


def test_a_workers_error_reaches_the_caller():
    program = f"""{TWO_CORES}
from ddrerank.pipeline.parallel import in_parallel
with in_parallel(lambda part: 1 / part, [1, 0]) as results:
    print(next(results))
    try:
        next(results)
    except ZeroDivisionError:
        print("raised")"""
    assert start(program).communicate()[0] == "1.0\nraised\n"


def test_a_killed_worker_gives_an_error_that_names_the_likely_cause():
    job = start(f"""{TWO_CORES}
from ddrerank.pipeline.parallel import in_parallel
with in_parallel(lambda _: os.kill(os.getpid(), 9), [1, 2]) as results:
    list(results)""")
    assert "DdrerankError: A worker process was killed" in job.communicate()[0]


def test_the_work_is_done_even_if_the_system_refuses_a_process():
    job = start(f"""{TWO_CORES}
from ddrerank.pipeline.parallel import in_parallel
def refuse():
    raise BlockingIOError
forks = iter([os.fork, refuse])
os.fork = lambda: next(forks)()
with in_parallel(str, [1, 2]) as results:
    print(*results)""")
    assert job.communicate(timeout=60)[0] == "1 2\n"


def test_the_workers_end_when_the_job_is_killed():
    job = start(f"""{TWO_CORES}
import time
from ddrerank.pipeline.parallel import in_parallel
with in_parallel(lambda _: (os.write(1, b"working\\n"), time.sleep(600)), [1, 2]) as results:
    list(results)""")
    assert [job.stdout.readline() for _ in range(2)] == ["working\n"] * 2
    job.kill()
    job.communicate(timeout=60)  # Returns only when no worker has the output open.


def test_a_thread_of_a_server_does_the_work_itself():
    def workers():
        with in_parallel(lambda _: os.getpid(), [1, 2]) as results:
            return set(results)

    with ThreadPoolExecutor(1) as server:
        assert server.submit(workers).result() == {os.getpid()}
