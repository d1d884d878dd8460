"""The child process that decodes videos. It ends when its parent closes the pipes, or dies."""

import faulthandler
import pickle
import time
from typing import Any

from wildsift import children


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
    jobs, answers = children.own_pipes()

    def send(answer: Any) -> None:
        pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()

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
