"""Keep the app to the account that started it. Any account on a computer can reach its ports."""

import html
import os
import secrets
import sys
import tempfile
import webbrowser
from pathlib import Path

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wildsift.web import hosting

REFUSED = (
    "This page opens only for whoever started wildsift. Start wildsift again, or open the whole "
    "address that it printed, with its ?token=."
)


class OwnerOnly:
    """Refuse every request that lacks the secret, as `?token=`, a Bearer header or the cookie."""

    def __init__(self, app: ASGIApp, secret: str) -> None:
        self.app, self._secret = app, secret

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        # A browser shares a host's cookies among its ports, and two launches may run at once.
        cookie = "wildsift-" + request.headers.get("host", "").rpartition(":")[2]
        in_address = request.query_params.get("token")
        offers = in_address, hosting.bearer_token(scope), request.cookies.get(cookie)
        if not any(self._is_secret(each) for each in offers if each):
            response = hosting.told(scope, 401, REFUSED, {"www-authenticate": "Bearer"})
            return await response(scope, receive, send)
        if in_address is None:
            return await self.app(scope, receive, send)

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                # Not Strict, which a browser would withhold on coming from the opening file.
                value = f"{cookie}={self._secret}; Path=/; HttpOnly; SameSite=Lax"
                MutableHeaders(scope=message).append("set-cookie", value)
            await send(message)

        app = self.app
        if hosting.wants_a_page(scope):  # out of the address bar, bookmarks and screenshots
            app = RedirectResponse(request.url.remove_query_params("token"), 303)
        await app(scope, receive, send_with_cookie)

    def _is_secret(self, offer: str) -> bool:
        return secrets.compare_digest(offer.encode(errors="replace"), self._secret.encode())


def private_folder() -> tempfile.TemporaryDirectory[str]:
    """For opening files. Ubuntu's browsers are snaps, which read no hidden folder, nor /tmp."""
    place = Path.home() if Path("/snap/bin").is_dir() else None
    return tempfile.TemporaryDirectory("", "wildsift-open-", place, ignore_cleanup_errors=True)


def open_in_browser(address: str, folder: Path) -> None:
    """Other accounts can read a browser's command line, so it gets a file that leads on.

    On Windows they cannot, and an editor may be what opens such a file.
    """
    if sys.platform == "win32":
        webbrowser.open(address)
        return
    link = html.escape(address)
    show(
        f'<meta http-equiv="refresh" content="0;url={link}"><p><a href="{link}">Open wildsift</a>',
        folder,
    )


def show(markup: str, folder: Path | None = None) -> None:
    """Open a page that only this account can read."""
    handle, name = tempfile.mkstemp(".html", dir=folder)
    with os.fdopen(handle, "w", encoding="utf-8") as file:
        file.write(f'<!doctype html><meta charset="utf-8"><title>wildsift</title>{markup}')
    webbrowser.open(Path(name).as_uri())
