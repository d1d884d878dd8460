import cv2
import numpy as np

from tests.survey import herds
from wildsift.progress import silent
from wildsift.survey import heatmap
from wildsift.survey.card import Architecture, Card
from wildsift.survey.examples import Example
from wildsift.survey.second_look import rescored


def test_an_unlabelled_animal_rises_and_bare_ground_falls(tmp_path):
    examples, found = [], {}
    for number in range(10):
        pixels, truth = herds.herd(number, (200, 200), spacing_px=100)
        herds.save(pixels, tmp_path / f"{number}.jpg")
        ground = [[x, 85, x + 30, 115] for x in (0, 85, 170)]
        file, labels = f"{number}.jpg", truth[1:] if number == 0 else truth
        found[file] = herds.boxes([*truth.xyxy_px, *ground], scores=0.4)
        examples.append(Example(tmp_path / file, file, (200, 200), labels, herds.boxes([])))
    card = Card(Architecture.CENTRES, ["seal"], 1, 30, 36)
    scores = rescored(examples, found, card, 0.4, silent)["0.jpg"].scores
    assert (scores > 0.4).tolist() == [True] * 4 + [False] * 3


def test_four_turns_keep_a_peak_in_place_and_weaken_what_one_turn_sees():
    def draw(tile):
        maps = np.zeros((6, tile.shape[0] // 4, tile.shape[1] // 4), np.float32)
        maps[0] = cv2.resize(tile[..., 0].copy(), maps.shape[:0:-1], interpolation=cv2.INTER_AREA)
        maps[0, 0, 0] = 100
        return maps

    tile = np.zeros((32, 64, 3), np.uint8)
    tile[8:12, 40:44] = 100
    centres = heatmap.in_four_turns(draw, tile)[0]
    assert (centres[2, 10], centres[0, 0]) == (100, 25)
