import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wildsift.survey.detector import splits
from wildsift.survey.detector.card import SurveyUnit
from wildsift.survey.detector.chip_training import Chips, fit_chip_filter


def test_a_whole_flight_is_held_out_when_one_can_be_spared():
    files = [f"{flight}/{number}.jpg" for flight in "abcde" for number in range(4)]
    held, unit = splits.hold_out(files, [["seal"]] * 20)
    assert unit == SurveyUnit.FLIGHT
    assert held.sum() == 4
    assert len({file[0] for file in np.array(files)[held]}) == 1


def test_the_only_flight_with_a_class_stays_in_training():
    files = [f"{flight}/1.jpg" for flight in "abcde"]
    for rare in range(5):
        labels = [["cow"] * 3 + ["rhino"] * (row == rare) for row in range(5)]
        assert not splits.hold_out(files, labels)[0][rare]


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 3)), min_size=2, max_size=80))
def test_chips_of_one_frame_are_never_split(chips):
    chips = [(31, 1), *chips]
    files = [
        f"{'train' if row % 2 else 'valid'}/f_{frame:03}_{row * 640}_0_jpg.rf.{row:x}.jpg"
        for row, (frame, _) in enumerate(chips)
    ]
    frames = np.array([frame for frame, _ in chips])
    held, unit = splits.hold_out(files, [["seal"] * count for _, count in chips])
    fold = splits.folds(files, 2, SurveyUnit.FRAME)
    assert unit == SurveyUnit.FRAME
    assert not set(frames[held]) & set(frames[~held])
    assert not set(frames[fold == 0]) & set(frames[fold == 1])
    assert not held.all()


def test_numbered_frames_are_not_mistaken_for_chips_of_one():
    assert len(set(splits.source_frames([f"IMG_01_{n:04}.jpg" for n in range(9)]))) == 9


@pytest.mark.parametrize(
    ("flights", "odd_flight", "trusted"), [(4, False, True), (1, False, False), (4, True, False)]
)
def test_a_chip_filter_is_trusted_only_when_unseen_flights_keep_its_recall(
    flights, odd_flight, trusted
):
    occupied = np.arange(1200) % 2 == 0
    flight = np.arange(1200) * flights // 1200
    visible = occupied & ~(odd_flight & (flight == 0))
    features = np.random.default_rng(0).normal(3 * visible[:, None], 1, (1200, 4))
    files = [f"{each}/{row}.jpg" for row, each in enumerate(flight)]
    card = fit_chip_filter(Chips(features.astype(np.float32), occupied, files, 256, 256), 0.98).card
    assert card.trusted == trusted
    assert (card.recall < 0.9) == odd_flight


def test_corrections_are_learnt_while_other_labels_can_be_held_out():
    files = [f"old/{n:03}.jpg" for n in range(60)] + [f"new/{n:03}.jpg" for n in range(12)]
    labels, corrected = [["seal"]] * 72, [False] * 60 + [True] * 12
    assert splits.hold_out(files, labels)[0].tolist() == corrected
    held, _ = splits.hold_out(files, labels, corrected=corrected)
    assert held[:60].any() and not held[60:].any()
    assert splits.hold_out(files, labels, corrected=[True] * 72)[0].any()
