"""What the server counts, for Prometheus."""

import time
from collections.abc import Callable, Collection

from fastapi import Response
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.exposition import choose_encoder
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_BUCKETS = 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60  # seconds


class Metrics:
    """One app's metrics. `count_waiting` is called at each scrape."""

    def __init__(self, count_waiting: Callable[[], int]) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "gluonqa_requests", "Requests that have ended.", ["route", "status"], registry=registry
        )
        self.durations = Histogram(
            "gluonqa_request_duration_seconds",
            "From a request's headers to its response, with its time in the queue.",
            ["route"],
            registry=registry,
            buckets=_BUCKETS,
        )
        self.questions = Counter(
            "gluonqa_questions",
            "Questions that got a list of answers, by whether it held any.",
            ["outcome"],
            registry=registry,
        )
        waiting = Gauge("gluonqa_waiting_requests", "Requests in the queues.", registry=registry)
        waiting.set_function(count_waiting)

    def render(self, accept: str) -> Response:
        """Give the present values, in the format that an Accept header asks for."""
        encode, media_type = choose_encoder(accept)
        return Response(encode(self._registry), media_type=media_type)


class RequestMeter:
    """ASGI middleware that counts and times requests. Paths outside `routes` share one label."""

    def __init__(self, app: ASGIApp, metrics: Metrics, routes: Collection[str]) -> None:
        self._app, self._metrics, self._routes = app, metrics, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass the request to the app, and record it just before its response starts."""
        began = time.perf_counter()

        def record(status: int) -> None:
            route = scope["path"] if scope.get("path") in self._routes else "other"
            self._metrics.requests.labels(route, status).inc()
            self._metrics.durations.labels(route).observe(time.perf_counter() - began)

        async def recording(message: Message) -> None:
            if message["type"] == "http.response.start":
                record(message["status"])
            await send(message)

        try:
            await self._app(scope, receive, recording)
        except Exception:  # whose response is sent from outside all middleware
            record(500)
            raise
