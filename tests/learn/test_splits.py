import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.learn.made_up import dataset_of, visits
from wildsift.learn.dataset import TooFewLabelsError
from wildsift.learn.splits import Unit, hold_out, split


def test_cameras_are_held_out_whole_when_each_class_is_on_several():
    dataset = visits({"lynx": 12, "empty": 30}, cameras=("a", "b", "c"))
    parts = split(dataset)
    assert parts.unit is Unit.CAMERA
    assert len({(e.camera, f) for e, f in zip(dataset.examples, parts.folds, strict=True)}) == 3


def test_events_are_held_out_when_a_class_lives_on_one_camera():
    rows = [(name, name, f"{name} {event}") for name in ("lynx", "empty") for event in range(9)]
    assert split(dataset_of(rows)).unit is Unit.EVENT


def test_undated_photos_are_split_by_image_with_each_class_spread_evenly():
    dataset = dataset_of([("cow", "", None)] * 10 + [("other", "", None)] * 40)
    held, unit = hold_out(dataset)
    assert unit is Unit.IMAGE
    assert dataset.truth[held].sum(0).tolist() == [2, 8]


@given(
    st.lists(
        st.tuples(st.sampled_from(["a", "b", "a+b"]), st.sampled_from("wxyz"), st.integers(1, 12)),
        min_size=2,
    )
)
def test_no_event_straddles_a_split_even_across_cameras(rows):
    dataset = dataset_of((labels, camera, str(event)) for labels, camera, event in rows)
    folds = split(dataset).folds
    assert all(len(set(folds[dataset.events == event])) == 1 for event in dataset.events)
    assert np.array_equal(np.unique(folds), np.arange(folds.max() + 1))


@pytest.mark.parametrize(
    ("dataset", "cause"),
    [
        (visits({"lynx": 9}), "only one class"),
        (visits({"lynx": 2, "empty": 9}), "too few labels"),
        (visits({"lynx": 1, "empty": 9}, frames=5), "too few events"),
    ],
)
def test_labels_that_cannot_be_validated_are_refused_with_the_cause(dataset, cause):
    with pytest.raises(TooFewLabelsError, match=cause):
        dataset.check()
