"""Synthetic aerial frames: coloured animals on mottled ground, with their exact boxes."""

import csv

import cv2
import numpy as np
from PIL import ExifTags, Image

from wildsift.records import Boxes

COLOURS = {"boma": (250, 240, 90), "cow": (190, 30, 30), "zebra": (30, 40, 200)}


def boxes(rows, labels="seal", scores=1.0):
    xyxy = np.array(rows, np.float32).reshape(-1, 4)
    labels = np.full(len(xyxy), labels) if isinstance(labels, str) else np.array(labels, np.str_)
    return Boxes(xyxy, labels, np.broadcast_to(np.float32(scores), len(xyxy)).copy())


def herd(seed, size_wh, spacing_px=44, filled=1.0):
    """Animals 22 to 34 px long on a jittered grid, so that none overlaps another."""
    random = np.random.default_rng(seed)
    mottle = random.integers(-25, 25, (size_wh[1] // 16, size_wh[0] // 16, 1)) + np.array(
        [110, 120, 90]
    )
    pixels = cv2.resize(mottle.astype(np.uint8), size_wh, interpolation=cv2.INTER_CUBIC)
    rows, labels = [], []
    for y in range(spacing_px // 2, size_wh[1] - 22, spacing_px):
        for x in range(spacing_px // 2, size_wh[0] - 22, spacing_px):
            if random.random() < filled:
                centre, half = (
                    random.integers(-4, 5, 2) + np.array([x, y]),
                    random.integers(11, 18, 2),
                )
                labels.append(random.choice(list(COLOURS)))
                cv2.ellipse(pixels, centre, half, 0, 0, 360, COLOURS[labels[-1]], -1)
                rows.append([*(centre - half), *(centre + half + 1)])
    return pixels, boxes(rows, labels)


def save(pixels, path, *, north_m=None, height_m=50, orientation=1):
    """Write a JPEG; with `north_m`, as a drone would that far north of 3 S, 35 E."""
    path.parent.mkdir(parents=True, exist_ok=True)
    exif, xmp = Image.Exif(), b""
    exif[ExifTags.Base.Orientation] = orientation
    if north_m is not None:
        seconds = 60 - north_m / 110_577 * 3600
        exif[ExifTags.IFD.GPSInfo] = {1: "S", 2: (2.0, 59.0, seconds), 3: "E", 4: (35.0, 0.0, 0.0)}
        exif[ExifTags.IFD.Exif] = {ExifTags.Base.FocalLengthIn35mmFilm: 36}
        xmp = (
            f'<x drone-dji:RelativeAltitude="+{height_m}" drone-dji:GimbalYawDegree="+0.00">'
            "<drone-dji:GimbalPitchDegree>-90.0</drone-dji:GimbalPitchDegree></x>"
        ).encode()
    Image.fromarray(pixels).save(path, quality=92, exif=exif, xmp=xmp)


def write_labels(path, boxes_by_file):
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream)
        writer.writerow(["file", "label", "x_min", "y_min", "x_max", "y_max"])
        for file, each in boxes_by_file.items():
            rows = [[file, *row] for row in zip(each.labels, *each.xyxy_px.T, strict=True)]
            writer.writerows(rows or [[file]])
    return path


def flights(folder, frames_a_flight=4):
    """Three flights of small frames in `folder`, and the boxes on each."""
    truth = {}
    for number in range(3 * frames_a_flight):
        file = f"flight{number // frames_a_flight}/DJI_{number % frames_a_flight:04}.JPG"
        pixels, _ = herd(number, (640, 320), filled=0)
        pixels[:, :320], truth[file] = herd(number, (320, 320), filled=0.7)
        save(pixels, folder / file)
    return truth


def scattered(path, points_xy, size_wh=(1200, 600), label="cow", radius_px=22, **where):
    """Save a frame with round animals at those points, and return the points as boxes."""
    pixels, _ = herd(len(path.name) + len(points_xy), size_wh, filled=0)
    labels = [label] * len(points_xy) if isinstance(label, str) else label
    for point, name in zip(points_xy, labels, strict=True):
        cv2.circle(pixels, point, radius_px, COLOURS[name], -1)
    save(pixels, path, **where)
    return boxes([point * 2 for point in points_xy], labels)
