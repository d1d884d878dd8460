import cv2
import numpy as np
import pytest

from tests.survey.herds import boxes
from wildsift.survey.crops import Crops, sites_at


@pytest.mark.parametrize("any_angle", [False, True])
def test_a_box_follows_its_animal_into_every_crop(any_angle):
    pixels = cv2.ellipse(
        np.zeros((320, 320, 3), np.uint8), (150, 170), (20, 9), 0, 0, 360, [255] * 3, -1
    )
    crops = Crops(128, seed=0, any_angle=any_angle)
    animal = boxes([[130, 161, 171, 180]])
    crops.background = crops.animals["seal"] = sites_at(pixels, animal, np.array([[150, 170]]), 320)
    for _ in range(30):
        crop, moved = crops.draw()
        left, top, width, height = cv2.boundingRect((crop.mean(2) > 90).astype(np.uint8))
        drawn = [left, top, left + width, top + height]
        assert moved.xyxy_px[0].clip(0, 128) == pytest.approx(drawn, abs=4)
