"""A log line and Prometheus metrics for each request. Neither has a token, a query string or a body."""

import logging
import time
from urllib.parse import quote

from prometheus_client import Counter, Gauge, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LONGEST_LOGGED_PATH = 200
# A container or an open page asks these every few seconds, for ever.
_POLLED = ("health", "readiness", "page_setup", "what_is_going_on")
_BUCKETS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)

IMAGES = Gauge("lookalike_images", "Images and videos in the collection.")
ADMITTED = Gauge("lookalike_admitted_requests", "Questions and edits that are running or waiting.")
_REQUESTS = Counter("lookalike_requests", "Requests answered.", ["route", "status"])
_REQUEST_TIMES = Histogram("lookalike_request_seconds", "Time to answer.", ["route"], buckets=_BUCKETS_S)
_STAGE_TIMES = Histogram("lookalike_stage_seconds", "Time in each stage.", ["stage"], buckets=_BUCKETS_S)

log = logging.getLogger("lookalike.requests")


def observe_stage(stage: str, seconds: float) -> None:
    _STAGE_TIMES.labels(stage).observe(seconds)


def monitored(app: ASGIApp) -> ASGIApp:
    async def monitor(scope: Scope, receive: Receive, send: Send) -> None:
        began, status = time.perf_counter(), 500

        async def send_and_note(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await app(scope, receive, send_and_note)
        finally:
            seconds = time.perf_counter() - began
            route = getattr(scope.get("route"), "name", None) or "page"
            _REQUESTS.labels(route, status).inc()
            _REQUEST_TIMES.labels(route).observe(seconds)
            if route not in _POLLED:
                path = quote(scope["path"][:LONGEST_LOGGED_PATH])
                log.info("%s %s %d %.0f ms", scope["method"], path, status, 1000 * seconds)

    return monitor
