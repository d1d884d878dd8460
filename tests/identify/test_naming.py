import pytest
from starlette.testclient import TestClient

from tests.web.conftest import chromium, visit  # noqa: F401
from tests.web.servers import review_app
from wildsift.errors import WildsiftError
from wildsift.project import (
    import_labels,
    list_labels,
    name_individual,
    rename_individual,
    split_individual,
    undo_labels,
)


def test_naming_merging_and_splitting_can_each_be_undone(study):
    project = study.project
    steps = [
        (lambda: name_individual("hill/ann.jpg", "east/ann.jpg", project), {"hill/ann.jpg": "Ann"}),
        (
            lambda: name_individual("hill/dan.jpg", "east/dan.jpg", project),
            {"hill/dan.jpg": "L001", "east/dan.jpg": "L001"},
        ),
        (
            lambda: rename_individual("L001", "bob", project),
            {"hill/dan.jpg": "Bob", "east/dan.jpg": "Bob"},
        ),
        (
            lambda: split_individual("Bob", ["hill/dan.jpg"], "Dan", project),
            {"hill/dan.jpg": "Dan"},
        ),
    ]
    states = []
    for step, altered in steps:
        states.append(study.names())
        step()
        assert study.names() == states[-1] | altered
    for state in reversed(states):
        undo_labels(project=project)
        assert study.names() == state


def test_naming_keeps_an_events_other_species_and_a_noted_flank(study):
    study.label("east/bob.jpg,lynx,,left", "east/bob.jpg,fox,,")
    name = name_individual("east/bob-burst.jpg", None, study.project, flank="right")
    said = {
        (e.file, e.name, *e.details[2:4]) for e in list_labels(study.project) if "bob" in e.file
    }
    assert said == {
        ("east/bob.jpg", "lynx", name, "left"),
        ("east/bob.jpg", "fox", "", ""),
        ("east/bob-burst.jpg", "lynx", name, "right"),
        ("east/bob-burst.jpg", "fox", "", ""),
    }


def test_a_new_name_is_not_that_of_an_animal_known_only_in_company(study):
    study.label("east/dan.jpg,lynx,L001; L002,")
    assert name_individual("hill/dan.jpg", None, study.project) == "L003"


@pytest.mark.parametrize("name", ["", "unknown", "Bob; Cat", "x" * 101, "Ann"])
def test_what_is_no_new_name_is_refused(study, name):
    with pytest.raises(WildsiftError, match="name"):
        rename_individual("Ann", name, study.project)


def test_a_sheet_without_species_adds_to_the_labels_and_loses_none(study):
    import_labels(study.sheet("file,species,count,sex", "east/dan.jpg,lynx,1,m"), study.project)
    rows = "file,individual,flank", "east/dan.jpg,Dan,R", "east/bob-burst.jpg,Bob,"
    import_labels(study.sheet(*rows, "hill/dan.jpg,Dan,"), study.project)
    said = {each.file: each for each in list_labels(study.project)}
    dan = said["east/dan.jpg"]
    assert (dan.name, dan.count, *dan.details[:4]) == ("lynx", 1, "male", "", "Dan", "right")
    assert (said["east/bob-burst.jpg"].name, said["hill/dan.jpg"].name) == ("lynx", "animal")


def test_a_paired_camera_is_offered_and_a_rejection_holds_until_undone(study):
    with review_app(study.project, learn=False) as app:
        client = TestClient(app, "http://127.0.0.1:8765", headers={"x-tab": "first"})

        def post(path, **body):
            return client.post(f"/api/individuals/{path}", json={"species": "lynx", **body})

        def offered(file):
            offers = post("read", file=file).json()["case"]["offers"]
            return {tuple(each["other"]["individuals"]): each["score"] for each in offers}

        assert next(iter(offered("west/cat-other-side.jpg").items())) == (("Cat",), None)
        post("reject", file="hill/ann.jpg", other="east/ann.jpg")
        rename_individual("Ann", "Anna", study.project)
        assert ("Anna",) not in offered("hill/ann.jpg")
        client.post("/api/undo", json={})
        assert ("Anna",) in offered("hill/ann.jpg")
        assert post("confirm", file="east/cat.jpg", other="east/bob.jpg", flank="").is_client_error
    assert "Anna" in {row["individual"] for row in study.table("matches.csv")}


def test_one_key_confirms_a_match_with_its_flank_and_zoom_is_linked(study, visit):  # noqa: F811
    from playwright.sync_api import expect

    study.label("east/bob-burst.jpg,lynx,Bob,", "west/cat-other-side.jpg,lynx,Cat,")
    study.label("east/dan.jpg,fox,,", "hill/ann-as-right.jpg,fox,,")
    page = visit(study.project)
    page.get_by_role("link", name="Individuals").click()
    expect(page.locator(".sides > div > p").last).to_contain_text(
        "Old Mill · 2024-03-01 12:00 · left flank"
    )
    expect(page.locator(".sides .matched").last).to_be_visible()
    right = page.locator(".sides .sheet").last
    page.wait_for_function(
        "() => [...document.querySelectorAll('.sides .sheet')].every((e) => e.style.width)"
    )
    width = right.bounding_box()["width"]
    page.keyboard.press("+")
    assert right.bounding_box()["width"] == pytest.approx(2 * width, abs=1)
    page.keyboard.press("y")
    expect(page.get_by_role("button", name="2 to name")).to_be_visible()
    (said,) = [each for each in list_labels(study.project) if each.file == "hill/ann.jpg"]
    assert (said.name, said.details.individual, said.details.flank) == ("lynx", "Ann", "left")
    page.get_by_role("button", name="3 individuals").click()
    page.get_by_role("link", name="Ann").click()
    expect(page.locator(".sheets")).to_contain_text("Stations: Hill (1), Old Mill (1)")
