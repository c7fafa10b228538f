"""A namespace's share of the worker threads, so that one whose requests are stuck holds up no other."""

import asyncio
import contextlib
import weakref

from starlette.types import ASGIApp, Message, Receive, Scope, Send

_SHARE = 16  # of 40 threads


class Shares:
    """It sits inside the gate. Requests past the share wait here, without a thread.

    The console learns its visitor only on a thread, so all its requests have one share between them.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._shares: weakref.WeakValueDictionary[str | None, asyncio.Semaphore] = weakref.WeakValueDictionary()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] == "/healthz":
            return await self._app(scope, receive, send)
        caller = scope["state"]["caller"]
        share = self._shares.setdefault(caller and caller.namespace, asyncio.Semaphore(_SHARE))
        async with contextlib.AsyncExitStack() as turn:

            async def releasing_send(message: Message) -> None:
                await turn.aclose()  # A client that reads an export slowly holds no thread.
                await send(message)

            await turn.enter_async_context(share)
            return await self._app(scope, receive, releasing_send)
