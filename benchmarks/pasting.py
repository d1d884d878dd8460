"""Paste real animals, cut from California's frames, into real empty bursts."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from wildsift.catalog.results import Result
from wildsift.records import Floats, Pixels

SMALL_ANIMALS = {"bobcat", "puma", "fox", "canidae", "striped skunk", "squirrel", "wild pig"}
NIGHT_LEVEL = 60


@dataclass(frozen=True)
class Cutout:
    pixels: Pixels
    mask: Floats
    night: bool


@dataclass(frozen=True)
class Paste:
    """What went into one file. `share` is the part of the frame that the animal covers."""

    share: float
    moving: bool
    night: bool


def when(result: Result) -> datetime:
    return datetime.fromisoformat(result.captured_at or "")


def runs(results: Iterable[Result]) -> list[list[Result]]:
    """Each camera's frames in runs with no gap over 3 seconds, five frames at most."""
    found: list[list[Result]] = []
    for each in sorted(results, key=lambda result: (result.camera, when(result), result.file)):
        last = found[-1] if found else []
        if last and len(last) < 5 and 0 <= (when(each) - when(last[-1])).total_seconds() <= 3:
            last.append(each)
        else:
            found.append([each])
    return found


def cutouts(folder: Path, results: Sequence[Result], labels: Mapping[str, str]) -> list[Cutout]:
    """Whole animals, outlined by their difference from an empty frame of the same burst."""
    found = []
    for burst in runs(results):
        if labels[burst[-1].file] != "empty":
            continue
        behind = _read(folder / burst[-1].file)
        for pixels in (_read(folder / r.file) for r in burst if labels[r.file] in SMALL_ANIMALS):
            change = cv2.GaussianBlur(np.abs(pixels - behind.astype("f4")).mean(2), (0, 0), 2)
            change[:12] = change[-12:] = 0
            outline = (change > max(10, 0.35 * change.max())).astype("u1")
            outline = cv2.morphologyEx(outline, cv2.MORPH_CLOSE, np.ones((7, 7), "u1"))
            count, blobs, boxes, _ = cv2.connectedComponentsWithStats(outline)
            largest = 1 + boxes[1:, 4].argmax() if count > 1 else 0
            x, y, width, height, area = boxes[largest]
            if area >= 700 and x > 2 and x + width < pixels.shape[1] - 2:
                box = np.s_[y : y + height, x : x + width]
                mask = (blobs[box] == largest).astype("f4")
                found.append(Cutout(pixels[box], mask, pixels.mean() < NIGHT_LEVEL))
    return found


def paste_bursts(
    folder: Path,
    results: Sequence[Result],
    bursts: Sequence[Sequence[Result]],
    animals: Sequence[Cutout],
    shares: Sequence[tuple[float, float]],
    card: Path,
) -> dict[str, Paste]:
    """Make a card with each burst twice for each range of shares: animal moving, and motionless.

    The bursts go just before their own event, whose last frame is copied as the background.
    """
    rng, pasted, starts = np.random.default_rng(0), {}, {}
    for event, members in groupby(sum(runs(results), []), lambda result: result.event):  # noqa: RUF017
        first, *rest = members
        last, starts[event] = (rest or [first])[-1], when(first)
        (card / last.file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(folder / last.file, card / last.file)
    for burst in bursts:
        frames = [_read(folder / each.file) for each in burst]
        night = bool(frames[0].mean() < NIGHT_LEVEL)
        choice = [animal for animal in animals if animal.night == night]
        for (low, high), moving in ((each, moving) for each in shares for moving in (True, False)):
            animal, share = choice[rng.integers(len(choice))], low * (high / low) ** rng.random()
            x, y = rng.random(2)
            starts[burst[0].event] -= timedelta(seconds=20)
            for step, frame in enumerate(frames):
                name = (Path(burst[0].file).parent / f"pasted{len(pasted)}x.jpg").as_posix()
                pixels = paste(frame, animal, share, (x + 0.03 * step * moving) % 1, y)
                save(card / name, pixels, starts[burst[0].event] + timedelta(seconds=step))
                pasted[name] = Paste(share, moving, night)
    return pasted


def paste_resting(
    folder: Path, empties: Sequence[Result], animal: Cutout, share: float, days: range, card: Path
) -> set[str]:
    """Make a card of `empties`, with an animal in one spot on `days` (as date ordinals)."""
    for each in empties:
        pixels = _read(folder / each.file)
        if when(each).toordinal() in days:
            lit = np.clip(animal.pixels * (pixels.mean() / animal.pixels.mean()), 0, 255)
            pixels = paste(pixels, Cutout(lit, animal.mask, animal.night), share, 0.4, 0.6)
        save(card / each.file, pixels, when(each))
    return {each.file for each in empties if when(each).toordinal() in days}


def paste(frame: Pixels, animal: Cutout, share: float, x: float, y: float) -> Pixels:
    """`frame` with the animal at a place from 0 to 1, clear of the banners; grey in infrared."""
    rows, columns = frame.shape[:2]
    scale = np.sqrt(share * rows * columns / animal.mask.sum())
    pixels, mask = (
        cv2.resize(each, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        for each in (animal.pixels, animal.mask)
    )
    if np.median(np.ptp(frame, axis=2)) < 2:
        pixels = pixels.mean(axis=2, keepdims=True)
    top = int(0.07 * rows + y * (0.86 * rows - len(mask)))
    left = int(x * (columns - mask.shape[1]))
    result, box = frame.copy(), np.s_[top : top + len(mask), left : left + mask.shape[1]]
    result[box] = pixels * mask[..., None] + frame[box] * (1 - mask[..., None])
    return result


def save(path: Path, pixels: Pixels, time: datetime) -> None:
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{time:%Y:%m:%d %H:%M:%S}"
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, quality=95, exif=exif)


def _read(path: Path) -> Pixels:
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB"))
