"""A proxy in front of the real node, which notes requests and can make the way there go wrong."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from ddrerank.config import load_settings
from ddrerank.stores.engine.http import HttpSender


class Seen(NamedTuple):
    method: str
    path: str
    headers: dict
    body: bytes


def altered(change):
    """An answer for `Proxy.when`: the real one, after `change`."""

    def answer(forward):
        reply = json.loads(forward()[1])
        change(reply)
        return 200, json.dumps(reply).encode()

    return answer


class Proxy:
    def __init__(self, upstream, tls=None):
        self.seen = []
        # Given a request and a way to forward it, returns a status and a body.
        self.interfere = lambda seen, forward: forward()
        self._sender = HttpSender(load_settings(store=upstream))
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self._server.handle_error = lambda *_: None  # Clients that time out hang up.
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def when(self, text, answer):
        """Answer in another way the requests whose path holds this text."""
        self.interfere = lambda seen, forward: answer(forward) if text in seen.path else forward()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, seen):
        self.seen.append(seen)
        request = (seen.method, seen.path, seen.body or None, 60)
        return self.interfere(seen, lambda: self._sender.send(*request))

    def _handler(self):
        answer = self._answer

        class Handler(BaseHTTPRequestHandler):
            def relay(self):
                headers = {name.lower(): value for name, value in self.headers.items()}
                body = self.rfile.read(int(headers.get("content-length", 0)))
                path = re.sub("^http://[^/]+", "", self.path)  # As a forward proxy gets it.
                status, reply = answer(Seen(self.command, path, headers, body))
                self.send_response(status)
                self.send_header("content-type", "application/json")
                self.send_header("content-length", len(reply))
                self.end_headers()
                self.wfile.write(reply)

            do_GET = do_POST = do_PUT = do_DELETE = relay  # noqa: N815

            def log_message(self, *_):
                pass

        return Handler
