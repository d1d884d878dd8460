"""Start one of wildsift's servers on loopback, and talk to it as cheaply as Python can."""

import json
import re
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_SECRETS: dict[int, str] = {}


@contextmanager
def server(*arguments: object) -> Iterator[int]:
    """Yield the port of `wildsift ARGUMENTS` once it answers."""
    command = [sys.executable, "-m", "wildsift", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            line = process.stdout.readline()
            port, secret = re.search(r"127\.0\.0\.1:(\d+)(?:/\?token=(\w+))?", line).groups()
            _SECRETS[int(port)] = secret or ""
            yield int(port)
        finally:
            process.terminate()


class Client:
    """One connection, kept open. `http.client` would take twice the CPU from the server."""

    def __init__(self, port: int) -> None:
        self._socket = socket.create_connection(("127.0.0.1", port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        secret = _SECRETS.get(port)
        self._proof = f"authorization: Bearer {secret}\r\n" if secret else ""
        self._answers = self._socket.makefile("rb")

    def send(self, path: str, body: bytes = b"", kind: str = "application/json") -> bytes:
        head = (
            f"{'POST' if body else 'GET'} {path} HTTP/1.1\r\nhost: 127.0.0.1\r\n{self._proof}"
            f"x-tab: benchmark\r\ncontent-type: {kind}\r\ncontent-length: {len(body)}\r\n\r\n"
        )
        self._socket.sendall(head.encode() + body)
        status, length = self._answers.readline().split()[1], 0
        while line := self._answers.readline().strip():
            if line.startswith(b"content-length:"):
                length = int(line.partition(b":")[2])
        content = self._answers.read(length)
        if status != b"200":
            raise RuntimeError(f"{path}: {status.decode()} {content[:200]!r}")
        return content

    def __call__(self, path: str, body: object = None) -> Any:
        return json.loads(self.send(path, b"" if body is None else json.dumps(body).encode()))
