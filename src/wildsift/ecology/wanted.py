"""The species that a study is after, under the names that its people give them."""

from collections.abc import Sequence

from wildsift.catalog import settings
from wildsift.catalog.database import Catalog
from wildsift.catalog.species import SpeciesList
from wildsift.ecology.records import is_a_name
from wildsift.ecology.trust import covering
from wildsift.names import class_name


def peoples_targets(catalog: Catalog, find: Sequence[str] = ()) -> list[str]:
    """For the names to `find`, or else the last run's. A group stands for the labels within it."""
    species, targets = SpeciesList(catalog), []
    for wanted in find or settings.FIND.get(catalog):
        name = species.find(wanted) or class_name(wanted)
        within = [each for each in species.in_use if covering(each, [name]) and is_a_name(each)]
        if name in species.in_use or not within:
            targets.append(name)
        else:
            targets += within
    return [name for name in dict.fromkeys(targets) if is_a_name(name)]
