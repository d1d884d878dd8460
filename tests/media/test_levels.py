import numpy as np
import pytest

from wildsift.media.levels import to_grey

GROUND = np.linspace(-1, 1, 80) + np.random.default_rng(0).normal(0, 0.1, (60, 80))


@pytest.mark.parametrize(
    ("gain", "offset", "is_float"),
    [
        (1, -15, True),
        (1, -0.5, True),
        (1, 25, True),
        (1, 280, True),
        (100, 27_300, False),
        (30, 8000, False),
    ],
)
def test_a_warm_animal_stands_out_in_any_unit_and_leaves_the_ground_as_it_was(
    gain, offset, is_float
):
    warm = GROUND.copy()
    warm[20:26, 30:38] += 10
    empty, occupied = (
        to_grey((each * gain + offset).astype(np.float32), is_float).astype(int)
        for each in (GROUND, warm)
    )
    assert occupied[20:26, 30:38].min() > empty.max() + 50
    assert np.abs(occupied[:20] - empty[:20]).max() <= 2 and empty.std() > 10


def test_brightness_keeps_its_scale():
    ramp = np.arange(256, dtype=np.float32)[None]
    for levels, is_float in ((ramp, True), (ramp / 255, True), (ramp * 257, False)):
        assert to_grey(levels, is_float).tolist() == ramp.tolist()


def test_gaps_in_a_thermal_picture_look_like_ground():
    levels = GROUND.astype(np.float32)
    levels[0, :2] = np.nan, -3.4e38
    assert to_grey(levels, is_float=True)[0, :2].tolist() == [90, 90]
