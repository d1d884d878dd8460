"""The tables that `identify` writes."""

from collections.abc import Sequence

from wildsift.catalog import coats
from wildsift.catalog.database import Catalog
from wildsift.formats.tables import write_csv
from wildsift.identify.register import Register
from wildsift.identify.sightings import one_species

MATCHES_FILE, UNNAMED_FILE = "matches.csv", "unnamed.csv"
_FLAGS = {True: "true", False: "false", None: None}


def write_tables(catalog: Catalog, also: Sequence[str] = ()) -> None:
    """`matches.csv` and `unnamed.csv`, for each species that has been matched, and `also` those."""
    matches, unnamed = [], []
    matched = (one_species(catalog, name) for name in coats.species_matched(catalog))
    for species in sorted({*also, *matched}):
        register = Register(catalog, species)
        for sighting in register.unnamed:
            ranking = [
                [
                    rank,
                    each.other.sighting.individuals[0],
                    each.other.shot.path,
                    round(each.score, 4),
                ]
                for rank, each in enumerate(register.known_candidates(sighting), 1)
            ]
            facts = [
                species,
                _FLAGS[bool(register.views_of[sighting])],
                _FLAGS[register.is_probably_new(sighting)],
                register.groups.get(sighting),
            ]
            for shot in sighting.shots:
                matches += [[shot.path, *row] for row in ranking]
                unnamed.append([shot.path, *facts])
    header = "file", "rank", "individual", "matched_file", "score"
    write_csv(catalog.project / MATCHES_FILE, header, matches)
    write_csv(
        catalog.project / UNNAMED_FILE,
        ("file", "species", "has_coat", "probably_new", "group"),
        unnamed,
    )
