"""What every request passes first: where it is from, its key, and its size. It also logs it."""

import asyncio
import hmac
import logging
import time
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from aspectra.server.limits import Limits, Refusal
from aspectra.server.wording import size_in_words

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_FILE_ROUTES = ("/v1/files", "/v1/uploads")
_CLOSE = {"Connection": "close"}
_log = logging.getLogger("aspectra.server")


def refusal(status: int, detail: str) -> JSONResponse:
    later = {"Retry-After": "1"}
    headers = {401: {"WWW-Authenticate": "Bearer"}, 429: later, 503: later}.get(status)
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status, headers)


@dataclass(frozen=True)
class Guard:
    """With `hosts`, a request must be addressed to one of them.

    A web page that the user has open can make the browser call a service on loopback, directly or
    by pointing its own name there. The Origin header gives away the first, and Host the second.
    """

    app: ASGIApp
    limits: Limits
    api_key: str | None
    hosts: tuple[str, ...]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started, status = time.monotonic(), 0

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                headers["X-Content-Type-Options"] = "nosniff"
                headers["X-Frame-Options"] = "DENY"
                headers["Cache-Control"] = "no-store"
            await send(message)

        try:
            self._admit(scope["path"], Headers(scope=scope))
            await self.app(scope, self._bounded(scope, receive), sending)
        except Refusal as error:
            await refusal(error.status, error.detail)(scope, receive, sending)
        except ClientDisconnect:
            pass
        except asyncio.CancelledError:
            if not status:
                await refusal(503, "The service is shutting down.")(scope, receive, sending)
        except Exception as error:
            # Its message, and so a traceback, could quote a review.
            _log.error("A request failed with %s.", type(error).__name__)
            if not status:
                await refusal(500, "The service failed.")(scope, receive, sending)
        # The route's pattern, since an address can hold anything that a client put there.
        route = getattr(scope.get("route"), "path", "-")
        _log.info("%s %s %d %.0f ms", scope["method"], route, status, _since(started))

    def _admit(self, path: str, headers: Headers) -> None:
        host, origin = headers.get("host", ""), headers.get("origin")
        try:
            name, source = urlsplit(f"//{host}").hostname, origin and urlsplit(origin).netloc
        except ValueError:
            raise Refusal(400, "The Host or Origin header is not an address.") from None
        if self.hosts and name not in self.hosts:
            raise Refusal(403, "Call this service as localhost, or start it with an API key.")
        if self.api_key is None:
            if origin is not None and source != host:
                raise Refusal(403, "Other sites may not call a service that has no API key.")
        elif path.startswith("/v1/"):
            scheme, _, token = headers.get("authorization", "").partition(" ")
            given = token if scheme.lower() == "bearer" else headers.get("x-api-key", "")
            if not hmac.compare_digest(given.strip().encode("latin-1"), self.api_key.encode()):
                raise Refusal(401, "Send the API key as 'Authorization: Bearer KEY'.")

    def _bounded(self, scope: Scope, receive: Receive) -> Receive:
        limits = self.limits
        limit = limits.file_bytes if scope["path"] in _FILE_ROUTES else limits.body_bytes
        detail = f"The body is over the limit of {size_in_words(limit)}."
        declared = Headers(scope=scope).get("content-length", "")
        if declared.isdecimal() and int(declared) > limit:
            raise Refusal(413, detail)
        size, ended, started = 0, False, time.monotonic()

        # FastAPI turns any other exception from here into its own "cannot parse the body".
        async def bounded() -> Message:
            nonlocal size, ended
            behind = time.monotonic() - started - size / limits.slowest_bytes_a_second
            try:
                async with asyncio.timeout(
                    None if ended else limits.silent_seconds - max(behind, 0)
                ):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, "The body arrived too slowly.", _CLOSE) from None
            size, ended = size + len(message.get("body", b"")), not message.get("more_body")
            if size > limit:
                raise HTTPException(413, detail)
            return message

        return bounded


def _since(started: float) -> float:
    return 1000 * (time.monotonic() - started)
