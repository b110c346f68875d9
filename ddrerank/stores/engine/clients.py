"""Send requests through a caller's own `elasticsearch` or `opensearch-py` client, sync or async."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from functools import partial
from typing import Any

import orjson

from ddrerank.errors import DdrerankError, SettingsError
from ddrerank.stores.deadline import awaited, timed_out
from ddrerank.stores.engine.transport import unreachable
from ddrerank.stores.forks import per_process

_CALLS_AT_ONCE = 64
# Elastic's client rewrites the usual spelling to a type that only its own server accepts. Servers
# ignore the case.
_JSON = "application/JSON"

# An async client belongs to its event loop, so a worker thread hands each request back to it.
callers_loop: ContextVar[asyncio.AbstractEventLoop] = ContextVar("ddrerank_loop")


class ClientSender:
    label = "the client's cluster"
    keeps_digits = False  # The client has already read each number as a float.

    def __init__(self, client: Any) -> None:
        if not hasattr(getattr(client, "transport", None), "perform_request"):
            raise SettingsError(
                f"store must be a URL, a folder, or an Elasticsearch or OpenSearch client, "
                f"not {type(client).__name__}."
            )
        self._client, self._perform = client, self._through_transport
        self._is_async = inspect.iscoroutinefunction(client.transport.perform_request)
        self._workers = per_process(lambda: ThreadPoolExecutor(_CALLS_AT_ONCE, "ddrerank-client"))
        if hasattr(client.transport, "node_pool"):
            known = client.transport.serializers.serializers
            known.setdefault(_JSON, known["application/json"])
            self._perform = self._through_client

    def send(
        self, method: str, target: str, body: bytes | None, timeout: float
    ) -> tuple[int, bytes]:
        try:
            reply = awaited(self._started(method, target, body, timeout), timeout)
            if isinstance(reply, Exception):
                raise reply
            status, content = 200, getattr(reply, "body", reply)
        except DdrerankError:
            raise
        # Neither library is imported, so their errors have no name here.
        except Exception as error:
            status, content = _reply_in(error)
        return status, content.encode() if isinstance(content, str) else orjson.dumps(content)

    def close(self) -> None:
        """The client is the caller's to close."""
        self._workers.release().shutdown(wait=False)

    def _started(self, *request: Any) -> Future[Any]:
        """Apart from this thread, since the client's own queue and retries know no deadline."""
        perform = partial(self._perform, *request)
        if not self._is_async:
            return self._workers().submit(copy_context().run, perform)
        if loop := callers_loop.get(None):
            return asyncio.run_coroutine_threadsafe(_outcome(perform), loop)
        raise SettingsError(
            "An async client works only with AsyncRanker. Pass a sync one or a URL."
        )

    def _through_client(self, method: str, target: str, body: bytes | None, timeout: float) -> Any:
        """`elasticsearch` 8 and later, where the credentials are the client's."""
        client = self._client.options(request_timeout=timeout)
        return client.perform_request(method, target, body=body, headers={"content-type": _JSON})

    def _through_transport(
        self, method: str, target: str, body: bytes | None, timeout: float
    ) -> Any:
        return self._client.transport.perform_request(
            method, target, body=body and body.decode(), params={"request_timeout": timeout}
        )


async def _outcome(perform: Callable[[], Awaitable[Any]]) -> Any:
    """An error is returned. If raised after the caller has left, asyncio would log it as a bug."""
    try:
        return await perform()
    except Exception as error:
        return error


def _reply_in(error: Exception) -> tuple[int, Any]:
    """Each client keeps it elsewhere. Elastic's even raises a success, if from another product."""
    if isinstance(status := getattr(error, "status_code", None), int):
        places = [getattr(error, name, None) for name in ("body", "info", "error")]
        return status, next((place for place in places if place is not None), "")
    if "Timeout" in type(error).__name__:
        raise timed_out(ClientSender.label) from error
    raise unreachable(ClientSender.label, type(error).__name__) from error
