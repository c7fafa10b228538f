"""The one ASGI app and its server: behind a private socket, a console's port or a team's port."""

import contextlib
import threading
from collections.abc import AsyncIterator, Sequence
from typing import Any

import uvicorn
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.routing import Route

from passdown import __version__
from passdown.errors import Invalid, NotFound
from passdown.service import routes
from passdown.service.connections import LimitedConnection
from passdown.service.core import Core
from passdown.service.gate import Gate, Guard, Traffic, refusal, reply
from passdown.service.mcp_route import McpRoute
from passdown.service.mcp_sessions import Sessions


def create_app(
    core: Core,
    guard: Guard,
    traffic: Traffic,
    own_routes: APIRouter,
    *,
    with_api: bool = True,
    before_gate: Sequence[Middleware] = (),
    after_gate: Sequence[Middleware] = (),
) -> FastAPI:
    """`with_api` adds /v1 and /mcp. The app that has them also tends the core, and closes it."""
    mcp = McpRoute(is_local=guard.is_local)

    @contextlib.asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        threading.Thread(target=core.tend, args=[traffic.first_reply], daemon=True).start()
        try:
            yield
        finally:
            await mcp.close()
            core.close()

    app = FastAPI(
        title="passdown",
        version=__version__,
        lifespan=lifespan if with_api else None,
        middleware=[*before_gate, Middleware(Gate, core=core, guard=guard, traffic=traffic), *after_gate],
        openapi_url="/openapi.json" if with_api else None,
        docs_url=None,
        redoc_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    if with_api:
        app.router.routes.insert(0, Route("/mcp", Sessions(mcp)))
        app.include_router(routes.router)
        app.exception_handler(RequestValidationError)(_invalid)
        app.exception_handler(HTTPException)(_unrouted)
    app.router.routes += own_routes.routes
    return app


def create_server(app: FastAPI, **options: Any) -> uvicorn.Server:
    """`options` are uvicorn's."""
    config = uvicorn.Config(
        app, http=LimitedConnection, log_config=None, access_log=False, server_header=False, ws="none", **options
    )
    return uvicorn.Server(config)


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    """Names the fields and never their values, which may be memory text."""
    if isinstance(error.body, bytes):
        return refusal(Invalid("body: send it as JSON, with Content-Type: application/json"))
    faults = [f"{'.'.join(map(str, each['loc'][1:]))[:80] or 'body'}: {each['msg']}" for each in error.errors()]
    return refusal(Invalid("; ".join(faults[:5])))


async def _unrouted(request: Request, error: HTTPException) -> Response:
    kind = NotFound if error.status_code == 404 else Invalid
    response = reply(kind(f"{error.detail}; /openapi.json describes the routes").to_json(), error.status_code)
    response.headers.update(error.headers or {})
    return response
