"""A sheet and the files of a study that did not go tidily."""

import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from tests.simulated_study import judge, save_photo
from tests.trap_cards import rows
from wildsift import project as ws
from wildsift.catalog import files, placements
from wildsift.catalog.database import open_catalog
from wildsift.cli import answers as answers_command
from wildsift.errors import WildsiftError
from wildsift.intake.ingest import ingested
from wildsift.results.station_map import station_map
from wildsift.results.timeline import timeline

STUDY = ws.Description(contributors=["A field station"], sampling_design="targeted")
TWO = """station,camera,start,end,clock shift
Hill,a,2024-03-01,2024-03-11,+1h
Vale,b,2024-03-01,2024-03-21,"""


class Field:
    def __init__(self, home):
        self.home, self.cards, self.project = home, home / "study/cards", home / "project"
        self.count = 0

    def shoot(self, *photos):
        """Each is a path, a time in March 2024 such as `05 10:00`, and perhaps a serial number."""
        for path, time, *serial in photos:
            self.count += 1
            taken_at = datetime.fromisoformat(time if "-" in time else f"2024-03-{time}")
            save_photo(self.cards / path, taken_at, *serial, seed=self.count)
        judge(self.cards, self.project, lambda path: "lynx")

    def run(self, folder=None, **options):
        with ingested(folder or self.cards, self.project, **options):
            pass

    def sheet(self, text, **options):
        (self.home / "sheet.csv").write_text(text)
        return " ".join(
            ws.import_deployments(self.home / "sheet.csv", self.project, **options).notes
        )

    def events(self):
        found = ws.write_answers(self.project).records()
        return [(each.station, each.captured_at[8:16].replace("T", " ")) for each in found]

    def effort(self):
        return {e.station: e[1:4] for e in ws.write_answers(self.project).effort}

    def ask(self, query):
        with open_catalog(self.project) as catalog:
            return query(catalog)


@pytest.fixture
def field(tmp_path):
    return Field(tmp_path)


def test_a_file_in_an_outage_is_told_from_files_after_the_end(field):
    field.shoot(("k/1.jpg", "05 10:00"), ("k/2.jpg", "22 10:00"), ("k/3.jpg", "23 10:00"))
    said = field.sheet(
        "camera,start,end,Problem1_from,Problem1_to\nk,2024-03-01,2024-03-21,2024-03-04,2024-03-06"
    )
    assert "1 file of k, from 2024-03-05 (k/1.jpg), is in an outage" in said
    assert "2 files of k, from 2024-03-22 (k/2.jpg) to 2024-03-23, are outside its working" in said


@pytest.fixture
def two(field):
    field.shoot(
        ("a/visit1/1.jpg", "05 10:00"), ("a/visit2/1.jpg", "09 10:00"), ("b/1.jpg", "07 10:00")
    )
    field.sheet(TWO)
    return field


EVENTS = [("Hill", "05 11:00"), ("Hill", "09 11:00"), ("Vale", "07 10:00")]


def test_a_renamed_folder_keeps_its_files_background_station_and_clock(two):
    def ids(catalog):
        return {(row["id"], row["deployment_id"]) for row in files.to_group(catalog)}

    before = two.ask(ids)
    two.run(clock_shifts={"b": "-1h"})
    for name in "ab":
        (two.cards / name).rename(two.cards / f"new {name}")
    two.run()
    assert two.ask(ids) == before
    assert two.events() == [*EVENTS[:2], ("Vale", "07 09:00")]
    assert two.sheet(TWO) == ""


def test_folders_that_swap_names_swap_stations(two):
    for old, new in ("ax", "ba", "xb"):
        (two.cards / old).rename(two.cards / new)
    judge(two.cards, two.project, lambda path: "lynx")
    assert two.events() == [("Hill", "07 11:00"), ("Vale", "05 10:00"), ("Vale", "09 10:00")]


def test_cameras_keep_their_names_when_the_parent_is_run(field):
    field.shoot(("a/1.jpg", "05 10:00"), ("1.jpg", "06 10:00"))
    before = field.events()
    field.run(field.cards.parent)
    assert field.events() == before == [("a", "05 10:00"), ("cards", "06 10:00")]


def test_copies_take_no_records_and_add_no_effort(field):
    field.shoot(("s/A/1.jpg", "05 10:00"))
    field.sheet("station,start,end\ns,2024-03-01,2024-03-11")
    for copy in ("cards/s/A - Copy", "cards/best", "backup/s/A"):
        shutil.copytree(field.cards / "s/A", field.cards.parent / copy)
    field.run(field.cards.parent)
    assert (field.events(), field.effort()) == ([("s", "05 10:00")], {"s": (1, 10, 10)})


def test_a_subfolder_on_another_drive_is_known_as_a_part(two):
    shutil.copytree(two.cards, two.home / "copy")
    shutil.rmtree(two.cards)
    two.run(two.home / "copy/b")
    assert (two.events(), two.ask(files.root)) == (EVENTS, (two.home / "copy").resolve())


def test_a_card_that_is_away_keeps_its_labels_until_it_is_forgotten(two):
    (two.home / "labels.csv").write_text("file,label\na/visit2/1.jpg,wolf")
    ws.import_labels(two.home / "labels.csv", two.project)
    shutil.rmtree(two.cards / "a/visit2")
    two.run()
    found = ws.write_answers(two.project)
    assert {rate.species: rate.events for rate in found.rates} == {"lynx": 2, "wolf": 1}
    assert "a/visit2" in found.mismatches[0]
    assert ws.export("folders", two.home / "sorted", two.project).counts.total() == 2
    with pytest.raises(WildsiftError, match="such as a/visit2"):
        two.run(forget=["b"])
    two.run(forget=["a"])
    assert two.events() == [EVENTS[0], EVENTS[2]]


def test_a_card_that_comes_back_elsewhere_counts_once(two):
    (two.cards / "a/visit2").rename(two.home / "away")
    two.run()
    shutil.copytree(two.home / "away", two.cards / "a/visit3", copy_function=shutil.copyfile)
    two.run()
    assert len(list(ws.read_results(two.project))) == 3


def test_a_station_without_photos_is_surveyed_until_its_name_proves_a_slip(two):
    notes = two.sheet(f"{TWO}\nFen,c,2024-03-01,2024-03-06,")
    assert "No folder was found for Fen/c" in notes
    assert ws.write_answers(two.project).history("lynx")["Fen"][0] == 0
    assert two.effort()["Fen"] == (1, 5, 5)
    assert "Dropped, with no photos and not in this sheet: Fen" in two.sheet(TWO)
    two.sheet("station,camera,start,end\nFen,c,2024-03-01,2024-03-06")
    two.shoot(("c/1.jpg", "03 10:00"))
    assert two.events() == [("Fen", "03 10:00"), *EVENTS]


@pytest.mark.parametrize(("cameras", "warns"), [(("K41", "K17"), False), ("21", True)])
def test_a_hardware_number_does_not_swap_stations(field, cameras, warns):
    field.shoot(("1/1.jpg", "05 10:00"), ("2/1.jpg", "06 10:00"))
    notes = field.sheet("Station,Camera\n1,{}\n2,{}".format(*cameras))
    assert field.events() == [("1", "05 10:00"), ("2", "06 10:00")]
    assert ("both name folders" in notes) == warns


def test_a_namesake_that_comes_later_takes_no_row(field):
    field.shoot(("north/cam1/1.jpg", "05 10:00"))
    field.sheet("camera,station\ncam1,Hill")
    field.shoot(("south/cam1/1.jpg", "06 10:00"))
    assert field.events() == [("Hill", "05 10:00"), ("south/cam1", "06 10:00")]


def test_a_camera_is_moved_at_noon_and_that_is_said(field):
    field.shoot(("k/1.jpg", "03 10:00"), ("k/2.jpg", "11 06:00"), ("k/3.jpg", "11 20:00"))
    notes = field.sheet(
        "camera,station,start,end\nk,Hill,2024-03-01,2024-03-11\nk,Vale,2024-03-11,2024-03-31"
    )
    assert field.events() == [("Hill", "03 10:00"), ("Hill", "11 06:00"), ("Vale", "11 20:00")]
    assert "noon" in notes


def test_a_replaced_camera_is_one_with_two_backgrounds(field):
    field.shoot(("k/1.jpg", "03 10:00", "X1"), ("k/2.jpg", "13 10:00", "X2"))
    assert field.sheet("camera,start,end\nk,2024-03-01,2024-03-21") == ""
    assert field.effort() == {"k": (1, 20, 20)}
    assert len(field.ask(files.deployments)) == 2


def test_two_cameras_in_one_folder_have_a_row_each(field):
    field.shoot(("k/1.jpg", "03 10:00"))
    assert (
        field.sheet(
            "station,camera,start,end\nk,K1,2024-03-01,2024-03-21\nk,K2,2024-03-01,2024-03-11"
        )
        == ""
    )
    assert field.effort() == {"k": (2, 30, 20)}


def test_files_that_fit_two_places_stop_every_table(field):
    field.shoot(("k/1.jpg", "08 10:00"))
    notes = field.sheet(
        "camera,station,start,end\nk,Hill,2024-03-01,2024-03-11\nk,Vale,2024-03-05,2024-03-31"
    )
    assert "k/1.jpg" in notes
    with pytest.raises(WildsiftError, match=r"k/1\.jpg, fit two rows"):
        ws.write_answers(field.project)
    with pytest.raises(WildsiftError, match="fit two rows"):
        ws.export("camtrapr", field.home / "r.csv", field.project)
    assert not (field.project / "answers").exists()


PERIODS = "camera,start,end\nk,2024-03-01,2024-03-11\nk,2024-03-11,2024-03-21"


@pytest.mark.parametrize(
    "correction",
    [
        "camera,start,end,clock shift\nk,2024-03-11,2024-03-21,+1 year",
        "camera,clock shift\nk/visit2,+1y",
        "folder,photo,true time\nk/visit2,1.jpg,2024-03-15 10:00",
        "camera,start,camera time,true time\nk,2024-03-11,2023-03-11 12:00,2024-03-11 12:00",
        {"k/visit2": "+1y"},
        {"visit2/1.jpg": "2024-03-15T10:00"},
    ],
)
def test_one_visits_clock_is_corrected_alone(field, correction):
    field.shoot(("k/visit1/1.jpg", "05 10:00"), ("k/visit2/1.jpg", "2023-03-15 10:00"))
    assert "outside its working dates" in field.sheet(PERIODS)
    field.sheet(correction) if isinstance(correction, str) else field.run(clock_shifts=correction)
    assert (field.events(), field.effort()) == (
        [("k", "05 10:00"), ("k", "15 10:00")],
        {"k": (1, 20, 20)},
    )


def test_the_sheet_from_the_files_parts_a_visit_with_a_wrong_year_and_is_not_overwritten(field):
    field.shoot(("k/visit1/1.jpg", "05 10:00:30"), ("k/visit2/1.jpg", "2023-03-15 00:00:10"))
    out = ws.export("deployments", field.home / "out.csv", field.project).out
    assert [(row["folder"], row["start"], row["end"]) for row in rows(out)] == [
        ("k/visit2", "2023-03-14 23:59:00", "2023-03-15 00:01:00"),
        ("k/visit1", "2024-03-05 10:00:00", "2024-03-05 10:01:00"),
    ]
    assert ws.import_deployments(out, field.project).notes == []
    out.write_bytes(out.read_bytes().replace(b",k,", b",Hill,"))
    with pytest.raises(WildsiftError, match="edited"):
        ws.export("deployments", out, field.project)


def test_a_covariate_that_is_typed_otherwise_on_a_later_visit_or_sheet_stays_one(two):
    two.sheet(
        "station,camera,start,end,habitat,height,bait\n"
        "Hill,a,2024-03-01,2024-03-07,Beech,12,fish\nHill,a,2024-03-07,2024-03-11,beech,12.0,egg"
    )
    two.sheet("station,Habitat\nVale,reeds")
    stations = two.ask(placements.stations).by_name
    assert stations["Hill"].covariates == {"habitat": "Beech", "height": "12", "bait": "fish; egg"}
    assert stations["Vale"].covariates == {"habitat": "reeds"}


def test_a_date_that_a_spreadsheet_shows_as_a_number_is_named(two):
    with pytest.raises(WildsiftError, match="line 2: start '45352' is a spreadsheet's number"):
        two.sheet("camera,start\na,45352")


def test_covariates_reach_the_tables_and_the_package_but_a_hidden_position_does_not(two):
    two.sheet(
        "station,lat,lon,Habitat,Bait,Height (cm),Slope\n"
        "Hill,45.123,14,beech,fish,50,-3\nVale,46,14,,none,,",
        time_zone="+01:00",
    )
    assert two.events() == EVENTS
    hill = rows(two.project / "answers/stations.csv", "station")["Hill"]
    assert (hill["latitude"], hill["Habitat"], hill["Slope"]) == ("45.123", "beech", "-3")
    out = ws.export("camtrap-dp", two.home / "dp", two.project, description=STUDY).out
    columns = "habitat", "baitUse", "cameraHeight", "deploymentTags"
    assert [[row[name] for name in columns] for row in rows(out / "deployments.csv")] == [
        ["beech", "true", "0.5", "Bait:fish | Slope:-3"],
        ["", "false", "", "Bait:none"],
    ]
    hidden = ws.Publication(sensitive=["lynx"])
    sheet = ws.export("deployments", two.home / "out.csv", two.project, publication=hidden).out
    ws.import_deployments(sheet, two.project)
    station = ws.write_answers(two.project).stations.by_name["Hill"]
    assert (station.latitude, station.covariates["Habitat"]) == (45.123, "beech")
    for path in (sheet, two.project / "answers/stations.csv", two.project / "report.html"):
        assert "45.12" not in path.read_text("utf-8")


def utc_package(folder):
    tables = {
        "deployments": "deploymentID,locationName,latitude,longitude,"
        "deploymentStart,deploymentEnd\n"
        "d1,S,-41,174,2024-03-01T00:00:00Z,2024-03-21T00:00:00Z",
        "media": "mediaID,deploymentID,timestamp,filePath\nm1,d1,2024-03-20T12:00:00Z,d1/1.jpg",
        "observations": "observationID,deploymentID,mediaID,observationLevel,observationType\n"
        "o1,d1,m1,media,animal",
    }
    folder.mkdir()
    for name, text in tables.items():
        (folder / f"{name}.csv").write_text(text)
    resources = [{"name": name, "path": f"{name}.csv"} for name in tables]
    (folder / "datapackage.json").write_text(json.dumps({"resources": resources}))
    return folder


@pytest.mark.parametrize("on_the_photo", [None, "20 12:00", "21 01:00"])
@pytest.mark.parametrize("by_sheet", [False, True])
def test_a_package_in_utc_takes_the_local_zone(field, on_the_photo, by_sheet):
    if on_the_photo:
        field.shoot(("d1/1.jpg", on_the_photo))
    package = utc_package(field.home / "dp")
    ws.import_labels(package, field.project)
    in_utc = any("in UTC" in each for each in ws.write_answers(field.project).mismatches)
    assert in_utc == (on_the_photo != "21 01:00")
    if by_sheet:
        field.sheet("camera,time zone\nd1,Pacific/Auckland")
    else:
        ws.import_deployments(package, field.project, "Pacific/Auckland")
    assert field.events() == [("S", "21 01:00")]
    out = ws.export("camtrap-dp", field.home / "out", field.project, description=STUDY).out
    assert rows(out / "deployments.csv")[0]["deploymentStart"] == "2024-03-01T13:00:00+13:00"
    assert datetime.fromisoformat(rows(out / "media.csv")[0]["timestamp"]) == datetime(
        2024, 3, 20, 12, tzinfo=UTC
    )


def test_the_timeline_sets_a_wrong_year_apart_without_flattening_the_rest(field):
    field.shoot(("k/1.jpg", "05 10:00"), ("k/2.jpg", "2000-01-01 10:00"))
    field.sheet(
        "camera,station,lat,lon,start,end,Problem1_from,Problem1_to\n"
        "k,<b>,45,14,2024-03-01,2024-03-21,2024-03-11,2024-03-15"
    )
    drawn = timeline(field.ask(placements.stations), field.ask(placements.files_by_day))
    ((working, outage), (counted, stray)) = drawn.lanes[0].bars, drawn.lanes[0].files
    assert stray.x < drawn.breaks[0] < working.x < counted.x < outage.x
    assert (stray.kind, outage.width) == ("stray", pytest.approx(working.width / 4, abs=0.2))
    assert working.width > drawn.width / 2
    report = (field.project / "report.html").read_text("utf-8")
    assert "Map of the stations" in report and ">&lt;b&gt;</text>" in report


def test_the_map_is_to_scale_across_the_antimeridian(two):
    two.sheet("station,lat,lon\nHill,60,179.99\nVale,60.01,-179.99")
    drawn = station_map(two.ask(placements.stations), {"Hill": 40, "Vale": 10})
    hill, vale = drawn.dots
    metres_per_px = float(drawn.scale_text.removesuffix(" m")) / drawn.scale_px
    assert (vale.x - hill.x) * metres_per_px == pytest.approx(1113, rel=0.01)
    assert (hill.y - vale.y) * metres_per_px == pytest.approx(1113, rel=0.01)
    assert hill.radius == 2 * vale.radius


def test_an_outage_of_hours_is_a_gap_that_camtrapr_is_told_of(two):
    outage = datetime(2024, 3, 3, 8)
    two.sheet(
        "station,lat,lon,Problem1_from,Problem1_to\n"
        f"Hill,45,14,{outage},{outage + timedelta(hours=6)}\nVale,46,14,,",
        time_zone="UTC",
    )
    done = ws.export("camtrap-dp", two.home / "dp", two.project, description=STUDY)
    assert "min_gap_hours" in " ".join(done.notes)
    assert [row["deploymentID"] for row in rows(done.out / "deployments.csv")] == [
        "a",
        "a part 2",
        "b",
    ]


def test_answers_names_mismatches_before_it_writes_a_table(two, monkeypatch):
    two.sheet(TWO + "\nFen,c,2024-03-01,2024-03-21,")
    said = []

    def warn(lines):
        said.extend((line, (two.project / "answers").exists()) for line in lines)

    monkeypatch.setattr(answers_command, "warn", warn)
    answers_command.answers(two.project)
    ((line, had_tables),) = said
    assert "No folder was found for Fen/c" in line and not had_tables
    assert (two.project / "answers/effort.csv").exists()
