"""What admins do between builds, in seconds: each command, and each request of the console."""

import json
import tempfile
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import ddrerank
from benchmarks.timing import seconds, timed_command
from benchmarks.workload import arguments, read_log, requests_to, scratch_name, searches, show
from tests.support.place import Place
from tests.support.serving import served

DRAFTS = {
    "weights": {"pins": {"recency": 0.3}},
    "a rule": {"rules": [{"column": "type", "value": "model", "factor": 0.5}]},
    "a synonym": {"synonyms": {"cust": ["client"]}},
}


def console_requests(user, query, item):
    """By label, the method, path and body."""
    search = {"user": user, "query": query}
    lookups = {
        "users": {"prefix": user[:2]},
        "items": {"text": query[:3]},
        "values": {"column": "parent_id", "text": query[:3]},
        "status": {},
        "queries": {},
    }
    return {
        **{path: ("GET", f"{path}?{urlencode(each)}", None) for path, each in lookups.items()},
        "try": ("POST", "try", search),
        "where": ("POST", "where", search | {"item": item}),
        "user": ("POST", "user", {"user": user}),
        "fit": ("POST", "weights/fit", {}),
        **{
            f"{path}, {label}": ("POST", f"weights/{path}", {"tuning": tuning})
            for path in ("rescore", "review")
            for label, tuning in DRAFTS.items()
        },
    }


def console(place, requests):
    with served(place) as (url, _):
        send = partial(requests_to(url), parse=lambda reply: {"reply": json.loads(reply)})
        for label, (method, path, body) in requests.items():
            first, again = (seconds(partial(send, method, f"/admin/{path}", body)) for _ in "12")
            show(f"  console, {label}", first=first, again=again)


def commands(place, user, item, scratch):
    changes = Path(scratch, "changes.csv")
    changes.write_text("item_id,name\nnew.party,party\n")
    lines = {
        "status": ["status"],
        "doctor": ["doctor"],
        "weights fit": ["weights", "fit"],
        "items --put": ["items", "--put", changes],
        "items --remove": ["items", "--remove", item],
        "forget": ["forget", user],
        "rollback": ["rollback"],
    }
    for label, line in lines.items():
        show(f"  {label}", seconds=timed_command(*line, *place.options)[0])


def main():
    options = arguments(__doc__, copies=1)
    items, events = read_log(options.data, options.copies)
    ((user, query),), item = searches(events, 1), events.item_id.iloc[-1]
    with scratch_name(options.engine) as name, tempfile.TemporaryDirectory() as folder:
        for label, store in (("engine", options.engine), ("embedded", folder)):
            # The exports differ in one item, which a rollback must carry over.
            for exported in (items[1:], items):
                ddrerank.build(exported, events, store, name)
            show(label, items=len(items))
            console(Place(store, name), console_requests(user, query, item))
            commands(Place(store, name), user, item, folder)


if __name__ == "__main__":
    main()
