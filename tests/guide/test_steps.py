"""A user who only pastes what she is told gets from results to exported tables."""

from tests.study import Study
from wildsift import project as api
from wildsift.catalog.database import open_catalog
from wildsift.guide.steps import next_step
from wildsift.results.standing import read_standing


def step_of(study):
    with open_catalog(study.project) as catalog:
        return next_step(catalog)


def test_the_steps_of_a_study_with_a_second_card(tmp_path):
    study = Study.make(tmp_path)
    assert step_of(study).topic == "review"
    study.label(1, "lynx")

    sheet = study.project / "stations.xlsx"
    assert step_of(study).arguments == ("export", "--format", "deployments", "--out", sheet)
    api.export("deployments", sheet, study.project)
    assert step_of(study).arguments == ("import", "deployments", sheet)
    api.import_deployments(sheet, study.project)

    assert step_of(study).arguments == ("audit",)
    api.draw_audit(study.project)
    study.label(2, "fox")
    assert (step_of(study).topic, step_of(study).arguments) == ("sample", ("review",))
    study.label(3, "fox")

    assert step_of(study).topic == "answers"
    api.write_answers(study.project)
    assert step_of(study).topic == "export"
    api.export("csv", tmp_path / "all.csv", study.project)
    assert step_of(study).topic == "new cards"

    study.label(3, "badger")
    assert step_of(study).topic == "answers"

    study.add_card([20, 21])
    assert step_of(study).topic == "review"
    study.label(20, "lynx")
    sheet = study.project / "stations-2.xlsx"
    assert step_of(study).arguments == ("export", "--format", "deployments", "--out", sheet)
    (tmp_path / "sheet.csv").write_text("camera,start,end\nnorth,2024-02-28,2024-03-30\n")
    api.import_deployments(tmp_path / "sheet.csv", study.project)
    assert step_of(study).arguments == ("audit", "--more", "100")
    assert "new cards" in read_standing(study.project).gaps[0].text


def test_a_sheet_that_comes_back_unedited_leaves_the_effort_assumed(tmp_path):
    study, sheet = Study.make(tmp_path), tmp_path / "stations.csv"
    api.export("deployments", sheet, study.project)
    api.import_deployments(sheet, study.project)
    assert [each.dates_assumed for each in api.write_answers(study.project).effort] == [True]
    sheet.write_text("camera,start,end\nnorth,2024-02-28,2024-03-04\n")
    api.import_deployments(sheet, study.project)
    assert [each.dates_assumed for each in api.write_answers(study.project).effort] == [False]

    study.add_card([20])
    notes = api.export("deployments", tmp_path / "again.csv", study.project).notes
    assert any("3 files of north" in note and "not counted" in note for note in notes)
