"""Requests to the engine, with timeouts, retries and errors that say what to do."""

import time
from collections.abc import Container
from typing import Protocol

import orjson

from ddrerank.errors import NotBuiltError, StoreError
from ddrerank.stores.deadline import seconds_left
from ddrerank.types import Json

# Merging or scanning millions of documents takes longer than any search may.
JOB_SECONDS = 1_800.0
BUSY = (429, 502, 503, 504)

_PAUSES = (0.05, 0.2, 0.5)


class Sender(Protocol):
    """Delivers one request, or raises StoreError."""

    label: str

    def send(
        self, method: str, target: str, body: bytes | None, content_type: str, timeout: float
    ) -> tuple[int, bytes]: ...

    def close(self) -> None: ...


class EngineError(StoreError):
    """The engine answered with an error. `kind` is its name for it."""

    def __init__(self, message: str, status: int = 0, kind: str = "") -> None:
        super().__init__(message)
        self.status, self.kind = status, kind


class MissingIndexError(EngineError, NotBuiltError):
    pass


class Transport:
    def __init__(self, sender: Sender, timeout: float) -> None:
        self.label = sender.label
        self._sender, self._timeout = sender, timeout

    def request(
        self,
        method: str,
        target: str,
        body: Json | bytes | None = None,
        *,
        timeout: float | None = None,
        accept: Container[int] = (),
    ) -> Json:
        """Send JSON, or bytes as JSON lines. A status in `accept` is a reply and not an error."""
        content_type = "application/x-ndjson" if isinstance(body, bytes) else "application/json"
        content = orjson.dumps(body) if isinstance(body, dict) else body
        for pause in (*_PAUSES, None):
            seconds = min(timeout or self._timeout, seconds_left())
            if seconds <= 0:
                raise timed_out(self.label)
            status, data = self._sender.send(method, target, content, content_type, seconds)
            if status not in BUSY or pause is None or pause > seconds_left():
                break
            time.sleep(pause)
        reply = _parsed(data)
        if reply is not None and (status < 300 or status in accept):
            return reply
        raise self.refusal(status, (reply or {}).get("error"), f"{method} {target.split('?')[0]}")

    def search(self, index: str, body: Json, *, timeout: float | None = None) -> Json:
        """The whole result or an error, never a part."""
        target = f"/{index}/_search?allow_partial_search_results=false"
        return self.whole(self.request("POST", target, body, timeout=timeout))

    def whole(self, reply: Json) -> Json:
        shards = reply.get("_shards", {})
        if reply.get("timed_out") or reply.get("failures") or shards.get("failed"):
            raise StoreError(f"{self.label} answered only in part. Check the cluster's health.")
        return reply

    def refusal(self, status: int, error: Json | str | None, request: str) -> EngineError:
        if status == 401:
            remedy = "Check api_key, or username and password."
            return EngineError(f"{self.label} refused the credentials (401). {remedy}", status)
        if status == 403:
            remedy = "Grant the privileges in docs/operations.md; `ddrerank doctor` checks them."
            return EngineError(f"{self.label} does not allow {request} (403). {remedy}", status)
        if not isinstance(error, dict):
            remedy = "Check that the URL is that of Elasticsearch or OpenSearch."
            return EngineError(f"{self.label} answered {request} with {status}. {remedy}", status)
        cause = (error.get("root_cause") or [error])[0]
        kind, reason = cause.get("type", ""), str(cause.get("reason"))[:500]
        message = f"{self.label} refused {request}: {reason} ({kind})."
        if kind == "index_not_found_exception":
            remedy = "If it is one of ddrerank's, `ddrerank status` says how to repair it."
            return MissingIndexError(f"{message} {remedy}", status, kind)
        return EngineError(message, status, kind)


def timed_out(label: str) -> StoreError:
    return StoreError(f"{label} did not answer in time. Check its load, or raise the timeout.")


def unreachable(label: str, cause: str) -> StoreError:
    return StoreError(f"Cannot reach {label}: {cause}. Check 'store', and that the cluster is up.")


def _parsed(data: bytes) -> Json | None:
    try:
        reply = orjson.loads(data)
    except orjson.JSONDecodeError:
        return None
    return reply if isinstance(reply, dict) else None
