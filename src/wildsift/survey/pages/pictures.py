"""Crops of survey frames with boxes drawn on them, for the galleries of the survey reports."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import ceil
from pathlib import Path

import cv2
import numpy as np

from wildsift.errors import SourceError
from wildsift.evaluate import overlap
from wildsift.media.geotiff import is_mosaic
from wildsift.media.stills import Still, decode_still
from wildsift.media.thumbnail import thumbnail
from wildsift.parallel import ordered_map
from wildsift.records import Floats, Pixels
from wildsift.report.page import data_url
from wildsift.survey import mosaics
from wildsift.survey.frames import frames_at_once, scale_of

SIDE_PX = 224
CONTEXT = 2.6  # A crop is this many times as wide as its subject.
MIN_VIEW_PX = 128  # Around a point or a tiny box.
LABEL_RGB = (0, 200, 255)
DETECTION_RGB = (255, 210, 0)
FAULT_RGB = (255, 60, 200)


@dataclass(frozen=True)
class GalleryPicture:
    """A view around `subject_xyxy`, with boxes in each colour of `drawn`; all in frame pixels."""

    file: str
    size_wh: tuple[int, int]
    subject_xyxy: Floats
    caption: str
    drawn: dict[tuple[int, int, int], Floats] = field(default_factory=dict)

    @property
    def view_xyxy_px(self) -> Floats:
        room = np.maximum(np.subtract(self.size_wh, self.view_px), 0)
        corner = np.clip(overlap.centres(self.subject_xyxy[None])[0] - self.view_px / 2, 0, room)
        return np.concatenate([corner, corner + self.view_px])

    @property
    def view_px(self) -> float:
        return max(CONTEXT * float(overlap.sides(self.subject_xyxy[None]).max()), MIN_VIEW_PX)


def gallery(root: Path, pictures: Sequence[GalleryPicture]) -> list[dict[str, str]]:
    """Each picture's `file`, `caption` and `url`, which is blank if its file cannot be read."""
    by_file = defaultdict(list)
    for number, picture in enumerate(pictures):
        by_file[picture.file].append(number)

    def work(file: str) -> dict[int, str]:
        own = {number: pictures[number] for number in by_file[file]}
        if is_mosaic(root / file):
            return _mosaic_urls(root / file, own)
        scale = min(1, SIDE_PX / min(picture.view_px for picture in own.values()))
        width, height = pictures[by_file[file][0]].size_wh
        try:
            data = (root / file).read_bytes()
        except OSError:
            return {}
        still = decode_still(data, (ceil(width * scale), ceil(height * scale)))
        if still.pixels is None:
            return {}
        return {number: _url(still, picture) for number, picture in own.items()}

    threads = frames_at_once(each.size_wh for each in pictures)
    urls: dict[int, str] = {}
    for urls_of_file in ordered_map(work, by_file, threads):
        urls.update(urls_of_file)
    return [
        {"file": picture.file, "caption": picture.caption, "url": urls.get(number, "")}
        for number, picture in enumerate(pictures)
    ]


def _mosaic_urls(path: Path, pictures: dict[int, GalleryPicture]) -> dict[int, str]:
    urls = {}
    with suppress(OSError, SourceError), mosaics.opened(path) as mosaic:
        for number, picture in pictures.items():
            scale = min(1, SIDE_PX / picture.view_px)
            window = (picture.view_xyxy_px * scale).round().astype(int).tolist()
            urls[number] = _drawn_on(mosaic.read(tuple(window), scale), picture)
    return urls


def _url(still: Still, picture: GalleryPicture) -> str:
    assert still.pixels is not None
    left, top, right, bottom = (picture.view_xyxy_px * scale_of(still)).round().astype(int)
    part = still.pixels[top:bottom, left:right]
    part = np.pad(
        part, [(0, bottom - top - part.shape[0]), (0, right - left - part.shape[1]), (0, 0)]
    )
    return _drawn_on(part, picture)


def _drawn_on(part: Pixels, picture: GalleryPicture) -> str:
    corner = picture.view_xyxy_px[:2]
    crop = cv2.resize(part, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_CUBIC)
    for colour, boxes in picture.drawn.items():
        moved = (boxes - np.tile(corner, 2)) * SIDE_PX / picture.view_px
        for x0, y0, x1, y1 in moved.round().astype(int).tolist():
            if (x0, y0) == (x1, y1):
                cv2.circle(crop, (x0, y0), 4, colour, 2)
            else:
                cv2.rectangle(crop, (x0, y0), (x1, y1), colour, 2)
    return data_url(thumbnail(crop, 480))
