"""A tiny card with known times, and a project on it that needs no network."""

import csv
import json

import numpy as np
from PIL import ExifTags, Image

from wildsift.exchange.result_import import import_results
from wildsift.formats.results import open_results
from wildsift.intake.ingest import ingested

ANIMAL = {"category": "1", "conf": 0.9, "bbox": [0.25, 0.5, 0.5, 0.25]}
LYNX = ANIMAL | {"classifications": [["0", 0.8], ["1", 0.1]]}
PERSON = {"category": "2", "conf": 0.7, "bbox": [0.0, 0.0, 0.25, 1.0]}

# Each file's time in March 2024, and what MegaDetector saw in it.
SHOTS = {
    "ridge/east/IMG_1.JPG": ("01 10:00", [LYNX]),
    "ridge/west/IMG_1.JPG": ("01 10:20", [LYNX]),
    "ridge/east/IMG_2.JPG": ("01 10:40", [LYNX]),
    "ridge/west/IMG_2.JPG": ("01 11:00", [LYNX]),
    "ridge/east/IMG_3.JPG": ("09 23:00", []),
    "creek/walker.jpg": ("02 08:00", [ANIMAL, PERSON]),
    "creek/after walker.jpg": ("02 08:01", []),
    "creek/=faint..jpg": ("03 09:00", [ANIMAL | {"conf": 0.1}]),
    "creek/unjudged.jpg": ("04 09:00", None),
}
DEPLOYMENTS = """camera,station,latitude,longitude,start,end,time zone
east,Ridge,45.123456,-14.654321,2024-03-01,2024-03-11,Europe/Zagreb
west,Ridge,45.123456,-14.654321,2024-03-01,2024-03-06,Europe/Zagreb
creek,Creek,45.5,14.25,2024-03-01,2024-03-21,-05:00
"""


def save_photo(path, time=None, seed=0, **options):
    exif = Image.Exif()
    if time:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"2024:03:{time}:00"
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = np.random.default_rng(seed).integers(0, 255, (48, 64, 3), np.uint8)
    Image.fromarray(pixels).save(path, exif=exif, **options)


def make_project(folder, extra=None):
    """The card and its project. `extra` is called with the card before it is listed."""
    card, project = folder / "card", folder / "project"
    for seed, (file, (time, _)) in enumerate(SHOTS.items()):
        save_photo(card / file, time, seed)
    (card / "creek/broken.jpg").write_bytes(b"")
    if extra:
        extra(card)
    with ingested(card, project) as catalog, catalog:
        catalog.execute("UPDATE files SET problem = 'no bytes' WHERE size_bytes = 0")
    images = [{"file": f, "detections": d} for f, (_, d) in SHOTS.items() if d is not None]
    results = {"images": images, "classification_categories": {"0": "Lynx", "1": "fox"}}
    (folder / "md.json").write_text(json.dumps(results))
    (folder / "cameras.csv").write_text(DEPLOYMENTS)
    import_results(folder / "md.json", project)
    return card, project


def rows(path, key=None):
    with path.open(encoding="utf-8", newline="") as stream:
        table = list(csv.DictReader(stream))
    return {row[key]: row for row in table} if key else table


def scored_rows(path, find=()):
    """Every row of a model's results, as `evaluate` reads them."""
    scored = open_results(path, find)
    return scored.rows(scored.times)
