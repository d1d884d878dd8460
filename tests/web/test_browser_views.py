"""What the review page shows in real Chromium: filters, history, videos, flags and themes."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.test_browser import choose, order, press, tiles
from tests.web.test_browser_corrections import saved


def hours(page):
    captions = tiles(page).locator("figcaption > small").all_text_contents()
    return [int(caption[-5:-3]) for caption in captions]


def test_night_and_time_of_day_filter_the_events(visit, project):
    page = visit(project)
    choose(page, "Show", "all")
    choose(page, "Time of day", "18:00-06:00")
    assert all(hour >= 18 or hour < 6 for hour in hours(page))
    night = len(hours(page))
    page.get_by_label("After").fill("00:00")
    expect(tiles(page)).not_to_have_count(night)
    assert max(hours(page)) < 6
    press(page, "Enter")
    choose(page, "Time of day", "06:00-18:00")
    assert all(6 <= hour < 18 for hour in hours(page))


def test_back_and_reload_keep_the_tab_the_filters_and_the_open_event(visit, project):
    page = visit(project)
    first = order(page)
    choose(page, "Order", "time")
    choose(page, "Camera", "meadow/cam-01")
    events, heading = order(page), page.locator(".heading")
    press(page, "ArrowRight", "Space", "ArrowDown")
    expect(heading).to_contain_text(tiles(page).nth(2).locator("figcaption > small").text_content())
    shown = heading.text_content()
    page.reload()
    expect(heading).to_have_text(shown)
    page.get_by_text("Audit", exact=True).click()
    page.reload()
    expect(page.get_by_text("Draw a sample")).to_be_visible()
    page.go_back()
    expect(heading).to_have_text(shown)
    page.go_back()
    expect(heading).to_be_hidden()
    assert order(page) == events
    page.go_back()
    expect(page.get_by_label("Camera")).to_have_value("")
    expect(page.get_by_label("Order")).to_have_value("time")
    page.go_back()
    expect(page.get_by_label("Order")).to_have_value("target")
    expect(tiles(page).first).to_have_attribute("data-event", first[0])


def test_a_late_answer_does_not_undo_back(visit, project):
    page = visit(project)
    late_answer = """async () => {
      const { writeAddress } = await import("./address.js");
      location.hash = "#events?order=time";
      writeAddress("events", { order: "uncertain" });
    }"""
    page.evaluate(late_answer)
    expect(page.get_by_label("Order")).to_have_value("time")


def test_a_video_looks_like_one_and_plays(visit, project):
    page = visit(project)
    video = tiles(page).filter(has_text="▶ video")
    expect(video).to_have_count(1)
    video.dblclick()
    time, canvas = page.locator(".player .time"), page.locator("#viewer canvas")
    expect(canvas).to_be_visible()
    first = canvas.evaluate("canvas => canvas.toDataURL()")
    expect(time).to_have_text("0:01.8 / 0:02.0")  # its last frame, which the run did not sample
    assert canvas.evaluate("canvas => canvas.toDataURL()") != first
    page.get_by_label("Place in the video").fill("0.75")
    expect(time).to_have_text("0:00.8 / 0:02.0")
    press(page, "Enter", "p")
    expect(page.locator(".player button")).to_have_text("Pause")
    press(page, "ArrowRight")
    expect(canvas).to_be_hidden()


def test_only_the_catalogs_videos_are_played(client):
    found = client.post("/api/page", json={"search": {}, "skip": []}).json()["tiles"]
    files = {tile["has_video"]: tile["frame"]["file_id"] for tile in found}
    assert len(client.get(f"/pictures/{files[True]}/video").json()["frames"]) == 8
    assert "not a video" in client.get(f"/pictures/{files[False]}/video").json()["error"]
    assert "no such file" in client.get("/pictures/9999/video").json()["error"]
    for start in ("-1", "nan", "1e300"):
        assert client.get(f"/pictures/{files[True]}/video?start_seconds={start}").status_code == 400


def test_a_resting_flag_shows_is_removed_and_needs_a_frame_that_can_be_seen(visit, project):
    page = visit(project)
    tiles(page)
    page.route("**/pictures/**", lambda route: route.fulfill(status=404, json={"error": "Gone."}))
    page.get_by_text("Backgrounds").click()
    expect(tiles(page).first).to_contain_text("Gone.")
    press(page, "r")
    expect(page.locator("#toast")).to_contain_text("Nothing was flagged")
    page.unroute("**/pictures/**")
    page.reload()
    flags = page.locator(".flags p")
    expect(tiles(page).first.locator("img")).not_to_have_js_property("naturalWidth", 0)
    expect(flags).to_have_count(0)
    press(page, "r")
    expect(flags).to_contain_text("meadow/cam-01")
    expect(tiles(page).first).to_contain_text("resting")
    flags.get_by_text("Remove").click()
    expect(flags).to_have_count(0)
    expect(tiles(page).first).not_to_contain_text("resting")
    press(page, "z")
    expect(flags).to_have_count(1)


_COLOURS = """() => [...document.querySelectorAll("body *")]
  .filter((each) => each.checkVisibility() && !each.closest(".picture, :disabled, option"))
  .filter((each) => [...each.childNodes].some((node) => node.nodeType === 3 && node.data.trim()))
  .map((each) => {
    let under = each;
    const ground = () => getComputedStyle(under).backgroundColor;
    while (ground() === "rgba(0, 0, 0, 0)") under = under.parentElement;
    return [each.textContent, getComputedStyle(each).color, ground()];
  })"""


def luminance(colour):
    """As WCAG 2 defines it."""
    shares = [int(value) / 255 for value in re.findall(r"\d+", colour)[:3]]
    red, green, blue = (v / 12.92 if v < 0.04 else ((v + 0.055) / 1.055) ** 2.4 for v in shares)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_text_can_be_read_in_both_themes(visit, project, theme):
    page = visit(project)
    page.emulate_media(color_scheme=theme)
    tiles(page)
    press(page, "1", "e", "x", "Space")
    saved(page)
    press(page, "c")
    ground = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (luminance(ground) < 0.1) == (theme == "dark")
    for text, ink, ground in page.evaluate(_COLOURS):
        dim, bright = sorted([luminance(ink), luminance(ground)])
        assert (bright + 0.05) / (dim + 0.05) >= 4.5, text
