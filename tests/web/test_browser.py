"""The review page in real Chromium."""

import re
import shutil

from playwright.sync_api import expect

from tests.trap_cards import rows
from wildsift.catalog import files, settings
from wildsift.catalog.database import open_catalog
from wildsift.results.table import read_results
from wildsift.review.audit import read_audit

expect.set_options(timeout=30_000)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def answer(page, key, text):
    press(page, key)
    page.locator("#prompt input").first.fill(text)
    press(page, "Enter")


def tiles(page):
    expect(page.locator(".tile.cursor")).to_be_visible()
    return page.locator(".tile")


def choose(page, label, value):
    """Pick from a menu, and wait for the tiles that replace the old ones."""
    old = tiles(page).first.element_handle()
    page.get_by_label(label).select_option(value)
    old.wait_for_element_state("hidden")


def order(page):
    return tiles(page).evaluate_all("tiles => tiles.map(tile => tile.dataset.event)")


def said(project):
    """People's labels on disk, by event."""
    return {row.event: row.label for row in read_results(project) if row.label_source == "person"}


def test_keys_label_count_and_undo_and_a_reload_keeps_the_place(visit, project):
    page = visit(project)
    events, labels = order(page), page.locator(".tile .label")
    press(page, "Enter", "e")
    answer(page, "s", "Red <b>Fox")
    expect(labels).to_have_text(["cat", "empty", "red <b>fox"])
    assert said(project) == dict(zip(events, ["cat", "empty", "red <b>fox"], strict=False))

    expect(page.locator("#species")).to_contain_text("2red <b>fox")
    press(page, "Shift+ArrowRight", "2", "ArrowLeft", "Shift+Digit1")
    answer(page, "c", "3")
    five = ["cat", "empty", "red <b>fox", "red <b>fox", "red <b>fox, cat \xd7 3"]
    expect(labels).to_have_text(five)

    page.reload()
    expect(labels).to_have_text(five)
    expect(tiles(page).nth(4)).to_have_class("tile cursor")
    assert order(page) == events
    press(page, "z", "z", "z", "Control+z")
    expect(labels).to_have_text(["cat", "empty"])
    assert said(project) == {events[0]: "cat", events[1]: "empty"}


def test_the_studys_species_have_the_digits_that_no_label_needs(visit, project):
    names = ["Roe Deer", "cat", *(f"beast {letter}" for letter in "abcdefgh")]
    with open_catalog(project) as catalog, catalog:
        settings.NEXT_CHOICES.set(catalog, settings.NO_CHOICES | {"species": names})
    page = visit(project)
    tiles(page)
    keys = page.locator("#species")
    expect(keys).to_contain_text(re.compile("1cat.*2roe deer.*8beast f.*9beast g"))
    press(page, "2")
    answer(page, "s", "beast h")
    expect(page.locator(".tile .label")).to_have_text(["roe deer", "beast h"])
    expect(keys).to_contain_text(re.compile("1cat.*2roe deer.*8beast f.*9beast h"))


def test_a_label_that_did_not_reach_the_disk_is_not_shown_as_saved(visit, project):
    page = visit(project)
    tiles(page)
    page.route("**/api/labels", lambda route: route.abort())
    press(page, "1")
    expect(tiles(page).first).to_contain_text("not saved")
    expect(page.locator("#saved")).to_have_text("Not saved")
    assert not said(project)


def test_a_second_tab_overwrites_only_what_it_has_shown(visit, project):
    first, second = visit(project), visit(project)
    event = order(first)[0]
    tiles(second)
    press(first, "1")
    expect(first.locator("#saved")).to_have_text("Saved")
    press(second, "e")
    expect(second.locator("#toast")).to_contain_text("labelled elsewhere")
    expect(second.locator(".tile .label")).to_have_text(["cat"])
    assert said(project) == {event: "cat"}
    press(second, "e")
    expect(second.locator(".tile .label")).to_have_text(["empty"])


def test_pages_turn_filters_apply_and_the_event_view_flips_zooms_and_labels(visit, project):
    page = visit(project)
    choose(page, "Show", "all")
    expect(tiles(page)).to_have_count(18)
    expect(tiles(page).last).to_be_in_viewport(ratio=0.9)
    first = order(page)
    press(page, "n")
    expect(page.locator(".pager")).to_contain_text("Page 2")
    assert not set(first) & set(order(page))
    choose(page, "Camera", "meadow/cam-01")
    expect(tiles(page)).to_have_count(16)

    press(page, "Space")
    heading, sheet = page.locator(".heading"), page.locator("#viewer .sheet")
    expect(page.locator(".region").first).to_be_visible()
    shown, width = heading.text_content(), sheet.bounding_box()["width"]
    press(page, "ArrowRight", "+", "b", "o")
    expect(heading).not_to_have_text(shown)
    expect(sheet.locator("img")).to_have_css("filter", re.compile("brighten"))
    expect(page.locator(".region")).to_have_count(0)
    assert round(sheet.bounding_box()["width"] / width) == 2
    press(page, "t", "1")
    expect(page.locator(".history")).to_contain_text("cat (1 file, review")


def use_for_verdicts(page):
    page.locator("#model").get_by_text("Use for verdicts").click(timeout=120_000)
    expect(page.locator(".proposal")).to_contain_text("The evidence is thin", timeout=120_000)
    page.locator("#prompt .main").click()
    expect(page.locator("#model .applied button")).to_be_enabled(timeout=120_000)
    expect(page.locator("#saved")).to_have_text("Saved", timeout=120_000)
    expect(page.locator(".applied")).to_be_visible()


def test_retraining_reorders_the_next_page_and_not_this_one(visit, project, practice):
    page = visit(project, learn=True)
    choose(page, "Verdict", "all")
    events, truth = order(page), {}
    for row in read_results(project):
        if row.file in practice[1] and truth.get(row.event, "empty") == "empty":
            truth[row.event] = practice[1][row.file]
    last_horse = [event for event in events if truth[event] == "horse"][-1]
    for event in events[:-1]:
        answer(page, "s", truth[event]) if event != last_horse else press(page, "ArrowRight")
    expect(page.locator(".validation")).to_contain_text("horse", timeout=240_000)
    assert order(page) == events
    expect(tiles(page).last).to_have_class("tile cursor")
    cats = sum(truth[event] == "cat" for event in events[:-1])
    expect(page.locator(".yields span")).to_have_text([str(cats)])

    expect(page.locator(".activity")).to_have_count(0, timeout=120_000)
    earlier = list(read_results(project))
    use_for_verdicts(page)
    assert list(read_results(project)) != earlier
    page.keyboard.press("z")
    expect(page.locator(".applied")).to_be_hidden(timeout=120_000)
    assert list(read_results(project)) == earlier
    use_for_verdicts(page)
    choose(page, "Target", "horse")
    expect(tiles(page).first).to_contain_text("horse?")
    assert truth[order(page)[0]] == "horse"
    written = [row for row in rows(project / "results.csv") if row["event"] == last_horse]
    assert ("horse", "model") in {(row["label"], row["label_source"]) for row in written}
    press(page, "f")
    expect(page.get_by_label("Order")).to_have_value("similar")

    page.get_by_role("link", name="Species").click()
    page.locator(".species-list tr", has_text="horse").get_by_text("Rename or merge").click()
    page.keyboard.type("pony\n")
    expect(page.locator("#toast")).to_contain_text("horse is now pony")
    names = {(row.label, row.label_source) for row in read_results(project)}
    assert ("pony", "model") in names
    assert not [name for name, _ in names if name == "horse"]


def test_the_audit_shows_the_miss_rate_and_a_resting_animal_recalls_events(visit, project):
    page = visit(project)
    page.get_by_text("Audit", exact=True).click()
    page.get_by_text("Draw a sample").click()
    page.locator("#prompt select").select_option("empty")
    page.locator("#prompt input").fill("5")
    press(page, "Enter")
    expect(tiles(page)).to_have_count(5)
    press(page, "1", "Control+a", "e")
    figures = page.locator(".figure")
    expect(figures.first).to_contain_text("5 / 5")
    low, high = read_audit(project).misses.rate_interval
    expect(figures.nth(1)).to_have_text(f"20.0%missed; 95% interval {low:.1%} to {high:.1%}")

    page.get_by_text("Check more").click()
    press(page, "2", "Enter")
    expect(figures.first).to_contain_text("5 / 7")
    cats = read_audit(project).estimates[0]
    expect(page.locator(".estimates tr").nth(1)).to_contain_text(f"{cats.low} to {cats.high}")
    expect(page.locator(".finds button")).to_have_text("catset aside")
    page.get_by_text("Mend histories").click()
    expect(page.locator(".intro")).to_contain_text("could change a detection history")
    expect(page.locator(".guess")).to_have_count(0)

    page.get_by_text("Backgrounds").click()
    expect(tiles(page)).to_have_count(16)
    press(page, "Control+a", "r")
    expect(page.locator("#toast")).to_contain_text("went back to review")
    meadow = [row for row in read_results(project) if row.camera == "meadow/cam-01"]
    assert {row.label_source for row in meadow if row.verdict == "empty"} <= {"person"}


def test_a_repeated_false_trigger_is_dismissed_at_once_but_not_the_animals(visit, project):
    with open_catalog(project) as catalog, catalog:
        catalog.execute("UPDATE predictions SET verdict = 'unsure' WHERE verdict = 'empty'")
        catalog.execute("UPDATE boxes SET x_min = 0, y_min = 0, x_max = 50, y_max = 50")
    page = visit(project)
    choose(page, "Verdict", "unsure")
    choose(page, "Camera", "meadow/cam-01")
    quiet = order(page)
    press(page, "d")
    expect(page.locator(".intro")).to_contain_text("16 events of meadow/cam-01")
    press(page, "e")
    expect(page.locator("#saved")).to_have_text("Saved")
    assert len(quiet) == 12  # the others are two cats, which are guessed, and two horses
    assert said(project) == dict.fromkeys(quiet, "empty")


def test_labelling_goes_on_from_cached_pictures_without_the_drive(visit, project, practice):
    drive = shutil.copytree(practice[0], project.parent / "drive")
    with open_catalog(project) as catalog, catalog:
        files.set_root(catalog, drive)
    page = visit(project)
    event = order(page)[0]
    page.wait_for_load_state("networkidle")
    drive.rename(drive.with_name("unplugged"))

    page = visit(project)
    expect(page.locator("#banner")).to_contain_text("plug their drive in")
    expect(tiles(page).first.locator("img")).not_to_have_js_property("naturalWidth", 0)
    press(page, "1")
    expect(page.locator("#saved")).to_have_text("Saved")
    choose(page, "Verdict", "empty")
    expect(tiles(page).first).to_contain_text("cannot be read")
    press(page, "e")
    expect(page.locator("#toast")).to_contain_text("no picture showing")
    assert said(project) == {event: "cat"}
