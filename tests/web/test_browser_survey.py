"""A survey's review in real Chromium."""

import json
import xml.etree.ElementTree as xml

import pytest
from playwright.sync_api import expect

from tests.survey import herds
from tests.trap_cards import rows
from tests.web.test_browser import answer, press
from wildsift import project as api
from wildsift.project.chips import Box, read_chip, save_chip
from wildsift.survey.audit import audit_survey

expect.set_options(timeout=30_000)


def click(page, xy):
    drag(page, xy, xy)


def centres(boxes):
    return [
        [round((box.xyxy_px[at] + box.xyxy_px[at + 2]) / 2, -1) for at in (0, 1)] for box in boxes
    ]


def drag(page, start_xy, end_xy):
    """Between two pixels of the picture on show, which is 600 of them high."""
    expect(page.locator(".sheet")).to_be_visible()
    sheet = page.locator(".sheet").bounding_box()
    scale = sheet["height"] / 600
    start, end = ((sheet["x"] + scale * x, sheet["y"] + scale * y) for x, y in (start_xy, end_xy))
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def test_boxes_are_moved_resized_relabelled_added_deleted_and_undone(visit, survey):
    page = visit(survey)
    expect(page.locator(".box.own")).to_have_text(["cow 90%", "zebra 80%"])
    expect(page.locator(".box.own").first).to_be_visible()
    drag(page, (130, 130), (150, 160))
    drag(page, (182, 192), (222, 212))
    press(page, "2")
    drag(page, (330, 230), (330, 230))
    press(page, "Delete")
    drag(page, (100, 480), (50, 400))
    page.locator(".box.hint").click()
    press(page, "Enter")
    expect(page.locator(".toolbar")).to_contain_text("1 / 2")

    chip = read_chip(survey, 1, 0)
    assert [(box.label, [round(v, -1) for v in box.xyxy_px]) for box in chip.boxes] == [
        ("zebra", [120, 130, 220, 210]),
        ("cow", [50, 400, 100, 480]),
        ("cow", [400, 400, 440, 440]),
    ]
    expect(page.locator(".box.own")).to_have_text(["cow 70%"])
    press(page, "z")
    expect(page.locator(".box.own")).to_have_text(["zebra", "cow", "cow 20%"])
    press(page, *"zzzzzz")
    expect(page.locator(".box.own")).to_have_text(["cow 90%", "zebra 80%"])
    assert not read_chip(survey, 1, 0).checked


def test_a_finding_of_the_label_audit_is_fixed_with_one_key(visit, survey, tmp_path):
    twice = herds.boxes([[700, 50, 760, 110], [900, 300, 960, 360], [901, 301, 960, 360]], "cow")
    labels = herds.write_labels(tmp_path / "boxes.csv", {"new/DJI_1.JPG": twice})
    audit_survey(tmp_path / "frames", labels, survey, folds=1)
    page = visit(survey)
    expect(page.locator(".finding")).to_contain_text("duplicate")
    expect(page.locator(".box.own").last).to_be_visible()
    press(page, "f", "Enter")
    expect(page.locator("#saved")).to_have_text("Saved")
    assert [round(box.xyxy_px[0], -1) for box in read_chip(survey, 1, 1).boxes] == [700, 900]

    page.get_by_label("Chips").select_option("detections")
    expect(page.locator(".box.own")).to_have_text(["cow 90%", "zebra 80%"])


def test_undo_takes_one_step_on_screen_even_after_a_reload_and_can_be_redone(visit, survey):
    page, own = visit(survey), ".box.own"
    for x in (20, 120, 220, 320):
        drag(page, (x, 500), (x + 50, 550))
    expect(page.locator("#saved")).to_have_text("Edited, not saved yet")
    press(page, "Enter")
    expect(page.locator(own)).to_have_text(["cow 70%"])
    expect(page.locator("#saved")).to_have_text("Saved")
    page.reload()
    expect(page.locator(own)).to_have_text(["cow 70%"])
    press(page, "z")
    expect(page.locator(own)).to_have_count(6)
    expect(page.locator("#saved")).to_have_text("Edited, not saved yet")
    assert not read_chip(survey, 1, 0).checked
    press(page, "z")
    expect(page.locator(own)).to_have_count(5)
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(page.locator(own)).to_have_count(5)
    press(page, "y", "y")
    expect(page.locator("#saved")).to_have_text("Saved")
    chip = read_chip(survey, 1, 0)
    assert (chip.checked, len(chip.boxes)) == (True, 6)


def test_slips_draw_nothing_and_a_box_across_the_edge_stays_editable(visit, survey):
    page = visit(survey)
    drag(page, (50, 500), (54, 502))
    drag(page, (50, 500), (90, 502))
    expect(page.locator(".box.own")).to_have_count(2)
    drag(page, (585, 300), (645, 360))
    press(page, "Enter")
    expect(page.locator(".box.own")).to_have_text(["cow 70%", "cow"])
    press(page, "p")
    expect(page.locator(".box.own")).to_have_text(["cow", "zebra", "cow"])
    click(page, (610, 330))
    press(page, "2", "Enter")
    expect(page.locator(".box.own")).to_have_text(["cow 70%", "zebra"])


def test_another_tabs_boxes_are_shown_before_they_are_replaced(visit, survey):
    page = visit(survey)
    drag(page, (20, 500), (70, 550))
    theirs = Box("goat", (500, 500, 550, 550))
    save_chip(survey, 1, 0, [theirs], read_chip(survey, 1, 0).stamp)
    press(page, "Enter")
    expect(page.locator(".box.own")).to_have_text(["goat"])
    expect(page.locator(".box.hint")).to_have_count(3)
    expect(page.locator("#saved")).to_have_text("Not saved")
    assert read_chip(survey, 1, 0).boxes == [theirs]
    press(page, "y")
    expect(page.locator(".box.own")).to_have_count(3)
    press(page, "Enter")
    expect(page.locator("#saved")).to_have_text("Saved")
    assert [box.label for box in read_chip(survey, 1, 0).boxes] == ["cow", "zebra", "cow"]


def test_from_one_click_to_a_detector(visit, tmp_path, colour_patches):
    frames, project = tmp_path / "frames", tmp_path / "p"
    herds.scattered(frames / "1.jpg", [(200, 300)])
    herds.scattered(frames / "2.jpg", [(900, 200), (1000, 400)])
    api.start_survey(frames, project)
    page = visit(project, learn=True)
    click(page, (200, 300))
    page.locator("#prompt input").fill("cow")
    press(page, "Enter")
    expect(page.locator(".details")).to_contain_text("Learnt from 1 animal of about 48 px; 2 of 2")
    press(page, "Enter")
    for _ in range(2):  # the two chips with animals come before the two without
        expect(page.locator(".sheet:has(.core) .box.own").first).to_be_visible()
        shown = page.locator(".rest").inner_text()
        press(page, "Enter")
        expect(page.locator(".rest")).not_to_have_text(shown, use_inner_text=True)
        expect(page.locator(".rest")).to_contain_text(f"Chip {_ + 2}")
    assert sorted(centres(read_chip(project, 2, 1).boxes)) == [[900, 200], [1000, 400]]

    options = api.SurveyTraining(corrections=project)
    assert api.train_survey(None, None, tmp_path / "m", options).card.from_points
    described = len(colour_patches)
    assert api.detect_survey(frames, tmp_path / "m", project).counts == {"cow": 3}
    assert len(colour_patches) == described


def test_one_correction_reaches_every_output_and_the_next_model(visit, tmp_path, colour_patches):
    """The detector knows only cows. The reviewer adds a zebra, in a chip with no detection."""
    old, new, project = tmp_path / "old", tmp_path / "new", tmp_path / "p"
    cows = herds.scattered(old / "a.jpg", [(100, 100), (400, 300), (900, 500)])
    labels = herds.write_labels(tmp_path / "old.csv", {"a.jpg": cows})
    herds.scattered(new / "1.jpg", [(300, 300), (900, 300)], label=["cow", "zebra"], north_m=0)
    herds.scattered(new / "2.jpg", [(300, 200)], north_m=500)
    api.train_survey(old, labels, tmp_path / "first")
    assert api.detect_survey(new, tmp_path / "first", project).counts == {"cow": 2}
    api.map_survey(project)

    page = visit(project)
    expect(page.locator(".rest")).to_contain_text("0 / 2")
    if "1.jpg" not in page.locator(".details").inner_text():
        press(page, "n")
    answer(page, "s", "zebra")
    press(page, "w")
    expect(page.locator(".whole-frame .sheet")).to_be_visible()
    sheet = page.locator(".sheet").bounding_box()
    page.mouse.move(sheet["x"] + 0.75 * sheet["width"], sheet["y"] + 9)
    press(page, "o")
    expect(page.locator(".details")).to_contain_text("0 animals")
    click(page, (900 - 504, 300))
    press(page, "Enter")
    expect(page.locator("#saved")).to_have_text("Saved")

    found = api.detect_survey(new, tmp_path / "first", project)
    assert (found.counts, found.checked) == ({"cow": 2, "zebra": 1}, 1)
    assert not (project / "map.html").exists()
    checked = [row["label"] for row in rows(project / "detections.csv") if row["checked"] == "yes"]
    assert checked == ["zebra"]
    counts = [(row["zebra"], row["checked_share"]) for row in rows(project / "counts.csv")]
    assert counts == [("1", "0.5"), ("0", "0.0")]
    assert "zebra, checked" in (project / "report.html").read_text("utf-8")
    assert api.map_survey(project).animals == {"cow": 2, "zebra": 1}
    mapped = json.loads((project / "detections.geojson").read_text("utf-8"))["features"]
    assert [f["properties"]["label"] for f in mapped if f["properties"]["checked"]] == ["zebra"]
    api.export_survey(project, tmp_path / "out.xml")
    exported = [
        (e.get("label"), e.get("source")) for e in xml.parse(tmp_path / "out.xml").iter("points")
    ]
    assert sorted(exported) == [("cow", "auto"), ("cow", "auto"), ("zebra", "manual")]
    ring = [[34.999, -3.001], [35.001, -3.001], [35.001, -2.99], [34.999, -2.99], [34.999, -3.001]]
    (tmp_path / "area.json").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    estimate = api.estimate_survey(project, area=tmp_path / "area.json").classes
    assert estimate["zebra"].total == pytest.approx(estimate["cow"].total / 2, rel=0.01)

    api.train_survey(old, labels, tmp_path / "next", api.SurveyTraining(corrections=project))
    herds.scattered(tmp_path / "later/x.jpg", [(150, 450), (700, 100)], label=["zebra", "cow"])
    later = api.detect_survey(tmp_path / "later", tmp_path / "next", tmp_path / "q")
    assert later.counts == {"cow": 1, "zebra": 1}
