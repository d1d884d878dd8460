"""From the descriptions of crops to a name, an honest score, and the chance of the target."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wildsift.models import any_name, imagenet
from wildsift.models.animal_names import Meaning, meaning, meaning_beside
from wildsift.models.animal_odds import Choice, Weighing, class_chances, tree_odds
from wildsift.models.animal_tree import Taxon
from wildsift.models.feature_networks import RECOGNISER
from wildsift.models.logistic import softmax
from wildsift.names import Subject, species_key
from wildsift.parallel import once
from wildsift.records import Floats


@dataclass(frozen=True)
class Naming:
    """Probabilities, chosen on the night cameras so that nine names in ten are right."""

    group: float = 0.7  # from here a group is named, and not the one above it
    species: float = 0.8  # the same within a kind, whose species differ from place to place
    none_of_them: float = 0.8  # for kinds that the study's list has nothing of
    close_relatives: int = 3  # a group of this few classes can stand in for one of its species
    larger_weight: float = 0.5  # of the larger network's logits, where it is used


class Name(NamedTuple):
    label: str
    score: float


def lacking(names: Sequence[Meaning], is_a_list: bool) -> list[Meaning]:
    """Those that the default network cannot tell, even by their relatives.

    A list leaves fewer animals to tell apart: there a swamp wallaby may be the only wallaby.
    """

    def is_lacking(name: Meaning) -> bool:
        if name.is_exact:
            return False
        others = [other for other in names if other is not name]
        if not name.classes or any(name.classes == other.classes for other in others):
            return True
        if not is_a_list:
            is_a_species = len(name.taxa) == 1 and " " in name.taxa[0].scientific
            return not is_a_species and len(name.classes) > Naming.close_relatives
        is_alone = len(name.kinds) == 1 and not any(name.kinds & other.kinds for other in others)
        return not is_alone and name.group != name.taxa[0].name

    return list(filter(is_lacking, names))


def _animals(names: Sequence[str], scientific_names: Mapping[str, str]) -> list[Meaning]:
    """Of two names for one animal, the first."""
    animals: list[Meaning] = []
    by_key = {species_key(name): scientific for name, scientific in scientific_names.items()}
    for name in names:
        scientific = by_key.get(species_key(name))
        each = meaning_beside(name, scientific) if scientific else meaning(name)
        is_repeated = any(each.covers(other) and other.covers(each) for other in animals)
        if each.subject is Subject.ANIMAL and not is_repeated:
            animals.append(each)
    return animals


class Namer:
    """Gives each crop a row of odds, which can be averaged, and reads a name from such a row.

    A row has the probability of each taxon, then of each listed name, of none of those, and last
    of the target. A crop is the recogniser's description, then the larger network's if any name
    is `lacking`.
    """

    def __init__(
        self,
        find: Sequence[str] = (),
        species: Sequence[str] = (),
        scientific_names: Mapping[str, str] | None = None,
    ) -> None:
        self.wanted = _animals(find, scientific_names or {})
        self._listed = _animals(species, scientific_names or {})
        self.wanted_subjects = {meaning(name).subject for name in find}
        unlisted = [name for name in self.wanted if not any(map(name.covers, self._listed))]
        self._searched = [*self._listed, *unlisted]
        self.lacking = lacking(self._searched, bool(self._listed))
        self._choices = once(self._made_choices)

    @functools.cached_property
    def imagenet_targets(self) -> list[int]:
        """Those of ImageNet's 1,000 classes that are a target, or that one belongs to."""
        wanted = frozenset().union(*(name.classes for name in self.wanted))
        animals = enumerate(imagenet.classes()[: imagenet.ANIMAL_COUNT])
        return [index for index, each in animals if meaning(each.wordnet_id).classes & wanted]

    def odds(self, crops: Floats) -> Floats:
        chances = class_chances(crops[:, : RECOGNISER.width])
        listed, searched = (
            softmax(
                choice.evidence(chances) if texts is None else _both(choice, texts, chances, crops)
            )
            for choice, texts in self._choices()
        )
        foreign = listed @ self._choices()[0][0].is_foreign()
        is_wanted = [any(name.covers(each) for name in self.wanted) for each in self._searched]
        target = searched[:, : len(is_wanted)] @ np.array(is_wanted, np.float32)
        columns = [tree_odds()(chances), listed[:, : len(self._listed)], foreign, target]
        return np.column_stack(columns).astype(np.float32)

    def name(self, odds: Floats) -> Name:
        """With a list, its likeliest name, unless the animal is none of them."""
        taxon, score = _deepest(odds)
        if not self._listed:
            return Name(taxon.name, score)
        listed, foreign = odds[-2 - len(self._listed) : -2], odds[-2]
        if foreign < Naming.none_of_them:
            return Name(self._listed[listed.argmax()].name, float(listed.max()))
        group = taxon.lineage()[-2] if taxon.parent else taxon
        group = group.parent if group.name == "mammal" and group.parent else group
        return Name(group.name, float(odds[tree_odds().taxa.index(group)]))

    def _made_choices(self) -> list[tuple[Choice, Floats | None]]:
        """Among the listed names, and among those and the targets."""
        rest_prior = Weighing.unlisted if self._listed else 0
        choices = Choice(self._listed, rest_prior), Choice(self._searched, rest_prior)
        return [(each, _texts(each) if self.lacking else None) for each in choices]


def certainty(odds: Floats) -> Floats:
    """How sure each crop is of its kind of animal."""
    return odds[:, : len(tree_odds().taxa)][:, tree_odds().within_a_kind].max(1)


def _deepest(odds: Floats) -> tuple[Taxon, float]:
    """The narrowest taxon that is likely enough. The first, `animal`, always is."""
    tree = tree_odds()
    least = np.where(tree.below_a_kind, Naming.species, Naming.group)
    column = np.flatnonzero(odds[: len(least)] >= least).max(initial=0)
    return tree.taxa[column], min(float(odds[column]), 1)


def _texts(choice: Choice) -> Floats:
    words = [
        f"{name.name}, a kind of {name.group}" if name.group else name.common_name or name.name
        for name in choice.names
    ]
    words += [kind.name for kind in choice.rest]
    return any_name.text_vectors([f"a camera trap photo of a {each}." for each in words])


def _both(choice: Choice, texts: Floats, chances: Floats, crops: Floats) -> Floats:
    larger = crops[:, RECOGNISER.width :] @ texts.T + choice.priors
    return Naming.larger_weight * larger + (1 - Naming.larger_weight) * choice.evidence(chances)
