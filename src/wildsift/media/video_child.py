"""The child process that decodes videos. It ends when its parent closes the pipes, or dies."""

import faulthandler
import os
import pickle
import signal
import time
from typing import Any


class Watchdog:
    """Ends the process when it makes no progress, even while native code holds the interpreter."""

    def __init__(self, stall_seconds: float) -> None:
        self._stall_seconds = stall_seconds
        self._due = 0.0

    def progress(self) -> None:
        if (now := time.monotonic()) >= self._due:
            self._due = now + self._stall_seconds / 10
            faulthandler.dump_traceback_later(self._stall_seconds, exit=True)


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Whatever a library prints must not land among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def send(answer: Any) -> None:
        pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()

    jobs = os.fdopen(0, "rb")
    while jobs.peek(1):
        stall_seconds, job, arguments = pickle.load(jobs)
        watchdog = Watchdog(stall_seconds)
        try:
            # Imported here so that a broken installation is reported, not blamed on the file.
            from wildsift.media import video_decoding

            watchdog.progress()
            if job == "describe":
                send(video_decoding.describe(*arguments))
            else:
                for answer in video_decoding.sample(watchdog.progress, *arguments):
                    send(answer)
        except (OSError, ImportError) as error:
            send(error)
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    serve()
