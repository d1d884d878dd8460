"""Start one of wildsift's servers on loopback, and talk to it as cheaply as Python can."""

import http.client
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def server(*arguments: object) -> Iterator[int]:
    """Yield the port of `wildsift ARGUMENTS` once it answers."""
    command = [sys.executable, "-m", "wildsift", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield int(re.search(r"127\.0\.0\.1:(\d+)", process.stdout.readline())[1])
        finally:
            process.terminate()


class Client:
    """One connection, kept open."""

    def __init__(self, port: int) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)

    def send(self, path: str, body: bytes | None = None, kind: str = "application/json") -> bytes:
        headers = {"content-type": kind, "x-tab": "benchmark"}
        self._connection.request("GET" if body is None else "POST", path, body, headers)
        response = self._connection.getresponse()
        content = response.read()
        if response.status != 200:
            raise RuntimeError(f"{path}: {response.status} {content[:200]!r}")
        return content

    def __call__(self, path: str, body: object = None) -> Any:
        return json.loads(self.send(path, None if body is None else json.dumps(body).encode()))
