"""`wildsift answers`, on studies that are imported as records."""

import csv
from datetime import datetime, timedelta
from xml.etree import ElementTree

import numpy as np
import pytest
from typer.testing import CliRunner

from tests.study import Study
from wildsift import project as ws
from wildsift.catalog import settings
from wildsift.catalog.database import open_catalog
from wildsift.cli.main import app
from wildsift.ecology.activity import Activity, overlap
from wildsift.ecology.occupancy import Counts
from wildsift.ecology.occupancy_models import models
from wildsift.errors import WildsiftError

MARCH = datetime(2024, 3, 1)


def imported(folder, records, sheet):
    """`records` have a station, a species, and the days since 1 March began."""
    with (folder / "records.csv").open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["Station", "Species", "DateTimeOriginal", "FileName"])
        for number, (station, species, days) in enumerate(records):
            time = MARCH + timedelta(seconds=round(86_400 * days))
            writer.writerow([station, species, time, f"{number}.jpg"])
    (folder / "sheet.csv").write_text("\n".join(sheet), "utf-8")
    ws.import_labels(folder / "records.csv", folder / "project")
    ws.import_deployments(folder / "sheet.csv", folder / "project")
    return folder / "project"


def answers(project, *options):
    done = CliRunner().invoke(
        app, ["answers", "--project", str(project), *options], catch_exceptions=False
    )
    return done.output


def table(project, name):
    with (project / "answers" / f"{name}.csv").open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def cells(project, name="history", species="lynx"):
    """By station, the cells of its occasions."""
    rows = (row for row in table(project, name) if row.pop("species", species) == species)
    return {row.pop("station"): " ".join(row.values()) for row in rows}


@pytest.fixture
def two_stations(tmp_path):
    """Both are fetched at noon on the first day of the study's fourth week."""
    records = [("hill", "lynx", 1), ("hill", "lynx", 21.2), ("vale", "lynx", 10.5)]
    records += [("vale", "person", day) for day in (6, 7, 8, 9)] + [("vale", "fox", 20)]
    sheet = [
        "station,start,end,bait",
        "hill,2024-03-01,2024-03-22,no",
        "vale,2024-03-06,2024-03-22,no",
    ]
    return imported(tmp_path, records, sheet)


def test_outages_and_stations_without_photos_reach_the_occupancy_models(tmp_path):
    random = np.random.default_rng(0)
    histories = (random.random((30, 4)) < 0.5 * (random.random((30, 1)) < 0.7)).astype(float)
    records, sheet = [], ["station,start,end,Problem1_from,Problem1_to,browsed"]
    for station, row in enumerate(histories):
        row[lost := station % 4] = np.nan
        outage = [(MARCH + timedelta(7 * lost + day)).date() for day in (0, 6)]
        sheet.append(f"s{station:02},2024-03-01,2024-03-29,{outage[0]},{outage[1]},{station % 2}")
        records += [(f"s{station:02}", "weta", 7 * week + 3) for week in np.flatnonzero(row == 1)]
    project = imported(tmp_path, records, sheet)
    printed = answers(project)
    (model,) = models(Counts.of(histories), [])
    (row,) = table(project, "occupancy")
    assert ",".join(row) == "species,psi,psi_low,psi_high,p,p_low,p_high,aic,stations"
    expected = [*model.psi[""], *model.p, model.aic, 30]
    assert list(map(float, list(row.values())[1:])) == pytest.approx(expected, abs=1e-4)
    assert f"{model.psi[''].estimate:.3f} (" in printed
    assert [row["at"] for row in table(project, "occupancy_models")] == [
        "",
        "browsed = 0",
        "browsed = 1",
    ]
    methods = (project / "answers/methods.txt").read_text("utf-8")
    assert "30 stations from 2024-03-01 to 2024-03-29" in methods and "on browsed" in methods
    assert 'species == "weta"' in (project / "answers/unmarked.R").read_text("utf-8")


def test_overlap_is_by_clock_and_by_sun_and_any_name_is_drawn_as_text(tmp_path):
    random, odd = np.random.default_rng(1), '<b>č/"x" & y'
    hours = {"tiger": random.normal(6, 1, 12), odd: random.normal(9, 3, 11) % 24}
    records = [
        ("a", name, day + hour / 24) for name in hours for day, hour in enumerate(hours[name], 1)
    ]
    # On the equator, with clocks that are two hours ahead of the sun.
    sheet = [
        "station,start,end,latitude,longitude,time zone",
        "a,2024-03-01,2024-04-01,0,75,+07:00",
    ]
    project = imported(tmp_path, records, sheet)
    assert "are rough" in answers(project)
    (row,) = table(project, "overlap")
    assert ",".join(row) == "species_a,species_b,estimator,overlap,low,high"
    assert float(row["overlap"]) == pytest.approx(
        overlap(*map(Activity, hours.values())).overlap, abs=1e-3
    )
    assert len(table(project, "overlap_sun")) == 1
    curves = [row for row in table(project, "activity_density") if row["species"] == "tiger"]
    peaks = {
        row["time"]: float(row["hour"]) for row in sorted(curves, key=lambda r: float(r["density"]))
    }
    assert peaks["clock"] - peaks["sun"] == pytest.approx(2.2, abs=0.3)

    plots = project / "answers/plots"
    texts = [" ".join(ElementTree.parse(path).getroot().itertext()) for path in plots.iterdir()]
    assert sum(odd in text for text in texts) == 7
    assert "<b>č" not in (project / "report.html").read_text("utf-8")
    (plots / "mine.svg").write_text("<svg/>")
    answers(project, "--to", "2024-03-05")
    assert (plots / "mine.svg").exists() and not list(plots.glob("overlap*"))


def test_a_sliver_of_an_occasion_is_no_absence_and_a_minimum_drops_detections_too(two_stations):
    answers(two_stations)
    assert cells(two_stations) == {"hill": "1 0 0 1", "vale": "0 1 0 NA"}
    answers(two_stations, "--min-effort", "3,5")
    answers(two_stations)
    assert cells(two_stations) == {"hill": "1 0 0 NA", "vale": "NA 1 0 NA"}
    answers(two_stations, "--min-effort", "0")
    assert cells(two_stations)["vale"] == "0 1 0 0"


def test_occasions_can_start_on_each_stations_first_day(two_stations):
    answers(two_stations, "--occasions-from", "station")
    assert cells(two_stations) == {"hill": "1 0 0 1", "vale": "1 0 0 NA"}
    assert cells(two_stations, "history_effort")["vale"] == "6.5 7.0 2.5 0.0"
    assert cells(two_stations, "history_dates")["vale"].startswith("2024-03-06 2024-03-13")
    assert ">2024-03-08<" in (two_stations / "report.html").read_text("utf-8")


def test_a_season_cuts_records_and_effort_and_is_not_remembered(two_stations):
    printed = answers(two_stations, "--from", "2024-03-05", "--to", "11 March 2024")
    assert "12.5 trap-days at 2 stations from 2024-03-05 to 2024-03-11" in printed
    assert table(two_stations, "history")[0] == {
        "species": "lynx",
        "station": "hill",
        "2024-03-05": "0",
    }
    vale = table(two_stations, "rates")[1]
    assert [vale[name] for name in ("events", "trap_days", "low", "high")] == [
        "1",
        "5.5",
        "0.46",
        "101.303",
    ]
    assert "37.0 trap-days" in answers(two_stations)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"first_day": "01/02/2024"}, "not one certain day"),
        ({"last_day": "2024"}, "not one certain day"),
        ({"first_day": "2024-03-09", "last_day": "2024-03-08"}, "is after"),
        ({"first_day": "2025-01-01"}, "No camera worked from 2025-01-01"),
        ({"min_effort_days": 8}, "from 0 to 7"),
        ({"min_effort_days": "nan"}, "from 0 to 7"),
        ({"occasions_from": "camera"}, "study or station"),
        ({"covariates": ["habitat"]}, "they have bait"),
        ({"covariates": ["Bait"]}, "does not differ"),
    ],
)
def test_a_wrong_option_is_named_and_nothing_is_written(two_stations, options, words):
    with pytest.raises(WildsiftError, match=words):
        ws.write_answers(two_stations, **options)
    assert not (two_stations / "answers").exists()


@pytest.mark.parametrize(
    ("find", "order"),
    [([], "lynx fox person"), (["Foxes"], "fox lynx person"), (["person"], "person lynx fox")],
)
def test_the_report_opens_on_the_target_and_not_on_people(two_stations, find, order):
    with open_catalog(two_stations) as catalog, catalog:
        settings.FIND.set(catalog, find)
    assert [rate.species for rate in ws.write_answers(two_stations).rates] == order.split()
    report = (two_stations / "report.html").read_text("utf-8")
    assert report.split("<h2>")[1].startswith(order.split()[0])
    assert report.rindex("<h2>") == report.index("<h2>Methods")


def test_edits_to_the_table_of_events_are_kept_until_they_are_imported(tmp_path):
    study = Study.make(tmp_path)
    study.label(1, "bobcat")
    folder = study.project / "answers"

    def edit(old, new):
        text = (folder / "events.csv").read_text("utf-8")
        (folder / "events.csv").write_text(text.replace(old, new, 1), "utf-8")

    answers(study.project)
    assert "kept as" not in answers(study.project)
    edit("bobcat", "puma")
    assert "kept as" in answers(study.project) and "kept as" in answers(study.project)
    (copy,) = folder.glob("events-edited-*.csv")
    ws.import_labels(copy, study.project)
    assert study.said(1) == ["puma"] * 3 and "kept as" not in answers(study.project)
    edit("puma", "lynx")
    ws.import_labels(folder / "events.csv", study.project)
    assert "kept as" not in answers(study.project)
    assert list(folder.glob("events-edited-*")) == [copy]
