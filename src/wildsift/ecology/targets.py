"""The species that a study is about, which lead its tables and its report."""

from dataclasses import dataclass, field

from wildsift.catalog.database import Catalog
from wildsift.ecology.records import is_a_name
from wildsift.ecology.wanted import peoples_targets
from wildsift.formats.traps.entry import UNVERIFIED_LABEL
from wildsift.names import Subject, subject


@dataclass(frozen=True)
class Targets:
    """`names` are those of `--find`, as the project spells them."""

    names: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, catalog: Catalog) -> "Targets":
        return cls(peoples_targets(catalog))

    def is_studied(self, species: str) -> bool:
        """Whether a report may open on it. People and vehicles only do as targets."""
        return species in self.names or subject(species) is Subject.ANIMAL

    def rank(self, species: str) -> int:
        """The targets, other animals, people and vehicles, and last what has no name."""
        if species == UNVERIFIED_LABEL:
            return 4
        if not is_a_name(species):
            return 3
        if species in self.names:
            return 0
        return 1 if self.is_studied(species) else 2
