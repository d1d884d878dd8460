"""JPEGs of a project's frames for the review page. Only files in the catalog can be asked for."""

import functools
import threading
from collections.abc import Sequence
from pathlib import Path
from sqlite3 import Row
from typing import Literal, NamedTuple

from wildsift.catalog import boxes, events, files, results
from wildsift.catalog.boxes import Box
from wildsift.catalog.database import open_catalog
from wildsift.catalog.thumbnails import Thumbnails, frame_key
from wildsift.errors import SourceError
from wildsift.formats.traps.detections import Confidence
from wildsift.intake.edits import holds_picture
from wildsift.media.geotiff import is_mosaic
from wildsift.media.identity import hashes_of, read_hashes
from wildsift.media.stills import decode_still
from wildsift.media.thumbnail import thumbnail
from wildsift.media.videos import sample_frame
from wildsift.records import Pixels
from wildsift.review.clips import Piece, read_piece
from wildsift.sift.regions import Region, crop
from wildsift.survey.detector.windows import WindowReader
from wildsift.survey.frames import encode_chip, read_frame
from wildsift.survey.labels.chip_grid import ChipGrid, Window

View = Literal["crop", "whole", "full"]

CROP_PX = 400  # a tile on a dense screen
WHOLE_PX = 1024
FULL_PX = 4096  # what every tablet can hold as one picture
OVERVIEW_PX = 2048  # of an aerial frame, whose chips give the detail
MARGIN_SHARE = 0.12  # beyond what a model sees: a head that kept still is outside the region
_DECODED_WH = (1000, 560)  # half of a 3 MP frame, which leaves the smallest crop 230 px


class Picture(NamedTuple):
    """A `stand_in` is a cached view that was sent because the file cannot be read now."""

    jpeg: bytes
    stand_in: bool = False


class Pictures:
    """Threads may share one. Raises `SourceError`, saying why, for what cannot be shown."""

    def __init__(self, project: Path) -> None:
        self._project, self._cache = project, Thumbnails(project)
        # A survey frame takes a moment and 70 MB to decode, and its chips are asked for in turn.
        self._survey_turn = threading.Lock()
        self._survey_frame = functools.lru_cache(2)(_still)

    def frame(self, file_id: int, number: int, view: View) -> Picture:
        """The `crop` around its subject, the `whole` frame small, or all its pixels."""
        with open_catalog(self._project) as catalog:
            root, row = (
                files.root(catalog) or Path(),
                _known(events.file_frame(catalog, file_id, number)),
            )
            model, frame = events.reviewed_model(catalog), row["frame_id"]
            found = boxes.of_frame(catalog, model, frame)
            region = subject_region(found, results.region(catalog, model, frame))
        key = frame_key(row["content_hash"] or row["head_hash"], row["offset_seconds"] or 0)
        names = {"crop": f"crop {region}", "whole": "whole"}
        if view != "full" and (cached := self._cache.get(key, names[view])):
            return Picture(cached)
        try:
            pixels = _pixels(self._project, root, row, view == "full")
        except SourceError:
            if cached := self._cache.get(key, "whole"):
                return Picture(cached, stand_in=True)
            raise
        if view == "full":
            return Picture(thumbnail(pixels, FULL_PX))
        # The whole frame is kept with every crop: it is shown next, and the drive may be gone.
        made = {"whole": thumbnail(pixels, WHOLE_PX)}
        if view == "crop":
            made["crop"] = thumbnail(crop(pixels, region and _widened(region)), CROP_PX)
        for name, jpeg in made.items():
            self._cache.put(key, names[name], jpeg)
        return Picture(made[view])

    def chip(self, file_id: int, number: int) -> Picture:
        """A chip of an aerial frame with its margin, at full resolution."""
        with open_catalog(self._project) as catalog:
            root, row = files.root(catalog) or Path(), _known(events.file_frame(catalog, file_id))
        left, top, right, bottom = window = ChipGrid.of(row).window(number, margin=True)
        key, name = row["content_hash"] or row["head_hash"], f"chip {left} {top} {right} {bottom}"
        if not (jpeg := self._cache.get(key, name)):
            with self._survey_turn:
                pixels = self._survey_pixels(root, row, window)
            self._cache.put(key, name, jpeg := encode_chip(pixels))
        return Picture(jpeg)

    def overview(self, file_id: int) -> Picture:
        """All of an aerial frame or orthomosaic, small."""
        with open_catalog(self._project) as catalog:
            root, row = files.root(catalog) or Path(), _known(events.file_frame(catalog, file_id))
        key = row["content_hash"] or row["head_hash"]
        if not (jpeg := self._cache.get(key, "overview")):
            with self._survey_turn:
                pixels = self._survey_pixels(root, row, None)
            self._cache.put(key, "overview", jpeg := thumbnail(pixels, OVERVIEW_PX))
        return Picture(jpeg)

    def _survey_pixels(self, root: Path, row: Row, window: Window | None) -> Pixels:
        """A window at full resolution, or else the whole at no less than `OVERVIEW_PX`."""
        path = root / row["path"]
        try:
            if is_mosaic(path):
                if path.stat().st_size != row["size_bytes"]:  # hashing it would take minutes
                    raise _changed(row["path"])
                if window:
                    return WindowReader().read(path, window)
                still = read_frame(
                    path, min(OVERVIEW_PX / max(row["width_px"], row["height_px"]), 1)
                )
                if still.pixels is None:
                    raise SourceError(f"{row['path']} is damaged: {still.problem}.")
                return still.pixels
        except OSError as error:
            raise _unreadable(row["path"]) from error
        pixels = self._survey_frame(self._project, root, row["path"], row["content_hash"])
        left, top, right, bottom = window or (0, 0, None, None)
        return pixels[top:bottom, left:right]

    def video(self, file_id: int, start_seconds: float) -> Piece:
        """The piece of a video that starts at `start_seconds`, for playing."""
        with open_catalog(self._project) as catalog:
            root, row = files.root(catalog) or Path(), _known(events.file_frame(catalog, file_id))
        if not row["is_video"]:
            raise SourceError(f"{row['path']} is not a video.")
        try:
            return read_piece(_unchanged_video(self._project, root, row), start_seconds)
        except OSError as error:
            raise _unreadable(row["path"]) from error

    def drive_problem(self) -> str | None:
        """A plain message while the source folder is out of reach."""
        with open_catalog(self._project) as catalog:
            root = files.root(catalog) or Path()
        try:
            next(root.iterdir())
        except (OSError, StopIteration):  # an unplugged drive may leave an empty mount point
            return (
                f"The photos cannot be reached at {root}: plug their drive in. "
                "Pictures that you have seen still show, and labels are still saved."
            )
        return None

    def close(self) -> None:
        self._cache.close()


def subject_region(found: Sequence[Box], changed: Region | None) -> Region | None:
    """What a tile is cropped to: all the sure boxes, so that no second animal is cut off.

    A doubtful box may be wrong, so it only adds to the `changed` region, or to the whole frame.
    """
    parts = [box.xyxy for box in found if box.score >= Confidence.sure]
    if not parts:
        if changed is None:
            return None
        parts = [changed, *(box.xyxy for box in found)]
    lefts, tops, rights, bottoms = zip(*parts, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def _widened(region: Region) -> Region:
    left, top, right, bottom = region
    across, down = MARGIN_SHARE * (right - left), MARGIN_SHARE * (bottom - top)
    return left - across, top - down, right + across, bottom + down


def _known(row: Row | None) -> Row:
    if row is None:
        raise SourceError("The project has no such file; reload the page.")
    return row


def _pixels(project: Path, root: Path, row: Row, full: bool) -> Pixels:
    key = row["content_hash"]
    if not row["is_video"]:
        return _still(project, root, row["path"], key, None if full else _DECODED_WH)
    side_px = FULL_PX if full else WHOLE_PX
    try:
        path = _unchanged_video(project, root, row)
        clip = sample_frame(path, row["offset_seconds"] or 0, side_px)
    except OSError as error:
        raise _unreadable(row["path"]) from error
    if not clip.frames:
        raise SourceError(f"{row['path']} is damaged: {clip.problem}.")
    return clip.frames[0].pixels


def _unchanged_video(project: Path, root: Path, row: Row) -> Path:
    path: Path = root / row["path"]
    key, is_altered = row["content_hash"], path.stat().st_size != row["size_bytes"]
    if is_altered and not (key and holds_picture(project, path, key, read_hashes(path))):
        raise _changed(row["path"])
    return path


def _still(
    project: Path,
    root: Path,
    file: str,
    key: str | None,
    min_size_wh: tuple[int, int] | None = None,
) -> Pixels:
    try:
        data = (root / file).read_bytes()
        if key and not holds_picture(project, root / file, key, hashes_of(data)):
            raise _changed(file)  # its label would go to the photo that was there before
    except OSError as error:
        raise _unreadable(file) from error
    still = decode_still(data, min_size_wh)
    if still.pixels is None:
        raise SourceError(f"{file} is damaged: {still.problem}.")
    return still.pixels


def _unreadable(file: str) -> SourceError:
    return SourceError(f"{file} cannot be read; check that its drive is plugged in.")


def _changed(file: str) -> SourceError:
    return SourceError(f"{file} has changed since it was judged; run wildsift on its folder again.")
