"""From frames to an estimate. Each frame shows 60 m by 40 m, and overlaps the next by half."""

import json
import shutil

import cv2
import pytest
from pyproj import Geod

from tests.survey import herds, painted
from tests.survey.painted import features, survey
from wildsift.errors import FormatError, ProjectError
from wildsift.project import chips, detect_survey, estimate_survey
from wildsift.survey.estimate import sample

EARTH = Geod(ellps="WGS84")
LINES_M, FRAMES_M = (0, 200, 400, 600), (0, 20, 40, 60, 80)
ZEBRAS_A_LINE = 6, 0, 12, 3
HIDDEN = (100, 60, 140)  # A zebra in the shade, which only a person sees.


def lon_lat(east_m, north_m):
    longitude, latitude, _ = EARTH.fwd(35, -3, 90, east_m)
    return EARTH.fwd(longitude, latitude, 0, north_m)[:2]


def write_area(path, **strata):
    def feature(name, west, south, east, north):
        corners = (west, south), (east, south), (east, north), (west, north), (west, south)
        geometry = {"type": "Polygon", "coordinates": [[lon_lat(*each) for each in corners]]}
        return {"type": "Feature", "properties": {"Stratum": name}, "geometry": geometry}

    listed = [feature(name, *bounds) for name, bounds in strata.items()]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": listed}))
    return path


@pytest.fixture(scope="module")
def flight(tmp_path_factory):
    """The frames, their log, and each frame's zebras. Every third is hidden."""
    folder = tmp_path_factory.mktemp("flight")
    log, truth = ["file,lat,lon,height,yaw,focal_35mm"], {}
    for line, (east_m, count) in enumerate(zip(LINES_M, ZEBRAS_A_LINE, strict=True)):
        strip = herds.herd(line, (600, 1200), filled=0)[0]
        centres = [
            (100 + 200 * (n % 3), 100 + 200 * (n // 3) + 200 * (line % 2)) for n in range(count)
        ]
        for number, centre in enumerate(centres):
            cv2.circle(strip, centre, 14, herds.COLOURS["zebra"] if number % 3 else HIDDEN, -1)
        for north_m in FRAMES_M[:: -1 if line % 2 else 1]:
            file, top = f"frame{len(log)}.jpg", 800 - 10 * north_m
            herds.save(strip[top : top + 400], folder / "frames" / file)
            longitude, latitude = lon_lat(east_m, north_m)
            log.append(f"{file},{latitude:.9f},{longitude:.9f},60,0,36")
            truth[file] = [(x, y - top) for x, y in centres if top < y < top + 400]
    (folder / "log.csv").write_text("\n".join(log))
    return folder, truth


@pytest.fixture
def project(flight, tmp_path, monkeypatch):
    model = painted.model(monkeypatch, tmp_path / "m")
    detect_survey(flight[0] / "frames", model, tmp_path / "p", flight_log=flight[0] / "log.csv")
    return tmp_path / "p"


def check(project, truth, listed):
    for each in listed:
        chip = chips.read_chip(project, each.file_id, each.number)
        boxes = [chips.Box("zebra", (x - 14, y - 14, x + 14, y + 14)) for x, y in truth[chip.file]]
        chips.save_chip(project, each.file_id, each.number, boxes, chip.stamp)


def test_transects_are_cut_to_their_strata_and_overlaps_count_once(project, tmp_path):
    strata = {"west": (-100, -20, 300, 100), "east": (300, 40, 800, 100), "far": (0, 900, 90, 990)}
    area = write_area(tmp_path / "a.geojson", **strata)
    result = json.loads(survey("estimate", "--area", area, "--project", project, "--json").stdout)
    west, east = result["classes"]["zebra"]["strata"].values()
    assert (west["units"], west["counted"], east["units"], east["counted"]) == (2, 4, 2, 8)
    assert (west["sampled_area"], west["area"]) == pytest.approx((0.0144, 0.048), rel=1e-4)
    assert (west["total"], east["total"]) == pytest.approx((4 / 0.3, 8 / 0.24), rel=1e-4)
    assert west["standard_error"] == pytest.approx((20 / 3 * 14 / 3 / 2 * 8) ** 0.5, rel=1e-4)
    notes = " ".join(result["notes"])
    assert "not flown, left out of the total: 1, such as far" in notes
    assert "outside the area, left out: 2" in notes and "Not corrected" in notes

    assert len(features(project / "transects.geojson")) == 4
    again = estimate_survey(units=project / "transects.csv")
    assert (again.total, again.high) == pytest.approx((result["total"], result["high"]))


def test_a_checked_sample_corrects_for_misses_until_the_detections_change(
    flight, project, tmp_path, monkeypatch
):
    monkeypatch.setattr(sample, "CHIPS_A_KIND", 4)
    monkeypatch.setattr(sample, "LEAST_CHIPS_A_KIND", 3)
    area = write_area(tmp_path / "a.geojson", park=(-100, -20, 700, 100))
    assert estimate_survey(project, area=area).total == pytest.approx(14 / 0.3, rel=1e-4)
    listed = chips.list_chips(project, "sample")
    assert listed == chips.list_chips(project, "sample") and len(listed) == 8
    check(project, flight[1], listed[:2])
    assert "too few" in " ".join(estimate_survey(project, area=area).notes)
    check(project, flight[1], listed[2:])
    result = estimate_survey(project, area=area)
    assert (result.total, result.sampled_chips) == (pytest.approx(21 / 0.3, rel=0.05), 8)

    options = {"flight_log": flight[0] / "log.csv"}
    moved = shutil.copytree(flight[0] / "frames", tmp_path / "moved")
    detect_survey(moved, tmp_path / "m", project, **options)
    assert estimate_survey(project, area=area).total == pytest.approx(result.total)
    detect_survey(moved, tmp_path / "m", project, confidence=0.95)
    assert "have changed" in " ".join(estimate_survey(project, area=area).notes)

    while waiting := [each for each in chips.list_chips(project, "sample") if not each.checked]:
        check(project, flight[1], waiting)
    result = estimate_survey(project, area=area)
    assert (result.counted, result.corrections) == (21, {})
    assert result.total == pytest.approx(21 / 0.3, rel=1e-4)


def test_an_orthomosaic_that_covers_the_area_is_a_count(tmp_path, monkeypatch):
    pixels, _ = herds.herd(0, (400, 400), spacing_px=100)
    (west, south), (east, north) = lon_lat(0, 0), lon_lat(40, 40)
    transform = painted.Affine((east - west) / 400, 0, west, 0, (south - north) / 400, north)
    painted.write_mosaic(tmp_path / "in/a.tif", pixels, crs="EPSG:4326", transform=transform)
    detect_survey(tmp_path / "in", painted.model(monkeypatch, tmp_path / "m"), tmp_path / "p")
    result = estimate_survey(tmp_path / "p", area=write_area(tmp_path / "a", a=(0, 0, 20, 40)))
    assert (result.total, result.standard_error, result.low) == (
        pytest.approx(8),
        0,
        pytest.approx(8),
    )
    assert result.density == pytest.approx(8 / 0.0008, rel=1e-3)


def test_what_cannot_be_estimated_is_refused_with_its_cause(flight, project, tmp_path):
    with pytest.raises(FormatError, match="No frame lies in"):
        estimate_survey(project, area=write_area(tmp_path / "a", a=(0, 900, 90, 990)))
    with pytest.raises(FormatError, match="a and b overlap"):
        estimate_survey(project, area=write_area(tmp_path / "a", a=(0, 0, 9, 9), b=(5, 0, 20, 9)))
    detect_survey(flight[0] / "frames", tmp_path / "m", tmp_path / "bare")
    with pytest.raises(ProjectError, match=r"no position.*--flight-log"):
        estimate_survey(tmp_path / "bare", area=tmp_path / "a")


def test_the_map_shows_proximity_only_with_something_to_be_near(project):
    assert "livestock" not in survey("map", "--project", project, "--cell-m", 500).stderr
    page = (project / "map.html").read_text("utf-8")
    assert "Density" in page and "roximity" not in page and "2.88 ha" in page
    cells = [each["properties"] for each in features(project / "proximity.geojson")]
    assert sum(cell["surveyed_share"] for cell in cells) == pytest.approx(28_800 / 500**2, abs=1e-3)
    assert sum(cell["count_zebra"] or 0 for cell in cells) == 14
    assert {cell["proximity_index"] for cell in cells} == {None}
    assert "empty" not in {cell["status"] for cell in cells}
