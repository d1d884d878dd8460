import numpy as np
import pytest
from PIL import Image

from tests.sparrow_bundles import DEEPFAUNE_LABELS, SPECIESNET_LABELS, constant_classifier
from wildsift.models.makers import DEEPFAUNE, SPECIESNET, Maker
from wildsift.models.zoo import resolve


@pytest.mark.parametrize(
    ("maker", "box", "window"),
    [
        (SPECIESNET, (10.7, 40.7, 51.2, 61.2), (10, 40, 50, 60)),
        (Maker(), (10.7, 40.7, 51.2, 61.2), (11, 41, 51, 61)),
        (DEEPFAUNE, (10.5, 40.5, 51.5, 60.5), (10, 30, 51, 70)),
        (DEEPFAUNE, (0, 0, 10.5, 51.5), (0, 0, 30, 51)),
        (SPECIESNET, (200, 100, 200, 100), (199, 99, 200, 100)),
    ],
)
def test_each_maker_cuts_its_own_window(maker, box, window):
    places = np.dstack(np.meshgrid(range(200), range(100)))
    part = maker.cut(places, np.divide(box, (200, 100, 200, 100)))
    assert (*part[0, 0], *part[-1, -1] + 1) == window


def test_speciesnet_shrinks_without_smoothing_and_deepfaune_is_bicubic(tmp_path):
    def preprocessing(name, labels):
        folder = constant_classifier(tmp_path / name, labels, [0] * len(labels))
        return resolve(str(folder)).preprocessing

    pixels = np.random.default_rng(0).integers(0, 256, (192, 320, 3), np.uint8)
    image = Image.fromarray(pixels)
    unsmoothed = preprocessing("a", list(SPECIESNET_LABELS.values())).apply(image)
    np.testing.assert_array_equal(unsmoothed, pixels[1::3, 2::5])
    bicubic = image.resize((64, 64), Image.Resampling.BICUBIC)
    np.testing.assert_array_equal(preprocessing("b", DEEPFAUNE_LABELS).apply(image), bicubic)
