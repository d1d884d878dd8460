import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wildsift.survey.estimate.flight_lines import flight_lines

WIDTH_M = 100


def lines_of(places, series=None):
    places = np.array(places, float)
    return flight_lines(places, np.array(series or [""] * len(places)), WIDTH_M)


def same_groups(first, second):
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


@given(st.integers(0, 999), st.sampled_from([30, 80, 400]), st.booleans(), st.floats(0, 7))
def test_parallel_lines_are_told_apart_however_they_are_flown(seed, step_m, back, turn):
    random = np.random.default_rng(seed)
    places, truth = [], []
    for line in range(6):
        along = (random.integers(-6, 6) + np.arange(random.integers(3, 30))) * step_m
        places += [(500 * line, y) for y in (along[::-1] if back and line % 2 else along)]
        truth += [line] * len(along)
    turned = np.array(places) @ [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]
    assert same_groups(lines_of(turned + random.normal(0, 1.5, turned.shape)), truth)


def test_a_zigzag_has_a_line_for_each_leg():
    legs = [
        (100 * leg + x, 10 * (100 - x if leg % 2 else x))
        for leg in range(4)
        for x in range(5, 100, 10)
    ]
    assert same_groups(lines_of(legs), np.repeat(range(4), 10))


def test_turns_hovering_and_a_change_of_battery_make_no_lines():
    north = [(0, y) for y in range(0, 800, 80)]
    turn = [(40, 790), (110, 800), (180, 790)]
    south = [(220, y) for y in range(720, 0, -80)]
    lines = lines_of([*north[:5], *[(1, 321)] * 3, (-900, 0), *north[5:], *turn, *south])
    assert len(set(lines)) == 2 and len(set(lines[:14])) == len(set(lines[-9:])) == 1


def test_an_aircraft_that_keeps_photographing_in_its_turns():
    places = []
    for line in range(6):
        up = -1 if line % 2 else 1
        places += [(1000 * line, up * y) for y in range(-4000, 4000, 80)]
        angles = np.linspace(0, np.pi, 20)
        places += zip(
            1000 * line + 500 - 500 * np.cos(angles),
            up * (4000 + 500 * np.sin(angles)),
            strict=True,
        )
    lines = lines_of(places[:-20])
    assert len(set(lines)) == len(set(lines[50::120])) == 6


def test_two_aircraft_at_once_are_followed_apart():
    places = [(x, y) for y in range(0, 800, 80) for x in (0, 900)]
    assert same_groups(lines_of(places, ["a", "b"] * 10), [0, 1] * 10)


@pytest.mark.parametrize("count", [1, 40])
def test_scattered_photos_lie_on_no_lines(count):
    assert lines_of(np.random.default_rng(0).uniform(0, 20_000, (count, 2))) is None
