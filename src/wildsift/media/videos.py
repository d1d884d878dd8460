"""Sample videos. Decoding runs in child processes, so a crash or hang costs one file."""

import atexit
import os
import pickle
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from wildsift import children
from wildsift.media.watching import Watch
from wildsift.parallel import core_count
from wildsift.records import Frame, Header

# Decoding one packet takes well under a second; a sleeping drive can take twenty to answer.
STALL_SECONDS = 30.0

_CHILD_COMMAND = children.command_for("wildsift.media.video_child", "serve")
_idle_children: list[subprocess.Popen[bytes]] = []
# Each child takes 60 MB or more, so their number is capped however many threads call.
_turns = threading.Semaphore(min(core_count(), 6))


@dataclass(frozen=True, slots=True)
class Clip:
    """The sampled frames of a video, or of a piece of it. The size is upright and unreduced.

    `next_seconds` is where the next piece starts, and None at the end. `problem` covers this
    piece only: a cut-off tail shows in the last one. If it `is_watched`, the frames between the
    sampled ones were decoded too, and those that show something new are among `frames`.
    """

    frames: list[Frame] = field(default_factory=list)
    width_px: int | None = None
    height_px: int | None = None
    frame_rate: float | None = None
    duration_seconds: float | None = None
    problem: str | None = None
    next_seconds: float | None = None
    has_sound: bool = False
    is_watched: bool = False


def sample_video(
    path: Path,
    per_second: float = 2.0,
    max_side_px: int = 640,
    start_seconds: float = 0.0,
    max_frames: int | None = None,
    watch: Watch = Watch.NONE,
) -> Clip:
    """The first frame of each 1/`per_second` s, upright and at most `max_side_px` on a side.

    To bound memory, give `max_frames` and call again from `Clip.next_seconds`: the pieces hold
    the same sampled frames as one pass. Bad content never raises; the drive's `OSError` does.
    """
    return _sampled(path, per_second, max_side_px, start_seconds, max_frames, watch=watch)


def sample_frame(path: Path, seconds: float, max_side_px: int) -> Clip:
    """A clip of just the frame at `seconds`, or the first after it. Nothing later is decoded."""
    return _sampled(
        path,
        per_second=1.0,
        max_side_px=max_side_px,
        start_seconds=seconds,
        max_frames=1,
        find_next=False,
    )


def _sampled(
    path: Path,
    per_second: float,
    max_side_px: int,
    start_seconds: float,
    max_frames: int | None,
    find_next: bool = True,
    watch: Watch = Watch.NONE,
) -> Clip:
    with _turns:
        frames, clip = _ask(
            "sample", path, per_second, max_side_px, start_seconds, max_frames, find_next, watch
        )
    return replace(clip or Clip(problem="the video made its decoder crash or hang"), frames=frames)


def describe_video(path: Path) -> Header:
    """What a video says about itself, with a blank `head_hash`."""
    with _turns:
        _, header = _ask("describe", path)
    return header or Header("")


def _ask(job: str, path: Path, *arguments: object) -> tuple[list[Frame], Any]:
    """The frames that a child sends and its closing answer, which is None if it died.

    A second child gets the job when the first dies: the file may not have been the cause.
    """
    for attempt in range(2):
        child = _take_child(fresh=attempt > 0)
        assert child.stdin and child.stdout
        frames: list[Frame] = []
        try:
            pickle.dump((STALL_SECONDS, job, (path.absolute(), *arguments)), child.stdin)
            child.stdin.flush()
            while isinstance(answer := pickle.load(child.stdout), Frame):
                frames.append(answer)
        except (EOFError, OSError, pickle.UnpicklingError):
            children.stop(child)
            continue
        except BaseException:
            children.stop(child)
            raise
        _idle_children.append(child)
        if isinstance(answer, Exception):
            raise answer
        return frames, answer
    return frames, None


def _take_child(fresh: bool) -> subprocess.Popen[bytes]:
    if not fresh:
        with suppress(IndexError):
            return _idle_children.pop()
    return children.start(_CHILD_COMMAND)


@atexit.register
def stop_children() -> None:
    """Free the memory of the idle decoders. New ones start when they are needed."""
    with suppress(IndexError):
        while True:
            children.stop(_idle_children.pop())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle_children.clear)
