"""Send requests to one node or several, over HTTP or verified TLS.

This uses urllib3 directly: the engines' own clients each refuse the other engine or add a tenth to
the time of a search.
"""

from urllib.parse import unquote

import urllib3
from urllib3 import exceptions
from urllib3.util import Url

from ddrerank.config import Settings
from ddrerank.errors import SettingsError, StoreError
from ddrerank.stores.engine.transport import timed_out, unreachable
from ddrerank.stores.forks import per_process

_CONNECTIONS_PER_NODE = 64
_CONNECT_SECONDS = 3.0


class HttpSender:
    def __init__(self, settings: Settings) -> None:
        self._nodes = [_parsed(url.strip()) for url in settings.store.split(",")]
        self._credentials = [_credentials(node, settings) for node in self._nodes]
        self._ca_file = settings.ca_file
        self._pools = per_process(lambda: [self._pool(node) for node in self._nodes])
        self._current = 0
        self.label = ",".join(str(node._replace(auth=None)) for node in self._nodes)

    def send(
        self, method: str, target: str, body: bytes | None, content_type: str, timeout: float
    ) -> tuple[int, bytes]:
        # One try more than there are nodes, as a kept-alive connection may have been closed.
        # Every write is safe to repeat.
        for _ in range(len(self._nodes) + 1):
            number = self._current
            try:
                reply = self._pools()[number].urlopen(
                    method,
                    (self._nodes[number].path or "").rstrip("/") + target,
                    body,
                    {"content-type": content_type, **self._credentials[number]},
                    retries=False,
                    redirect=False,
                    assert_same_host=False,
                    timeout=urllib3.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
                )
                return reply.status, reply.data
            except exceptions.HTTPError as error:
                self._current = (number + 1) % len(self._nodes)
                failure = self._explained(error)
                timeouts = isinstance(error, exceptions.TimeoutError)
                if timeouts and not isinstance(error, exceptions.NewConnectionError):
                    break
        raise failure

    def close(self) -> None:
        for pool in self._pools():
            pool.close()

    def _explained(self, error: exceptions.HTTPError) -> StoreError:
        if isinstance(error, exceptions.SSLError):
            remedy = "Set ca_file to the cluster's CA certificate, or use http:// if it has no TLS."
            return StoreError(f"TLS with {self.label} failed: {error}. {remedy}")
        if isinstance(error, exceptions.ReadTimeoutError):
            return timed_out(self.label)
        return unreachable(self.label, str(error.__cause__ or error))

    def _pool(self, node: Url) -> urllib3.HTTPConnectionPool:
        tls = {"ca_certs": self._ca_file} if node.scheme == "https" else {}
        address = str(node._replace(auth=None))
        return urllib3.connection_from_url(address, maxsize=_CONNECTIONS_PER_NODE, **tls)


def _parsed(url: str) -> Url:
    try:
        node = urllib3.util.parse_url(url)
    except exceptions.LocationParseError:
        node = Url()
    # An @ past the host means that a password was not escaped, and would be printed as a path.
    if node.scheme not in ("http", "https") or not node.host or "@" in (node.path or ""):
        raise SettingsError("Setting 'store' is not a valid URL. Write it as https://host:9200.")
    if node.query is not None or node.fragment is not None:
        raise SettingsError("Setting 'store': percent-encode any ? or # in the URL.")
    return node


def _credentials(node: Url, settings: Settings) -> dict[str, str]:
    if settings.api_key:
        key = settings.api_key.get_secret_value().strip()
        if not (key.isascii() and key.isprintable()):
            raise SettingsError("Setting 'api_key': give the encoded key, on one line.")
        return {"authorization": f"ApiKey {key}"}
    if bool(settings.username) != bool(settings.password):
        raise SettingsError("Settings 'username' and 'password' go together. Give both.")
    pair = node.auth and unquote(node.auth)
    if settings.password:
        pair = f"{settings.username}:{settings.password.get_secret_value()}"
    return urllib3.make_headers(basic_auth=pair, basic_auth_encoding="utf-8") if pair else {}
