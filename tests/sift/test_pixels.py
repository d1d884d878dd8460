"""Motion, banners, regions and the background, on pictures whose answers are known."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wildsift.sift.background import DAY_SECONDS, Background, choose_references
from wildsift.sift.banner import banner_mask
from wildsift.sift.motion import log_brightness, motion_maps
from wildsift.sift.regions import changed_region, crop
from wildsift.sift.verdicts import RULE

SCENE = np.random.default_rng(0).integers(90, 130, (256, 256, 3), dtype=np.uint8)


def with_animal():
    frame = SCENE.copy()
    frame[100:114, 60:74] = 40
    return frame


def peaks(*frames):
    return motion_maps(log_brightness(frames)).max(axis=(1, 2))


def test_only_the_frame_with_the_animal_moves():
    assert (peaks(SCENE, with_animal(), SCENE) > RULE.still).tolist() == [False, True, False]


def test_an_evenly_split_burst_clears_no_frame():
    assert peaks(with_animal(), with_animal(), SCENE, SCENE).min() > RULE.moving


def test_a_change_of_exposure_is_not_motion():
    assert peaks(SCENE, (SCENE * 1.4).astype(np.uint8), SCENE).max() < RULE.still


def test_the_region_is_the_animal():
    change = motion_maps(log_brightness([with_animal(), SCENE, SCENE]))[0]
    assert np.array(changed_region(change)) * 256 == pytest.approx([60, 100, 74, 114], abs=2)


def test_the_banner_is_masked_and_the_other_edge_is_not():
    frames = []
    for minute in range(8):
        frame = cv2.resize(SCENE, (512, 384))
        frame[-20:] = 0
        cv2.putText(frame, f"2024-05-01 10:{7 * minute:02}:00", (4, 379), 0, 0.5, (255,) * 3)
        frames.append(frame)
    mask = banner_mask(frames, 256)
    assert mask[247:252].all() and not mask[:240].any()


@given(st.integers(1, 300), st.integers(1, 300), *[st.floats(0, 1)] * 4)
def test_a_crop_is_never_blank(height, width, x0, y0, x1, y1):
    region = (min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))
    assert crop(np.zeros((height, width, 3), np.uint8), region).size > 0


def test_references_are_the_last_of_each_event_and_few():
    assert choose_references(list("aabbbc"), np.arange(6.0)) == [1, 4, 5]
    many = choose_references([str(n) for n in range(1000)], np.arange(1000.0))
    assert (len(set(many)), many[0], many[-1]) == (96, 0, 999)


def test_an_animal_that_stays_for_days_shows_only_against_distant_references():
    days = np.arange(40)
    features = np.zeros((40, 2, 4, 4), np.float32)
    features[:, 0] = 1
    features[10:18, :, 2, 3] = (0, 1)
    background = Background(features, [str(day) for day in days], days * float(DAY_SECONDS))
    novelty = background.novelty(features[14], "14", 14.0 * DAY_SECONDS)
    assert novelty.cells.max() == 0
    assert np.argwhere(novelty.lasting > 0.99).tolist() == [[2, 3]]
