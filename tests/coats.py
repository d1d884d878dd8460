"""A study of spotted animals on stony ground, and a stand-in for the network that finds bodies."""

import csv
import json
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image
from safetensors.numpy import load_file

from tests.trap_cards import ANIMAL
from wildsift.identify.body import HEAD_FILE
from wildsift.intake.ingest import ingested
from wildsift.project import identify, import_labels, import_results, list_labels

SIZE_WH = (480, 320)
LYNX = ANIMAL | {"bbox": [0.2, 0.2, 0.6, 0.6], "classifications": [["0", 0.9]]}


def spots(seed):
    noise = np.random.default_rng(list(seed.encode())).normal(size=SIZE_WH[::-1])
    return cv2.GaussianBlur(noise, (0, 0), 3) > 0.06


def photo(coat, ground, pose):
    """An orange oval with the spots of `coat`, a little turned and moved, on grey spots."""
    random = np.random.default_rng(pose)
    turn = cv2.getRotationMatrix2D((240, 160), random.uniform(-6, 6), random.uniform(0.9, 1.1))
    turn[:, 2] += random.uniform(-25, 25, 2)
    oval = cv2.ellipse(np.zeros(SIZE_WH[::-1], np.uint8), (240, 160), (135, 75), 0, 0, 360, 1, -1)
    fur = np.where(spots(coat)[..., None], (110, 50, 20), (230, 150, 70)).astype(np.uint8)
    stones = np.where(spots(ground)[..., None], 50, 170).astype(np.uint8)
    is_body = cv2.warpAffine(oval, turn, SIZE_WH)[..., None] * bool(coat)
    return np.where(is_body, cv2.warpAffine(fur, turn, SIZE_WH), stones)


def features_by_colour(spill_cells=0):
    """Whatever is orange is body, and so are `spill_cells` of the ground around it."""
    head = load_file(HEAD_FILE)

    def features(pixels):
        is_orange = (pixels[..., 0].astype(int) - pixels[..., 2] > 40).astype(np.float32)
        cells = cv2.resize(is_orange, (22, 16), interpolation=cv2.INTER_AREA)
        cells = cv2.dilate(cells, np.ones((2 * spill_cells + 1,) * 2))
        logits = 10 * cells - 5 - head["bias"]
        return (head["weight"] / (head["weight"] ** 2).sum())[:, None, None] * logits

    return features


@dataclass
class Coats:
    card: Path
    project: Path

    @classmethod
    def make(cls, folder, shots):
        """`shots` has each file's coat, and its seconds after noon on 1 March, if it is dated."""
        study = cls(folder / "card", folder / "project")
        for pose, (file, (coat, seconds)) in enumerate(shots.items()):
            exif = Image.Exif()
            if seconds is not None:
                taken = f"{datetime(2024, 3, 1, 12) + timedelta(seconds=seconds):%Y:%m:%d %H:%M:%S}"
                exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
            (study.card / file).parent.mkdir(parents=True, exist_ok=True)
            pixels = photo(coat, f"ground of {Path(file).parent}", pose)
            Image.fromarray(pixels).save(study.card / file, exif=exif, quality=90)
        with ingested(study.card, study.project):
            pass
        images = [{"file": file, "detections": [LYNX]} for file in shots]
        results = {"images": images, "classification_categories": {"0": "lynx"}}
        (folder / "md.json").write_text(json.dumps(results))
        import_results(folder / "md.json", study.project)
        return study

    def sheet(self, *lines):
        path = self.card.parent / "sheet.csv"
        path.write_text("\n".join(lines), encoding="utf-8")
        return path

    def label(self, *rows):
        import_labels(self.sheet("file,species,individual,flank", *rows), self.project)

    def table(self, name):
        with (self.project / name).open(encoding="utf-8") as table:
            return list(csv.DictReader(table))

    def matches(self, **options):
        """Each file's rows of `matches.csv`, after a new `identify`."""
        identify(self.project, **options)
        rows = {}
        for row in self.table("matches.csv"):
            rows.setdefault(row["file"], []).append(row)
        return rows

    def names(self):
        said = list_labels(self.project)
        return {each.file: each.details.individual for each in said if each.details.individual}
