"""Bulk writes that back off when the engine is busy and never lose a document silently."""

import time
from collections import deque
from collections.abc import Container, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import orjson

from ddrerank.stores.deadline import seconds_left
from ddrerank.stores.engine.transport import (
    BLOCKED,
    BUSY,
    JOB_SECONDS,
    TOO_LARGE,
    EngineError,
    Transport,
)
from ddrerank.types import Json

_BATCH_BYTES = 2**22
_BATCHES_AHEAD = 3
_PAUSES = (0.1, 0.5, 1, 2, 4, 8, 15, 30)
_REPLY = "filter_path=errors,items.*.status,items.*.error"


def action(verb: str, key: str, body: Json | None = None, **options: object) -> bytes:
    line = orjson.dumps({verb: {"_id": key, **options}})
    return b"%b\n" % line if body is None else b"%b\n%b\n" % (line, orjson.dumps(body))


def send(
    transport: Transport,
    target: str,
    actions: Sequence[bytes],
    *,
    accept: Container[int] = (),
    patient: bool = True,
) -> list[int]:
    """Each action's status. `target` is the path and query string of `_bulk`.

    A job is `patient` with a busy engine; a caller who waits for the answer is not.
    """
    statuses = dict.fromkeys(range(len(actions)), BUSY[0])
    for pause in (*(_PAUSES if patient else _PAUSES[:3]), None):
        waiting = [number for number, status in statuses.items() if status in BUSY]
        outcomes = _attempt(transport, target, [actions[number] for number in waiting], patient)
        for number, outcome in zip(waiting, outcomes, strict=True):
            status = statuses[number] = outcome["status"]
            error = outcome.get("error")
            may_pass = pause and status in BUSY and (error or {}).get("type") != BLOCKED
            if error and status not in accept and not may_pass:
                request = actions[number].partition(b"\n")[0].decode()
                raise transport.refusal(status, error, request)
        if pause is None or not any(status in BUSY for status in statuses.values()):
            break
        time.sleep(seconds_left(pause))
    return list(statuses.values())


def stream(
    transport: Transport, target: str, actions: Iterable[bytes], *, accept: Container[int] = ()
) -> list[int]:
    """Send in batches, making the next ones while the engine indexes the last.

    Batches go one at a time. Two at once would fill two segments, and merging those takes the
    engine longer than the second sender saves.
    """
    statuses: list[int] = []
    with ThreadPoolExecutor(1) as sender:
        sent: deque[Future[list[int]]] = deque()
        for batch in _batches(actions):
            if len(sent) == _BATCHES_AHEAD:
                statuses += sent.popleft().result()
            sent.append(sender.submit(send, transport, target, batch, accept=accept))
        return statuses + [status for future in sent for status in future.result()]


def _attempt(transport: Transport, target: str, actions: list[bytes], patient: bool) -> list[Json]:
    if not actions:
        return []
    filtered = target + ("&" if "?" in target else "?") + _REPLY
    try:
        timeout = JOB_SECONDS / 10 if patient else None
        reply = transport.request("POST", filtered, b"".join(actions), timeout=timeout)
    except EngineError as error:
        if error.status == TOO_LARGE and (half := len(actions) // 2):
            parts = (actions[:half], actions[half:])
            return [each for part in parts for each in _attempt(transport, target, part, patient)]
        if error.status not in BUSY:
            raise
        busy = {"type": error.kind, "reason": "the engine stayed busy; try again later"}
        return [{"status": error.status, "error": busy}] * len(actions)
    return [outcome for item in reply["items"] for outcome in item.values()]


def _batches(actions: Iterable[bytes]) -> Iterator[list[bytes]]:
    batch, size = [], 0
    for line in actions:
        batch.append(line)
        size += len(line)
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
