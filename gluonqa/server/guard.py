"""Refusing a request by its headers, or by its size, before it costs anything."""

import asyncio
from collections.abc import Collection
from contextlib import suppress

from fastapi import HTTPException, Response
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gluonqa.server.messages import MAX_BODY_BYTES
from gluonqa.server.refusals import ClientLeftError, make_refusal

_TOO_LARGE = f"The body is over the limit of {MAX_BODY_BYTES:,} bytes."
_DISCARD_SECONDS = 30  # for the rest of a refused body


async def _ignore(scope: Scope, receive: Receive, send: Send) -> None:
    """An app that sends nothing."""


class RequestGuard:
    """ASGI middleware that refuses large bodies, and requests from foreign web pages.

    Such a page can post to loopback, but not as JSON. It can point its own name at loopback (DNS
    rebinding), but then the Host header has that name. `hosts` of None allows any.
    """

    def __init__(self, app: ASGIApp, hosts: Collection[str] | None) -> None:
        self._app, self._hosts = app, sorted(hosts or ["*"])
        in_headers = [f"[{host}]" if ":" in host else host for host in self._hosts]
        self._host_check = TrustedHostMiddleware(_ignore, in_headers, www_redirect=False)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Refuse the request, or pass it to the app while counting the bytes of its body."""
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        exchange = _Exchange(Headers(scope=scope), receive, send)
        try:
            app = await self._find_refusal(scope, receive) or self._app
            await app(scope, exchange.receive, exchange.send)
        except asyncio.CancelledError:  # by Uvicorn, which would log it and send plain text
            if not exchange.has_response:
                await make_refusal(503, "The server is shutting down.")(scope, receive, send)
        return None

    async def _find_refusal(self, scope: Scope, receive: Receive) -> Response | None:
        objection = asyncio.Queue[Message]()  # Starlette's is plain text, and all of ours are JSON
        await self._host_check(scope, receive, objection.put)
        if not objection.empty():
            return make_refusal(421, f"This server is only for {', '.join(self._hosts)}.")
        headers = Headers(scope=scope)
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return make_refusal(413, _TOO_LARGE)
        media_type = headers.get("content-type", "").partition(";")[0].strip().lower()
        if scope["method"] == "POST" and media_type != "application/json":
            return make_refusal(415, "Send JSON, with the header Content-Type: application/json.")
        return None


class _Exchange:
    """One request's `receive` and `send`, which limit its body, and discard what is not read.

    Most clients read nothing until they have sent everything. If the connection closed as soon as
    a refusal was sent, they would see only a broken pipe.
    """

    def __init__(self, headers: Headers, receive: Receive, send: Send) -> None:
        self._receive, self._send = receive, send
        self._received = 0  # a chunked body doesn't announce its size
        self._more_body = (
            "transfer-encoding" in headers or int(headers.get("content-length", 0)) > 0
        )
        self.has_response = False

    async def receive(self) -> Message:
        message = await self._receive()
        if self._more_body and message["type"] == "http.disconnect":
            raise ClientLeftError
        self._more_body = message.get("more_body", False)
        self._received += len(message.get("body", b""))
        if self._received > MAX_BODY_BYTES:
            raise HTTPException(413, _TOO_LARGE)
        return message

    async def send(self, message: Message) -> None:
        self.has_response = True
        if self._more_body and message["type"] == "http.response.start":
            MutableHeaders(scope=message)["Connection"] = "close"
        elif self._more_body and not message.get("more_body"):
            await self._send({**message, "more_body": True})
            await self._discard_body()
            message = {"type": "http.response.body"}
        await self._send(message)

    async def _discard_body(self) -> None:
        with suppress(TimeoutError, asyncio.CancelledError):  # either way, the response has to end
            async with asyncio.timeout(_DISCARD_SECONDS):
                while (await self._receive()).get("more_body"):
                    pass
