import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

from wildsift.learn.patches.groups import PatchMap, SizeCurve, SizeRule

LOGITS = arrays(
    np.float32,
    array_shapes(min_dims=2, max_dims=2, max_side=9),
    elements=st.floats(-40, 40, width=32),
)


def even(logits):
    return PatchMap(logits, (1 / logits.shape[1], 1 / logits.shape[0]))


@given(LOGITS)
def test_the_largest_group_is_the_one_that_scipy_finds(logits):
    groups = ndimage.label(logits >= 0, np.ones((3, 3)))[0]
    assert even(logits).size(counted=True) == np.bincount(groups.ravel())[1:].max(initial=0)


@given(LOGITS, st.integers(1, 4))
def test_a_share_does_not_depend_on_the_resolution(logits, factor):
    finer = logits.repeat(factor, 0).repeat(factor, 1)
    assert even(finer).size(counted=False) == pytest.approx(even(logits).size(counted=False))


@given(LOGITS, st.integers(1, 12))
def test_the_score_reaches_a_half_exactly_at_the_least_size(logits, min_size):
    score = even(logits).score(min_size, counted=True)
    assert 0 <= score <= 1
    assert (score >= 0.5) == (even(logits).size(counted=True) >= min_size)


@given(LOGITS)
def test_a_stored_map_has_the_same_positive_patches_at_full_size(logits):
    stored = PatchMap.from_vector(even(logits).vector().astype(np.float16).astype(np.float32))
    assert ((stored.logits >= 0) == (logits >= 0)).all()
    assert stored.spread(stored.logits, (4001, 3)).shape == (3, 4001)


def test_the_last_patch_of_a_row_is_cut_short():
    found = PatchMap(np.array([[-1, -1, 1]], np.float32), (0.4, 1.0))
    assert found.spread(found.logits >= 0, (10, 1)).tolist() == [[False] * 8 + [True] * 2]
    assert found.region_xyxy() == (0.8, 0, 1, 1)


SIZES = np.array([0, 2, 6, 8, 10, 0, 0, 2, 2, 2, 4], float)
CURVE = SizeCurve.of(SIZES, np.arange(len(SIZES)) < 5)


def test_the_curve_counts_frames_at_each_size_or_more():
    assert CURVE.sizes.tolist() == [2, 4, 6, 8, 10]
    assert CURVE.recall.tolist() == [0.8, 0.6, 0.6, 0.4, 0.2]
    assert CURVE.precision.tolist() == [0.5, 0.75, 1, 1, 1]


@pytest.mark.parametrize(
    ("rule", "size"),
    [
        (SizeRule("f1", 0.98), 5),
        (SizeRule("recall", 0.8), 1),
        (SizeRule("recall", 0.6), 5),
        (SizeRule("recall", 0.98), None),
        (SizeRule("f1", 0.98, min_size=10), 10),
    ],
)
def test_the_size_is_chosen_for_f1_or_recall_or_given(rule, size):
    assert rule.choose(CURVE) == size
