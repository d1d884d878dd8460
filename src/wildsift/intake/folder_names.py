"""Whether a folder is named for an animal or for a place."""

import re

from wildsift.models import imagenet
from wildsift.names import Subject, class_key, subject

PLACE = re.compile(
    r"\b(cam|camera|card|sd|site|station|trap|plot|grid|transect|deployment|location|upper|lower"
    r"|(north|south)(east|west)?|east|west|ridge|creek|river|trail|road|valley|hill|lake|pond)s?\b"
)
# Common on camera traps, and unknown to ImageNet.
_ANIMAL = re.compile(
    r"\b(animal|occupied|deer|roe|elk|moose|caribou|reindeer|raccoon|opossum|possum|marten|stoat"
    r"|jackal|chamois|goat|turkey|rodent|rat|mouse|vole|hedgehog|wolverine|giraffe|bat|pig)s?$"
)


def is_known_class(name: str) -> bool:
    """By its last word, since `red fox` is an animal and `fox creek` is a place."""
    key = class_key(name)
    if subject(name) is not Subject.ANIMAL:
        return not PLACE.search(key) or subject(name) is Subject.SET_UP
    if _ANIMAL.search(key):
        return True
    indices = imagenet.known_indices(key.rpartition(" ")[2])
    return bool(indices) and indices[0] < imagenet.ANIMAL_COUNT
