import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wildsift.intake.events import Grouping, group


def grouped(seconds, videos=()):
    is_video = np.isin(np.arange(len(seconds)), videos)
    return [each.tolist() for each in group(np.array(seconds, float), is_video, Grouping())]


def test_a_gap_of_exactly_five_minutes_stays_in_the_event():
    assert grouped([0, 1, 301, 602]) == [[0, 0, 0, 1], [0, 0, 1, 2]]


def test_undated_files_are_events_of_their_own():
    assert grouped([0, 1, np.nan, np.nan]) == [[0, 0, 1, 2], [0, 0, 1, 2]]


def test_a_video_is_its_own_burst_within_the_event():
    assert grouped([0, 1, 2, 3], videos=[2]) == [[0, 0, 0, 0], [0, 0, 1, 2]]


@given(st.integers(2, 200))
def test_a_long_run_splits_into_bursts_with_no_single_shot(count):
    sizes = np.bincount(grouped(range(count))[1])
    assert sizes.min() >= 2 and sizes.max() <= Grouping.max_burst_frames


@given(st.lists(st.integers(0, 700), min_size=1, max_size=40))
def test_events_break_at_long_gaps_and_bursts_never_span_them(gaps):
    events, bursts = grouped(np.cumsum(gaps))
    assert np.diff(events).tolist() == [int(gap > 300) for gap in gaps[1:]]
    assert len(set(zip(bursts, events, strict=True))) == len(set(bursts))


@given(st.sampled_from([15, 60, 300]), st.integers(1, 3), st.randoms())
def test_each_burst_of_a_time_lapse_is_an_event(period, burst, random):
    starts = [period * shot + random.randint(0, 1) for shot in range(130)]
    events, _ = grouped([start + second for start in starts for second in range(burst)])
    assert events == np.repeat(np.arange(130), burst).tolist()


def test_a_visit_during_a_time_lapse_stays_one_event():
    seconds = sorted([*range(0, 18_000, 300), 8950, 8980, 9030])
    events = dict(zip(seconds, grouped(seconds)[0], strict=True))
    assert events[8950] == events[8980] == events[9000] == events[9030]
    assert len(set(events.values())) == 60


def test_a_time_lapse_of_seconds_is_parted_by_its_bursts():
    events, bursts = grouped(range(0, 3600, 5))
    assert events == bursts and max(events) == 71


def test_an_animal_that_fires_the_camera_at_its_delay_stays_one_event():
    assert set(grouped(range(0, 20 * 60, 30))[0]) == {0}
    assert set(grouped(np.cumsum(np.random.default_rng(0).integers(30, 60, 200)))[0]) == {0}
