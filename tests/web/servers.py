"""Start one of wildsift's servers as a user does."""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx2

from wildsift.web.hosting import OwnSiteOnly
from wildsift.web.opened import OpenProject
from wildsift.web.page import project_app

# Windows cannot signal a process that has no console, so there a server is asked to signal itself.
_STOP_REQUEST = Path(tempfile.gettempdir(), f"stop-wildsift-{os.getpid()}")
_SELF_STOPPING = f"""
import pathlib, signal, threading, time
def stop_when_asked():
    request = pathlib.Path({str(_STOP_REQUEST)!r})
    while not request.exists():
        time.sleep(0.1)
    request.unlink()
    signal.raise_signal(signal.SIGBREAK)
threading.Thread(target=stop_when_asked, daemon=True).start()
from wildsift.cli.main import main
main()
"""
_PROGRAM = ["-c", _SELF_STOPPING] if os.name == "nt" else ["-m", "wildsift"]


def stop(process):
    """End a server as closing its terminal does, and return its exit status."""
    if os.name == "nt":
        _STOP_REQUEST.touch()
    else:
        process.terminate()
    return process.wait(60)


@contextmanager
def review_app(project, learn):
    """One project's page in this process, with no launch around it."""
    with project_app(OpenProject(project, learn)) as app:
        yield OwnSiteOnly(app)


@contextmanager
def started(*arguments):
    """Yield the process of `wildsift ARGUMENTS` on a free port, and a client of it."""
    command = [sys.executable, *_PROGRAM, *arguments, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            line = process.stdout.readline()
            url, secret = re.search(r"(http://127\.0\.0\.1:\d+)(?:/\?token=(\w+))?", line).groups()
            headers = {"authorization": f"Bearer {secret}"} if secret else {}
            with httpx2.Client(
                base_url=url, headers=headers, trust_env=False, timeout=60
            ) as client:
                yield process, client
        finally:
            process.kill()
