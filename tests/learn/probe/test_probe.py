import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.learn.made_up import dataset_of, embeddings_of, visits
from wildsift.errors import ModelError
from wildsift.learn.dataset import TooFewLabelsError
from wildsift.learn.disputes import disputes
from wildsift.learn.probe.embedding import LABEL_FREE_VERDICT, Context, described, frame_alone
from wildsift.learn.probe.model import Probe
from wildsift.learn.probe.training import fit_probe
from wildsift.models.saved import load_model, save_model

SEASON = visits({"empty": 150, "fox": 40, "lynx": 3})


@pytest.fixture(scope="module")
def probe():
    return fit_probe(SEASON, embeddings_of(SEASON))[0]


def test_a_class_with_three_examples_is_learnt_beside_many_empties(probe):
    named = probe.judge(embeddings_of(SEASON, seed=1))[0]
    assert named.label == [each.labels[0] for each in SEASON.examples]
    assert set(np.array(named.verdict)[SEASON.occupied]) <= {"occupied", "unsure"}
    assert np.mean(np.array(named.verdict)[~SEASON.occupied] == "empty") > 0.9


def test_another_camera_stays_unsure(probe):
    elsewhere = embeddings_of(visits({"empty": 50, "fox": 5}, cameras=("valley",)), seed=1)
    assert set(probe.judge(elsewhere)[0].verdict) == {"unsure"}
    elsewhere[:, LABEL_FREE_VERDICT] = 0  # something moved
    assert probe.judge(elsewhere)[0].verdict == ["unsure"] * 50 + ["occupied"] * 5


def test_single_shots_go_to_the_whole_frame_head_when_only_bursts_were_labelled(probe):
    singles = embeddings_of(SEASON, context=Context.BACKGROUND, seed=1)
    alone = np.hstack([described(probe.inputs, singles), frame_alone(probe.inputs.plain(singles))])
    whole = probe.heads["whole frame"].probabilities(alone, np.float32(0))
    assert np.allclose(probe.probabilities(singles), whole, atol=1e-5)
    assert probe.card["heads"].keys() == {"whole frame", "changed region"}


def test_bursts_that_share_noise_cannot_inflate_the_score():
    dataset = visits({"fox": 60, "lynx": 60}, frames=4)
    noise = embeddings_of(dataset, signal=0)[dataset.events]
    assert fit_probe(dataset, noise)[0].card["validation"]["accuracy"] < 0.65


def test_probabilities_are_calibrated():
    dataset = visits({"empty": 150, "fox": 150, "lynx": 150})
    probe = fit_probe(dataset, embeddings_of(dataset, 0.06))[0]
    fresh = probe.probabilities(embeddings_of(dataset, 0.06, seed=1))
    accuracy = np.mean(fresh.argmax(1) == dataset.truth.argmax(1))
    assert 0.5 < accuracy < 0.95
    assert fresh.max(1).mean() == pytest.approx(accuracy, abs=0.07)


def test_a_wrong_label_is_the_one_disputed():
    examples = list(SEASON.examples)
    examples[160] = replace(examples[160], labels=("empty",))
    mistaken = replace(SEASON, examples=examples)
    found = disputes(mistaken, fit_probe(mistaken, embeddings_of(SEASON))[1])
    assert (found[0].file, found[0].suggested) == ("160.jpg", "fox")


def test_without_labelled_empties_the_label_free_verdict_stands():
    dataset = visits({"fox": 6, "lynx": 6})
    embeddings = embeddings_of(dataset)
    probe = fit_probe(dataset, embeddings)[0]
    embeddings[:3, LABEL_FREE_VERDICT] = 0, 1, 2
    named = probe.judge(embeddings[:3])[0]
    assert named.verdict == ["occupied", "unsure", "empty"]
    assert named.label == ["fox", "fox", "empty"]


def test_a_saved_probe_judges_alike_and_refuses_other_embeddings(probe, tmp_path):
    save_model(probe.saved(), tmp_path / "model")
    saved, embeddings = load_model(tmp_path / "model"), embeddings_of(SEASON, seed=2)
    assert Probe.of(saved).judge(embeddings)[0] == probe.judge(embeddings)[0]
    with pytest.raises(ModelError, match="train it again"):
        Probe.of(replace(saved, card=saved.card | {"inputs": saved.card["inputs"] | {"layout": 0}}))


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["empty", "empty", "fox", "fox", "lynx", "fox+person"]),
            st.sampled_from("ab"),
            st.integers(0, 5),
            st.sampled_from(list(Context)),
        ),
        min_size=10,
        max_size=25,
    )
)
def test_any_labels_that_pass_the_check_give_a_sound_model(rows):
    dataset = dataset_of((labels, camera, f"{camera}{event}") for labels, camera, event, _ in rows)
    try:
        dataset.check()
    except TooFewLabelsError:
        assume(False)
    embeddings = embeddings_of(dataset, context=[row[3] for row in rows])
    probe, crossed = fit_probe(dataset, embeddings)
    json.dumps(probe.card, allow_nan=False)
    for probabilities in (crossed, probe.judge(embeddings)[1]):
        assert probabilities.sum(1) == pytest.approx(1, abs=1e-4)
