"""The patch detector, proposals and outputs, with colours standing in for the network."""

import json
import os
import time
from contextlib import closing

import pytest

from tests.survey import herds
from tests.trap_cards import rows
from wildsift import project as api
from wildsift.errors import WildsiftError
from wildsift.project import chips
from wildsift.survey.detector import patch_features

pytestmark = pytest.mark.usefixtures("colour_patches")


def names(folder):
    return {path.name for path in folder.iterdir()}


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setattr("wildsift.extras.find_spec", lambda name: None)  # no PyTorch
    truth = {
        f"{n}.jpg": herds.scattered(
            tmp_path / f"old/{n}.jpg", [(90, 80 + 70 * n), (300, 200)], (440, 440), ["cow", "zebra"]
        )
        for n in range(2)
    }
    labels = herds.write_labels(tmp_path / "old.csv", truth)
    card = api.train_survey(tmp_path / "old", labels, tmp_path / "model").card
    assert (card.architecture, card.validation["recall"], len(card.trained_on)) == ("patches", 1, 2)
    return tmp_path / "model"


def test_each_animal_is_found_once_and_named_even_on_the_edge_of_a_block(model, tmp_path):
    edge = 2 * patch_features.BLOCK_PX
    points = [(edge + by, 60 + 100 * row) for row, by in enumerate((-20, -6, 0, 6))] + [(30, 400)]
    kinds = ["cow", "zebra", "cow", "zebra", "cow"]
    truth = herds.scattered(tmp_path / "new/a.jpg", points, (2100, 440), kinds)
    api.detect_survey(tmp_path / "new", model, tmp_path / "p")
    labels = herds.write_labels(tmp_path / "new.csv", {"a.jpg": truth})
    outcomes = api.evaluate_survey(labels, tmp_path / "p", radius_px=20).scores.outcomes
    assert list(outcomes.values()) == [5, 0, 0, 0]


def test_no_output_of_an_earlier_detection_stays_beside_a_newer_one(model, tmp_path):
    new, project = tmp_path / "new", tmp_path / "p"
    truth = herds.scattered(new / "a.jpg", [(99, 99)], (440, 440), north_m=0)
    api.detect_survey(new, model, project)
    own = names(project)
    api.evaluate_survey(herds.write_labels(tmp_path / "new.csv", {"a.jpg": truth}), project)
    api.map_survey(project)
    ring = [[34.999, -3.001], [35.001, -3.001], [35.001, -2.99], [34.999, -3.001]]
    (tmp_path / "area.json").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    api.estimate_survey(project, area=tmp_path / "area.json")
    made = names(project) - own
    assert not api.detect_survey(new, model, project).notes
    assert names(project) == own | made

    def interrupt(stage, done, total):
        if (stage, done) == ("Detecting", 1):
            raise KeyboardInterrupt

    herds.scattered(new / "b.jpg", [], (440, 440))
    with pytest.raises(KeyboardInterrupt):
        api.detect_survey(new, model, project, progress=interrupt)
    moved = names(project / "earlier")
    assert moved == made | {"detections.csv", "counts.csv", "report.html"}
    assert not moved & names(project)

    api.map_survey(project)
    chips.save_chip(project, 1, 0, [], chips.read_chip(project, 1, 0).stamp)
    assert "map.html" in chips.write_corrections(project)[0]
    assert rows(project / "detections.csv") == []


def settled(proposer):
    for _ in range(200):
        proposals = proposer.proposals()
        if proposals.chips and proposals.described == proposals.frames and proposer.is_settled:
            return [(chip.file_id, chip.number) for chip in proposals.chips]
        time.sleep(0.05)
    raise AssertionError(proposals)


def test_proposals_follow_the_answers_and_the_size_that_was_drawn(tmp_path):
    frames, project = tmp_path / "frames", tmp_path / "p"
    herds.scattered(
        frames / "1.jpg", [(200, 200), (900, 300)], label=["cow", "zebra"], radius_px=45
    )
    herds.scattered(
        frames / "2.jpg", [(300, 300), (900, 200)], label=["zebra", "cow"], radius_px=45
    )
    (frames / "3.jpg").write_bytes((frames / "1.jpg").read_bytes()[:9000])
    api.start_survey(frames, project)
    with pytest.raises(WildsiftError, match="no checked chips"):
        api.train_survey(None, None, tmp_path / "m", api.SurveyTraining(corrections=project))
    with closing(chips.Proposer(project)) as proposer:
        assert proposer.proposals().chips == []
        chips.add_animal(project, 1, chips.Box("cow", (155, 155, 245, 245)))
        assert set(settled(proposer)[:2]) == {(1, 0), (2, 1)}
        assert (proposer.proposals().animal_px, proposer.proposals().damaged) == (90, 1)
        zebra = chips.Box("zebra", (855, 255, 945, 345))
        chips.save_chip(project, 1, 1, [zebra], chips.read_chip(project, 1, 1).stamp)
        assert (1, 1) not in settled(proposer)
        (found,) = chips.read_chip(project, 2, 0, proposed=proposer.boxes).boxes
    assert (found.label, found.xyxy_px) == ("zebra", pytest.approx((300,) * 4, abs=30))


def test_the_oldest_features_make_room_and_a_cut_file_is_made_again(monkeypatch, colour_patches):
    describer = patch_features.PatchDescriber()
    pixels = herds.herd(0, (224, 224))[0]
    features = patch_features.described(pixels, describer)
    path = patch_features.path_of(patch_features.key_of(pixels, describer))
    path.write_bytes(path.read_bytes()[:500])
    for _ in range(2):
        assert (patch_features.described(pixels, describer) == features).all()
    assert len(colour_patches) == 2
    os.utime(path, (1, 1))
    monkeypatch.setattr(patch_features, "KEPT_BYTES", 1000)
    patch_features.keep("0", b"new")
    assert names(path.parent) == {"0"}
