from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wildsift.ecology import independence
from wildsift.ecology.independence import DAY_SECONDS, Since
from wildsift.formats.traps.stations import Placement

SPANS = st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), max_size=6)


def as_seconds(spans):
    return np.array(spans, float).reshape(-1, 2) * DAY_SECONDS


@pytest.mark.parametrize(
    ("minutes", "since", "expected"),
    [
        ([0, 20, 40, 60], Since.LAST_RECORD, [0]),
        ([0, 20, 40, 60], Since.LAST_INDEPENDENT, [0, 2]),
        ([0, 30, 59], Since.LAST_RECORD, [0, 1]),
        ([0, 30, 59], Since.LAST_INDEPENDENT, [0, 1]),
        ([], Since.LAST_INDEPENDENT, []),
    ],
)
def test_events_follow_camtrapr(minutes, since, expected):
    starts = independence.independent(60.0 * np.array(minutes), 1800, since)
    assert np.flatnonzero(starts).tolist() == expected


@pytest.mark.parametrize("since", Since)
def test_records_of_one_second_are_one_event_even_with_no_gap(since):
    assert independence.independent(1.7e9 + np.array([0, 0, 1.0]), 0, since).tolist() == [1, 0, 1]


@given(SPANS, SPANS)
def test_effort_is_the_number_of_days_covered(spans, pauses):
    covered = {day for start, end in spans for day in range(start, end)}
    edges = np.arange(0, 43, 7) * float(DAY_SECONDS)
    weekly = [sum(day // 7 == week for day in covered) for week in range(6)]
    assert independence.days(as_seconds(spans)) == len(covered)
    assert independence.effort_by_occasion(as_seconds(spans), edges).tolist() == weekly
    left = set(range(5, 30)) - {day for start, end in pauses for day in range(start, end)}
    first = datetime(2024, 1, 1)
    days = [[(first + timedelta(day)).isoformat() for day in span] for span in [(5, 30), *pauses]]
    row = Placement(
        "a", starts_at=days[0][0], ends_at=days[0][1], pauses=[p for p in days[1:] if p[0] < p[1]]
    )
    assert sum((end - start).days for start, end in row.working) == len(left)


def test_an_occasion_without_effort_is_missing_and_not_an_absence():
    history = independence.detection_history(
        np.array([10.0]), np.array([1, 1, 0.0]), np.arange(4) * 10.0
    )
    np.testing.assert_array_equal(history, [0, 1, np.nan])
