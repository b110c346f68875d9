"""What happens around every request: the size limit, and Prometheus metrics."""

import time

from fastapi import HTTPException
from prometheus_client import CollectorRegistry, Counter, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 2**20

_BUCKETS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 1, 10)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        self.requests = Counter(
            "ddrerank_requests", "Requests.", ["route", "status"], registry=registry
        )
        self.seconds = Histogram(
            "ddrerank_request_seconds",
            "Time to answer.",
            ["route"],
            buckets=_BUCKETS,
            registry=registry,
        )
        self.results = Counter("ddrerank_results", "Results.", ["personalized"], registry=registry)


class Guard:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, received, status = time.perf_counter(), 0, 500

        async def limited() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY_BYTES:
                raise HTTPException(413, f"The body is over the limit of {MAX_BODY_BYTES:,} bytes.")
            return message

        async def watched(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self._app(scope, limited, watched)
        finally:
            # The route's pattern and not the path, so that callers cannot add labels without end.
            route = getattr(scope.get("route"), "path", "other")
            self._metrics.requests.labels(route, status).inc()
            self._metrics.seconds.labels(route).observe(time.perf_counter() - started)
