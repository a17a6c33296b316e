"""Limits on what stalled and idle clients may hold: time, memory and file descriptors.

Uvicorn has no read timeout, and its `limit_concurrency` refuses newcomers while idle sockets stay.
"""

import asyncio
import resource
from http import HTTPStatus

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from gluonqa.server.refusals import make_refusal

READ_SECONDS, READ_SECONDS_AT_SHUTDOWN = 10.0, 3.0  # of silence
MAX_CONNECTIONS = 1024
MAX_UPLOAD_BYTES = 32 * 2**20  # of all the requests that are still arriving


class LimitedConnection(HttpToolsProtocol):
    """Closes when its client stalls. At a limit, the one that has waited longest makes room.

    A connection whose request is queued or being computed is never closed.
    """

    connections: set[LimitedConnection]  # type: ignore[assignment]  # all that are open
    _timer: asyncio.TimerHandle | None = None
    _is_shutting_down = False
    _uploaded = 0  # bytes of a request that is still arriving
    _since = 0.0  # when it began to wait for that request

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        """Wait for a request, in place of the longest idle connection if there are too many."""
        super().connection_made(transport)
        self._await_request()
        if len(self.connections) > _count_allowed_connections():
            _evict_oldest([c for c in self.connections if c is not self and c._waits_for_client])

    def data_received(self, data: bytes | memoryview) -> None:
        """Parse the data, and end the oldest uploads if all together hold too much memory."""
        is_discarded = self.cycle and self.cycle.more_body and self.cycle.response_started
        self._uploaded = 0 if is_discarded else self._uploaded + len(data)
        self._restart_timer()
        super().data_received(data)
        while self._uploaded:
            uploads = [c for c in self.connections if c._uploaded and c._waits_for_client]
            if sum(each._uploaded for each in uploads) <= MAX_UPLOAD_BYTES:
                break
            _evict_oldest(uploads)

    def on_message_complete(self) -> None:
        """The whole request has arrived."""
        self._uploaded = 0
        super().on_message_complete()

    def on_response_complete(self) -> None:
        """Wait for the client to take the response, and for its next request."""
        super().on_response_complete()
        self._await_request()

    def shutdown(self) -> None:
        """Let a request in progress finish, but wait less long for a client that is silent."""
        self._is_shutting_down = True
        self._restart_timer()
        super().shutdown()

    def connection_lost(self, exc: Exception | None) -> None:
        """Stop the timer, which would keep the connection's buffers alive."""
        if self._timer:
            self._timer.cancel()
        super().connection_lost(exc)

    @property
    def _waits_for_client(self) -> bool:
        if self.cycle is None or self.transport.get_write_buffer_size():
            return True
        return self.cycle.response_complete or (self.cycle.more_body and not self.pipeline)

    def _await_request(self) -> None:
        self._since = self.loop.time()
        self._restart_timer()

    def _restart_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        seconds = READ_SECONDS_AT_SHUTDOWN if self._is_shutting_down else READ_SECONDS
        unsent = self.transport.get_write_buffer_size()
        self._timer = self.loop.call_later(seconds, self._close_if_stalled, unsent)

    def _close_if_stalled(self, unsent_before: int) -> None:
        is_downloading = 0 < self.transport.get_write_buffer_size() != unsent_before
        if self._waits_for_client and not is_downloading:
            self._close(HTTPStatus.REQUEST_TIMEOUT, "The rest of the request did not arrive.")
        else:
            self._restart_timer()

    def _close(self, status: HTTPStatus, detail: str) -> None:
        """Close at once. A client that is in the middle of a request is told why."""
        self.connections.discard(self)
        if self.cycle:
            self.cycle.disconnected = True
        if self.transport.get_write_buffer_size():
            self.transport.abort()
        elif not self.transport.is_closing():
            if self._uploaded and not self._is_responding:
                self.transport.write(_encode_refusal(status, detail))
            self.transport.close()

    @property
    def _is_responding(self) -> bool:
        return bool(self.cycle) and self.cycle.response_started and not self.cycle.response_complete


def _count_allowed_connections() -> int:
    """Some of the process's file descriptors are kept for its files, and to accept newcomers."""
    descriptors, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return min(MAX_CONNECTIONS, descriptors * 3 // 4)


def _evict_oldest(connections: list[LimitedConnection]) -> None:
    if oldest := min(connections, key=lambda each: each._since, default=None):
        oldest._close(HTTPStatus.SERVICE_UNAVAILABLE, "The server is full. Ask again in a moment.")


def _encode_refusal(status: HTTPStatus, detail: str) -> bytes:
    refusal = make_refusal(status, detail)
    headers = [f"{name}: {value}" for name, value in refusal.headers.items()]
    lines = [f"HTTP/1.1 {status.value} {status.phrase}", *headers, "connection: close", "", ""]
    return "\r\n".join(lines).encode() + refusal.body
