import json

import numpy as np
import pytest
from PIL import Image

from wildsift.errors import FormatError
from wildsift.learn.patches.regions import UNKNOWN, Regions, patch_targets

FILES = ["one/a.jpg", "two/a.jpg"]


@pytest.fixture
def root(tmp_path):
    for file in FILES:
        (tmp_path / "photos" / file).parent.mkdir(parents=True)
        Image.new("RGB", (200, 100)).save(tmp_path / "photos" / file)
    return tmp_path / "photos"


def coco(root, box):
    """Annotated at twice the size of the photos."""
    images = [{"id": n, "file_name": f, "width": 400, "height": 200} for n, f in enumerate(FILES)]
    annotations = [{"id": 1, "image_id": 0, "category_id": 1, "bbox": box}]
    document = {"images": images, "annotations": annotations}
    path = root.parent / "boxes.json"
    path.write_text(json.dumps(document | {"categories": [{"id": 1, "name": "Seal"}]}))
    return Regions.read(path, root, FILES)


def targets(regions):
    return patch_targets(regions.mask(FILES[0]), (1 / 4, 1 / 2), (2, 4)).tolist()


def test_a_box_marks_its_patches_and_a_sliver_is_not_used(root):
    regions = coco(root, [100, 0, 110, 100])
    assert regions.labels() == {FILES[0]: {"seal"}, FILES[1]: {"empty"}}
    assert targets(regions) == [[0, 1, UNKNOWN, 0], [0, 0, 0, 0]]


def test_an_animal_smaller_than_a_patch_still_has_one(root):
    assert targets(coco(root, [340, 150, 3, 3])) == [[0, 0, 0, 0], [0, 0, 0, 1]]


@pytest.mark.parametrize("name", ["a.png", "A_mask.PNG"])
def test_masks_match_by_folder_and_name_at_any_size(root, name):
    mask = np.zeros((50, 100), np.uint8)
    for camera, value in (("one", 1), ("two", 0)):
        mask[25:, :50] = value
        (root.parent / "masks" / camera).mkdir(parents=True)
        Image.fromarray(mask).save(root.parent / "masks" / camera / name)
    regions = Regions.read(root.parent / "masks", root, FILES)
    assert regions.labels() == {FILES[0]: {"occupied"}, FILES[1]: {"empty"}}
    assert targets(regions) == [[0, 0, 0, 0], [1, 1, 0, 0]]


def test_masks_of_other_photos_are_refused(root):
    (root.parent / "masks").mkdir()
    Image.new("L", (4, 4)).save(root.parent / "masks" / "z.png")
    with pytest.raises(FormatError, match="named like a photo"):
        Regions.read(root.parent / "masks", root, FILES)
