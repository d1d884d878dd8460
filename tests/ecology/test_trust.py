"""Which label sheets can show that a model is precise."""

import shutil
from collections import Counter
from dataclasses import replace

import pytest

from tests.guessed_seasons import GuessedSeason, Photo, label
from wildsift import project as ws
from wildsift.catalog import sheet_checks
from wildsift.catalog.database import open_catalog

# The model is always right about deer. A quarter of its lynx are foxes, and of its boar, empty.
KINDS = [("deer", "deer")] * 4 + [("lynx", "lynx"), ("boar", "boar")] * 3
KINDS += [("fox", "lynx"), ("empty", "boar"), ("empty", "empty")]
PHOTOS = [Photo("a", 2 * at, *KINDS[at % len(KINDS)]) for at in range(14 * len(KINDS))]
FIRST_VISIT = PHOTOS[: 12 * len(KINDS)]


@pytest.fixture(scope="module")
def season(tmp_path_factory):
    return GuessedSeason(tmp_path_factory.mktemp("season")).add_card(PHOTOS)


@pytest.mark.parametrize("files_counted", [50_000, 120])
@pytest.mark.parametrize(
    ("listed", "believed"),
    [
        ({"deer", "lynx", "boar", "fox", "empty"}, {"deer": 8}),
        ({"lynx", "empty"}, {}),
        ({"deer", "lynx", "boar", "fox"}, {}),
    ],
)
def test_only_a_sheet_that_would_show_its_mistakes_tests_a_model(
    season, tmp_path, monkeypatch, listed, believed, files_counted
):
    monkeypatch.setattr(sheet_checks, "MOST_FILES_COUNTED", files_counted)
    shutil.copytree(season.project, tmp_path / "project")
    own = replace(season, folder=tmp_path)
    label(own.project, {each.path: each.truth for each in FIRST_VISIT if each.truth in listed})
    rows = [row for row in own.table("events.csv") if row["Species"] != "unverified"]
    assert Counter(row["Species"] for row in rows if row["Source"] == "model") == believed


@pytest.mark.parametrize(("origin", "believed"), [("review", 0), ("sheet.csv", 8)])
def test_labels_stay_what_they_were_as_evidence_through_an_undo_and_a_rename(
    season, tmp_path, origin, believed
):
    shutil.copytree(season.project, tmp_path / "project")
    own = replace(season, folder=tmp_path)
    label(own.project, {each.path: each.truth for each in FIRST_VISIT})
    with open_catalog(own.project) as catalog, catalog:
        catalog.execute("UPDATE labels SET origin = ?", (origin,))
    label(own.project, {each.path: "slip" for each in FIRST_VISIT})
    ws.undo_labels(project=own.project)
    ws.rename_species("deer", "roe deer", own.project)
    rows = own.table("events.csv")
    assert sum(r["Source"] == "model" and r["Species"] == "roe deer" for r in rows) == believed
