"""Read a file once, for both its hash and its pixels: for sifting, learning and comparing."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from wildsift.catalog.files import File
from wildsift.intake.events import Grouping
from wildsift.media.identity import Hashes, hashes_of, read_hashes
from wildsift.media.scan import why_unreadable
from wildsift.media.stills import decode_still
from wildsift.media.videos import sample_frame, sample_video
from wildsift.media.watching import Watch
from wildsift.records import Frame, Pixels, Prediction

VIDEO_PIECE_FRAMES = 40
MIN_VIDEO_SIDE_PX = 640
MAX_VIDEO_SIDE_PX = 8192
MAX_FETCHED_BYTES = 32_000_000  # of one burst: dozens of bursts may be waiting for a core

Fetched = Mapping[str, bytes | Hashes]
"""By path, a photo's bytes or a video's hashes."""


class Readable(Protocol):
    """A file below the source folder."""

    @property
    def path(self) -> str: ...
    @property
    def is_video(self) -> bool: ...
    @property
    def content_hash(self) -> str | None: ...


@dataclass(kw_only=True)
class Reading:
    """What reading one file showed. `unread` blames the drive rather than the file.

    A video whose picture is known already is not read whole, and has no `hashes`.
    """

    hashes: Hashes | None = None
    problem: str | None = None
    unread: bool = False
    frame_rate: float | None = None
    duration_seconds: float | None = None
    has_sound: bool = False
    is_watched: bool = False


@dataclass
class Outcome(Reading):
    """What reading and judging one file gave."""

    file: File
    predictions: list[tuple[int, float, Prediction]] = field(default_factory=list)
    """Frame number, offset in seconds, and prediction."""
    poster: tuple[float, bytes] | None = None
    """The offset and JPEG of a video's most telling frame, which would be slow to reach again."""


@dataclass(frozen=True)
class Reader:
    """Decodes the files of one source folder at no less than `min_size_wh`, or photos in full.

    Each method fills in its `reading` on the way. A file that has vanished raises `SourceError`.
    """

    root: Path
    min_size_wh: tuple[int, int] | None
    frames_per_second: float = 2.0
    fetched: Fetched = field(default_factory=dict)

    def fetch(self, files: Iterable[Readable]) -> Fetched:
        """Read files ahead, for a reader on another thread or process to take as `fetched`.

        Cards and spinning disks are several times faster for one reader that goes file by file.
        A video is too large to hand on, but hashing it leaves it in the system's cache.
        A file that cannot be read is left to the other reader, which reports it.
        """
        fetched: dict[str, bytes | Hashes] = {}
        room_bytes = MAX_FETCHED_BYTES
        for file in files:
            path = self.root / file.path
            with suppress(OSError):
                if file.is_video and not file.content_hash:
                    fetched[file.path] = read_hashes(path)
                elif not file.is_video and (room_bytes := room_bytes - path.stat().st_size) >= 0:
                    fetched[file.path] = path.read_bytes()
        return fetched

    def frames(
        self, file: Readable, reading: Reading, most: int | None = None
    ) -> Iterator[list[Frame]]:
        """A photo's one frame, or a video's as `video` gives them."""
        if file.is_video:
            yield from self.video(file, reading, most)
        elif (pixels := self.still(file, reading)) is not None:
            yield [Frame(pixels)]

    def still(self, file: Readable, reading: Reading) -> Pixels | None:
        """A photo's pixels, as far as they decode."""
        try:
            data = self._bytes(file)
        except OSError as error:
            self._blame_drive(file, reading, error)
            return None
        still = decode_still(data, self.min_size_wh)
        reading.hashes, reading.problem = hashes_of(data), still.problem
        return still.pixels

    def video(
        self,
        file: Readable,
        reading: Reading,
        most: int | None = None,
        watch: Watch = Watch.TIME_LAPSE,
    ) -> Iterator[list[Frame]]:
        """A video's sampled frames in burst-sized runs: the first `most`, or else all of them.

        With all come the frames in between that show something new, if `watch` covers the video.
        """
        path, burst = self.root / file.path, Grouping.max_burst_frames
        waiting: list[Frame] = []
        start: float | None = 0.0
        try:
            reading.hashes = None if file.content_hash else self._hashes(file)
            while start is not None:
                clip = sample_video(
                    path,
                    self.frames_per_second,
                    self._side_px,
                    start,
                    most or VIDEO_PIECE_FRAMES,
                    Watch.NONE if most else watch,
                )
                reading.has_sound, reading.is_watched = clip.has_sound, clip.is_watched
                reading.problem = reading.problem or clip.problem
                reading.frame_rate = clip.frame_rate or reading.frame_rate
                reading.duration_seconds = clip.duration_seconds or reading.duration_seconds
                start = None if most else clip.next_seconds
                waiting += clip.frames
                while len(waiting) >= 1.5 * burst:  # leaves no short run for the end
                    yield waiting[:burst]
                    waiting = waiting[burst:]
        except OSError as error:
            self._blame_drive(file, reading, error)
        if waiting:
            yield waiting

    def video_frame(self, path: str, offset_seconds: float) -> Pixels | None:
        """One sampled frame of a video, or None if it cannot be had."""
        try:
            clip = sample_frame(self.root / path, offset_seconds, self._side_px)
        except OSError:
            return None
        return clip.frames[0].pixels if clip.frames else None

    def larger(
        self, file: File, decoded: Frame, min_size_wh: tuple[int, int] | None = None
    ) -> Pixels | None:
        """A frame that was `decoded` before, at that size or in full; None if it cannot be had."""
        if decoded.pixels.shape[1::-1] == (file.width_px, file.height_px):
            return decoded.pixels
        if file.is_video:
            whole = replace(self, min_size_wh=min_size_wh or (MAX_VIDEO_SIDE_PX, MAX_VIDEO_SIDE_PX))
            return whole.video_frame(file.path, decoded.offset_seconds)
        try:
            return decode_still(self._bytes(file), min_size_wh).pixels
        except OSError:
            return None

    def _bytes(self, file: Readable) -> bytes:
        data = self.fetched.get(file.path)
        return data if isinstance(data, bytes) else (self.root / file.path).read_bytes()

    def _hashes(self, file: Readable) -> Hashes:
        hashes = self.fetched.get(file.path)
        return hashes if isinstance(hashes, Hashes) else read_hashes(self.root / file.path)

    @property
    def _side_px(self) -> int:
        return max([MIN_VIDEO_SIDE_PX, *(self.min_size_wh or ())])

    def _blame_drive(self, file: Readable, reading: Reading, error: OSError) -> None:
        reading.problem = why_unreadable(self.root, file.path, error)
        reading.unread = True
