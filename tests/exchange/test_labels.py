import csv
import shutil

import pytest

from tests.colour_models import colour_card
from wildsift.catalog import labels
from wildsift.catalog.database import open_catalog
from wildsift.errors import FormatError, ProjectError
from wildsift.exchange.labels import import_labels
from wildsift.intake.ingest import ingested
from wildsift.project import draw_audit
from wildsift.run.job import run


@pytest.fixture
def project(tmp_path):
    card = colour_card(tmp_path / "card")
    for folder, name in (("north", "01.jpg"), ("south", "02.jpg")):
        (card / folder).mkdir()
        (card / name).rename(card / folder / "IMG.jpg")
    with ingested(card, tmp_path / "project"):
        return tmp_path / "project"


def stored(project):
    with open_catalog(project) as catalog:
        return sorted((label.file, label.name) for label in labels.current(catalog))


def test_command_lists_rows_that_match_no_file_or_two(wildsift, project, tmp_path):
    (tmp_path / "l.csv").write_text(
        "file;label\nIMG.jpg;fox\nx.jpg;fox\nNorth\\img.jpg;dog, person"
    )
    done = wildsift("import", "labels", tmp_path / "l.csv", "--project", project)
    assert "IMG.jpg is ambiguous (north/IMG.jpg, south/IMG.jpg)" in done.stdout
    assert "x.jpg matches no file" in done.stdout
    assert stored(project) == [("north/IMG.jpg", "dog"), ("north/IMG.jpg", "person")]


def test_later_sheet_replaces_only_its_own_files_and_reaches_the_results(project, tmp_path):
    results = run(tmp_path / "card", project=project).results_csv
    for rows in ("03.jpg,fox\n04.jpg,fox", "04.jpg,lynx"):
        (tmp_path / "l.csv").write_text(f"file,label\n{rows}")
        import_labels(tmp_path / "l.csv", project)
    with results.open(encoding="utf-8") as table:
        said = [
            (r["file"], r["label"]) for r in csv.DictReader(table) if r["label_source"] == "person"
        ]
    assert sorted(said) == stored(project) == [("03.jpg", "fox"), ("04.jpg", "lynx")]


def test_sorted_copies_are_recognised_by_content_not_by_name(project, tmp_path):
    (tmp_path / "sorted" / "Lynx").mkdir(parents=True)
    shutil.copy(tmp_path / "card" / "south" / "IMG.jpg", tmp_path / "sorted" / "Lynx" / "03.jpg")
    (tmp_path / "sorted" / "Lynx" / "04.jpg").write_bytes(b"another photo")
    assert import_labels(tmp_path / "sorted", project).unmatched == ["Lynx/04.jpg"]
    assert stored(project) == [("south/IMG.jpg", "lynx")]


def test_source_folder_can_name_its_own_classes(project, tmp_path):
    import_labels(tmp_path / "card", project)
    assert stored(project) == [("north/IMG.jpg", "north"), ("south/IMG.jpg", "south")]


def test_labels_need_a_project(tmp_path):
    with pytest.raises(ProjectError, match="wildsift run"):
        import_labels(tmp_path, tmp_path / "absent")


def test_rows_of_a_renamed_folder_are_left_out_with_its_new_name(project, tmp_path):
    (tmp_path / "card/north").rename(tmp_path / "card/ridge")
    with ingested(tmp_path / "card", project):
        pass
    sheet = tmp_path / "l.csv"
    sheet.write_text("file,label\nNorth\\IMG.jpg,fox")
    with pytest.raises(FormatError, match="north was renamed ridge"):
        import_labels(sheet, project)
    sheet.write_text("file,label\nnorth/IMG.jpg,fox\nsouth/IMG.jpg,dog")
    assert "north was renamed ridge" in " ".join(import_labels(sheet, project).notes)
    assert stored(project) == [("south/IMG.jpg", "dog")]


def test_an_imported_audit_sheet_is_not_asked_for_again_after_a_rename(study):
    sheet = study.project / "audit.csv"
    sheet.write_text("file,label\nnorth/01a.jpg,fox")
    import_labels(sheet, study.project)
    (study.card / "north").rename(study.card / "ridge")
    with ingested(study.card, study.project):
        pass
    assert len(draw_audit(study.project, 2).events) == 2
