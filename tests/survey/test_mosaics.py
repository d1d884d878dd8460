import csv
import io
from contextlib import closing

import numpy as np
import pytest
import rasterio
import shapely
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pyproj import Geod, Transformer
from rasterio.control import GroundControlPoint
from rasterio.transform import Affine

from tests.survey import herds, painted
from tests.survey.painted import write_mosaic
from wildsift import extras
from wildsift.errors import SourceError
from wildsift.evaluate import overlap
from wildsift.media import identity, mosaic, scan
from wildsift.media.geotiff import mosaic_size
from wildsift.models.saved import load_model
from wildsift.project import SurveyTraining, chips, start_survey, train_survey
from wildsift.review.pictures import Pictures
from wildsift.survey import mosaics
from wildsift.survey.detect import detect_survey
from wildsift.survey.detector import search
from wildsift.survey.detector.chip_filter import ChipCard, ChipFilter
from wildsift.survey.finders import animal_finder
from wildsift.survey.frames import image_sizes, read_frame
from wildsift.survey.map import map_survey

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
PIXELS, TRUTH = herds.herd(3, (320, 256), spacing_px=100)
TO_DEGREES = Transformer.from_crs("EPSG:32608", "EPSG:4326", always_xy=True)


@pytest.fixture
def detect(tmp_path, monkeypatch):
    def run(scale=1.0):
        model = painted.model(monkeypatch, tmp_path / "m", scale)
        return detect_survey(tmp_path / "in", model, tmp_path / "p")

    return run


def rows(path):
    with path.open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def read(path):
    with mosaics.opened(path) as opened:
        return opened.read((0, 0, *opened.size_wh)), opened.outline_px()


@pytest.mark.parametrize(
    ("kind", "white", "profile"),
    [
        ("uint8", 255, {"tiled": True, "BIGTIFF": "YES", "ENDIANNESS": "BIG"}),
        ("uint16", 255, {}),
        ("uint16", 4095, {"interleave": "band"}),
        ("int16", 16383, {}),
        ("uint16", 65535, {"compress": "deflate"}),
        ("uint32", 2**32 - 1, {}),
        ("float32", 255, {}),
        ("float32", 1, {}),
    ],
)
def test_colour_of_any_depth_gives_the_same_picture(kind, white, profile, tmp_path):
    path = write_mosaic(tmp_path / "a.tif", (PIXELS / 255 * white).astype(kind), **profile)
    assert np.abs(read_frame(path).pixels.astype(int) - PIXELS).max() <= 1


@pytest.mark.parametrize(("kind", "white"), [("uint16", 4095), ("float32", 1)])
def test_so_does_a_photo_without_coordinates(kind, white, tmp_path):
    values = (PIXELS / 255 * white).astype(kind)
    path = write_mosaic(tmp_path / "a.tif", values, crs=None, transform=None, photometric="RGB")
    assert (mosaic_size(path), image_sizes(tmp_path)) == (None, {"a.tif": (320, 256)})
    assert np.abs(read_frame(path).pixels.astype(int) - PIXELS).max() <= 1


def test_bands_are_chosen_by_their_names(tmp_path):
    path = write_mosaic(tmp_path / "a.tif", np.uint16(PIXELS[..., [2, 1, 0, 0, 1]]) * 257)
    with rasterio.open(path, "r+") as dataset:
        dataset.descriptions = "Blue", "Green", "Red", "Red edge", "NIR"
    assert np.array_equal(read_frame(path).pixels, PIXELS)


def test_warm_animals_stand_out_alike_in_any_unit(tmp_path):
    degrees = np.random.default_rng(0).normal(-12, 0.5, (200, 300, 1))
    degrees[50:60, 50:60] += 10
    degrees[:, 200:] = np.nan
    versions = {
        "celsius": (degrees.astype("f"), {}),
        "marked": (np.nan_to_num(degrees, nan=-10_000).astype("f"), {}),
        "centikelvin": (
            np.uint16(np.nan_to_num(100 * degrees + 27315, nan=65535)),
            {"nodata": 65535},
        ),
    }
    shown = [
        read(write_mosaic(tmp_path / f"{k}.tif", v, **more)) for k, (v, more) in versions.items()
    ]
    for pixels, outline in shown:
        assert np.abs(pixels.astype(int) - shown[0][0]).max() <= 1
        assert pixels[50:60, 50:60].min() > pixels[100:, :200].max() + 40
        assert (pixels[:, 200:].max(), outline.area) == (0, 200 * 200)


@pytest.mark.parametrize("border", ["alpha", "mask", "nodata", "black", "white"])
def test_the_border_is_not_photographed_ground(border, tmp_path):
    pixels = PIXELS.copy()
    pixels[96:112, 96:112] = 255  # Snow, or a white bird.
    valid = np.full((256, 320), 255, np.uint8)
    valid[:, 240:] = 0
    if border == "alpha":
        path = write_mosaic(tmp_path / "a.tif", np.dstack([pixels, valid]), alpha="YES")
    elif border == "mask":
        with rasterio.open(path := write_mosaic(tmp_path / "a.tif", pixels), "r+") as dataset:
            dataset.write_mask(valid)
    else:
        pixels[:, 240:] = 255 if border == "white" else 0
        path = write_mosaic(tmp_path / "a.tif", pixels, nodata=0 if border == "nodata" else None)
    shown, outline = read(path)
    assert outline.equals(shapely.box(0, 0, 240, 256))
    assert np.array_equal(shown[:, :240], pixels[:, :240]) and np.ptp(shown[:, 240:]) == 0


def test_a_narrow_river_sets_the_levels_though_the_samples_miss_it(tmp_path, monkeypatch):
    monkeypatch.setattr(mosaic, "SAMPLES_ACROSS", 2)
    values = np.zeros((768, 320, 3), np.uint16)
    values[256:512] = np.uint16(PIXELS) * 257
    assert np.array_equal(read(write_mosaic(tmp_path / "a.tif", values))[0][256:512], PIXELS)


@pytest.mark.parametrize(("scale", "tiled"), [(1, True), (0.375, False), (2, True)])
def test_each_animal_is_found_once_across_tiles_bands_and_chunks(
    scale, tiled, detect, tmp_path, monkeypatch
):
    monkeypatch.setattr(search, "TILE_PX", 256)
    monkeypatch.setattr(search, "BAND_PIXELS", 150_000)
    monkeypatch.setattr(mosaic, "CHUNK_BYTES", 2**18)
    monkeypatch.setattr(mosaic, "CHUNK_WIDTH_PX", 200)
    monkeypatch.setattr(scan, "MAX_STILL_BYTES", 1000)
    pixels, truth = herds.herd(1, (1003, 701))
    write_mosaic(tmp_path / "in/site.tif", np.uint16(pixels) * 16, tiled=tiled)
    assert sum(detect(scale).counts.values()) == len(truth)
    found = rows(tmp_path / "p/detections.csv")
    xyxy = np.float32(
        [[row[name] for name in ("x_min", "y_min", "x_max", "y_max")] for row in found]
    )
    nearest = overlap.iou(xyxy, truth.xyxy_px).argmax(1)
    assert sorted(nearest) == list(range(len(truth)))
    x, y = overlap.centres(truth.xyxy_px[nearest]).astype(float).T
    expected = TO_DEGREES.transform(500_000 + 0.02 * x, 6_500_000 - 0.02 * y)
    placed = np.float64([[row["longitude"], row["latitude"]] for row in found]).T
    assert Geod(ellps="WGS84").inv(*expected, *placed)[2].max() < 0.02 + 0.03 / scale
    assert "cannot be read" not in (tmp_path / "p/report.html").read_text("utf-8")


def test_coordinates_may_be_turned_in_feet_control_points_or_in_files_beside(detect, tmp_path):
    turned = Affine.translation(6e6, 2.1e6) @ Affine.rotation(30) @ Affine.scale(0.1, -0.1)
    write_mosaic(tmp_path / "in/feet.tif", PIXELS, crs="EPSG:2227", transform=turned)
    corners = [(0, 0), (0, 320), (256, 0)]
    points = [GroundControlPoint(r, c, 5e5 + c / 50, 6.5e6 - r / 50) for r, c in corners]
    write_mosaic(tmp_path / "in/points.tif", PIXELS ^ 1, transform=None, gcps=points)
    Image.fromarray(PIXELS ^ 2).save(tmp_path / "in/world.tif")
    assert detect().notes == []
    (tmp_path / "in/world.tfw").write_text("0.02\n0\n0\n-0.02\n500000.01\n6499999.99\n")
    assert "not placed: 1, such as world.tif" in detect().notes[-1]
    (tmp_path / "in/world.prj").write_text(rasterio.CRS.from_epsg(32608).to_wkt())
    assert detect().notes == []
    first = {row["file"]: row for row in reversed(rows(tmp_path / "p/detections.csv"))}
    for file, row in first.items():
        x, y = ((float(row[f"{axis}_min"]) + float(row[f"{axis}_max"])) / 2 for axis in "xy")
        expected = TO_DEGREES.transform(500_000 + 0.02 * x, 6_500_000 - 0.02 * y)
        if file == "feet.tif":
            expected = Transformer.from_crs(2227, 4326, always_xy=True).transform(*turned @ (x, y))
        assert (float(row["longitude"]), float(row["latitude"])) == pytest.approx(
            expected, abs=2e-7
        )
    assert len(first) == 3 and len(rows(tmp_path / "p/detections.csv")) == 3 * len(TRUTH)


@pytest.mark.parametrize(("first_end", "second_start"), [(176, 176), (154, 154), (264, 88)])
def test_the_tiles_of_one_mosaic_share_only_the_animals_that_both_show(
    first_end, second_start, detect, tmp_path, monkeypatch
):
    pixels, truth = herds.herd(4, (352, 176))
    moved = painted.UTM_8N["transform"] @ Affine.translation(second_start, 0)
    write_mosaic(tmp_path / "in/1.tif", pixels[:, :first_end])
    write_mosaic(tmp_path / "in/2.tif", pixels[:, second_start:], transform=moved)
    detect()
    monkeypatch.setattr("wildsift.survey.map.write_map_report", lambda *_: None)
    mapped = map_survey(tmp_path / "p")
    assert sum(mapped.animals.values()) == len(truth)
    assert mapped.photographed_km2 * 1e6 == pytest.approx(352 * 176 * 0.02**2, rel=2e-3)


def test_what_cannot_be_searched_is_never_counted_as_empty(detect, tmp_path):
    bare = herds.herd(0, (512, 512), filled=0)[0]
    content = write_mosaic(tmp_path / "in/whole.tif", bare, tiled=True).read_bytes()
    (tmp_path / "in/cut.tif").write_bytes(content[: len(content) // 2])
    write_mosaic(tmp_path / "in/site_dsm.tif", bare[..., :1].astype("f"))
    detect()
    assert {
        row["file"]: (row["status"], row["total"]) for row in rows(tmp_path / "p/counts.csv")
    } == {
        "cut.tif": ("damaged", ""),
        "site_dsm.tif": ("damaged", ""),
        "whole.tif": ("ok", "0"),
    }


def test_without_rasterio_the_message_names_the_extra(detect, tmp_path, monkeypatch):
    write_mosaic(tmp_path / "in/site.tif", PIXELS)
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    with pytest.raises(SourceError, match=r"site\.tif needs rasterio.*\[mosaics\]"):
        detect()


def test_a_large_file_has_the_hashes_that_it_would_have_if_read_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(identity, "_MAX_WHOLE_BYTES", 0)
    path = write_mosaic(tmp_path / "a.tif", PIXELS, tiled=True)
    assert identity.read_hashes(path) == identity.hashes_of(path.read_bytes())


@given(st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), max_size=6), st.booleans())
def test_a_damaged_header_never_raises(tmp_path_factory, changes, is_big):
    path = tmp_path_factory.getbasetemp() / "damaged.tif"
    write_mosaic(path, PIXELS[:16, :24], BIGTIFF="YES" if is_big else "NO")
    content = bytearray(path.read_bytes())
    for place, value in changes:
        content[place] = value
    path.write_bytes(content)
    size = mosaic_size(path)
    assert changes or size == (24, 16)
    if size and max(size) < 5000:
        still = read_frame(path)
        assert still.problem or still.pixels.shape == (still.height_px, still.width_px, 3)
    path.unlink()


def test_a_chip_filter_skips_nothing_unless_it_is_asked_for(tmp_path, monkeypatch):
    def passes_the_west(_self, still):
        return herds.boxes([0, 0, 10, still.height_px], "occupied")

    monkeypatch.setattr(ChipFilter, "score_frame", passes_the_west)
    card = ChipCard(320, 224, 0.5, "flight", 500, 500, 1, 1, 1, trusted=True)
    model = painted.model(monkeypatch, tmp_path / "m", 1, ChipFilter(card, np.zeros(2, "f")))
    pixels, truth = herds.herd(1, (900, 200), spacing_px=100)
    write_mosaic(tmp_path / "in/a.tif", pixels)
    herds.save(pixels, tmp_path / "in/b.jpg")
    for choice, each in (None, len(truth)), (True, np.sum(truth.xyxy_px[:, 0] < 320)):
        detect_survey(tmp_path / "in", model, tmp_path / "p", chip_filter=choice)
        assert [int(row["total"]) for row in rows(tmp_path / "p/counts.csv")] == [each, each]
    served = animal_finder(load_model(model)).search((tmp_path / "in/b.jpg").read_bytes())
    assert len(served.boxes) == len(truth)


def test_a_mosaic_is_shown_clicked_and_learnt_like_a_photo(tmp_path, colour_patches):
    herds.scattered(tmp_path / "a.png", [(200, 300), (900, 200)])
    pixels = np.array(Image.open(tmp_path / "a.png"))
    write_mosaic(tmp_path / "in/a.tif", np.uint16(pixels) * 16)
    project = tmp_path / "p"
    start_survey(tmp_path / "in", project)
    with closing(Pictures(project)) as pictures:
        whole, chip = (
            Image.open(io.BytesIO(p.jpeg)) for p in (pictures.overview(1), pictures.chip(1, 1))
        )
    assert whole.size == (1200, 600)
    assert np.abs(np.array(chip).astype(int) - pixels[:, 504:]).mean() < 3
    chips.add_animal(project, 1, chips.Box("cow", (200, 300, 200, 300)))
    train_survey(None, None, tmp_path / "m", SurveyTraining(corrections=project))
    found = detect_survey(tmp_path / "in", tmp_path / "m", project)
    assert (found.counts, found.checked) == ({"cow": 2}, 1)
