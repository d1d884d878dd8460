import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn import metrics as sk

from wildsift.evaluate.metrics import (
    Counts,
    Ranking,
    best_f1_threshold,
    confusion,
    rank_correlation,
)

both_classes = st.lists(st.tuples(st.booleans(), st.integers(0, 6)), min_size=2).filter(
    lambda rows: len({truth for truth, _ in rows}) == 2
)


def arrays(rows):
    truth, scores = zip(*rows, strict=True)
    return np.array(truth), np.array(scores) / 6


@given(both_classes)
def test_metrics_agree_with_scikit_learn(rows):
    truth, scores = arrays(rows)
    hits = scores > 0.5
    with warnings.catch_warnings(action="ignore"):
        tpr, tnr = sk.recall_score(truth, hits), sk.recall_score(~truth, ~hits)
        expected = {
            "tpr": tpr,
            "tnr": tnr,
            "ppv": sk.precision_score(truth, hits) if hits.any() else None,
            "acc": sk.accuracy_score(truth, hits),
            "err": sk.zero_one_loss(truth, hits),
            "bac": sk.balanced_accuracy_score(truth, hits),
            "gm": (tpr * tnr) ** 0.5,
            "yi": sk.balanced_accuracy_score(truth, hits, adjusted=True),
            "f1": sk.f1_score(truth, hits),
            "mcc": sk.matthews_corrcoef(truth, hits) if len(set(hits)) == 2 else None,
            "kappa": sk.cohen_kappa_score(truth, hits),
        }
    row = Counts.of(truth, hits).row()
    assert {name: row[name] for name in expected} == pytest.approx(expected)


@given(both_classes)
def test_rankings_with_ties_agree_with_scikit_learn(rows):
    truth, scores = arrays(rows)
    ranking = Ranking.of(truth, scores)
    assert ranking.average_precision() == pytest.approx(sk.average_precision_score(truth, scores))
    assert ranking.roc_auc() == pytest.approx(sk.roc_auc_score(truth, scores))
    best = max(sk.f1_score(truth, scores >= each) for each in set(scores))
    assert sk.f1_score(truth, scores >= best_f1_threshold(truth, scores)) == pytest.approx(best)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("bcd")), min_size=1))
def test_confusion_agrees_with_scikit_learn(pairs):
    truth, predicted = zip(*pairs, strict=True)
    with warnings.catch_warnings(action="ignore"):
        expected = sk.confusion_matrix(truth, predicted)
    assert confusion(truth, predicted)[1].tolist() == expected.tolist()


def test_discriminant_power_follows_the_study():
    assert Counts(767, 290417, 1557, 863).metric("dp") == pytest.approx(1.224305, abs=1e-3)


def test_undefined_values_are_none_not_zero():
    row = Counts(tp=0, tn=5, fp=0, fn=0).row()
    assert [name for name, value in row.items() if value is None] == [
        *("tpr", "ppv", "bac", "gm", "yi", "dp", "f1", "mcc", "kappa")
    ]
    assert Counts(3, 5, 0, 1).row()["dp"] is None
    assert np.isnan(Ranking.of(np.ones(3, bool), np.arange(3)).roc_auc())


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=3))
def test_rank_correlation_agrees_with_scipy(pairs):
    one, other = np.array(pairs, float).T
    with warnings.catch_warnings(action="ignore"):
        expected = spearmanr(one, other).statistic
    assert rank_correlation(one, other) == pytest.approx(expected, nan_ok=True)
