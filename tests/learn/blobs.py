"""Small made-up cameras, where the animal is a spotted disc."""

from datetime import datetime, timedelta

import cv2
import numpy as np
from PIL import ExifTags, Image

WIDTH_PX, HEIGHT_PX, RADIUS_PX = 160, 120, 16


def scenery(seed):
    coarse = np.random.default_rng(seed).integers(40, 140, (9, 12, 3), np.uint8)
    return cv2.resize(coarse, (WIDTH_PX, HEIGHT_PX), interpolation=cv2.INTER_CUBIC)


def make_camera(folder, background, events, seed=0, burst=2):
    """Every other event has an animal. Returns each file's box, which is None if it is empty."""
    random, boxes = np.random.default_rng(seed), {}
    folder.mkdir(parents=True)
    for event in range(events):
        for frame in range(burst):
            pixels = (background + random.integers(0, 4, background.shape)).astype(np.uint8)
            name = f"{event:02}-{frame}.jpg"
            boxes[name] = None
            if event % 2:
                x, y = random.integers(RADIUS_PX + 12, [WIDTH_PX - 28, HEIGHT_PX - 28]).tolist()
                cv2.circle(pixels, (x, y), RADIUS_PX, (250, 200, 90), -1)
                for dx, dy in random.integers(-9, 10, (8, 2)).tolist():
                    cv2.circle(pixels, (x + dx, y + dy), 2, (0, 0, 0), -1)
                boxes[name] = x - RADIUS_PX, y - RADIUS_PX, x + RADIUS_PX, y + RADIUS_PX
            taken = datetime(2025, 5, 1, 12) + timedelta(3 * (event // 2), 900 * event + frame)
            exif = Image.Exif()
            exif.get_ifd(ExifTags.IFD.Exif)[36867] = f"{taken:%Y:%m:%d %H:%M:%S}"
            Image.fromarray(pixels).save(folder / name, exif=exif, quality=92)
    return boxes


def write_sheet(path, boxes):
    rows = [f"{file},{'seal' if box else 'empty'}" for file, box in boxes.items()]
    path.write_text("\n".join(["file,label", *rows]))
    return path
