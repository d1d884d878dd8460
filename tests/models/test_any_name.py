"""The larger network, where it has been downloaded: `wildsift download any-name`."""

import cv2
import numpy as np
import pytest
from skimage import data

from wildsift.models import any_name, weights

pytestmark = pytest.mark.skipif(
    not weights.cached(any_name.REPOSITORY, weights.WEIGHTS_FILE, any_name.REVISION),
    reason="the larger network is not downloaded",
)


def test_it_gives_the_logits_that_its_makers_code_gives(monkeypatch):
    monkeypatch.setenv("WILDSIFT_FULL_PRECISION", "1")
    photos = data.chelsea(), data.astronaut()
    pixels = np.array([cv2.resize(p, (224, 224), interpolation=cv2.INTER_AREA) for p in photos])
    (pictures,) = any_name.PICTURES.engine()(pixels)
    texts = any_name.text_vectors(["A photo of a cat.", "a photo of an astronaut."])
    logits = pictures / np.linalg.norm(pictures, axis=1, keepdims=True) @ texts.T
    # From transformers 5.27, less the bias that all logits share.
    assert logits == pytest.approx(np.array([[14.8805, 4.7288], [3.3856, 14.4721]]), abs=0.01)
