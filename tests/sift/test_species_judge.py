import numpy as np
import pytest

from tests.sparrow_bundles import DEEPFAUNE_LABELS, SPECIESNET_LABELS
from wildsift.errors import ModelError
from wildsift.formats.traps.detections import Confidence
from wildsift.formats.traps.taxonomy import taxon
from wildsift.models.detectors import Detector
from wildsift.models.network import Network, Source
from wildsift.models.preprocessing import Preprocessing
from wildsift.records import Boxes, Prediction, Verdict
from wildsift.sift import species_judge
from wildsift.sift.detector_judge import DetectorJudge
from wildsift.sift.judge import Look, target_scores

LABELS = {"speciesnet": tuple(SPECIESNET_LABELS.values()), "deepfaune": tuple(DEEPFAUNE_LABELS)}
ANIMAL, PERSON = ("animal", 0.9), ("person", 0.9)


@pytest.fixture
def judged(monkeypatch):
    def judge(maker, answers, frames=((ANIMAL,),), find=(), species=()):
        """The label and target score of each of `frames`, which are lists of boxes.

        The classifier must be asked for just the `answers` that it is given.
        """
        names = [taxon(label).name for label in LABELS[maker]]
        waiting = [[answer.get(name, 0) for name in names] for answer in answers]

        def classify(squares):
            return np.array([waiting.pop(0) for _ in squares], np.float32)

        def detect(pixels):
            boxes = frames[pixels[0, 0, 0]]
            corners = np.array([[2, 2, 6, 6]] * len(boxes), np.float32).reshape(-1, 4)
            scores = np.array([score for _, score in boxes], np.float32)
            return Boxes(corners, np.array([kind for kind, _ in boxes], str), scores)

        monkeypatch.setattr(species_judge, "Classifier", lambda *_: classify)
        described = {"classes": tuple(zip(names)), "labels": LABELS[maker], "maker": maker}
        network = Network("net", Source.GRAPH, "", "", Preprocessing(8), 0, 0, **described)
        inner = species_judge.SpeciesJudge(network, find, species)
        detector = Detector("d", "1", (1, 1), ["animal", "person", "vehicle"], Confidence(), detect)
        moved = Prediction(Verdict.OCCUPIED, "it moved", 0.9)
        burst = [
            Look(np.full((8, 8, 3), row, np.uint8), moved, None, np.zeros(1000, np.float32))
            for row in range(len(frames))
        ]
        predictions = DetectorJudge(inner, detector, every_frame=True)(burst)
        assert not waiting
        vectors = np.stack([each.vectors["probabilities"] for each in predictions])
        scores = np.round(target_scores(vectors, inner.targets), 2).tolist()
        return [(each.label, score) for each, score in zip(predictions, scores, strict=True)]

    return judge


@pytest.mark.parametrize("maker", LABELS)
def test_only_animal_boxes_are_classified(judged, maker):
    frames = [[PERSON], [("vehicle", 0.9)], [PERSON, ("animal", 0.15)], [("person", 0.1)], []]
    found = judged(maker, [], frames, find=["bear"])
    assert found == [("person", 0), ("vehicle", 0), ("person", 0), ("person", 0), (None, 0)]


def test_a_walker_does_not_take_the_name_of_the_dog(judged):
    found = judged("deepfaune", [{"dog": 1}], [[PERSON], [PERSON, ("animal", 0.5)], []], ["dog"])
    assert found == [("person", 0), ("dog", 1), ("dog", 1)]


def test_speciesnet_is_shown_a_faint_animal_and_every_sure_one(judged):
    assert judged("speciesnet", [{"bobcat": 1}], [[("animal", 0.1)]]) == [("bobcat", 0)]
    assert judged("deepfaune", [], [[("animal", 0.1)]]) == [("animal", 0)]
    answers, boxes = [{"moose": 1}, {"bobcat": 1}], [ANIMAL, ("animal", 0.3)]
    assert judged("speciesnet", answers, [boxes], ["lynx"]) == [("moose", 1)]


def test_a_search_for_people_has_the_detectors_score(judged):
    assert judged("speciesnet", [], [[PERSON]], ["human"]) == [("person", 0.9)]


@pytest.mark.parametrize(
    ("answer", "species", "label", "lynx_score"),
    [
        ({"eurasian lynx": 0.99, "lynx species": 0.01}, [], "eurasian lynx", 1),
        ({"eurasian lynx": 0.66, "moose": 0.34}, [], "eurasian lynx", 0.66),
        ({"eurasian lynx": 0.6, "bobcat": 0.3}, [], "lynx species", 0.9),
        ({"eurasian lynx": 0.6, "lion": 0.3}, [], "cat family", 0.6),
        ({"eurasian lynx": 0.6, "moose": 0.3}, [], "mammal", 0.6),
        ({"eurasian lynx": 0.5, "blank": 0.5}, [], "animal", 0.5),
        ({"red fox": 0.999, "eurasian lynx": 0.001}, ["lynx", "moose"], "carnivorous mammal", 0),
        ({"bobcat": 0.9, "moose": 0.1}, ["eurasian lynx", "moose"], "cat family", 0.9),
        ({"common raven": 1}, ["lynx"], "animal", 0),
        ({"eurasian lynx": 1}, ["Lynx lynx", "cat", "person"], "lynx lynx", 1),
        ({"eurasian lynx": 0.5, "bobcat": 0.4}, ["Lynx"], "lynx", 0.9),
    ],
)
def test_speciesnets_doubt_and_ruled_out_species_roll_up(
    judged, answer, species, label, lynx_score
):
    assert judged("speciesnet", [answer], find=["lynx"], species=species) == [(label, lynx_score)]


def test_deepfaune_rolls_up_too_and_is_sure_from_four_fifths(judged):
    fox = {"fox": 0.999, "lynx": 0.001}
    assert judged("deepfaune", [fox], find=["lynx"], species=["lynx"]) == [("carnivore", 0)]
    assert judged("deepfaune", [{"roe deer": 0.7, "red deer": 0.3}]) == [("deer", 0)]


def test_deepfaune_averages_a_bursts_logits(judged):
    answers = [{"lynx": 0.9999, "fox": 0.0001}, {"lynx": 0.1, "fox": 0.9}]
    odds = (0.9999 * 0.1 / (0.0001 * 0.9)) ** 0.5
    expected = ("lynx", round(odds / (1 + odds), 2))
    assert judged("deepfaune", answers, [[ANIMAL]] * 2, ["lynx"]) == [expected] * 2


def test_a_search_for_what_the_list_rules_out_is_refused(judged):
    with pytest.raises(ModelError, match="rules out"):
        judged("speciesnet", [], find=["bobcat"], species=["eurasian lynx"])
