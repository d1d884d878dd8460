"""From the recogniser's descriptions of crops to the probabilities of names and groups."""

import functools
from collections.abc import Collection, Sequence, Set
from dataclasses import dataclass

import numpy as np
from safetensors import safe_open

from wildsift.models import cache
from wildsift.models.animal_names import Meaning
from wildsift.models.animal_tree import Taxon, animal_tree
from wildsift.models.feature_networks import RECOGNISER
from wildsift.models.logistic import softmax
from wildsift.models.weights import weights_file
from wildsift.records import Flags, Floats


@dataclass(frozen=True)
class Weighing:
    """Chosen on half of the night cameras. The priors are differences of logits."""

    # A name's evidence is its classes' mean probability, or deer would win by having 28 of them.
    # Beyond this many, as among birds and breeds of dog, the classes do not look alike.
    most_classes: int = 30
    sharpness: float = 1.2  # multiplies the evidence, which makes the scores honest
    unlisted: float = -3.0  # for an animal that is not in the study's list
    rare_on_cameras: float = -1.5  # for reptiles, amphibians, fish and invertebrates


@functools.cache
def _head() -> tuple[dict[int, int], Floats, Floats]:
    """The column of each of the animals' classes, and their weights and biases."""
    classes = sorted(animal_tree().root.classes)
    key, version = "animals of the recogniser", f"{RECOGNISER.revision} {animal_tree().digest}"
    if not (content := cache.fetch(key, version)):  # checking the whole file takes half a second
        with safe_open(weights_file(RECOGNISER.name, RECOGNISER.revision), "numpy") as stored:
            weights, biases = (stored.get_tensor(f"head.fc.{each}") for each in ("weight", "bias"))
        content = np.vstack([weights[classes].T, biases[classes]], dtype="<f4").tobytes()
        cache.store(key, content, version)
    head = np.frombuffer(content, "<f4").reshape(-1, len(classes))
    return {each: column for column, each in enumerate(classes)}, head[:-1], head[-1]


def class_chances(descriptions: Floats) -> Floats:
    """The probability of each of the animals' classes, given that a crop shows an animal."""
    _, weights, biases = _head()
    return softmax(descriptions @ weights + biases)


def _membership(groups: Sequence[Collection[int]]) -> Floats:
    columns = _head()[0]
    members = np.zeros((len(columns), len(groups)), np.float32)
    for place, classes in enumerate(groups):
        members[[columns[each] for each in classes], place] = 1
    return members


class Choice:
    """Some names, and then the `rest`: each kind of animal, less the classes of those names.

    A name gives up the classes of any narrower one, so `cat` beside `lynx` is the other cats.
    """

    def __init__(self, names: Sequence[Meaning], rest_prior: float = 0) -> None:
        self.names = names
        groups: list[Set[int]] = [_own_classes(name, names) for name in names]
        claimed = set().union(*groups)
        self.rest = [kind for kind in animal_tree().kinds if kind.classes - claimed]
        groups += [kind.classes - claimed for kind in self.rest]
        counts = np.clip([len(classes) for classes in groups], 1, Weighing.most_classes)
        self._means = _membership(groups) / counts.astype(np.float32)
        self._is_unknown = np.array([not classes for classes in groups])
        priors = [0.0] * len(names) + [rest_prior + _prior(kind) for kind in self.rest]
        self.priors = np.array(priors, np.float32)

    def evidence(self, chances: Floats) -> Floats:
        """Logits for each crop. A name that the tree lacks is as likely as the likeliest animal."""
        logits: Floats = np.log(chances @ self._means + 1e-12, dtype=np.float32)
        logits *= Weighing.sharpness
        logits[:, self._is_unknown] = logits.max(1, keepdims=True)
        logits += self.priors
        return logits

    def is_foreign(self) -> Flags:
        """For each column, whether it is a kind that holds none of the names."""
        related = set().union(*(name.kinds for name in self.names))
        return np.array([False] * len(self.names) + [kind not in related for kind in self.rest])


def _own_classes(name: Meaning, names: Sequence[Meaning]) -> frozenset[int]:
    narrower = (other.classes for other in names if other.classes < name.classes)
    return name.classes.difference(*narrower) or name.classes


def _prior(kind: Taxon) -> float:
    is_common = any(group.name in ("mammal", "bird") for group in kind.lineage())
    return 0 if is_common else Weighing.rare_on_cameras


class TreeOdds:
    """The probability of each species and group that may be a label. Parents come first."""

    def __init__(self) -> None:
        self._kinds = Choice([])
        self.taxa = [taxon for taxon in animal_tree().taxa if taxon.offered and taxon.classes]
        self.within_a_kind = np.array([taxon.kind is not None for taxon in self.taxa])
        self.below_a_kind = np.array([taxon.kind not in (None, taxon) for taxon in self.taxa])
        kinds = self._kinds.rest
        holds = [[bool(kind.classes & taxon.classes) for taxon in self.taxa] for kind in kinds]
        self._holds = np.array(holds, np.float32)
        self._own = _membership([taxon.classes for taxon in self.taxa])
        self._whole = _membership([(taxon.kind or taxon).classes for taxon in self.taxa])

    def __call__(self, chances: Floats) -> Floats:
        within_kind = (chances @ self._own) / (chances @ self._whole + np.float32(1e-20))
        return softmax(self._kinds.evidence(chances)) @ self._holds * within_kind


@functools.cache
def tree_odds() -> TreeOdds:
    return TreeOdds()
