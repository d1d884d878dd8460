"""The sheet of stations as the app edits it."""

import random
from dataclasses import replace
from datetime import timedelta

import pytest

from tests.simulated_study import SimulatedStudy, judge, species_in_name
from tests.study import Study
from wildsift import project as ws
from wildsift.catalog import placements
from wildsift.catalog.database import open_catalog
from wildsift.errors import WildsiftError
from wildsift.exchange.stations_sheet.drafts import Draft, Row
from wildsift.exchange.stations_sheet.job import check_sheet, save_sheet, write_draft
from wildsift.intake.grouping import regroup, store_layout, stored_layout


@pytest.fixture
def project(tmp_path):
    """The camera `north`, with photos on the 1st, 2nd and 3rd of March 2024."""
    return Study.make(tmp_path).project


def stored(project):
    with open_catalog(project) as catalog:
        return placements.stored(catalog)


def draft_of(project, *rows):
    return Draft(check_sheet(project).draft.stamp, [Row(cells) for cells in rows])


def edit(row, **cells):
    changed = row.cells | {name.replace("_", " "): cell for name, cell in cells.items()}
    row.cells = {heading: cell for heading, cell in changed.items() if cell}


def import_lines(project, *lines):
    (project / "sheet.csv").write_text("\n".join(lines), encoding="utf-8")
    ws.import_deployments(project / "sheet.csv", project)


def places(project):
    with open_catalog(project) as catalog:
        deployment = placements.stations(catalog).deployment
    results = ws.read_results(project)
    return [(row.file, deployment(row.deployment_id).station, row.captured_at) for row in results]


def test_the_photos_times_are_only_hints_and_stay_assumed(project):
    (suggestion,) = check_sheet(project).suggestions
    assert suggestion.cells == {"folder": "north", "station": "north"}
    assert suggestion.seen.hints == {"start": "2024-03-01 01:00", "end": "2024-03-03 03:01"}
    save_sheet(project, draft_of(project, suggestion.cells | suggestion.seen.hints))
    assert check_sheet(project).seen[0].dates_assumed
    with open_catalog(project) as catalog:
        assert placements.stations(catalog).assumed == ["north"]


@pytest.mark.parametrize("layout", ["one folder", "hardware"])
def test_an_imported_sheet_loses_nothing_to_an_edit(tmp_path, layout):
    study, project = SimulatedStudy(tmp_path / "cards", layout, 1), tmp_path / "project"
    study.work(12, outages=[0])
    study.move_camera(("S02", "A"))
    study.work(10, errors={0: timedelta(hours=-50)})
    judge(study.cards, project, species_in_name)
    ws.import_deployments(study.write_sheet(tmp_path / "sheet.csv", by_photo=True), project)
    before, placed = stored(project), places(project)
    draft = check_sheet(project).draft
    for row in draft.rows:
        edit(row, bait="fish")
    save_sheet(project, draft)
    assert stored(project) == [
        replace(row, covariates=row.covariates | {"bait": "fish"}) for row in before
    ]

    draft = check_sheet(project).draft
    for row in draft.rows:
        edit(row, station=f"New {row.cells['station']}")
    save_sheet(project, draft)
    assert places(project) == [(file, f"New {station}", time) for file, station, time in placed]
    effort = {each.station[4:]: each.camera_days for each in ws.write_answers(project).effort}
    assert effort == pytest.approx(study.camera_days())


def test_a_packages_rows_survive_an_edit(project, tmp_path):
    import_lines(
        project, "station,start,end,lat,lon,tz", "north,2024-03-01,2024-03-09,45,14,+01:00"
    )
    description = ws.Description("Study", ["Field station"], "targeted")
    ws.export("camtrap-dp", tmp_path / "package", project, description=description)
    ws.import_deployments(tmp_path / "package", project)
    (before,) = stored(project)
    draft = check_sheet(project).draft
    edit(draft.rows[0], latitude="46")
    save_sheet(project, draft)
    assert before.details
    assert stored(project) == [replace(before, latitude=46)]


def test_a_decimal_comma_in_one_row_leaves_the_others_numbers_alone(project):
    import_lines(project, "station,height", "north,2.375")
    draft = check_sheet(project).draft
    draft.rows.append(Row({"station": "far", "height": "1,5"}))
    save_sheet(project, draft)
    assert [row.covariates["height"] for row in stored(project)] == ["2.375", "1.5"]


def test_a_blank_cell_and_a_deleted_row_take_their_values_away(project):
    import_lines(
        project,
        "station,start,end,lat,lon,clock shift,habitat",
        "north,2024-03-01,2024-03-09,45,14,+1d,fen",
        "far,2024-03-01,2024-03-09,46,14,,beech",
    )
    draft = check_sheet(project).draft
    del draft.rows[1]
    edit(draft.rows[0], latitude="", longitude="", clock_shift="", habitat="")
    save_sheet(project, draft)
    (row,) = stored(project)
    assert (row.station, row.latitude, row.covariates) == ("north", None, {})
    assert min(time for _, _, time in places(project)) == "2024-03-01T01:00:00"


def test_a_folders_clock_shift_is_shown_and_holds_until_it_is_edited(project):
    import_lines(project, "station,start,end", "north,2024-03-01,2024-03-09")
    with open_catalog(project) as catalog, catalog:  # as `run --clock` does
        store_layout(catalog, layout := stored_layout(catalog).with_shifts({"north": "+1d"}))
        regroup(catalog, "card", layout)
    for cells, day in (({"habitat": "fen"}, "02"), ({"clock_shift": ""}, "01")):
        draft = check_sheet(project).draft
        assert draft.rows[0].cells["clock shift"] == "+1d"
        edit(draft.rows[0], **cells)
        save_sheet(project, draft)
        assert min(time for _, _, time in places(project)) == f"2024-03-{day}T01:00:00"


def test_each_fault_and_mismatch_is_at_its_cell_and_nothing_faulty_is_saved(project):
    dates = {"start": "2024-03-01", "end": "2024-03-02"}
    draft = draft_of(
        project,
        {"station": "a", "start": "01/02/2024", "time zone": "Mars"},
        {},
        {"station": "north", **dates},
        {"habitat": "fen"},
        {"station": "b", "latitude": "45", "clock shift": "soon"},
        {"station": "c", "clock shift": "soon", **dates},
        {"station": "c", **dates},
        {"station": "Total", **dates},
    )
    problems = check_sheet(project, draft).problems
    faults = {cell for each in problems if each.kind == "fault" for cell in each.cells}
    assert faults == {
        *((0, "start"), (0, "time zone"), (3, "station"), (4, "longitude")),
        *((5, "clock shift"), (6, "start"), (7, "station")),
    }
    (outside,) = (each for each in problems if "3 files of north" in each.text)
    assert outside.cells == [(2, "end")]
    with pytest.raises(WildsiftError, match=r"Row 1: Start '01/02/2024' may be day or month"):
        save_sheet(project, draft)
    assert stored(project) == []


def test_edits_are_laid_over_a_sheet_that_was_imported_meanwhile(project):
    header = "station,start,end"
    import_lines(project, header, "north,2024-03-01,2024-03-09", "far,2024-03-01,2024-03-09")
    draft = check_sheet(project).draft
    edit(draft.rows[0], habitat="fen")
    draft.removed.append(draft.rows.pop().was)
    draft.rows.append(Row({"station": "mine", "start": "2024-03-01", "end": "2024-03-05"}))
    import_lines(project, header, "north,2024-03-01,2024-03-20", "theirs,2024-03-01,2024-03-09")
    with pytest.raises(WildsiftError, match="changed elsewhere"):
        save_sheet(project, draft)
    save_sheet(project, check_sheet(project, draft).draft)
    assert [(row.station, row.ends_at, row.covariates) for row in stored(project)] == [
        ("north", "2024-03-20", {"habitat": "fen"}),
        ("mine", "2024-03-05", {}),
        ("theirs", "2024-03-09", {}),
    ]


def test_the_workbook_imports_as_the_draft_saves(project):
    cells = {
        "station": "=north",
        "folder": "north",
        "start": "2024-03-01 00:30",
        "end": "2024-03-09",
    }
    cells |= {"latitude": "-3.5", "longitude": "3.5 W", "time zone": "+01:00", "depth": "-2"}
    write_draft(draft := draft_of(project, cells), project / "stations.xlsx")
    save_sheet(project, draft)
    (saved,) = stored(project)
    save_sheet(project, draft_of(project))
    ws.import_deployments(project / "stations.xlsx", project)
    assert stored(project) == [saved]


def test_any_typing_gets_a_check_or_a_message(project):
    chance = random.Random(0)
    headings = [*Draft().headings, "camera", "true time", "camera time", "photo", "easting"]
    headings += ["northing", "utm zone", "clock zone", "Station", "start time", "zone", "files"]
    texts = ["north", "NA", "-", "2024-03-02", "0001-01-01", "9999-12-31", "1/2/24", "45", "1e999"]
    texts += ["+9000y", "-1y", "33T", "500000", "UTC+14", "<b>", "total", "station", "|", "12:00"]
    texts += ["2024-03-02T10:00+05:00", "01a.jpg", "0001-01-01 00:01", "9999-12-31 23:59"]
    stamp = draft_of(project).stamp
    for _ in range(40):
        rows = [
            Row(
                {"station": "north"} | {h: chance.choice(texts) for h in chance.sample(headings, 3)}
            )
            for _ in range(2)
        ]
        try:
            assert len(check_sheet(project, Draft(stamp, rows)).seen) == 2
        except WildsiftError as error:
            assert "columns named" in str(error)
