"""A connection that waits for its client only so long. Uvicorn's own would wait for ever."""

import asyncio
import time
from typing import Any, ClassVar

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from aspectra.server.limits import Limits


def make_server(app: ASGIApp, limits: Limits) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        log_config=None,
        # Uvicorn's access log has whole addresses, and `Guard` logs without them.
        access_log=False,
        server_header=False,
        ws="none",
        http=type("Connection", (Connection,), {"limits": limits}),
        # Uvicorn counts the connection that asks, and refuses at its limit.
        limit_concurrency=limits.connections + 1,
        timeout_graceful_shutdown=limits.farewell_seconds,
    )
    return uvicorn.Server(config)


class Connection(H11Protocol):
    """`Guard` times the body, since it can answer with a reason."""

    limits: ClassVar[Limits]
    _timer: asyncio.TimerHandle | None = None
    _last_heard = 0.0

    def connection_made(self, transport: Any) -> None:
        self._make_room()
        super().connection_made(transport)
        self._last_heard = time.monotonic()
        self._await_headers()

    def data_received(self, data: bytes) -> None:
        self._last_heard = time.monotonic()
        super().data_received(data)

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._await_headers()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._timer:
            self._timer.cancel()
        super().connection_lost(exc)

    @property
    def _is_idle(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    @property
    def _waits_for_client(self) -> bool:
        return self._is_idle or self.cycle.more_body or self.flow.write_paused

    def _await_headers(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self.loop.call_later(self.limits.header_seconds, self._close_if_idle)

    def _close_if_idle(self) -> None:
        if self._is_idle:
            self.transport.close()

    def _make_room(self) -> None:
        """At the limit, a newcomer takes the place of the client that has been silent longest."""
        if len(self.connections) < self.limits.connections:
            return
        stalled = [c for c in self.connections if isinstance(c, Connection) and c._waits_for_client]
        if quietest := min(stalled, key=lambda each: each._last_heard, default=None):
            self.connections.discard(quietest)
            quietest.transport.abort()
