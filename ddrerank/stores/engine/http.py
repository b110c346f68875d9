"""Send requests to one node or several, over HTTP or verified TLS.

This uses libcurl. It takes a quarter of a millisecond less per request than the clients built on
Python's own HTTP parser, and its timeout covers the whole request, however slowly a reply drips in.
"""

import math
import time
from base64 import b64encode
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import pycurl

from ddrerank.config import Settings
from ddrerank.errors import SettingsError, StoreError
from ddrerank.stores.engine.transport import timed_out, unreachable
from ddrerank.stores.forks import per_process

_CONNECT_MILLISECONDS = 3_000
_TLS_FAILURES = (pycurl.E_SSL_CONNECT_ERROR, pycurl.E_SSL_CACERT, pycurl.E_SSL_CACERT_BADFILE)


class _Node(NamedTuple):
    url: str  # Without credentials.
    headers: list[str]


class HttpSender:
    def __init__(self, settings: Settings) -> None:
        self._nodes = [_node(url.strip(), settings) for url in settings.store.split(",")]
        self._ca_file = settings.ca_file
        self._idle = per_process(list[pycurl.Curl])
        self._current = 0
        self.label = ",".join(node.url for node in self._nodes)

    def send(
        self, method: str, target: str, body: bytes | None, content_type: str, timeout: float
    ) -> tuple[int, bytes]:
        """A node that fails is passed over from then on. Every write is safe to repeat."""
        curl, ends = self._borrow(), time.monotonic() + timeout
        try:
            for _ in self._nodes:
                node = self._nodes[number := self._current]
                curl.setopt(pycurl.URL, node.url + target)
                curl.setopt(pycurl.CUSTOMREQUEST, method)
                curl.setopt(pycurl.HTTPHEADER, [f"content-type: {content_type}", *node.headers])
                if body is None and method in ("GET", "DELETE"):
                    curl.setopt(pycurl.HTTPGET, True)
                else:
                    curl.setopt(pycurl.POSTFIELDS, body or b"")
                curl.setopt(pycurl.TIMEOUT_MS, max(1, math.ceil(1_000 * (ends - time.monotonic()))))
                try:
                    reply = curl.perform_rb()
                    return curl.getinfo(pycurl.RESPONSE_CODE), reply
                except pycurl.error as error:
                    self._current = (number + 1) % len(self._nodes)
                    failure = self._explained(*error.args)
            raise failure
        finally:
            self._idle().append(curl)

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle().pop().close()

    def _borrow(self) -> pycurl.Curl:
        """A handle keeps its connections open, and serves one thread at a time."""
        with suppress(IndexError):
            return self._idle().pop()
        curl = pycurl.Curl()
        curl.setopt(pycurl.NOSIGNAL, True)
        curl.setopt(pycurl.PROXY, "")
        curl.setopt(pycurl.CONNECTTIMEOUT_MS, _CONNECT_MILLISECONDS)
        if "https://" in self.label:
            curl.setopt(pycurl.CAINFO, bytes(self._ca_file) if self._ca_file else _trusted())
        return curl

    def _explained(self, code: int, cause: str) -> StoreError:
        if code in _TLS_FAILURES:
            remedy = "Set ca_file to the cluster's CA certificate, or use http:// if it has no TLS."
            return StoreError(f"TLS with {self.label} failed: {cause}. {remedy}")
        if code == pycurl.E_OPERATION_TIMEDOUT:
            return timed_out(self.label)
        return unreachable(self.label, cause)


def _trusted() -> bytes:
    """The system's certificates, or Mozilla's where the system keeps them in no file."""
    import ssl

    import certifi

    return (ssl.get_default_verify_paths().cafile or certifi.where()).encode()


def _node(url: str, settings: Settings) -> _Node:
    invalid = SettingsError(
        "Setting 'store' is not a valid URL. Write it as https://host:9200, and percent-encode "
        "any password in it."
    )
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        raise invalid from None
    # An @ past the host is the end of a password that was not escaped.
    is_plain = url.isascii() and not (parts.query or parts.fragment or "@" in parts.path)
    if parts.scheme not in ("http", "https") or not parts.hostname or port == 0 or not is_plain:
        raise invalid
    in_url, _, address = parts.netloc.rpartition("@")
    # Without "expect:", libcurl waits for leave to send a large body.
    headers = ["expect:", *_authorization(unquote(in_url), settings)]
    return _Node(f"{parts.scheme}://{address}{parts.path.rstrip('/')}", headers)


def _authorization(in_url: str, settings: Settings) -> list[str]:
    if settings.api_key:
        key = settings.api_key.get_secret_value().strip()
        if not (key.isascii() and key.isprintable()):
            raise SettingsError("Setting 'api_key': give the encoded key, on one line.")
        return [f"authorization: ApiKey {key}"]
    if bool(settings.username) != bool(settings.password):
        raise SettingsError("Settings 'username' and 'password' go together. Give both.")
    pair = in_url
    if settings.password:
        pair = f"{settings.username}:{settings.password.get_secret_value()}"
    return [f"authorization: Basic {b64encode(pair.encode()).decode()}"] if pair else []
