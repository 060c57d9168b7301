"""One server for one episode, on one port and behind one token."""

import json
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import ip_address
from threading import Thread
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from evalresearch.core.errors import InputError
from evalresearch.servers.connection import Connection
from evalresearch.servers.session import RefusalError, Session, read_body

LOOPBACK = "127.0.0.1"
_CLOSING_SECONDS = 2


@contextmanager
def serving(session: Session, host: str = LOOPBACK, port: int = 0) -> Iterator[Connection]:
    """Serve from a thread until the block ends. Port 0 is any free one."""
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        named = socket.gethostname() if ip_address(address).is_unspecified else host
        url = f"http://[{named}]:{port}" if ":" in named else f"http://{named}:{port}"
        # Elsewhere than on loopback we cannot know every name that the machine goes by.
        hosts = {host, "localhost", LOOPBACK, "::1"} if ip_address(address).is_loopback else None
        token = f"er-{secrets.token_hex(16)}"
        config = uvicorn.Config(
            _guarded(_routes(session), token, hosts),
            interface="asgi3",
            loop="asyncio",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=_CLOSING_SECONDS,
        )
        server = uvicorn.Server(config)
        thread = Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        interrupted = False
        try:
            yield Connection(url, token, session.model.name if session.model else None)
        except KeyboardInterrupt:
            interrupted = True
            raise
        finally:
            server.should_exit = True
            thread.join()
            # A tool that is still at work may be the freeze, which must not meet a forced one.
            session.turns.shutdown(wait=not interrupted, cancel_futures=True)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"cannot listen on {host}, port {port}: {error}. Free it, or choose another."
        ) from None


def _routes(session: Session) -> Starlette:
    tools = {"tools": [spec.model_dump() for spec in session.lab.tools()]}

    async def list_tools(_: Request) -> Response:
        return _json(tools)

    async def call_tool(request: Request) -> Response:
        return _json(await session.call(request.path_params["tool"], await read_body(request)))

    routes = [Route("/lab", list_tools), Route("/lab/{tool}", call_tool, methods=["POST"])]
    return Starlette(
        routes=routes, exception_handlers={RefusalError: _refuse, HTTPException: _refuse}
    )


def _guarded(app: ASGIApp, token: str, hosts: set[str] | None) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        given = (headers.get("authorization", "").partition(" ")[2], headers.get("x-api-key", ""))
        answer = app
        # A web page can make a browser call loopback, but cannot choose these two headers.
        if (hosts and name not in hosts) or headers.get("origin") not in (None, f"http://{host}"):
            answer = _error(RefusalError(403, "this server answers no other Host or Origin."))
        elif not any(secrets.compare_digest(one.encode(), token.encode()) for one in given):
            message = "the token is missing or wrong. Each start of an episode has a new one."
            answer = _error(RefusalError(401, message))
        await answer(scope, receive, send)

    return guarded


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, RefusalError):
        return _error(error)
    status = error.status_code if isinstance(error, HTTPException) else 500
    return _error(RefusalError(status, f"{request.method} {request.url.path} is not served."))


def _error(refusal: RefusalError) -> Response:
    return _json(refusal.body(), refusal.status)


def _json(value: Any, status: int = 200) -> Response:
    return Response(json.dumps(value), status, media_type="application/json")
