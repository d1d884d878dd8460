"""Cut out the checked parts of a frame, for a network that learns from every pixel it is given."""

from dataclasses import replace
from pathlib import Path, PurePosixPath
from uuid import uuid4

import numpy as np

from wildsift.evaluate import overlap
from wildsift.records import Boxes, Floats
from wildsift.survey.detector.examples import LabelledImage, is_within
from wildsift.survey.detector.windows import WindowReader
from wildsift.survey.frames import encode_chip


def known_parts(frame: LabelledImage, folder: Path) -> list[LabelledImage]:
    """A picture in `folder` for each known window, and for each animal that is marked outside them.

    Raises `SourceError` if the frame is damaged.
    """
    if frame.known_xyxy is None:
        return [frame]
    reader = WindowReader()
    xyxy_px = frame.boxes.xyxy_px
    centres = overlap.centres(xyxy_px)
    waiting = ~frame.is_known(centres)
    parts = []
    for window in frame.known_xyxy[:, None]:
        reaching_in = waiting & (overlap.iou(xyxy_px, window)[:, 0] > 0)
        waiting &= ~reaching_in
        own = is_within(centres, window) | reaching_in
        parts.append(_cut(frame, window, frame.boxes[own], frame.boxes[~own], reader, folder))
    nothing = overlap.joined([])
    for row in np.flatnonzero(waiting)[:, None]:
        parts.append(_cut(frame, xyxy_px[row], frame.boxes[row], nothing, reader, folder))
    return parts


def _cut(
    frame: LabelledImage,
    known_xyxy: Floats,
    own: Boxes,
    others: Boxes,
    reader: WindowReader,
    folder: Path,
) -> LabelledImage:
    """The `own` animals are whole. The `others`, and all else outside the window, are black."""
    bounds = overlap.bounds(np.concatenate([known_xyxy, own.xyxy_px]))
    left, top, right, bottom = np.round(bounds).clip(0, frame.size_wh * 2).astype(int).tolist()
    corner = np.array([left, top, left, top], np.float32)
    is_shown = np.zeros((bottom - top, right - left, 1), bool)
    for xyxy_px, shown in (known_xyxy, True), (others.xyxy_px, False), (own.xyxy_px, True):
        for x0, y0, x1, y1 in np.round(xyxy_px - corner).clip(0).astype(int):
            is_shown[y0:y1, x0:x1] = shown
    path = folder / f"{uuid4().hex}.jpg"
    path.write_bytes(encode_chip(reader.read(frame.path, (left, top, right, bottom)) * is_shown))
    return replace(
        frame,
        path=path,
        file=f"{PurePosixPath(frame.file).with_suffix('')}_{left}_{top}.jpg",
        size_wh=(right - left, bottom - top),
        boxes=replace(own, xyxy_px=own.xyxy_px - corner),
        known_xyxy=None,
    )
