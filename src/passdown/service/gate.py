"""The front of the app: who is calling, how much they may send, and how a refusal looks."""

import hmac
import os
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta, timezone, tzinfo
from pathlib import Path
from typing import Protocol
from urllib.parse import unquote, unquote_to_bytes

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from passdown import limits
from passdown.client.connection import encode
from passdown.client.project import find_project
from passdown.errors import Error, Forbidden, Unauthorized, Unavailable
from passdown.memory import checks
from passdown.memory.access import Caller
from passdown.memory.session import Session
from passdown.service.core import Core


class Guard(Protocol):
    is_local: bool  # Its callers are on this machine, and may use files.

    async def admit(self, request: Request) -> Caller | None:
        """The caller, or None for a route that needs none. Raises an `Error` to refuse."""


class TokenGuard:
    """For a profile's own service. The token is in a file that only the user can read."""

    is_local = True

    def __init__(self, token: str, may_go_on: Callable[[], bool]) -> None:
        self._may_go_on = may_go_on
        self._expected = f"Bearer {token}".encode()

    async def admit(self, request: Request) -> Caller:
        if "origin" in request.headers or request.headers.get("host") != "localhost":
            raise Forbidden("this request came from a foreign site")
        if not hmac.compare_digest(request.headers.get("authorization", "").encode(), self._expected):
            raise Unauthorized("invalid api key")
        if request.scope["path"] not in ("/ping", "/stop") and not self._may_go_on():
            raise Unavailable("the service is restarting; try again")
        given = request.headers.get("x-passdown-folder")
        folder = Path(os.fsdecode(unquote_to_bytes(given))) if given else None
        return replace(described_caller(request), folder=folder, project=find_project(folder))


def described_caller(request: Request) -> Caller:
    """What a caller says of itself, none of which grants anything."""
    return Caller(
        source=header(request, "x-passdown-source") or "http",
        conversation=header(request, "x-passdown-conversation"),
        zone=_zone(header(request, "x-passdown-utc-offset")),
        handoff=header(request, "x-passdown-handoff") != "off",
        waits_for_model=header(request, "x-passdown-wait") == "model",
    )


def header(request: Request, name: str) -> str | None:
    """A header's value. Text beyond ASCII may come percent-encoded or as UTF-8."""
    value = unquote(request.headers.get(name, "").encode("latin-1")).strip()
    return checks.label(value, name) if value else None


def _zone(offset: str | None) -> tzinfo | None:
    """None for this process's own zone, whose daylight saving rules are known."""
    try:
        seconds = int(offset or "")
        return None if seconds == time.localtime().tm_gmtoff else timezone(timedelta(seconds=seconds))
    except (ValueError, OverflowError):
        return None


def session_of(request: Request, **changes: object) -> Session:
    """The session of a request that the gate has admitted. Call it off the event loop."""
    core: Core = request.state.core
    session = core.session(replace(request.state.caller, **changes))
    session.has_company = lambda: request.state.traffic.in_flight > 1
    return session


def reply(value: object, status: int = 200) -> Response:
    return Response(encode(value), status, media_type="application/json")


def refusal(error: Error) -> Response:
    response = reply(error.to_json(), error.http_status)
    if error.http_status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, Unavailable):
        response.headers["Retry-After"] = "1"
    return response


class Traffic:
    """What the service's idle timer, its start-up and its long requests look at."""

    def __init__(self) -> None:
        self.first_reply = threading.Event()
        self.in_flight = 0
        self.last_reply = time.monotonic()


class Gate:
    def __init__(self, app: ASGIApp, core: Core, guard: Guard, traffic: Traffic) -> None:
        self._app, self._core, self._guard, self._traffic = app, core, guard, traffic

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        has_started = False

        async def tracked_send(message: Message) -> None:
            nonlocal has_started
            has_started = True
            await send(message)

        traffic = Traffic() if scope["path"] == "/ping" else self._traffic  # A service that pings itself is idle.
        traffic.in_flight += 1
        try:
            request = Request(scope, receive)
            request.state.core, request.state.caller = self._core, await self._guard.admit(request)
            request.state.traffic = traffic
            request.state.body = await _body(request)
            request.state.receive_more = receive  # Once the body is read, it tells only of a lost connection.
            await self._app(scope, _replay(request.state.body, receive), tracked_send)
        except ClientDisconnect:
            pass  # Nobody is left to answer.
        except Exception as fault:  # The request's boundary.
            error = self._core.explain(fault)
            if has_started:
                raise error from None  # The connection is cut, so half a reply never passes for a whole one.
            await refusal(error)(scope, receive, send)
        finally:
            traffic.in_flight -= 1
            traffic.last_reply = time.monotonic()
            traffic.first_reply.set()
        return None


async def _body(request: Request) -> bytes:
    """A guard may lower the limit for a caller whom it does not know."""
    limit = getattr(request.state, "body_limit", limits.BODY)
    declared = request.headers.get("content-length", "")
    limits.within(int(declared) if declared.isdecimal() else 0, limit, "the request", "bytes")
    body = bytearray()
    async for piece in request.stream():
        body += piece
        limits.within(len(body), limit, "the request", "bytes or more")
    return bytes(body)


def _replay(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body, "more_body": False}]

    async def again() -> Message:
        return unread.pop() if unread else await receive()

    return again
