"""The species that a study is about, which lead its tables and its report."""

from dataclasses import dataclass, field

from wildsift.catalog import settings
from wildsift.catalog.database import Catalog
from wildsift.catalog.species import SpeciesList
from wildsift.ecology.records import is_a_name
from wildsift.formats.traps.entry import UNVERIFIED_LABEL
from wildsift.models.animal_names import meaning
from wildsift.names import Subject, subject


@dataclass(frozen=True)
class Targets:
    """`names` are those of `--find`, as the project spells them."""

    names: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, catalog: Catalog) -> "Targets":
        find = settings.FIND.get(catalog)
        return cls(list(map(SpeciesList(catalog).spelling, find)) if find else [])

    def covers(self, species: str) -> bool:
        """Whether it is one of them, or of a group that is, as a red deer is a deer."""
        if species in self.names:
            return True
        return any(meaning(name).covers(meaning(species)) for name in self.names)

    def is_studied(self, species: str) -> bool:
        """Whether a report may open on it. People and vehicles only do as targets."""
        return self.covers(species) or subject(species) is Subject.ANIMAL

    def rank(self, species: str) -> int:
        """The targets, other animals, people and vehicles, and last what has no name."""
        if species == UNVERIFIED_LABEL:
            return 4
        if not is_a_name(species):
            return 3
        if self.covers(species):
            return 0
        return 1 if self.is_studied(species) else 2
