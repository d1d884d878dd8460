"""An aerial survey from the first screen to its files: by mouse alone, and by keyboard alone."""

import csv
import re
import threading

import pytest
from playwright.sync_api import expect

from tests.survey import herds, painted
from tests.survey.test_course import write_area
from tests.web.test_browser_app import assert_legible, tab_to
from tests.web.test_browser_survey import centres, click
from wildsift.errors import ProjectError
from wildsift.project.chips import read_frame

expect.set_options(timeout=30_000)


@pytest.fixture(autouse=True)
def halts(monkeypatch):
    """Jobs run in this process, where the networks are stood in for.

    A job waits to be stopped at the first of the listed steps that it reports.
    """
    steps = []

    class Worker:
        def __init__(self):
            self.closed = threading.Event()

        def __call__(self, job, progress):
            def report(stage, done, total):
                progress(stage, done, total)
                if (stage, done) in steps:
                    steps.clear()
                    self.closed.wait(60)
                    raise ProjectError("Stopped.")

            return job(progress=report) if progress else job()

        def close(self, grace_seconds):
            self.closed.set()

    monkeypatch.setattr("wildsift.web.jobs.Worker", Worker)
    return steps


def figures(page, row=1):
    return page.locator(".tallies tr").nth(row).locator("td")


def test_the_mouse_alone_goes_from_nothing_to_an_estimate(visit, home, colour_patches):
    frames, herd = home / "Pictures/Tsavo", [(200, 300), (400, 100), (500, 450)]
    herds.scattered(frames / "one/1.jpg", herd, (600, 600), north_m=0)
    write_area(home / "Pictures/park.geojson")
    page = visit(None, learn=True)

    def press(name, role="button"):
        page.get_by_role(role, name=name).first.click()

    def follow(text):
        expect(page.locator("#next")).to_contain_text(text)
        page.locator("#next a").click()

    for name in ("Aerial survey", "Choose Tsavo", "Start marking"):
        press(name)
    for count, point in enumerate(herd, 1):
        click(page, point)
        expect(page.locator(".rest")).to_contain_text(f"{count}marked")
    follow("proposed chips")
    expect(page.locator(".sheet .core")).to_be_visible()
    press("Accept chip")
    follow("train a detector")
    press("Train and search")
    expect(page.locator("#view")).to_contain_text("The search is done")
    assert_legible(page)

    herds.scattered(frames / "two/1.jpg", [(y, x) for x, y in herd], (600, 600), north_m=500)
    press("Frames", "link")
    press("Add the new frames")
    expect(page.locator("#toast")).to_have_text("1 frame added.")
    assert_legible(page)
    press("Counts", "link")
    found = len(read_frame(home / "wildsift-projects/Tsavo", 2).boxes)  # false alarms too
    together = str(3 + found)
    assert found >= 3
    expect(figures(page)).to_have_text(["animal", "3", str(found), together])
    assert_legible(page)
    follow("random sample")
    expect(page.locator("#view .details")).to_contain_text("two/1.jpg")
    expect(page.locator(".sheet .box.own").first).to_be_visible()
    assert_legible(page)
    press("Accept chip")
    follow("on a map")
    press("Draw the map")
    expect(figures(page)).to_have_text(["animal", together, "0", together])
    page.wait_for_function("() => document.querySelector('img.map').naturalWidth > 0")
    assert_legible(page)
    follow("Estimate the total")
    press("Choose the area")
    press("park.geojson")
    expect(figures(page).nth(4)).to_have_text(together)
    total = figures(page).nth(1).inner_text()
    follow("Export")
    with page.expect_download() as download:
        press("Download estimate.csv", "link")
    (row,) = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert f"{float(row['total']):,.0f}" == total
    assert_legible(page)

    press("Mark and check", "link")
    press("Delete all")
    press("Export", "link")
    expect(page.locator(".warning:visible")).to_have_text([re.compile("Out of date")] * 3)
    expect(page.get_by_role("link", name="Download")).to_have_count(0)
    press("Estimate", "link")
    expect(page.locator(".outdated")).to_contain_text(total)
    assert_legible(page)


def test_the_keyboard_alone_stops_and_resumes_a_search_and_marks(visit, home, halts, monkeypatch):
    frames = home / "Pictures/Tsavo"
    for number in range(2):
        place = {"north_m": 500 * number, "height_m": 0}
        points = [(100, 100 + number)]
        herds.scattered(frames / f"{number}.jpg", points, (600, 600), radius_px=14, **place)
    painted.model(monkeypatch, home / "Pictures/herds.model")
    halts.append(("Detecting", 1))
    page = visit(None, color_scheme="dark")
    keyboard = page.keyboard

    def press(name, role="button"):
        tab_to(page, page.get_by_role(role, name=name).first)
        keyboard.press("Enter")

    def keys(*names):
        for name in names:
            keyboard.press(name)

    press("Aerial survey")
    press("Choose Tsavo")
    expect(page.get_by_label("Which animals")).to_be_focused()
    assert_legible(page)
    press("Choose a detector")
    expect(page.locator(".entry").first).to_be_focused()
    keys("ArrowDown", "Enter")
    expect(page.locator(".job:visible")).to_contain_text("1 of 2")
    press("Correct the detections", "link")
    expect(page.locator(".sheet .box.own")).to_be_visible()
    expect(page.get_by_label("Chips")).not_to_contain_text("Random sample")
    keys("m", "m", "ArrowRight", "ArrowRight", "ArrowDown", "ArrowDown", "m", "Enter")
    expect(page.locator("#saved")).to_have_text("Saved")
    found, drawn = read_frame(home / "wildsift-projects/Tsavo", 1).boxes
    assert (centres([found, drawn]), found.score) == ([[100, 100], [320, 320]], None)

    press("Detector", "link")
    press("Stop")
    expect(page.locator("#view")).to_contain_text("The search is not finished")
    assert_legible(page)
    press("Resume the search")
    expect(page.locator("#view")).to_contain_text("The search is done")
    press("Map", "link")
    tab_to(page, page.get_by_label("Flying height"))
    keyboard.type("50\n")
    expect(figures(page)).to_have_text(["boma", "0", "0", "0"])
    expect(figures(page, 2)).to_have_text(["cow", "2", "1", "3"])
    expect(page.locator(".notes")).to_contain_text("50 m above the ground")
    write_area(home / "Pictures/park.geojson")
    press("Estimate", "link")
    press("Choose the area")
    expect(page.locator(".entry").first).to_be_focused()
    keys("ArrowDown", "Enter")
    expect(page.locator("#view")).to_contain_text("From park.geojson")
    press("Export", "link")
    with page.expect_download() as download:
        press("Download estimate.csv", "link")
    assert b"cow" in download.value.path().read_bytes()
