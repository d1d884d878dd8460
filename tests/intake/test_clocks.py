from datetime import datetime

import pytest

from wildsift.errors import WildsiftError
from wildsift.intake.clocks import clock_warning, shifted

NOW = datetime(2026, 1, 1)


@pytest.mark.parametrize(
    ("shift", "expected"),
    [
        ("+1y", "2017-02-28T12:00:00"),
        ("-2d3h30m", "2016-02-27T08:30:00"),
        ("+4Y 10s", "2020-02-29T12:00:10"),
        ("+0s", "2016-02-29T12:00:00"),
    ],
)
def test_shifts(shift, expected):
    assert shifted(datetime(2016, 2, 29, 12), shift).isoformat() == expected


@pytest.mark.parametrize("shift", ["1y", "+", "+1", "+1w", "+9000y", "+99999999999d"])
def test_unusable_shifts_are_refused(shift):
    with pytest.raises(WildsiftError, match="clock shift"):
        shifted(NOW, shift)


@pytest.mark.parametrize(
    ("dated", "words"),
    [
        ({"a/1.jpg": "2031-05-01T10:00"}, "future"),
        ({"a/1.jpg": "2020-01-01T00:03"}, "reset"),
        ({"a/IMG_8.jpg": "2021-06-09T10:00", "a/IMG_9.jpg": "2021-02-01T10:00"}, "runs back"),
        ({"a/1.jpg": "2021-06-09T10:00", "a/2.jpg": "2022-06-10T10:00"}, "jumps"),
        ({"survey 2017/1.jpg": "2006-06-09T10:00"}, "names the year 2017"),
        ({"a/2017-06-20/1.jpg": "2016-06-09T10:00"}, "names the year 2017"),
        ({"a/2017-01-15/1.jpg": "2016-12-01T10:00"}, None),
        ({"a/IMG_2017.JPG": "2021-06-09T10:00", "a/IMG_2018.JPG": "2021-06-09T09:30"}, None),
        ({"winter 2020/1.jpg": "2020-12-30T10:00", "winter 2020/2.jpg": "2021-01-09T10:00"}, None),
    ],
)
def test_wrong_clocks_are_flagged_and_right_ones_are_not(dated, words):
    pairs = sorted(((p, datetime.fromisoformat(t)) for p, t in dated.items()), key=lambda e: e[1])
    warning = clock_warning(pairs, NOW)
    assert warning is None if words is None else words in warning
