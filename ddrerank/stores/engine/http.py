"""Send requests to the nodes in the settings, through Elastic's own transport."""

from collections.abc import Sequence
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies

import elastic_transport as elastic
from elastic_transport.client_utils import basic_auth_to_header
from urllib3.util.ssl_ import create_urllib3_context

from ddrerank.config import Settings
from ddrerank.errors import SettingsError, StoreError
from ddrerank.names import is_loopback
from ddrerank.stores.deadline import timed_out
from ddrerank.stores.engine.transport import unreachable
from ddrerank.stores.forks import per_process

_MOST_TRIES = 3
# So many that a call never queues for one. They are opened only when needed.
_CONNECTIONS_PER_NODE = 512
# Finding out that a node still hangs costs a call much of its time, so it is tried again late.
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 15, 120
_GATEWAY_ERRORS = (502, 503, 504)
_MEDIA_TYPES = ("application/json", "application/*", "text/*")
_HEADERS = {"content-type": "application/json"}


class _Bytes(elastic.Serializer):
    """`Transport` does its own JSON, and explains a reply that is none."""

    def dumps(self, data: bytes) -> bytes:
        return data

    loads = dumps


class HttpSender:
    keeps_digits = True

    def __init__(self, settings: Settings) -> None:
        urls = [url.strip() for url in settings.store.split(",")]
        nodes = list(dict.fromkeys(_node(url, settings) for url in urls))
        self.label = ",".join(map(_without_credentials, urls))
        self._tries = min(len(nodes), _MOST_TRIES)
        self._transport = per_process(lambda: _transport(nodes))

    def send(
        self, method: str, target: str, body: bytes | None, timeout: float
    ) -> tuple[int, bytes]:
        """Nodes share the time, so a hung one leaves some for the next. Writes may be repeated."""
        try:
            meta, reply = self._transport().perform_request(
                method, target, body=body, headers=_HEADERS, request_timeout=timeout / self._tries
            )
        except elastic.TlsError as error:
            remedy = "Set ca_file to the cluster's CA certificate, or use http:// if it has no TLS."
            raise StoreError(f"TLS with {self.label} failed: {error.message}. {remedy}") from None
        except elastic.ConnectionTimeout:
            raise timed_out(self.label) from None
        except elastic.TransportError as error:
            raise unreachable(self.label, str(error.message).rpartition("] ")[2]) from None
        return meta.status, reply

    def close(self) -> None:
        self._transport.release().close()


def _transport(nodes: list[elastic.NodeConfig]) -> elastic.Transport:
    has_others = len(nodes) > 1
    return elastic.Transport(
        nodes,
        # Only this kind of node reads the proxy variables, but it is the slower one.
        node_class="requests" if _may_need_proxy(nodes) else "urllib3",
        serializers=dict.fromkeys(_MEDIA_TYPES, _Bytes()),
        max_retries=min(len(nodes), _MOST_TRIES) - 1 or 1,
        retry_on_timeout=has_others,
        retry_on_status=_GATEWAY_ERRORS if has_others else (),
        dead_node_backoff_factor=_FIRST_PAUSE_SECONDS,
        max_dead_node_backoff=_LONGEST_PAUSE_SECONDS,
        meta_header=False,
    )


def _may_need_proxy(nodes: Sequence[elastic.NodeConfig]) -> bool:
    proxies = getproxies().keys()
    return any({node.scheme, "all"} & proxies and not is_loopback(node.host) for node in nodes)


def _node(url: str, settings: Settings) -> elastic.NodeConfig:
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
    headers = _authorization(unquote(parts.netloc.rpartition("@")[0]), settings)
    node = elastic.NodeConfig(
        parts.scheme,
        parts.hostname,
        port or (443 if parts.scheme == "https" else 80),
        parts.path.rstrip("/"),
        headers=headers,
        connections_per_node=_CONNECTIONS_PER_NODE,
    )
    if parts.scheme == "http":
        return node
    if settings.ca_file:
        return node.replace(ca_certs=str(settings.ca_file))
    context = create_urllib3_context()
    context.load_default_certs()
    return node.replace(ssl_context=context)


def _without_credentials(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"


def _authorization(in_url: str, settings: Settings) -> dict[str, str]:
    if settings.api_key:
        key = settings.api_key.get_secret_value().strip()
        if not (key.isascii() and key.isprintable()):
            raise SettingsError("Setting 'api_key': give the encoded key, on one line.")
        return {"authorization": f"ApiKey {key}"}
    if bool(settings.username) != bool(settings.password):
        raise SettingsError("Settings 'username' and 'password' go together. Give both.")
    pair = in_url.partition(":")[::2]
    if settings.username and settings.password:
        pair = settings.username, settings.password.get_secret_value()
    return {"authorization": basic_auth_to_header(pair)} if any(pair) else {}
