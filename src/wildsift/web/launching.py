"""One launch of the app: its routes behind its secret, its port, and the browser."""

import secrets
import socket
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from fastapi import FastAPI, Request, Response
from starlette.responses import RedirectResponse
from starlette.types import Receive, Scope, Send

from wildsift.errors import WildsiftError
from wildsift.web import hosting, owner, recents
from wildsift.web.folders import folder_routes
from wildsift.web.home import home_routes
from wildsift.web.projects import Projects

USUAL_PORT = 8765
MAX_REQUEST_BYTES = 1_000_000


class Launch:
    """With a `project` it opens on that one, whose routes scripts also find without `/p/KEY`."""

    def __init__(self, projects: Projects, project: Path | None = None) -> None:
        self.secret, self.quitting = secrets.token_hex(24), threading.Event()
        self.routes = self._routes(projects, project)
        self.app = hosting.OwnSiteOnly(owner.OwnerOnly(self.routes, self.secret))

    def _routes(self, projects: Projects, project: Path | None) -> FastAPI:
        app = hosting.new_app("wildsift", MAX_REQUEST_BYTES, openapi_url=None)
        app.include_router(home_routes(projects, self.quitting.set), prefix="/api/app")
        app.include_router(folder_routes(), prefix="/api")
        app.mount("/p/{key}", projects)
        static = hosting.PageFiles()
        address = project and projects.existing(project)

        @app.get("/")
        async def first_screen(request: Request) -> Response:
            if address:
                return RedirectResponse(request.url.replace(path=address), 303)
            return await static.get_response("home.html", request.scope)

        async def the_rest(scope: Scope, receive: Receive, send: Send) -> None:
            if project and scope["path"].startswith(("/api/", "/pictures/")):
                return await projects.answer(recents.key_of(project), scope, receive, send)
            await static(scope, receive, send)

        app.router.default = the_rest
        return app

    def serve(
        self,
        port: int | None,
        browser: bool,
        ready: Callable[[str], None],
        announcing: Callable[[str, str], AbstractContextManager[None]] = lambda *_: nullcontext(),
    ) -> None:
        """Until it is quit or interrupted. `announcing` gets its origin and its private folder."""
        with _listening(port) as listener, owner.private_folder() as folder:
            origin = f"http://{hosting.LOOPBACK}:{listener.getsockname()[1]}"

            def begin(_: str) -> None:
                address = f"{origin}/?token={self.secret}"
                ready(address)
                if browser:  # some browsers return only when they are closed
                    opening = [address, Path(folder)]
                    threading.Thread(
                        target=owner.open_in_browser, args=opening, daemon=True
                    ).start()

            with announcing(origin, folder):
                hosting.run_until_stopped(self.app, listener, begin, self.quitting)


def _listening(port: int | None) -> socket.socket:
    if port is None:
        with suppress(WildsiftError):
            return hosting.listening(hosting.LOOPBACK, USUAL_PORT)
    return hosting.listening(hosting.LOOPBACK, port or 0)
