"""The random sample of an orthomosaic's chips, from the page to the estimate."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.survey import herds, painted
from wildsift.project import detect_survey, estimate_survey
from wildsift.survey.estimate import sample


def test_false_alarms_deleted_in_the_sample_lower_the_estimate(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(sample, "CHIPS_A_KIND", 2)
    monkeypatch.setattr(sample, "LEAST_CHIPS_A_KIND", 2)
    pixels, _ = herds.herd(0, (640, 320), spacing_px=320)
    pixels[(pixels == herds.COLOURS["cow"]).all(2) | (pixels == herds.COLOURS["boma"]).all(2)] = (
        herds.COLOURS["zebra"]
    )
    painted.write_mosaic(tmp_path / "in/a.tif", np.uint16(np.tile(pixels, (1, 5, 1))) * 16)
    detect_survey(tmp_path / "in", painted.model(monkeypatch, tmp_path / "m"), tmp_path / "p")
    corners = [[5e5, 6.5e6], [500_064, 6.5e6], [500_064, 6_499_993.6], [5e5, 6_499_993.6]]
    crs = {"properties": {"name": "EPSG:32608"}}
    area = tmp_path / "area.geojson"
    area.write_text(json.dumps({"type": "Polygon", "coordinates": [corners], "crs": crs}))
    assert estimate_survey(tmp_path / "p", area=area).total == pytest.approx(10)

    page = visit(tmp_path / "p")
    expect(page.locator(".sheet")).to_be_visible(timeout=30_000)
    page.get_by_label("Chips").select_option("sample")
    for number, keys in enumerate([["e", "Enter"], ["Enter"]], 1):
        expect(page.locator(".toolbar")).to_contain_text(f"{number - 1} / 2", timeout=30_000)
        expect(page.get_by_text(f"Chip {number}", exact=True)).to_be_visible(timeout=30_000)
        expect(page.locator(".sheet")).to_be_visible(timeout=30_000)
        for key in keys:
            page.keyboard.press(key)
    expect(page.locator(".toolbar")).to_contain_text("2 / 2", timeout=30_000)
    result = estimate_survey(tmp_path / "p", area=area)
    assert (result.counted, result.total, result.sampled_chips) == (8, pytest.approx(5), 2)
    assert result.low < 5 < result.high
