"""MCP over HTTP and stdio, on this machine's database. Django's middleware does not run here."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from anyio import to_thread
from django.conf import settings
from django.db import connection
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from memoryapp.access.permissions import OPERATOR, open_store
from memoryapp.accounts.tokens import BadToken, TooManyRequests, admit
from memoryapp.recall import warm
from reviewapp.agents.local import LocalMemory
from reviewapp.agents.tools import Call, build_server

MEMORY = "dreamdesk.memory"  # in a request's scope


class McpOverHttp:
    """Stateless, so that every request shows its token and a restart costs a client nothing."""

    def __init__(self) -> None:
        hosts = [f"{host}{port}" for host in settings.ALLOWED_HOSTS for port in ("", ":*")]
        origins = [f"{scheme}://{host}" for scheme in ("http", "https") for host in hosts]
        security = TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)
        self.app = build_server(_memory_of_request).streamable_http_app(
            stateless_http=True, json_response=True, transport_security=security
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            threading.Thread(target=warm, daemon=True).start()
            return await self.app(scope, receive, send)
        try:
            memory = await to_thread.run_sync(_admitted, Headers(scope=scope).get("authorization", ""))
        except BadToken as error:
            refusal = JSONResponse({"detail": str(error)}, 401, {"WWW-Authenticate": "Bearer"})
        except TooManyRequests as error:
            refusal = JSONResponse({"detail": str(error)}, 429, {"Retry-After": str(error.wait)})
        else:
            if scope["method"] == "POST":
                return await self.app({**scope, "path": "/mcp", MEMORY: memory}, receive, send)
            refusal = JSONResponse({"detail": "This server sends nothing unasked. Use POST."}, 405, {"Allow": "POST"})
        return await refusal(scope, receive, send)


def serve_stdio(store: str, profile: str, project: str) -> None:
    threading.Thread(target=warm, daemon=True).start()
    build_server(partial(_memory_here, store, profile), project).run()


@contextmanager
def _closing_connection() -> Iterator[None]:
    """Tools run in a pool of threads, whose connections nothing else would close."""
    try:
        yield
    finally:
        connection.close()


def _admitted(authorization: str) -> LocalMemory:
    with _closing_connection():
        return LocalMemory.of_token(admit(authorization))


@contextmanager
def _memory_of_request(call: Call) -> Iterator[LocalMemory]:
    assert call.request_context.request is not None
    with _closing_connection():
        yield call.request_context.request.scope[MEMORY]


@contextmanager
def _memory_here(store: str, profile: str, _: Call) -> Iterator[LocalMemory]:
    with _closing_connection():
        yield LocalMemory.on_this_machine(open_store(OPERATOR, store), profile)
