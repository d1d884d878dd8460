"""A detector that needs no network: it finds the coloured animals that `herds` paints."""

import json

import cv2
import numpy as np
import rasterio
from rasterio.transform import Affine
from typer.testing import CliRunner

from tests.survey.herds import COLOURS
from wildsift.cli.main import app
from wildsift.models.saved import save_model
from wildsift.survey.detector import search
from wildsift.survey.detector.card import Architecture, DetectorCard

GROUPS = {"boma": "human activity", "cow": "livestock", "zebra": "wildlife"}
UTM_8N = {"crs": "EPSG:32608", "transform": Affine(0.02, 0, 500_000, 0, -0.02, 6_500_000)}


def find(tile, _least_score):
    corners, classes = [], []
    for number, colour in enumerate(COLOURS.values()):
        painted = cv2.inRange(tile, np.subtract(colour, 45.0), np.add(colour, 45.0))
        for x, y, width, height, area in cv2.connectedComponentsWithStats(painted)[2][1:]:
            if area > 12:
                corners.append([x, y, x + width, y + height])
                classes.append(number)
    return np.float32(corners).reshape(-1, 4), np.intp(classes), np.full(len(classes), 0.9, "f")


def model(monkeypatch, path, scale=1.0, chip_filter=None):
    """Save a detector, whose network `find` stands in for during the test."""
    monkeypatch.setattr(search, "load_engine", lambda _recipe: lambda tiles: [tiles])
    monkeypatch.setattr(search.heatmap, "decode", find)
    card = DetectorCard(Architecture.CENTRES, list(COLOURS), scale, 28, 36, groups=GROUPS)
    save_model(search.pack(card, {}, chip_filter), path)
    return path


def write_mosaic(path, values, **profile):
    """`values` are rows, columns and bands."""
    path.parent.mkdir(parents=True, exist_ok=True)
    height, width, count = values.shape
    shape = {"width": width, "height": height, "count": count, "dtype": values.dtype}
    with rasterio.open(path, "w", "GTiff", **shape, **(UTM_8N | profile)) as dataset:
        dataset.write(values.transpose(2, 0, 1))
    return path


def survey(*arguments):
    result = CliRunner().invoke(app, ["survey", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def features(path):
    return json.loads(path.read_text("utf-8"))["features"]
