"""The app: `wildsift` with no command."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path

from filelock import FileLock, Timeout
from starlette.types import ASGIApp

from wildsift import __version__
from wildsift.catalog.database import open_catalog
from wildsift.web import owner, recents
from wildsift.web.launching import Launch
from wildsift.web.opened import OpenProject
from wildsift.web.projects import Projects, address_of

HEAD_START_SECONDS = 1.5  # for the first screen, before what the others need is loaded


def open_app(
    project: Path | str | None = None,
    *,
    port: int | None = None,
    browser: bool = True,
    ready: Callable[[str], None] = print,
) -> None:
    """Serve the app until it is quit or interrupted. `ready` is told its address, with the secret.

    It opens on `project`, or else on the list of projects. With no `port` it takes 8765, or any
    that is free; but if the app is running already, the `browser` is just led to that one.
    """
    path = None if project is None else Path(project)
    if path:
        with open_catalog(path):
            recents.remember(path)
    is_shared = browser and port is None
    if is_shared and _show_running(path, ready):
        return
    loading = threading.Timer(HEAD_START_SECONDS, import_module, ["wildsift.web.page"])
    loading.daemon = True
    loading.start()
    with closing(Projects(_page_of)) as projects:
        launch = Launch(projects, path)
        if is_shared:
            launch.serve(port, browser, ready, partial(_announcing, launch.secret))
        else:
            launch.serve(port, browser, ready)


def _page_of(opened: OpenProject) -> AbstractContextManager[ASGIApp]:
    from wildsift.web.page import project_app

    return project_app(opened)


def _notice() -> tuple[Path, FileLock]:
    """Where a launch says how to reach it, and the lock that it holds for as long as that is so."""
    folder = recents.config_folder()
    folder.mkdir(recents.PRIVATE, parents=True, exist_ok=True)
    return folder / "running.json", FileLock(folder / "running.lock", timeout=0, mode=0o600)


@contextmanager
def _announcing(secret: str, origin: str, folder: str) -> Iterator[None]:
    with ExitStack() as stack:
        with suppress(OSError):  # then a later launch serves by itself
            notice, lock = _notice()
            stack.enter_context(lock)
            stack.callback(notice.unlink, missing_ok=True)
            notice.unlink(missing_ok=True)
            notice.touch(0o600)
            said = {"version": __version__, "origin": origin, "secret": secret, "folder": folder}
            notice.write_text(json.dumps(said), "utf-8")
        yield


def _show_running(project: Path | None, ready: Callable[[str], None]) -> bool:
    """Whether there is an app to show. Her run may be going on in it, with its tab closed."""
    with suppress(OSError, ValueError, KeyError):
        notice, lock = _notice()
        with suppress(Timeout), lock:
            return False
        said = json.loads(notice.read_text("utf-8"))
        if said["version"] == __version__:
            page = address_of(project) if project else "/home.html"
            ready(address := f"{said['origin']}{page}?token={said['secret']}")
            owner.open_in_browser(address, Path(said["folder"]))
            return True
    return False
