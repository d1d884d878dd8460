"""A probe keeps what the default model knew."""

import numpy as np
import pytest

from tests.described import description
from tests.learn.made_up import embeddings_of, visits
from wildsift.learn.naming import target_columns
from wildsift.learn.probe.embedding import LABEL_FREE_SCORE, LABEL_FREE_VERDICT, ProbeInputs
from wildsift.learn.probe.training import fit_probe
from wildsift.review.ordering import mixed

ANIMALS = {"ris": "lynx", "other": "badger"}


def examined(dataset, seed=0):
    rows, random = embeddings_of(dataset, seed=seed), np.random.default_rng(seed)
    columns = ProbeInputs().examined(rows)
    columns.is_examined[:] = 1
    for row, each in enumerate(dataset.examples):
        (name,) = each.labels
        rows[row, LABEL_FREE_SCORE] = 0.05 if name == "empty" else 0.95
        rows[row, LABEL_FREE_VERDICT] = name == "empty"
        if name == "person":
            columns.has_person[row] = 1
        elif name != "empty":
            seen = description(ANIMALS.get(name, name))
            columns.descriptions[row] = seen + random.normal(0, 0.1, seen.shape)
            columns.animal_share[row] = 0.9
    return rows


def judged(taught, shown):
    dataset = visits(taught)
    probe = fit_probe(dataset, examined(dataset))[0]
    rows = examined(visits(dict.fromkeys(shown, 1)), seed=1)
    order = [each.labels[0] for each in visits(dict.fromkeys(shown, 1)).examples]
    named, chances = probe.judge(rows)
    return probe, rows, chances, dict(zip(order, zip(*named, strict=True), strict=True))


@pytest.mark.parametrize("lynx", ["lynx", "ris"])
def test_it_does_not_give_its_own_names_to_what_it_was_not_taught(lynx):
    shown = [lynx, "moose", "person"]
    *_, said = judged({lynx: 20, "fox": 4, "empty": 12}, shown)
    assert [said[name][3] for name in shown] == shown
    assert all(verdict != "empty" for verdict, *_ in said.values())
    assert said[lynx][4] > 0.8 and said["person"][5] is True


def test_a_class_for_everything_else_keeps_its_meaning():
    *_, said = judged({"lynx": 10, "other": 10}, ["moose"])
    assert said["moose"][3] in ("lynx", "other")


def test_an_untaught_target_keeps_its_ranking():
    probe, rows, chances, said = judged({"lynx": 9, "fox": 9}, ["lynx", "moose", "badger"])
    scores = dict(zip(said, probe.target_scores(rows, chances, ["deer"]), strict=True))
    assert scores["moose"] > 0.5 > 10 * max(scores["lynx"], scores["badger"])
    assert probe.can_find("deer") and not probe.can_find("saola")


@pytest.mark.parametrize(
    ("find", "found"),
    [("lynx", ["bobcat"]), ("cougar", ["puma"]), ("cats", ["bobcat", "puma"]), ("moose", ["deer"])],
)
def test_a_target_finds_the_classes_that_it_means(find, found):
    classes = ["bobcat", "deer", "empty", "mammal", "puma"]
    assert [classes[column] for column in target_columns(classes, [find])] == found


def test_every_fourth_event_on_offer_is_one_that_teaches():
    assert mixed(range(8), [1, 20, 21, 22]).tolist() == [0, 1, 2, 20, 3, 4, 5, 21]
    assert mixed([3, 2, 1, 0], [3]).tolist() == [3, 2, 1, 0]
