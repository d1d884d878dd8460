"""What both servers share: where they listen, whom they answer, and how they word errors."""

import html
import ipaddress
import mimetypes
import secrets
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from wildsift import __version__
from wildsift.errors import WildsiftError, explained

LOOPBACK = "127.0.0.1"
MAX_CONNECTIONS = 1024
MAX_HEADER_BYTES = 65_536
SHUTDOWN_SECONDS = 10
IDLE_SECONDS = 75  # before an open connection is closed: longer than proxies keep theirs

_HEADERS = {
    "content-security-policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


def refusal(status: int, reason: str, headers: dict[str, str] | None = None) -> JSONResponse:
    """An error in the shape that TensorFlow Serving gives."""
    return JSONResponse({"error": reason}, status, headers)


def wants_a_page(scope: Scope) -> bool:
    """Whether a browser is going to this address, where a script or a page would only ask it."""
    return scope["method"] == "GET" and "text/html" in Headers(scope=scope).get("accept", "")


def told(
    scope: Scope,
    status: int,
    reason: str,
    headers: dict[str, str] | None = None,
    way_home: bool = False,
) -> Response:
    """A refusal, which is a plain page if it is a person who will see it."""
    if not wants_a_page(scope):
        return refusal(status, reason, headers)
    head = '<!doctype html><meta name="color-scheme" content="light dark"><title>wildsift</title>'
    link = '<p><a href="/home.html">To the first screen</a>' if way_home else ""
    return HTMLResponse(f"{head}<h1>wildsift</h1><p>{html.escape(reason)}{link}", status, headers)


class PageFiles(StaticFiles):
    """The browser asks each time, so that an upgrade never mixes old scripts with new."""

    def __init__(self) -> None:
        mimetypes.add_type("text/javascript", ".js")  # Windows may have it down as plain text
        super().__init__(packages=[(__package__, "static")], html=True)

    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers["cache-control"] = "no-cache"
        return response


def new_app(title: str, max_body_bytes: int, **options: Any) -> FastAPI:
    """An app with no telemetry, and none of FastAPI's pages, which load scripts from the web."""
    app = FastAPI(
        title=title,
        version=__version__,
        docs_url=None,
        redoc_url=None,
        max_body_size=max_body_bytes,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        **options,
    )

    @app.exception_handler(WildsiftError)
    async def mistaken(request: Request, error: WildsiftError) -> JSONResponse:
        return refusal(400, str(error))

    @app.exception_handler(OSError)
    async def failed(request: Request, error: OSError) -> JSONResponse:
        return refusal(500, explained(error))

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> JSONResponse:
        return refusal(error.status_code, error.detail, dict(error.headers or {}))

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return refusal(400, f"{'.'.join(map(str, first['loc']))}: {first['msg']}.")

    return app


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    return host.lower() == "localhost"


class OwnSiteOnly:
    """Refuse what another website asks of a browser, even one whose name leads to loopback."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_sealed(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)  # A report brings a policy of its own.
            await send(message)

        if _is_own(scope):
            return await self.app(scope, receive, send_sealed)
        reason = "Only this computer's own page may ask; open the address that wildsift printed."
        await told(scope, 403, reason)(scope, receive, send_sealed)


def _is_own(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    name, _, port = host.rpartition(":")
    is_page = scope["method"] == "GET" and scope["path"].endswith(("/", ".html"))
    follows_link = is_page and headers.get("sec-fetch-dest") == "document"
    return (
        is_loopback(name if port.isdigit() else host)
        and headers.get("origin", f"http://{host}") == f"http://{host}"
        and (headers.get("sec-fetch-site", "none") in ("none", "same-origin") or follows_link)
    )


def bearer_token(scope: Scope) -> str:
    scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
    return given if scheme.lower() == "bearer" else ""


class TokenOnly:
    """Refuse requests without `Authorization: Bearer TOKEN`, but for the health check."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app, self.token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        known = secrets.compare_digest(bearer_token(scope).encode("latin-1"), self.token)
        if scope["path"] == "/health" or known:
            return await self.app(scope, receive, send)
        reason = "Send the service's token as `Authorization: Bearer TOKEN`."
        await refusal(401, reason, {"www-authenticate": "Bearer"})(scope, receive, send)


def listening(host: str, port: int) -> socket.socket:
    """A socket that already queues connections. Port 0 takes any that is free."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=MAX_CONNECTIONS)
    except OSError as error:
        raise WildsiftError(
            f"Cannot listen on {host}, port {port} ({error.strerror}); choose another --port."
        ) from error
    # Connections inherit this. Without it each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


class _BoundedHeaders(HttpToolsProtocol):
    """Uvicorn's quick parser, which by itself would keep headers of any length in memory."""

    _header_bytes = 0

    def data_received(self, data: bytes) -> None:
        self._header_bytes += len(data)
        super().data_received(data)
        if self._header_bytes > MAX_HEADER_BYTES and not self.transport.is_closing():
            self.send_400_response("The request's headers are too long.")

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._header_bytes = 0
        super().on_message_complete()


def run_until_stopped(
    app: ASGIApp,
    listener: socket.socket,
    ready: Callable[[str], None],
    quitting: threading.Event | None = None,
) -> None:
    """Tell `ready` the address, then answer until Ctrl+C, a request to terminate, or `quitting`."""
    host, port = listener.getsockname()[:2]
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        use_colors=False,  # or it asks a terminal, which a shortcut does not have
        proxy_headers=False,
        http=_BoundedHeaders,
        lifespan="off",
        ws="none",
        limit_concurrency=MAX_CONNECTIONS,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        timeout_keep_alive=IDLE_SECONDS,
    )
    server = uvicorn.Server(config)

    def stop_when(event: threading.Event) -> None:
        event.wait()
        server.should_exit = True

    if quitting:
        threading.Thread(target=stop_when, args=[quitting], daemon=True).start()
    with suppress(KeyboardInterrupt), _terminate_as_interrupt():
        ready(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
        server.run([listener])


@contextmanager
def _terminate_as_interrupt() -> Iterator[None]:
    """Uvicorn raises the signal again once it has stopped, which would skip the cleaning up."""
    # SIGBREAK is how Windows says that the terminal's window is being closed.
    stops = [getattr(signal, name) for name in ("SIGTERM", "SIGBREAK") if hasattr(signal, name)]
    before = {stop: signal.signal(stop, signal.default_int_handler) for stop in stops}
    try:
        yield
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)
