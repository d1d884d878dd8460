"""From the first screen to labelling, at 1366 x 768: by mouse alone, and by keyboard alone."""

import os
import shutil
from functools import partial

import pytest
from playwright.sync_api import expect

from tests.web.slow_run import run_in_two_goes
from wildsift.project import list_labels

expect.set_options(timeout=30_000)

# What is cut off at the side, and the least contrast of any text with what lies behind it.
LOOKS = """() => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((v) => (v / 255) ** 2.2)
    .reduce((sum, v, at) => sum + v * [0.2126, 0.7152, 0.0722][at], 0.05);
  const behind = (e) => getComputedStyle(e).backgroundColor.startsWith("rgba")
    ? behind(e.parentElement) : getComputedStyle(e).backgroundColor;
  const texts = [...document.querySelectorAll("body *")].filter((e) => e.checkVisibility()
    && !e.closest(".tile, #preview, .sheet") && [...e.childNodes].some((n) => n.data?.trim()));
  const ratios = texts.map((e) => light(getComputedStyle(e).color) / light(behind(e)));
  const outside = texts.filter((e) => e.getBoundingClientRect().right > innerWidth);
  return [outside.map((e) => e.textContent), Math.min(...ratios.map((r) => Math.max(r, 1 / r)))];
}"""


def assert_legible(page):
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        outside, contrast = page.evaluate(LOOKS)
        assert (outside, contrast >= 4.5) == ([], True), (scheme, contrast)


@pytest.fixture
def card(practice, home):
    """One burst with a cat in it, two levels down in Pictures."""
    folder = home / "Pictures/Jura/spring"
    (folder / "ridge").mkdir(parents=True)
    cat = next(file for file, name in sorted(practice[1].items()) if name == "cat")
    shutil.copy(practice[0] / cat, folder / "ridge")
    return folder


def test_five_clicks_at_most_lead_from_the_first_screen_to_a_label(visit, card, home):
    page, clicks = visit(None), []

    def click(name):
        clicks.append(name)
        page.get_by_role("button", name=name).first.click()

    expect(page.locator("#recent")).to_contain_text("None yet")
    assert_legible(page)
    click("Camera traps")
    expect(page.locator(".entry")).to_contain_text("1 photo")
    assert_legible(page)
    click("Jura")
    click("Choose spring")
    expect(page.locator("#next")).to_contain_text("Press Start")
    assert_legible(page)
    click("Start")
    expect(page.locator(".tile img")).to_have_js_property("complete", True, timeout=180_000)
    page.locator("#species button", has_text="empty").click()
    expect(page.locator("#saved")).to_have_text("Saved")
    assert len(clicks) + 1 <= 5

    project = home / "wildsift-projects/spring"
    assert [each.name for each in list_labels(project)] == ["empty"]
    assert len(list(card.rglob("*"))) == 2
    assert os.name == "nt" or project.stat().st_mode & 0o077 == 0
    expect(page.locator("#job")).to_be_hidden(timeout=180_000)
    expect(page.locator("#partial")).to_be_hidden()
    page.locator("#tabs a", has_text="Run").click()
    expect(page.locator("#view")).to_contain_text("1 new file sifted.")
    assert_legible(page)
    page.get_by_role("link", name="wildsift").click()
    expect(page.locator(".project")).to_contain_text("Camera traps · 1 file")
    assert_legible(page)
    click("Quit")
    expect(page.get_by_role("heading", name="wildsift has quit")).to_be_visible()
    assert ",person," in (project / "results.csv").read_text("utf-8")


def tab_to(page, target, key="Tab"):
    """The focus must show at every stop on the way."""
    expect(target).to_be_visible()
    for _ in range(60):
        if target.evaluate("(element) => element === document.activeElement"):
            return
        page.keyboard.press(key)
        outline = "document.hasFocus() && getComputedStyle(document.activeElement).outlineStyle"
        assert page.evaluate("document.activeElement === document.body") or (
            page.evaluate(outline) != "none"
        )
    raise AssertionError(f"{key} does not reach {target}")


def test_the_keyboard_alone_names_species_stops_resumes_and_labels(
    visit, card, home, sifted, monkeypatch
):
    monkeypatch.setattr("wildsift.web.running.run", partial(run_in_two_goes, sifted))
    page = visit(None, color_scheme="dark")
    keyboard = page.keyboard

    def press(name, role="button", key="Tab"):
        tab_to(page, page.get_by_role(role, name=name).first, key)
        keyboard.press("Enter")

    for name in ("Camera traps", "Jura", "Choose spring"):
        press(name)
    expect(page.get_by_role("button", name="Start")).to_be_focused()
    tab_to(page, page.get_by_label("In your study"))
    keyboard.type("lynx, badgre")
    press("Use badger")
    expect(page.get_by_label("In your study")).to_have_value("lynx, badger")
    press("Start", key="Shift+Tab")
    expect(page.locator(".job")).to_contain_text("30 of 120")
    assert_legible(page)
    press("Stop")
    press("Start")

    expect(page.locator(".tile img").first).to_have_js_property("complete", True)
    project = home / "wildsift-projects/spring"
    assert (project / "asked").read_text() == "spring None ['lynx', 'badger']"
    expect(page.locator("#partial")).to_be_visible()
    expect(page.locator("#job")).to_have_text("Sifting · 25%")
    assert_legible(page)
    tab_to(page, page.get_by_label("Camera"))
    keyboard.press("e")
    keyboard.press("Escape")
    keyboard.press("e")
    expect(page.locator("#saved")).to_have_text("Saved")
    expect(page.locator(".tile .label")).to_have_count(1)
    press("Quit", key="Shift+Tab")
    expect(page.locator("#prompt")).to_contain_text("is under way")
    tab_to(page, page.locator("#prompt .main"))
    keyboard.press("Enter")
    expect(page.get_by_role("heading", name="wildsift has quit")).to_be_visible()
