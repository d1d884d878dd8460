"""The app without a browser: its secret, its projects, its folders and its launches."""

import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import httpx2
import pytest
from starlette.testclient import TestClient

from tests.web.test_jobs import wait_until
from wildsift.catalog import labels
from wildsift.catalog.database import open_catalog
from wildsift.intake.ingest import ingested
from wildsift.web import folders, hosting, recents
from wildsift.web.launching import Launch
from wildsift.web.opened import OpenProject
from wildsift.web.page import project_app
from wildsift.web.projects import Projects

ORIGIN = "http://127.0.0.1:8765"
STATIC = Path(hosting.__file__).with_name("static")
AS_A_BROWSER = {"accept": "text/html"}

pytestmark = pytest.mark.usefixtures("home")


@pytest.fixture
def launch():
    with closing(Projects(project_app, learn=False)) as projects:
        yield Launch(projects)


@pytest.fixture
def owner(launch):
    headers = {"authorization": f"Bearer {launch.secret}", "x-tab": "first"}
    return TestClient(launch.app, ORIGIN, headers=headers)


def photos(practice, folder, start=0):
    folder.mkdir(parents=True)
    for photo in sorted(practice[0].rglob("*.JPG"))[start : start + 3]:
        shutil.copy(photo, folder)
    return folder


def listed_project(folder, project):
    with ingested(folder, project):
        recents.remember(project)
    return project


def project_for(owner, folder, **more):
    answer = owner.post(
        "/api/app/projects/new", json={"folder": str(folder), "kind": "traps", **more}
    )
    if answer.is_error:
        return answer.json()["error"]
    return Path(owner.get(f"{answer.json()['address']}api/project").json()["path"])


def route_table(app):
    paths = app.openapi()["paths"]
    return [(verb, re.sub(r"\{\w+\}", "1", path)) for path in paths for verb in paths[path]]


def test_every_route_and_file_needs_the_secret(project, survey):
    with closing(Projects(project_app, learn=False)) as projects:
        launch, table = Launch(projects, project), []
        for each in (project, survey):
            with project_app(OpenProject(each, learn=False)) as app:
                routes = route_table(app)
            routes += [("get", f"/{file.name}") for file in STATIC.iterdir()]
            table += routes + [(verb, projects.existing(each) + path[1:]) for verb, path in routes]
        table += [*route_table(launch.routes), ("get", "/health"), ("options", "/")]
        assert {("post", "/api/labels"), ("get", "/pictures/1/1/chip")} < set(table)
        wrong = {
            "authorization": "Bearer 1",
            "cookie": f"wildsift-8765=1; wildsift-1={launch.secret}",
        }
        with closing(TestClient(launch.app, ORIGIN, headers=wrong)) as stranger:
            statuses = {
                stranger.request(verb, f"{path}?token=é").status_code for verb, path in table
            }
            assert statuses == {401}
            assert "Start wildsift again" in stranger.get("/", headers=AS_A_BROWSER).text
            assert stranger.get(f"/api/state?token={launch.secret}").json()["totals"]


def test_the_secret_is_traded_for_a_cookie_and_leaves_the_address(launch):
    browser = TestClient(launch.app, ORIGIN)
    page = browser.get(f"/?token={launch.secret}", headers=AS_A_BROWSER)
    assert (page.status_code, str(page.url)) == (200, f"{ORIGIN}/")
    cookie = page.history[0].headers["set-cookie"]
    assert cookie.startswith("wildsift-8765=") and "HttpOnly; SameSite=" in cookie
    assert page.headers["referrer-policy"] == "same-origin"
    assert browser.get("/api/places").status_code == 200
    assert browser.get("/api/places", headers={"origin": "http://127.0.0.1:1"}).status_code == 403


def test_a_label_goes_only_into_the_project_of_its_address(owner, project, tmp_path):
    twin = shutil.copytree(project, tmp_path / "twin" / project.name)
    first, second = (
        owner.post("/api/app/projects/open", json={"path": str(each)}).json()["address"]
        for each in (project, twin)
    )
    tile = owner.post(f"{first}api/page", json={"search": {}, "skip": []}).json()["tiles"][0]
    assert owner.get(f"{second}api/state").status_code == 200
    labelling = {"event": tile["event"], "stamp": tile["stamp"], "labels": [{"name": "lynx"}]}
    labelling["file_id"] = tile["frame"]["file_id"]
    assert owner.post(f"{first}api/labels", json=[labelling]).status_code == 200
    for each, names in ((project, {"lynx"}), (twin, set())):
        with open_catalog(each) as catalog:
            assert {label.name for label in labels.current(catalog)} == names


def test_files_that_a_run_has_yet_to_read_do_not_fail_the_page(client, project):
    with open_catalog(project) as catalog, catalog:
        catalog.execute("UPDATE files SET content_hash = NULL WHERE id % 2")
    assert client.post("/api/page", json={"search": {}, "skip": []}).json()["tiles"]


def test_a_folder_gets_its_own_project_and_then_always_that_one(owner, practice, home):
    north, south = (photos(practice, home / name / "2024", at) for at, name in [(0, "n"), (9, "s")])
    first, second = project_for(owner, north), project_for(owner, south)
    assert (first, second) == (home / "wildsift-projects/2024", home / "wildsift-projects/2024 2")
    assert project_for(owner, north, kind="aerial") == project_for(owner, north) == first
    listed_project(north, first)
    assert project_for(owner, north) == project_for(owner, first) == first
    assert project_for(owner, north.rename(home / "moved")) == first
    assert "never writes to" in project_for(owner, home)
    assert "never writes to" in project_for(owner, south, inside=str(south))
    assert "holds no photos" in project_for(owner, home / "n")


def test_the_next_card_in_the_same_slot_is_not_taken_for_the_last(owner, practice, home):
    slot = home / "ridge" / "DCIM"
    first = listed_project(photos(practice, slot), home / "elsewhere")
    assert project_for(owner, slot) == first
    shutil.rmtree(slot)
    assert project_for(owner, photos(practice, slot, 9)) == home / "wildsift-projects/ridge"


def test_a_card_inside_a_study_is_offered_to_its_project(owner, practice, home):
    study = listed_project(photos(practice, home / "jura"), home / "work")
    wanted = {"folder": str(photos(practice, home / "jura/june", 9)), "kind": "traps"}
    address = owner.post("/api/app/projects/new", json=wanted).json()["address"]
    kin = owner.get(f"{address}api/run").json()["kin"]
    assert owner.get(f"{kin['address']}api/project").json()["path"] == str(study)


def test_commands_list_their_projects_and_a_moved_one_is_found_again(owner, wildsift, project):
    assert wildsift("labels", "list", "--project", project).returncode == 0
    with recents.noting(project.parent / "never made"):
        pass
    (entry,) = owner.get("/api/app/projects").json()
    about = f"/api/app/projects/{entry['key']}"
    assert (entry["path"], owner.get(about).json()["kind"]) == (str(project), "traps")
    moved = project.rename(project.parent / "moved")
    assert owner.get(about).json() == {"is_there": False}
    assert "no longer at" in owner.get(f"/p/{entry['key']}/", headers=AS_A_BROWSER).text
    owner.post("/api/app/projects/open", json={"path": str(moved), "replaces": entry["key"]})
    assert [each["path"] for each in owner.get("/api/app/projects").json()] == [str(moved)]


def test_a_crowded_folder_is_listed_in_part_and_searched_by_name(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "MAX_LISTED", 3)
    monkeypatch.setattr(folders, "HINT_ENTRIES", 20)
    for name in ("cam 10", "Cam 2", "cam 1", "cam 30", ".hidden"):
        (tmp_path / "s" / name).mkdir(parents=True)
    for number in range(30):
        (tmp_path / f"s/cam 1/{number}.JPG").touch()
    (tmp_path / "s/list.CSV").touch()
    (tmp_path / "s/Cam 2/a.avi").touch()
    listing = folders.listing(tmp_path / "s", [".csv"])
    assert [each.name for each in listing.folders] == ["cam 1", "Cam 2", "cam 10"]
    assert ([each.name for each in listing.files], listing.is_whole) == (["list.CSV"], False)
    assert [each.name for each in folders.listing(tmp_path / "s", (), "M 3").folders] == ["cam 30"]
    assert folders.hint(tmp_path / "s/cam 1") == folders.Hint(20, 0, False, False)
    assert folders.hint(tmp_path / "s/Cam 2") == folders.Hint(0, 1, True, False)


def test_a_misspelt_species_is_answered_before_any_run(owner, practice, home):
    wanted = {"folder": str(photos(practice, home / "a")), "kind": "traps"}
    address = owner.post("/api/app/projects/new", json=wanted).json()["address"]

    def check(**names):
        return owner.post(f"{address}api/run/names", json=names).json()

    assert check(find=["lynx"], species=["roe deer", "badger"]) == {}
    assert "did you mean 'badger'" in check(species=["lynx", "badgre"])["problem"]
    assert "larger" in check(find=["zorblax"])["note"]


@pytest.mark.skipif(os.name != "posix", reason="Windows is given the address itself")
def test_a_launch_with_no_terminal_is_reached_again_and_quit(tmp_path):
    """The browser here is a script that notes its command line."""
    browser, noted = tmp_path / "browser", tmp_path / "noted"
    browser.write_text(f'#!/bin/sh\necho "$@" >> "{noted}"\n')
    browser.chmod(0o700)
    noted.touch()
    program = "import sys; sys.stdout = sys.stderr = None; from wildsift.web import launching as l;"
    program += "l.USUAL_PORT = int(sys.argv.pop()); from wildsift.cli.main import main; main()"
    options = {"env": os.environ | {"BROWSER": str(browser)}}
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [sys.executable, "-c", program, str(taken.getsockname()[1])]
        with subprocess.Popen(command, **options) as first:
            try:
                wait_until(noted.read_text)
                assert subprocess.run(command, timeout=60, **options).returncode == 0
                files = [Path(url2pathname(urlsplit(u).path)) for u in noted.read_text().split()]
                found = {
                    re.search(r"(http://[\d.:]+)/.*?token=(\w+)", f.read_text()).groups()
                    for f in files
                }
                ((origin, secret),) = found
                assert len(files) == 2 and secret not in noted.read_text()
                private = [*files, *recents.config_folder().iterdir()]
                assert {path.stat().st_mode & 0o077 for path in private} == {0}
                quitting = httpx2.post(f"{origin}/api/app/quit?token={secret}", trust_env=False)
                assert (quitting.status_code, first.wait(60)) == (200, 0)
                assert not any(file.exists() for file in files)
            finally:
                first.kill()
