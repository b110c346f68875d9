"""Named documents in an index: the state's, or a build's."""

from typing import Any

from ddrerank.stores.base import changed_meanwhile
from ddrerank.stores.engine.transport import Transport
from ddrerank.types import Json


class EngineDocuments:
    def __init__(self, transport: Transport, alias: str, prefix: str = "") -> None:
        self._transport, self._path = transport, f"/{alias}/_doc/{prefix}"

    def get(self, name: str) -> tuple[Json | None, Any]:
        reply = self._transport.request("GET", f"{self._path}{name}", accept=[404])
        if not reply.get("found"):
            return None, None
        version = f"if_seq_no={reply['_seq_no']}&if_primary_term={reply['_primary_term']}"
        return reply["_source"], version

    def put(self, name: str, body: Json) -> None:
        self._transport.request("PUT", f"{self._path}{name}?require_alias=true", body)

    def swap(self, name: str, body: Json, version: Any) -> None:
        target = f"{self._path}{name}?require_alias=true&{version or 'op_type=create'}"
        if "error" in self._transport.request("PUT", target, body, accept=[409]):
            raise changed_meanwhile(name)
