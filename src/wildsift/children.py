"""Child processes that take pickled requests on standard input and answer on standard output.

Unlike `multiprocessing`, this never runs the user's script again, and opens no port.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from io import BufferedReader, BufferedWriter


def command_for(module: str, function: str) -> list[str]:
    return [sys.executable, "-P", "-c", f"import {module}; {module}.{function}()"]


def start(command: Sequence[str], variables: Mapping[str, str] = {}) -> subprocess.Popen[bytes]:
    """A child that imports what this process would, with `variables` added to its environment."""
    inherited = {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, **inherited, **variables},
    )


def stop(child: subprocess.Popen[bytes]) -> None:
    child.kill()
    with suppress(OSError), child:  # Closes the pipes and waits.
        pass


def own_pipes() -> tuple[BufferedReader, BufferedWriter]:
    """In the child: its requests and its answers. Ctrl+C is for the parent to act on."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Whatever a library prints must not land among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return os.fdopen(0, "rb"), answers
