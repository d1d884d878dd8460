import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from wildsift.evaluate.bootstrap import Assessor


def sample(count=200):
    random = np.random.default_rng(1)
    truth = random.random(count) < 0.3
    return truth, (truth + random.normal(size=count)).round(1)


def test_repeating_frames_within_events_does_not_narrow_the_intervals():
    truth, scores = sample()
    events = np.arange(len(truth))
    once = Assessor(events).assess(truth, scores > 0.5, scores)
    truth, scores, events = (each.repeat(10) for each in (truth, scores, events))
    bursts = Assessor(events).assess(truth, scores > 0.5, scores)
    assert bursts["tp"] == 10 * once["tp"] == 10 * bursts["by_event"]["tp"]
    for name, interval in once["intervals"].items():
        assert bursts["intervals"][name] == pytest.approx(interval)


def test_intervals_match_a_plain_bootstrap():
    truth, scores = sample()
    row = Assessor(np.arange(len(truth))).assess(truth, scores > 0.5, scores)
    picks = np.random.default_rng(2).integers(len(truth), size=(300, len(truth)))
    plain = [average_precision_score(truth[each], scores[each]) for each in picks]
    expected = np.quantile(plain, [0.025, 0.975])
    assert row["intervals"]["average_precision"] == pytest.approx(expected, abs=0.025)
    margin = 1.96 * (row["acc"] * row["err"] / len(truth)) ** 0.5
    normal = [row["acc"] - margin, row["acc"] + margin]
    assert row["intervals"]["acc"] == pytest.approx(normal, abs=0.012)


def test_one_hit_finds_its_event():
    truth, hits = np.array([1, 1, 0, 0], bool), np.array([0, 1, 0, 0], bool)
    row = Assessor(["a", "a", "a", "b"]).assess(truth, hits)
    assert (row["tpr"], row["by_event"]["tpr"], row["by_event"]["tn"]) == (0.5, 1, 1)


def test_a_single_event_has_no_interval():
    truth = np.array([True, False])
    assert Assessor(["a", "a"]).assess(truth, truth)["intervals"]["f1"] is None
