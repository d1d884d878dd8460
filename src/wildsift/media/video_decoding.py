"""Everything that calls libav. Only the child process imports this."""

import errno
import io
import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from wildsift.media import video_headers
from wildsift.media.exif import parse_time
from wildsift.media.videos import Clip
from wildsift.media.watching import Watch, Watcher, Watching
from wildsift.records import Frame, Header, Pixels

# Playlists and the like name other files or addresses, so only plain containers are opened.
_OPEN_OPTIONS = {
    "format_whitelist": "avi,mov,asf,matroska,mpegts,mpeg,flv",
    "protocol_whitelist": "none",
}
# Opening would otherwise decode a key frame, for facts that the headers also give.
_PROBE_OPTIONS = {"skip_frame": "all"}
# From PyAV 19 this is the only way, and the option is gone. macOS 13 has only PyAV 15.
_ANY_BYTES_IN_TAGS: dict[str, Any] = (
    {"metadata_errors": "surrogateescape"} if int(av.__version__.split(".")[0]) < 19 else {}
)
# Twice an 8K frame.
_MAX_FRAME_PIXELS = 2 * 7680 * 4320
# A higher rate is the container's clock tick, given for want of a frame rate.
_MAX_FRAME_RATE = 480
# Headers overstate the length by a few frames, or by the length of a longer sound track.
_SLACK_SECONDS = 1.0
# Packets come out of order by up to 16 frames, which is this long at 2 frames a second.
_MAX_REORDER_SECONDS = 8.0
_EPSILON_SECONDS = 1e-6
# These state the length of the whole file, and not that of each stream.
_ONE_DURATION = ("matroska,webm", "flv")
# An unset clock is stored as zero, counted from the Unix or the QuickTime epoch.
_EPOCHS = (datetime(1970, 1, 1), datetime(2036, 1, 1))
_ENDS_EARLY = "the file ends before the video does"
_CORRUPT = "part of the video is corrupt"


class _Unplayable(Exception):
    pass


class _VideoFile(io.FileIO):
    """A file on which a damaged index cannot pass for a failing drive."""

    def seek(self, offset: int, whence: int = 0) -> int:
        try:
            return super().seek(offset, whence)
        except OSError as error:
            if error.errno != errno.EINVAL:
                raise
            return -1


def describe(path: Path) -> Header:
    header = Header("")
    with _VideoFile(path) as file, suppress(av.FFmpegError, _Unplayable), _open(file) as container:
        stream = _video_stream(container)
        tags = {
            key.lower(): text.encode(errors="surrogateescape").decode(errors="replace")
            for key, text in {**stream.metadata, **container.metadata}.items()
        }
        # Apple's tag is local time. Trail cameras know no zone, and put local time in the others.
        keys = ("com.apple.quicktime.creationdate", "creation_time", "date")
        times = (parse_time(tags.get(key, "")) for key in keys)
        place = tags.get("com.apple.quicktime.location.iso6709") or tags.get("location", "")
        position = re.match(r"([+-]\d\d\.\d+)([+-]\d{1,3}\.\d+)", place)
        header = Header(
            "",
            camera_time=next((time for time in times if time and time not in _EPOCHS), None),
            camera_model=tags.get("com.apple.quicktime.model") or tags.get("model"),
        )
        if position and (float(position[1]) or float(position[2])):
            header = replace(header, latitude=float(position[1]), longitude=float(position[2]))
        for frame in container.decode(stream):
            width, height = _upright_size(frame)
            return replace(header, width_px=width, height_px=height)
    return header


def sample(
    progress: Callable[[], None],
    path: Path,
    per_second: float,
    max_side_px: int,
    start_seconds: float,
    max_frames: int | None,
    find_next: bool = True,
    watch: Watch = Watch.NONE,
) -> Iterator[Frame | Clip]:
    """Yield the sampled frames, then a `Clip` without frames that says the rest."""
    clip = Clip()
    count = 0
    with _VideoFile(path) as file:
        try:
            cut_off = video_headers.is_cut_off(file)
            with _open(file) as container:
                sampler = _Sampler(container, per_second, start_seconds, progress)
                has_sound = bool(container.streams.audio)
                is_watched = watch.covers(path.suffix[1:].lower(), has_sound, sampler.rate)
                clip = Clip(
                    frame_rate=sampler.rate,
                    duration_seconds=sampler.duration_seconds,
                    has_sound=has_sound,
                    is_watched=is_watched,
                )
                frames = sampler.watched_frames() if is_watched else sampler.frames()
                for frame, number, seconds in frames:
                    if count == max_frames:
                        yield replace(clip, problem=sampler.problem, next_seconds=seconds)
                        return
                    if not count:
                        width, height = _upright_size(frame)
                        clip = replace(clip, width_px=width, height_px=height)
                    count += 1
                    yield Frame(_pixels(frame, max_side_px), number, seconds)
                    if count == max_frames and not find_next:
                        yield replace(clip, problem=sampler.problem)
                        return
            problem = _ENDS_EARLY if cut_off or sampler.ended_early() else sampler.problem
            if not count and not start_seconds:
                problem = "no frame of the video can be decoded"
        except _Unplayable as error:
            problem = str(error)
        except av.FFmpegError:
            problem = _CORRUPT if count else "the file does not hold a readable video"
    yield replace(clip, problem=problem)


class _Sampler:
    """Chooses frames by their timestamps alone, so that it can start anywhere."""

    def __init__(
        self,
        container: InputContainer,
        per_second: float,
        start_seconds: float,
        progress: Callable[[], None],
    ) -> None:
        self._container = container
        self._stream = stream = _video_stream(container)
        self._per_second = per_second
        self._start_seconds = start_seconds
        self._progress = progress
        self._tick_seconds = float(stream.time_base or 0)
        self._first_tick = stream.start_time or 0
        self._is_avi = container.format.name == "avi"
        self._last_slot = self._last_number = -1
        self._reached_seconds = 0.0
        self._skips = True
        self.problem: str | None = None
        rates = (stream.guessed_rate, stream.average_rate)
        self.rate = next(
            (float(rate) for rate in rates if rate and 0 < rate <= _MAX_FRAME_RATE), None
        )
        # For a cut-off AVI libav shortens the duration, but leaves the count of ticks.
        ticks = stream.frames if self._is_avi else stream.duration
        self.duration_seconds = ticks * self._tick_seconds if ticks else None
        if not ticks and container.duration and container.format.name in _ONE_DURATION:
            self.duration_seconds = container.duration / av.time_base

    def frames(self) -> Iterator[tuple[av.VideoFrame, int, float]]:
        """Each sampled frame with its number and time."""
        for frame, seconds in self._from_start():
            if self._is_due(seconds):
                self._last_slot, self._last_number = self._slot_and_number(seconds)
                yield frame, self._last_number, seconds

    def watched_frames(self) -> Iterator[tuple[av.VideoFrame, int, float]]:
        """As `frames`, with those in between that show something new."""
        self._skips = False
        watcher, reformatter, side = Watcher(), VideoReformatter(), Watching.side_px
        for frame, seconds in self._from_start():
            if seconds < self._start_seconds - _EPSILON_SECONDS:
                continue
            slot, number = self._slot_and_number(seconds)
            grey = reformatter.reformat(frame, side, side, "gray", interpolation="AREA")
            if watcher.wants(grey.to_ndarray().astype(np.uint8), slot > self._last_slot):
                self._last_slot, self._last_number = slot, max(number, self._last_number + 1)
                yield frame, self._last_number, seconds

    def ended_early(self) -> bool:
        # ASF gives every stream the length of the longest; its stated file size is checked instead.
        if not self.duration_seconds or self._container.format.name == "asf":
            return False
        return self._reached_seconds < self.duration_seconds - _SLACK_SECONDS

    def _from_start(self) -> Iterator[tuple[av.VideoFrame, float]]:
        """Decode from a key frame before the start. A seek can land late: then try further back."""
        lead_seconds = 0.0
        while self._start_seconds:
            seconds = max(self._start_seconds - lead_seconds, 0)
            try:
                tick = self._first_tick + round(seconds / self._tick_seconds)
                self._container.seek(tick, stream=self._stream)
            except av.FFmpegError:
                if lead_seconds:  # Reading goes on from where the last try landed.
                    self.problem = _CORRUPT
                break
            frames = self._decode()
            first = next(frames, None)
            if first and (first[1] <= self._start_seconds or not seconds):
                yield first
                yield from frames
                return
            if not seconds:
                return
            lead_seconds = 4 * lead_seconds + 1
        yield from self._decode()

    def _decode(self) -> Iterator[tuple[av.VideoFrame, float]]:
        codec = self._stream.codec_context
        seconds = 0.0
        every = chain((packet for packet, _ in self._packets()), [None])
        for packet in self._needed_packets() if self._skips else every:
            self._progress()
            try:
                frames = codec.decode(packet)
            except av.FFmpegError:
                self.problem = _CORRUPT
                continue
            for frame in frames:
                tick = frame.pts
                if self._is_avi or tick is None:  # AVI knows only the order of decoding.
                    tick = None if frame.dts is None else frame.dts - _reorder_depth(codec)
                seconds = self._seconds(tick, seconds)
                if frame.is_corrupt and seconds >= self._start_seconds:
                    self.problem = _CORRUPT
                yield frame, seconds

    def _needed_packets(self) -> Iterator[av.Packet | None]:
        """The packets that sampled frames rest on, with None wherever the decoder must be drained.

        What lies between a sampled frame and the last key frame before the next is left out.
        """
        codec = self._stream.codec_context
        held: list[av.Packet] = []
        skipped = False
        resumed_seconds = 0.0
        for packet, at in self._packets():
            if packet.is_keyframe and held and not self._is_due(at - 1 / (self.rate or 30)):
                # No frame before this key frame is wanted, so decoding can resume here.
                held = []
                skipped = True
                resumed_seconds = at
            if at < resumed_seconds and not self.problem:
                continue  # It is shown before that key frame, and needs packets that were left out.
            held.append(packet)
            # An AVI that reorders frames gives only a guess at their times, so all are decoded.
            if self._is_due(at) or (self._is_avi and codec.has_b_frames):
                if skipped:
                    yield None
                    codec.flush_buffers()
                codec.skip_frame = "NONREF"
                yield from held[:-1]
                codec.skip_frame = "DEFAULT"
                yield packet
                held = []
                skipped = False
        yield None

    def _packets(self) -> Iterator[tuple[av.Packet, float]]:
        """The packets that can be read, with their times."""
        before = 0.0
        try:
            for packet in filter(lambda each: each.size, self._container.demux(self._stream)):
                self._progress()
                at = self._seconds(packet.dts if packet.pts is None else packet.pts, before)
                end = at + (packet.duration or 0) * self._tick_seconds
                self._reached_seconds = max(self._reached_seconds, end)
                # Frames whose clock has run backwards would never be sampled.
                if packet.is_corrupt or at < before - _MAX_REORDER_SECONDS:
                    self.problem = _CORRUPT
                before = at
                yield packet, at
        except av.FFmpegError:
            self.problem = _CORRUPT

    def _seconds(self, tick: int | None, previous_seconds: float) -> float:
        if tick is None:
            return previous_seconds + 1 / (self.rate or 30)
        return max((tick - self._first_tick) * self._tick_seconds, 0.0)

    def _slot_and_number(self, seconds: float) -> tuple[int, int]:
        slot = math.floor((seconds + _EPSILON_SECONDS) * self._per_second)
        return slot, round(seconds * self.rate) if self.rate else slot

    def _is_due(self, seconds: float) -> bool:
        slot, number = self._slot_and_number(seconds)
        started = seconds >= self._start_seconds - _EPSILON_SECONDS
        return started and slot > self._last_slot and number > self._last_number


def _reorder_depth(codec: av.VideoCodecContext) -> int:
    """How many frames the decoder holds back.

    PyAV 15, the last for macOS 13, only says whether it holds any: times may then be a frame late.
    """
    return getattr(codec, "reorder_depth", int(codec.has_b_frames))


def _open(file: _VideoFile) -> InputContainer:
    if not file.read(1):
        raise _Unplayable("the file is empty")
    file.seek(0)
    return av.open(
        file, "r", options=_PROBE_OPTIONS, container_options=_OPEN_OPTIONS, **_ANY_BYTES_IN_TAGS
    )


def _video_stream(container: InputContainer) -> av.VideoStream:
    stream = container.streams.best("video")
    if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
        raise _Unplayable("the file holds no video that can be decoded")
    # Files are decoded side by side already, and threads would hide decoding errors.
    stream.codec_context.thread_count = 1
    stream.codec_context.options = {"max_pixels": str(_MAX_FRAME_PIXELS)}
    return stream


def _quarter_turns(frame: av.VideoFrame) -> int:
    return round(frame.rotation / 90) % 4


def _upright_size(frame: av.VideoFrame) -> tuple[int, int]:
    return (frame.height, frame.width) if _quarter_turns(frame) % 2 else (frame.width, frame.height)


def _pixels(frame: av.VideoFrame, max_side_px: int) -> Pixels:
    scale = min(max_side_px / max(frame.width, frame.height), 1)
    width, height = max(round(frame.width * scale), 1), max(round(frame.height * scale), 1)
    # Each frame gets its own converter: some cameras change pixel format within a clip.
    rgb = frame.reformat(width, height, "rgb24", interpolation="AREA").to_ndarray()
    return np.ascontiguousarray(np.rot90(rgb, _quarter_turns(frame)), np.uint8)
