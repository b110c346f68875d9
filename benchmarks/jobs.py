"""The batch jobs and each model's training, in seconds, beside plain indexing of the same items."""

import tempfile
from functools import partial
from pathlib import Path

import ddrerank
from benchmarks.datasets import dataset
from benchmarks.rivals import Catalog
from benchmarks.timing import seconds, timed_command
from benchmarks.workload import arguments, read_log, scratch_name, show
from ddrerank.models import MODELS, make_model
from ddrerank.models.base import Run


def command_seconds(*line):
    return timed_command(*line)[0]


def builds(items, events, store, name):
    """The second is a rebuild, which also checks itself against the served build."""
    first, again = (seconds(partial(ddrerank.build, items, events, store, name)) for _ in range(2))
    files, place = ["--items", items, "--events", events], ["--store", store, "--name", f"{name}-c"]
    return {"python": first, "rebuild": again, "cli": command_seconds("build", *files, *place)}


def attaching(index, engine, name):
    attach = partial(ddrerank.attach, index, "urn", engine, name)
    in_python = seconds(attach)
    attach(undo=True)
    line = ["attach", "--index", index, "--id-field", "urn", "--store", engine, "--name", name]
    return {"python": in_python, "cli": command_seconds(*line)}


def evaluating(items, events, task):
    line = ["evaluate", "--items", items, "--events", events, "--task", task]
    in_python = seconds(partial(ddrerank.evaluate, events, items, task))
    return {"python": in_python, "cli": command_seconds(*line)}


def on_engine(frame, items, events, engine):
    with scratch_name(engine) as name:
        catalog = Catalog(engine, name, frame)
        show("plain indexing", items=len(frame), seconds=seconds(catalog.load))
        show("build, engine", **builds(items, events, engine, name))
        show("attach", **attaching(catalog.index, engine, name))


def main():
    jobs = "engine,embedded,search,next,models"
    options = arguments(__doc__, copies=1, jobs=jobs, models=",".join(MODELS))
    wanted = options.jobs.split(",")
    with tempfile.TemporaryDirectory() as folder:
        frames = read_log(options.data, options.copies)
        items, events = (Path(folder, f"{each}.csv") for each in ("items", "events"))
        for frame, path in zip(frames, (items, events), strict=True):
            frame.to_csv(path, index=False)
        if "engine" in wanted:
            on_engine(frames[0], items, events, options.engine)
        if "embedded" in wanted:
            show("build, embedded", **builds(items, events, folder, "bench"))
        for task in (task for task in ("search", "next") if task in wanted):
            show(f"evaluate {task}", **evaluating(items, events, task))
        if "models" in wanted:
            data = dataset(items, events)
            for name in options.models.split(","):
                show(f"train {name}", seconds=seconds(partial(make_model(name).train, data, Run())))


if __name__ == "__main__":
    main()
