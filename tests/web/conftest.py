import shutil
import threading
from contextlib import ExitStack, closing
from dataclasses import asdict

import pytest
import uvicorn
from starlette.testclient import TestClient

from tests.survey import herds
from tests.web.servers import review_app
from wildsift.catalog import models, predictions, surveys
from wildsift.intake.ingest import ingested
from wildsift.records import Prediction
from wildsift.run.job import run
from wildsift.survey.detector.card import Architecture, DetectorCard
from wildsift.web import hosting
from wildsift.web.launching import Launch
from wildsift.web.page import project_app
from wildsift.web.projects import Projects

DETECTIONS = herds.boxes(
    [[100, 100, 160, 160], [300, 200, 360, 260], [400, 400, 440, 440], [800, 100, 860, 160]],
    ["cow", "zebra", "cow", "cow"],
    [0.9, 0.8, 0.2, 0.7],
)


@pytest.fixture(scope="session")
def sifted(practice, tmp_path_factory):
    project = tmp_path_factory.mktemp("sifted") / "project"
    run(practice[0], "cat", project=project)
    return project


@pytest.fixture
def project(sifted, tmp_path):
    """A copy of the practice card's project."""
    return shutil.copytree(sifted, tmp_path / "project")


@pytest.fixture
def survey(tmp_path):
    """A project with one frame of two chips, on which a detector has found `DETECTIONS`."""
    herds.save(herds.herd(0, (1200, 600), filled=0)[0], tmp_path / "frames/new/DJI_1.JPG")
    card = DetectorCard(Architecture.CENTRES, ["cow", "zebra"], 1, 60, 60, threshold=0.3)
    with ingested(tmp_path / "frames", tmp_path / "survey") as catalog, catalog:
        model = models.model_id(catalog, "centres", "made up")
        frame = predictions.frame_id(catalog, 1)
        predictions.add(catalog, model, frame, Prediction())
        predictions.add_boxes(catalog, model, frame, DETECTIONS)
        surveys.set_active(catalog, {model: asdict(card)})
    return tmp_path / "survey"


@pytest.fixture
def client(project):
    with review_app(project, learn=False) as app:
        yield TestClient(app, "http://127.0.0.1:8765", headers={"x-tab": "first"})


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A user's folder, with Pictures, and with no project yet."""
    home = tmp_path / "home"
    (home / "Pictures").mkdir(parents=True)
    monkeypatch.setenv("WILDSIFT_CONFIG", str(tmp_path / "config"))
    monkeypatch.setattr("wildsift.web.placing.projects_folder", lambda: home / "wildsift-projects")
    monkeypatch.setattr("platformdirs.user_pictures_path", lambda: home / "Pictures")
    monkeypatch.setattr("wildsift.web.folders._drives", list)
    return home


@pytest.fixture(scope="module")
def chromium():
    if not (path := shutil.which("chromium")):
        pytest.skip("no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(chromium):
    """Open a tab on a project's page, or on the first screen if `project` is None.

    A script error, or a request to elsewhere, fails the test.
    """
    faults, urls = [], {}
    with ExitStack() as stack:

        def start(project, learn):
            listener = stack.enter_context(hosting.listening(hosting.LOOPBACK, 0))
            launch = Launch(stack.enter_context(closing(Projects(project_app, learn))), project)
            config = uvicorn.Config(launch.app, log_config=None, lifespan="off", ws="none")
            server = uvicorn.Server(config)
            thread = threading.Thread(target=server.run, args=[[listener]])
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return f"http://127.0.0.1:{listener.getsockname()[1]}/", launch.secret

        def open_tab(project, learn=False, **options):
            url, secret = urls[project] = urls.get(project) or start(project, learn)
            window = {"width": 1366, "height": 768}
            page = stack.enter_context(chromium.new_page(viewport=window, **options))
            page.on("pageerror", faults.append)
            page.on("request", lambda asked: asked.url.startswith(url) or faults.append(asked.url))
            page.goto(f"{url}?token={secret}")
            return page

        yield open_tab
    assert not faults
