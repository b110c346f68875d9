"""Requests to the engine, with timeouts, and errors that say what to do."""

import time
from collections.abc import Callable, Container
from typing import Any, Protocol

import orjson

from ddrerank.errors import NotBuiltError, StoreError
from ddrerank.stores.deadline import deadline, seconds_left
from ddrerank.types import Json

# Merging or scanning millions of documents takes longer than any search may.
JOB_SECONDS = 1_800.0
BUSY = (429, 502, 503, 504)
TOO_LARGE = 413
BLOCKED = "cluster_block_exception"

_PAUSES = (0.05, 0.2, 0.5)
_REMEDIES = {
    401: "Check api_key, or username and password.",
    403: "Grant the privileges in docs/operations.md; `ddrerank doctor` checks them.",
    TOO_LARGE: "Raise the limit on a request's size, in the cluster or the proxy before it.",
}

Parser = Callable[[bytes], Any]


class Sender(Protocol):
    """Delivers one request, or raises StoreError."""

    label: str
    keeps_digits: bool  # Whether a reply's numbers are spelt as the engine sent them.

    def send(
        self, method: str, target: str, body: bytes | None, timeout: float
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
        self.label, self.sender, self._timeout = sender.label, sender, timeout

    def request(
        self,
        method: str,
        target: str,
        body: Json | bytes | None = None,
        *,
        timeout: float | None = None,
        accept: Container[int] = (),
        parse: Parser = orjson.loads,
    ) -> Json:
        """Send JSON, or bytes of JSON lines. A status in `accept` is a reply and not an error."""
        content = orjson.dumps(body) if isinstance(body, dict) else body
        with deadline(timeout or self._timeout):
            for pause in (*_PAUSES, None):
                status, data = self.sender.send(method, target, content, seconds_left() or 1e-3)
                if status not in BUSY or pause is None or pause > seconds_left():
                    break
                time.sleep(pause)
        reply = _parsed(data, parse)
        if reply is not None and (status < 300 or status in accept):
            return reply
        raise self.refusal(status, _error_in(reply or {}), f"{method} {target.split('?')[0]}")

    def search(self, index: str, body: Json, *, timeout: float | None = None) -> Json:
        """The whole result or an error, never a part."""
        target = f"/{index}/_search?allow_partial_search_results=false&request_cache=false"
        return self.whole(self.request("POST", target, body, timeout=timeout))

    def search_together(self, index: str, *bodies: Json) -> list[Json]:
        """As `search`, for requests that the engine runs side by side."""
        options = b'{"allow_partial_search_results":false,"request_cache":false}'
        lines = b"".join(b"%b\n%b\n" % (options, orjson.dumps(body)) for body in bodies)
        replies = self.request("POST", f"/{index}/_msearch", lines)["responses"]
        for reply in (reply for reply in replies if "error" in reply):
            raise self.refusal(reply["status"], reply["error"], f"a search of {index}")
        return list(map(self.whole, replies))

    def whole(self, reply: Json) -> Json:
        if reply.get("failures"):
            raise self.refusal(200, _error_in(reply), "a change by query")
        if reply.get("timed_out") or reply.get("_shards", {}).get("failed"):
            raise StoreError(f"{self.label} answered only in part. Check the cluster's health.")
        return reply

    def refusal(self, status: int, error: Json | str | None, request: str) -> EngineError:
        cause = (error.get("root_cause") or [error])[0] if isinstance(error, dict) else {}
        kind, reason = cause.get("type", ""), str(cause.get("reason"))[:500]
        refused = f"{self.label} refused {request}"
        if kind == BLOCKED:  # It comes as 403 or 429, which mean something else.
            remedy = "Free some disk space, or lift the block."
            return EngineError(f"{refused}, since writes are blocked: {reason} {remedy}", 0, kind)
        if status in _REMEDIES:
            return EngineError(f"{refused} ({status}). {_REMEDIES[status]}", status)
        if not cause:
            remedy = "Check that the URL is that of Elasticsearch or OpenSearch."
            return EngineError(f"{self.label} answered {request} with {status}. {remedy}", status)
        if kind == "index_not_found_exception":
            remedy = "If it is one of ddrerank's, `ddrerank status` says how to repair it."
            return MissingIndexError(f"{refused}: {reason}. {remedy}", status, kind)
        return EngineError(f"{refused}: {reason} ({kind}).", status, kind)


def unreachable(label: str, cause: str) -> StoreError:
    return StoreError(f"Cannot reach {label}: {cause}. Check 'store', and that the cluster is up.")


def _error_in(reply: Json) -> Json | str | None:
    """A change by query lists its failures, where other requests have one error."""
    failure: Json = next(iter(reply.get("failures") or ()), {})
    return reply.get("error") or failure.get("cause") or failure.get("reason")


def _parsed(data: bytes, parse: Parser) -> Json | None:
    try:
        reply = parse(data)
    except ValueError:
        return None
    return reply if isinstance(reply, dict) else None
