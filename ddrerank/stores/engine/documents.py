"""Named documents in an index: the state's, or a build's."""

from typing import Any
from urllib.parse import quote

from ddrerank.stores.base import changed_meanwhile
from ddrerank.stores.engine.transport import Transport
from ddrerank.types import Json


class EngineDocuments:
    def __init__(self, transport: Transport, alias: str, prefix: str = "") -> None:
        self._transport, self._alias, self._prefix = transport, alias, prefix
        self._path = f"/{alias}/_doc/{quote(prefix)}"

    def get(self, name: str) -> tuple[Json | None, Any]:
        # With a plain GET, a ready client would log each missing document as a warning.
        wanted = {"ids": [self._prefix + name]}
        (reply,) = self._transport.request("POST", f"/{self._alias}/_mget", wanted)["docs"]
        if "error" in reply and "index_not_found" not in str(reply["error"]):
            raise self._transport.refusal(500, reply["error"], f"a read from {self._alias}")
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
