"""`identify`: propose who each unnamed animal is. It writes no label."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from wildsift.catalog import coats, settings
from wildsift.catalog.database import Catalog, open_catalog
from wildsift.errors import WildsiftError
from wildsift.identify.cutting import cut_coats, unpack
from wildsift.identify.gallery import Gallery
from wildsift.identify.register import Register
from wildsift.identify.sightings import choose_species, read_sightings
from wildsift.identify.tables import write_tables
from wildsift.names import Subject
from wildsift.parallel import one_thread_each, ordered_map
from wildsift.progress import Progress, counted, silent
from wildsift.results.table import judged_root

MAX_COATS = 10_000  # at about 200 kB of memory each


@dataclass
class Identified:
    """One species' counts. All but `individuals` are of events."""

    species: str
    individuals: int
    named: int
    unnamed: int
    with_candidates: int
    probably_new: int
    groups: int
    notes: list[str] = field(default_factory=list)


def identify(
    project: Path | str = "wildsift-project",
    *,
    species: str | None = None,
    model: str | None = None,
    progress: Progress = silent,
) -> list[Identified]:
    """Rank the known individuals for each animal that has no name, into `matches.csv`.

    Without `species`, it does each that has individuals. `model` names a timm network to compare
    coats with, in place of wildsift's own way. Nothing is assigned: review's page does that.
    """
    project = Path(project)
    with open_catalog(project) as catalog:  # a job would make a project where there is none
        judged_root(catalog, project)
    with open_catalog(project, job=True) as catalog, one_thread_each():
        names = choose_species(catalog, species)
        having = {name for name, _ in coats.individuals(catalog)}
        if species and names[0] not in having and Subject.ANIMAL in having:
            raise WildsiftError(
                "The known individuals are labelled `animal`; leave out --species, or first run"
                f' `wildsift labels rename animal "{names[0]}"`.'
            )
        done = [_identify(catalog, name, model, progress) for name in names]
        if not any(each.named or each.unnamed for each in done):
            raise WildsiftError(
                f"No picture is of {' or '.join(names)}; check the name against"
                " `wildsift labels list`, or label some in review."
            )
        write_tables(catalog, names)
    return done


def _identify(catalog: Catalog, species: str, model: str | None, progress: Progress) -> Identified:
    sightings = read_sightings(catalog, species, may_read=True)
    unread = cut_coats(catalog, sightings, model, progress)
    matches = list(_matches(catalog, Register(catalog, species), model is not None, progress))
    with catalog:
        coats.set_matches(catalog, species, matches)
        others = [each for each in settings.MATCHED_BY_NETWORK.get(catalog) if each != species]
        settings.MATCHED_BY_NETWORK.set(catalog, [*others, species] if model else others)
    register = Register(catalog, species)
    unnamed, named = register.unnamed, [each for each in register.sightings if each.individuals]
    notes = counted(unread, "Files that cannot be read now")
    coatless = [each.key for each in register.sightings if not register.views_of[each]]
    notes += counted(coatless, "Events in which no coat was found")
    crowded = [each.key for each in named if each.is_ambiguous]
    notes += counted(crowded, "Named events of several animals, which nothing is matched with")
    return Identified(
        species=species,
        individuals=len({name for each in named for name in each.individuals}),
        named=len({each.event for each in named}),
        unnamed=len(unnamed),
        with_candidates=sum(bool(register.known_candidates(each)) for each in unnamed),
        probably_new=sum(bool(register.is_probably_new(each)) for each in unnamed),
        groups=len(set(register.groups.values())),
        notes=notes,
    )


def _matches(
    catalog: Catalog, register: Register, by_network: bool, progress: Progress
) -> Iterator[coats.Match]:
    ids, views = list(register.views), list(register.views.values())
    asked = [at for at, view in enumerate(views) if not view.sighting.individuals]
    if not asked:
        return
    if len(ids) > MAX_COATS:
        raise WildsiftError(
            f"There are {len(ids):,} coats of {register.species}, and the limit is {MAX_COATS:,};"
            " label other species' events in review, or make a project for each region."
        )
    packed = [coats.packed(catalog, coat) for coat in ids]
    vectors = [np.frombuffer(each.embedding or b"", np.float32) for each in packed]
    gallery = Gallery(
        lambda at: unpack(packed[at]),
        [view.flank for view in views],
        ["; ".join(view.sighting.individuals) for view in views],
        np.array(vectors) if by_network else None,
        progress,
    )

    def search(task: tuple[int, list[bool]]) -> list[coats.Match]:
        at, allowed = task
        return [
            coats.Match(ids[at], ids[other], score, json.dumps(patches))
            for other, score, patches in gallery.search(at, np.array(allowed))
        ]

    tasks = ((at, [register.may_be(views[at].sighting, v.sighting) for v in views]) for at in asked)
    for count, found in enumerate(ordered_map(search, tasks), 1):
        yield from found
        progress("Matching", count, len(asked))
