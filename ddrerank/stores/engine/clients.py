"""Send requests through a caller's own `elasticsearch` or `opensearch-py` client, sync or async."""

import asyncio
import inspect
from contextvars import ContextVar
from typing import Any

import orjson

from ddrerank.errors import SettingsError
from ddrerank.stores.engine.transport import unreachable

# An async client belongs to its event loop, so a worker thread hands each request back to it.
callers_loop: ContextVar[asyncio.AbstractEventLoop] = ContextVar("ddrerank_loop")


class ClientSender:
    label = "the client's cluster"

    def __init__(self, client: Any) -> None:
        if not hasattr(getattr(client, "transport", None), "perform_request"):
            raise SettingsError(
                f"store must be a URL, a folder, or an Elasticsearch or OpenSearch client, "
                f"not {type(client).__name__}."
            )
        self._client = client
        is_elastic = hasattr(client.transport, "node_pool")
        self._perform = self._through_elastic if is_elastic else self._through_opensearch

    def send(
        self, method: str, target: str, body: bytes | None, content_type: str, timeout: float
    ) -> tuple[int, bytes]:
        headers = {"content-type": content_type, "accept": "application/json"}
        try:
            status, reply = self._perform(method, target, body, headers, timeout)
        except SettingsError:
            raise
        # Neither library is imported, so their errors have no name here.
        except Exception as error:
            status, reply = getattr(error, "status_code", None), getattr(error, "info", None)
            if not isinstance(status, int):
                raise unreachable(self.label, type(error).__name__) from error
        return status, orjson.dumps(reply, default=str)

    def close(self) -> None:
        """The client is the caller's to close."""

    def _through_elastic(
        self, method: str, target: str, body: bytes | None, headers: dict[str, str], timeout: float
    ) -> tuple[Any, Any]:
        # The client refuses other engines and majors, but its transport does not. The client keeps
        # its credentials as headers.
        own = {name.lower(): value for name, value in self._client._headers.items()}
        meta, reply = _finished(
            self._client.transport.perform_request(
                method, target, body=body, headers=own | headers, request_timeout=timeout
            )
        )
        return meta.status, reply

    def _through_opensearch(
        self, method: str, target: str, body: bytes | None, headers: dict[str, str], timeout: float
    ) -> tuple[Any, Any]:
        perform = self._client.transport.perform_request
        text = body and body.decode()
        return 200, _finished(perform(method, target, body=text, headers=headers, timeout=timeout))


def _finished(reply: Any) -> Any:
    if not inspect.iscoroutine(reply):
        return reply
    if loop := callers_loop.get(None):
        return asyncio.run_coroutine_threadsafe(reply, loop).result()
    reply.close()
    raise SettingsError("An async client works only with AsyncRanker. Pass a sync client or a URL.")
