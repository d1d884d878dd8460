"""Stations, a sample, the answers and the exports: by mouse alone, and by keyboard alone."""

import csv
import json
import re

import pytest
from playwright.sync_api import expect

from tests.study import Study, save_burst
from tests.web.test_browser_app import assert_legible, tab_to
from wildsift import project as ws
from wildsift.catalog import placements
from wildsift.catalog.database import open_catalog

expect.set_options(timeout=30_000)

PASTE = """(text) => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  const options = { clipboardData, bubbles: true, cancelable: true };
  document.activeElement.dispatchEvent(new ClipboardEvent("paste", options));
}"""


@pytest.fixture(autouse=True)
def jobs_in_this_process(monkeypatch):
    class Worker:
        def __call__(self, job, progress):
            return job(progress=progress) if progress else job()

        def close(self, grace_seconds):
            pass

    monkeypatch.setattr("wildsift.web.jobs.Worker", Worker)


@pytest.fixture
def study(tmp_path, home):
    """The camera `north` has bobcats on the 1st, 2nd and 3rd of March 2024."""
    return Study.make(tmp_path)


def stored(study):
    with open_catalog(study.project) as catalog:
        return {row.station: row for row in placements.stored(catalog)}


def cell(page, name):
    return page.get_by_label(name, exact=True).last


def test_the_mouse_alone_goes_from_a_sheet_to_an_export(visit, study, home, monkeypatch):
    shown = []
    monkeypatch.setattr("typer.launch", shown.append)
    sheet = "station,folder,start,end,habitat\n<b>Ridge</b>,north,2024-03-01,2024-03-21,fen\n"
    (home / "Pictures/cameras.csv").write_text(sheet + "far,,2024-03-01,2024-03-09,fen\n")
    (home / "Pictures/labels.csv").write_text("file,label\nnorth/01a.jpg,<i>lynx</i>\n")
    page = visit(study.project)

    def press(*names, role="button"):
        for name in names:
            page.get_by_role(role, name=name).last.click()

    press("Answers", role="link")
    expect(page.locator(".gap").last).to_contain_text("no sheet of stations")
    press("Go to Stations", role="link")
    expect(cell(page, "Start of north")).to_have_attribute("placeholder", "2024-03-01 01:00")
    expect(page.get_by_role("button", name="Save")).to_be_disabled()
    press("Load a sheet", "cameras.csv", re.compile("^Load$"))
    expect(page.locator("#toast")).to_contain_text("Loaded 2 stations")
    press("No folder was found for far")
    expect(cell(page, "Folder of far")).to_be_focused()
    assert_legible(page)
    press("Delete row", "Save")
    expect(page.locator("#toast")).to_contain_text("The stations are saved")
    assert list(stored(study)) == ["<b>Ridge</b>"]
    with page.expect_download() as download:
        press("Download")
    assert download.value.path().read_bytes().startswith(b"PK")

    press("Answers", role="link")
    press("Make the answers")
    expect(page.locator(".study .figure")).to_contain_text(["1", "20", "0", "0", "3unverified"])
    expect(page.locator("#next")).to_contain_text("Label the events")
    press("Export", role="link")
    press("Choose a file", "labels.csv")
    expect(page.locator(".outcome")).to_contain_text("1files newly labelled")
    assert ws.list_labels(study.project) == []
    press("Import them")
    expect(page.locator(".outcome")).to_contain_text("Imported labels.csv")
    expect(page.locator("#next")).to_contain_text("Check a random sample")
    page.locator("#next a").click()
    press("Draw a sample", "OK")
    expect(page.locator(".tile")).to_have_count(2)
    assert_legible(page)
    for count in (1, 2):
        page.locator("#species button", has_text="Empty").click()
        expect(page.locator(".figure").first).to_contain_text(f"{count} / 2")

    press("Answers", role="link")
    expect(page.get_by_text("out of date")).to_be_visible()
    press("Make them again")
    rate = ["<i>lynx</i>", "1", "100%", "1 of 1", "5.0"]  # one event in twenty days
    expect(page.locator(".answers-table td")).to_contain_text(rate)
    expect(page.get_by_text("out of date")).to_be_hidden()
    expect(page.get_by_alt_text("Detection rates")).not_to_have_js_property("naturalWidth", 0)
    assert_legible(page)
    with page.expect_download() as download:
        press("effort.csv", role="link")
    assert b"<b>Ridge</b>" in download.value.path().read_bytes()
    with page.expect_popup() as report:
        press("Open the run's report", role="link")
    expect(report.value.locator("body")).to_have_css("max-width", "1240px")
    report.value.close()

    page.locator("#next a").click()
    press("Your labels", role="radio")
    press("Change", "Choose this folder", "Export", "Show in folder")
    with page.expect_download() as download:
        press("Download", role="link")
    (written,) = (home / "Pictures").glob("labels-*.xlsx")
    assert (download.value.path().read_bytes(), shown) == (
        written.read_bytes(),
        [str(written.parent)],
    )
    assert_legible(page)
    press("Undo this import")
    expect(page.locator("#toast")).to_contain_text("Undid import")
    assert {each.name for each in ws.list_labels(study.project)} == {"empty"}


def test_the_keyboard_alone_goes_from_the_stations_to_a_package(visit, study):
    page = visit(study.project, color_scheme="dark")
    keyboard = page.keyboard

    def press(name, role="button", key="Tab"):
        tab_to(page, page.get_by_role(role, name=name).last, key)
        keyboard.press("Enter")

    press("Stations", "link")
    tab_to(page, cell(page, "Start of north"))
    for text in ("2024-03-01", "2024-03-02", "45.16", "14.21", "Europe/Zagreb"):
        keyboard.type(text)
        keyboard.press("Tab")
    expect(cell(page, "End of north")).to_have_class("has-warning")
    expect(page.locator(".lines path.stray")).not_to_have_attribute("d", "")
    press("Another visit")
    keyboard.type("2024-03-11 noonish")
    keyboard.press("Control+s")
    expect(page.locator(".about-cell")).to_contain_text("is not a whole date")
    assert stored(study) == {}
    keyboard.type("2024-03-11")
    keyboard.press("Control+s")
    expect(page.locator("#toast")).to_contain_text("The stations are saved")

    press("Audit", "link", "Shift+Tab")
    expect(page.get_by_role("heading", name="Check a sample")).to_be_visible()
    assert_legible(page)
    press("Draw a sample")
    keyboard.press("Enter")
    expect(page.locator(".tile")).to_have_count(3)
    for count in (1, 2, 3):
        keyboard.press("s")
        keyboard.type("lynx\n")
        expect(page.locator(".figure").first).to_contain_text(f"{count} / 3")
    press("Go on to the answers", "link", "Shift+Tab")
    tab_to(page, page.get_by_label("Days in an occasion"))
    keyboard.type("2\n")
    expect(page.locator(".answers-table td")).to_contain_text(["lynx", "3", "30.0"])
    history = (study.project / "answers/history.csv").read_text().splitlines()
    assert history[1].startswith("lynx,north,1,1,0,0,0")

    press("Export", "link", "Shift+Tab")
    tab_to(page, page.get_by_role("radio", name="Excel workbook"))
    for _ in range(3):
        keyboard.press("ArrowDown")
    tab_to(page, page.get_by_label("Cameras were placed"))
    keyboard.press("ArrowDown")
    keyboard.press("Tab")
    keyboard.type("Field station")
    tab_to(page, page.get_by_label("lynx"))
    keyboard.press("Space")
    press("Export")
    expect(page.locator(".done")).to_contain_text("Wrote camtrap-dp")
    assert_legible(page)
    (package,) = (study.project / "exports").iterdir()
    described = json.loads((package / "datapackage.json").read_text())
    assert described["project"]["samplingDesign"] == "systematicRandom"
    rows = csv.DictReader((package / "deployments.csv").read_text().splitlines())
    assert [float(row["latitude"]) for row in rows] == [45.2, 45.2]


def test_pasted_rows_find_their_cameras_and_no_typing_is_lost(visit, study):
    save_burst(study.card, "south", 5)
    study.add_card([4])
    page = visit(study.project)
    page.get_by_role("link", name="Stations").first.click()
    cell(page, "Start of north").click()
    lines = ["Site\tSetup_date\tRetrieval_date\tbait", 'South\t04.03.2024\t14.03.2024\t"fish\noil"']
    page.evaluate(PASTE, "\r\n".join([*lines, "North\t01.03.2024\t13.03.2024\t=none", ""]))
    expect(cell(page, "Folder of South")).to_have_value("south")
    page.get_by_role("link", name="Answers").first.click()
    expect(page.locator(".gap").last).to_contain_text("edits to the stations are not saved")
    page.go_back()
    page.reload()
    expect(cell(page, "bait of South")).to_have_value("fish oil")

    with open_catalog(study.project, job=True):  # as a run in a terminal does
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("alert").last).to_contain_text("What you typed is kept")
    with page.expect_popup() as opened:
        page.evaluate("open(location.href)")
    other = opened.value
    cell(other, "Latitude of North").fill("45")
    cell(other, "Longitude of North").fill("14")
    expect(cell(page, "Longitude of North")).to_have_value("14")
    other.close()

    (study.project / "sheet.csv").write_text("station,start,end\nfar,2024-03-01,2024-03-09\n")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#toast")).to_contain_text("The stations are saved")
    cell(page, "End of North").fill("2024-03-20")
    ws.import_deployments(study.project / "sheet.csv", study.project)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert").last).to_contain_text("Your edits are laid over it")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    assert {name: (row.ends_at, row.latitude) for name, row in stored(study).items()} == {
        "far": ("2024-03-09", None),
        "North": ("2024-03-20", 45),
        "South": ("2024-03-14", None),
    }


def test_unsaved_stations_are_named_before_an_export_and_before_quitting(visit, study):
    page = visit(study.project)
    page.get_by_role("link", name="Stations").first.click()
    cell(page, "Start of north").fill("2024-03-01")
    assert page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")
    page.get_by_role("link", name="Export").click()
    expect(page.locator(".order .gap:visible")).to_contain_text("stations are not saved")
    expect(page.locator("#next")).to_contain_text("Save the stations")
    page.get_by_role("button", name="Quit").click()
    expect(page.locator("#prompt")).to_contain_text("stations are not saved")
    page.locator("#prompt .main").click()
    expect(page.locator("h2")).to_have_text("wildsift has quit")
    expect(page.locator(".lead")).not_to_contain_text("Your work is saved")


def test_the_runs_notes_go_when_the_stations_mend_them(visit, study):
    sheet = study.project / "sheet.csv"
    sheet.write_text("station,start,end\nnorth,2024-02-01,2024-03-02\n")
    ws.import_deployments(sheet, study.project)
    page = visit(study.project)
    page.locator("#tabs a", has_text="Run").click()
    expect(page.locator(".remarks")).to_contain_text("outside its working dates")
    assert_legible(page)
    page.get_by_role("link", name="Go to Stations").click()
    expect(page.locator("#tabs .badge")).to_have_text("1")
    cell(page, "End of north").fill("2024-03-09")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#tabs .badge")).to_have_count(0)


def test_the_answers_say_what_they_lack_and_count_no_person_as_a_species(visit, study):
    study.label(1, "lynx")
    study.label(2, "person")
    page = visit(study.project)
    page.locator("#tabs a", has_text="Answers").click()
    page.get_by_role("button", name="Make the answers").click()
    expect(page.locator(".study .figure").nth(2)).to_have_text("1species")
    expect(page.locator(".gap").last).to_contain_text("With 1 event unverified")
    expect(page.locator(".answers-table td sup")).to_have_text(["a", "a"])
    expect(page.locator(".caveats p")).to_have_count(1)


def test_the_queue_follows_a_corrected_clock_a_new_card_and_a_moved_folder(visit, study):
    page = visit(study.project)
    expect(page.locator(".tile")).to_have_count(3)
    page.locator("#tabs a", has_text="Stations").click()
    cell(page, "Clock shift of north").fill("+1y")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#toast")).to_contain_text("The stations are saved")
    page.locator("#tabs a", has_text="Events").click()
    expect(page.locator(".tile")).to_contain_text(["2025-03"] * 3)
    page.locator("#tabs a", has_text="Run").click()
    study.add_card([4])
    expect(page.locator("#totals")).to_contain_text("4 to review")
    page.locator("#tabs a", has_text="Events").click()
    expect(page.locator(".tile")).to_have_count(4)
    study.card.rename(study.card.with_name("moved"))
    expect(page.locator("#next")).to_contain_text("The photos are elsewhere")


def test_coats_are_compared_from_the_individuals_view(visit, study, monkeypatch):
    def identify(project, species):
        return [ws.Identified(species, 0, 0, 3, 0, 0, 0, ["A note."])]

    monkeypatch.setattr("wildsift.web.individuals.identify", identify)
    page = visit(study.project)
    page.get_by_role("link", name="Individuals").click()
    page.get_by_role("button", name="Compare coats").click()
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.locator(".comparing")).to_contain_text("coats of bobcat: 3 events to name. A note.")
    assert_legible(page)
