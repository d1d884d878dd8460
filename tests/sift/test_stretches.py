"""Which files share a background."""

from datetime import datetime, timedelta
from itertools import accumulate

from hypothesis import given, settings
from hypothesis import strategies as st

from wildsift.catalog.files import File
from wildsift.sift.stretches import stretches


def camera(hours, undated=0):
    """An event of two photos at each of those hours."""
    times = [(datetime(2025, 1, 1) + timedelta(hours=hour)).isoformat() for hour in hours]
    return [
        File(2 * n + shot, f"{n}-{shot}", False, None, None, "cam", str(n), n, time, time, 4, 3)
        for n, time in enumerate([*times, *[None] * undated])
        for shot in range(2)
    ]


def event_counts(files):
    return [(len(each.files) // 2, len(each.surroundings) // 2) for each in stretches(files)]


def test_a_stretch_needs_both_its_days_and_its_events():
    assert event_counts(camera(range(2200))) == [(1081, 1081), (1081, 1081), (38, 1119)]
    assert event_counts(camera(range(0, 24 * 450, 24))) == [(200, 200), (200, 200), (50, 250)]
    assert event_counts(camera([0, 2000], undated=300)) == [(302, 302)]


def test_the_last_days_are_compared_with_the_weeks_before_them():
    *_, last = stretches(camera(range(0, 24 * 202, 24)))
    assert len(last.references()) == 96
    assert last.references()[0].camera_time.startswith("2025-01-01")


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 30), min_size=1, max_size=9), st.integers(1, 900))
def test_each_file_is_judged_once_and_later_files_change_only_the_last_stretch(gaps, first_card):
    files = camera(accumulate(gaps * 100))
    whole, early = stretches(files), stretches(files[: 2 * first_card])
    assert [file for each in whole for file in each.files] == files
    assert early[:-1] == whole[: len(early) - 1]
