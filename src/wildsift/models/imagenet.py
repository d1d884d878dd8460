"""From an ecologist's names to ImageNet's 1,000 classes, and back."""

import difflib
import functools
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from wildsift.errors import ModelError
from wildsift.names import class_key, name_forms

CLASSES_FILE = Path(__file__).with_name("imagenet_classes.tsv")
"""Each class's id and names in WordNet 3.0 (Princeton University), as timm lists them."""

ANIMAL_COUNT = 398
"""ImageNet's animals are its first classes."""

_VEHICLES = (
    "jeep, pickup, minivan, beach wagon, car wheel, tractor, trailer truck, tow truck, snowmobile, "
    "moped, motor scooter, mountain bike"
)

# Everyday names that WordNet lacks, and the classes that they stand for.
_SYNONYMS = {
    "bobcat, eurasian lynx, canada lynx, canadian lynx, iberian lynx, lynx lynx, lynx rufus, "
    "lynx canadensis, lynx pardinus": "lynx",
    "puma concolor": "cougar",
    "cat, domestic cat, house cat, feral cat": "tabby, tiger cat, persian cat, siamese cat, "
    "egyptian cat",
    "wildcat, wild cat": "tabby, tiger cat, egyptian cat, lynx",
    "cattle, cow, bull": "ox",
    "horse": "sorrel",
    "sheep": "ram, bighorn",
    "buffalo": "water buffalo, bison",
    "wild pig, feral pig, feral hog": "wild boar, hog",
    "rabbit": "wood rabbit, angora",
    "antelope": "hartebeest, impala, gazelle",
    "striped skunk": "skunk",
    "grizzly, grizzly bear": "brown bear",
    "wild dog, african wild dog, painted dog": "african hunting dog",
    "vehicle, car": _VEHICLES,
}

# Groups that are unbroken runs of classes, by their first and last WordNet id.
_RUNS = {
    "dog, domestic dog": [("n02085620", "n02113978")],
    "bird": [("n01514668", "n01622779"), ("n01795545", "n01860187"), ("n02002556", "n02058221")],
    "monkey": [("n02484975", "n02494079")],
    "snake": [("n01728572", "n01756291")],
    "lizard": [("n01675722", "n01695060")],
    "turtle": [("n01664065", "n01669191")],
}


@dataclass(frozen=True)
class ImageNetClass:
    wordnet_id: str
    names: tuple[str, ...]


@functools.cache
def classes() -> tuple[ImageNetClass, ...]:
    """The classes in the order of a network's outputs."""
    rows = (line.split("\t") for line in CLASSES_FILE.read_text("utf-8").splitlines())
    return tuple(ImageNetClass(wordnet_id, tuple(names.split(", "))) for wordnet_id, names in rows)


def class_names() -> list[str]:
    """The usual name of each class."""
    return [each.names[0] for each in classes()]


def known_indices(name: str) -> list[int]:
    """The classes, if any, that a common name or WordNet id stands for, even in the plural."""
    known = _vocabulary()
    return next((sorted(known[form]) for form in name_forms(name) if form in known), [])


def class_indices(names: Iterable[str]) -> list[int]:
    """All the `known_indices` of `names`. Raises `ModelError` for a name that has none."""
    found: set[int] = set()
    for name in names:
        if not (indices := known_indices(name)):
            word, known = class_key(name), _vocabulary()
            animals = [each for each in known if min(known[each]) < ANIMAL_COUNT]
            nearest = ", ".join(difflib.get_close_matches(word, animals, n=4, cutoff=0))
            raise ModelError(
                f"The model does not know '{name}' (nearest known names: {nearest}); pick one, "
                "or teach it your own species with `wildsift train`."
            )
        found.update(indices)
    return sorted(found)


@functools.cache
def _vocabulary() -> dict[str, set[int]]:
    known: dict[str, set[int]] = {}
    kinds: dict[str, set[int]] = {}
    for index, each in enumerate(classes()):
        known[each.wordnet_id] = {index}
        for name in each.names:
            others = known.setdefault(class_key(name), set())
            if index < ANIMAL_COUNT or min(others, default=index) >= ANIMAL_COUNT:
                others.add(index)  # a crane is the bird
        if index < ANIMAL_COUNT:
            kinds.setdefault(each.names[0].casefold().split()[-1], set()).add(index)
    known = kinds | known  # "fox" is every fox, but "lion" is not the sea lion
    usual = {name.casefold(): index for index, name in enumerate(class_names())}
    for words, meant in _SYNONYMS.items():
        members = {usual[name] for name in meant.split(", ")}
        known |= dict.fromkeys(words.split(", "), members)
    for words, runs in _RUNS.items():
        members = {i for a, z in runs for i in range(min(known[a]), max(known[z]) + 1)}
        known |= dict.fromkeys(words.split(", "), members)
    return known
