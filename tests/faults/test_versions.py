"""Projects and models saved by each format version still open whole."""

import json
import re
from dataclasses import asdict

import pytest
from PIL import Image
from skimage import data

from tests.fixtures.make import HERE
from tests.fixtures.released import assembled, restored
from tests.trap_cards import rows
from wildsift import project as api
from wildsift.catalog import labels
from wildsift.catalog.database import open_catalog
from wildsift.errors import ModelError
from wildsift.learn.probe.embedding import EmbeddingJudge, ProbeInputs
from wildsift.models.saved import load_model, save_model
from wildsift.progress import silent
from wildsift.project.correcting import undo
from wildsift.records import Label
from wildsift.run.kinds import KINDS
from wildsift.sift.job import sift
from wildsift.sift.reading import Reader
from wildsift.survey.detect import write_detections

RELEASED_CATALOG_FORMATS = RELEASED_MODEL_FORMATS = 1
PROJECTS = [f"project-{n + 1}" for n in range(RELEASED_CATALOG_FORMATS)]
MODELS = [f"model-{n + 1}" for n in range(RELEASED_MODEL_FORMATS)]


def assert_same_table(new, old):
    """A later version may add columns."""
    expected = rows(old)
    assert expected and [{key: row[key] for key in expected[0]} for row in rows(new)] == expected


@pytest.mark.parametrize("version", PROJECTS)
def test_a_sifted_project_keeps_its_results_and_its_probes_embeddings(tmp_path, version):
    project = restored(HERE / version / "sifted.sql", tmp_path / "project")
    api.export("csv", tmp_path / "out.csv", project)
    assert_same_table(tmp_path / "out.csv", HERE / version / "sifted.csv")
    with open_catalog(project) as catalog:
        judge = EmbeddingJudge(ProbeInputs(layout=3, examination=None))
        done = sift(catalog, Reader(tmp_path / "no media", None), lambda: judge, list, silent)
    assert done == (3, 0), "a network or rule changed; if that is meant, say so here"


@pytest.mark.parametrize("version", PROJECTS)
def test_a_trap_project_keeps_its_results_labels_history_and_audit(tmp_path, version):
    project = restored(HERE / version / "traps.sql", tmp_path / "project")
    api.export("csv", tmp_path / "out.csv", project)
    assert_same_table(tmp_path / "out.csv", HERE / version / "traps.csv")
    assert {each.station for each in api.write_answers(project).effort} == {"Creek", "Ridge"}
    assert api.read_audit(project).population == 1
    lynx = Label("ridge/east/IMG_1.JPG", "lince ibérico", 2)
    with open_catalog(project) as catalog:
        assert set(labels.current(catalog)) == {lynx, Label("creek/unjudged.jpg", "badger")}
        assert undo(project).files_left == 0 and labels.current(catalog) == [lynx]
        history = [name for (name,) in catalog.execute("SELECT name FROM labels ORDER BY id")]
    assert history == ["fox", "lince ibérico", "badger"]


@pytest.mark.parametrize("version", PROJECTS)
def test_a_survey_project_keeps_its_detections_and_positions(tmp_path, version):
    project = restored(HERE / version / "survey.sql", tmp_path / "project")
    with open_catalog(project) as catalog:
        write_detections(catalog, project)
    assert_same_table(project / "detections.csv", HERE / version / "survey.csv")


@pytest.mark.parametrize("version", MODELS)
@pytest.mark.parametrize(
    "kind",
    [
        "probe",
        "patches",
        "survey-detector",
        pytest.param("finetune", marks=pytest.mark.train),
        pytest.param("ensemble", marks=pytest.mark.train),
    ],
)
def test_a_model_gives_the_answer_that_it_gave_when_released(tmp_path, monkeypatch, version, kind):
    monkeypatch.setenv("WILDSIFT_FULL_PRECISION", "1")
    if kind in ("probe", "patches", "survey-detector"):
        monkeypatch.setenv("WILDSIFT_CACHE", str(tmp_path / "nothing compiled"))
        monkeypatch.setattr("wildsift.extras.find_spec", lambda name: None)
    path = assembled(HERE / version / f"{kind}.json", tmp_path / "model")
    before = path.read_bytes()
    Image.fromarray(data.chelsea()).save(tmp_path / "cat.png")
    answer = asdict(api.Predictor(path)((tmp_path / "cat.png").read_bytes()))
    expected = json.loads((HERE / version / "answers.json").read_bytes())[kind]
    if kind == "survey-detector":  # Its stand-in weights give plateaus, which rounding breaks up.
        assert len(answer["detections"]) == pytest.approx(expected["num_detections"], rel=0.2)
        assert answer["detection_scores"][0] == pytest.approx(expected["best_score"], abs=1e-5)
    else:
        chances = expected.pop("probabilities")
        assert answer.pop("probabilities") == (chances and pytest.approx(chances, abs=1e-4))
        assert answer == pytest.approx(expected, abs=1e-4)
    assert path.read_bytes() == before


@pytest.mark.parametrize("kind", ["probe", "finetune", "patches", "survey-detector"])
def test_a_migrated_model_keeps_its_version(tmp_path, kind):
    path = assembled(HERE / f"model-1/{kind}.json", tmp_path / "model")
    stated = re.search(rb'checksum\\": \\"(\w+)', path.read_bytes())[1].decode()
    model = load_model(path)
    save_model(model, path)
    assert model.digest() == load_model(path).digest() == stated


def test_a_model_is_built_from_the_networks_on_its_card(tmp_path):
    model = load_model(assembled(HERE / "model-1/probe.json", tmp_path / "model"))
    cheap_pass = model.card["inputs"]["cheap_pass"]
    cheap_pass["network"] |= {"name": "another", "side_px": 128}
    cheap_pass["rule"]["still"] = 0.5
    judge = KINDS["probe"].judge(model, [], list)
    assert (judge.cheap_pass.network.name, judge.cheap_pass.rule.still) == ("another", 0.5)
    assert judge.in_project().version != EmbeddingJudge(ProbeInputs()).version
    cheap_pass["method"]["motion"]["blur_px"] = 9
    with pytest.raises(ModelError, match="other inputs"):
        KINDS["probe"].judge(model, [], list)


@pytest.mark.parametrize("command", ["run .", "survey detect .", "serve --port 0"])
def test_a_newer_model_is_refused(call, tmp_path, command):
    path = assembled(HERE / "model-1/ensemble.json", tmp_path / "model")
    path.write_bytes(path.read_bytes().replace(b'format_version\\": 1', b'format_version\\": 9'))
    assert "newer wildsift; upgrade" in call(tmp_path, f"{command} --model model").refusal()
    assert list(tmp_path.iterdir()) == [path]
