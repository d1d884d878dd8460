"""Start one of wildsift's servers as a user does."""

import re
import subprocess
import sys
from contextlib import contextmanager

import httpx2


@contextmanager
def started(*arguments):
    """Yield the process of `wildsift ARGUMENTS` on a free port, and a client of it."""
    command = [sys.executable, "-m", "wildsift", *arguments, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())[0]
            with httpx2.Client(base_url=url, trust_env=False, timeout=60) as client:
                yield process, client
        finally:
            process.kill()
