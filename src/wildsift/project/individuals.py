"""Name, rename, merge and split individuals. `undo_labels` takes each call back."""

from collections.abc import Sequence
from pathlib import Path

from wildsift.catalog.changes import COMMAND_TAB
from wildsift.catalog.database import open_catalog
from wildsift.identify import naming
from wildsift.identify.sightings import one_species
from wildsift.results.table import refresh_results

_PROJECT = "wildsift-project"


def name_individual(
    file: str,
    same_as: str | None = None,
    project: Path | str = _PROJECT,
    *,
    species: str | None = None,
    flank: str = "",
) -> str:
    """Say that the animal in a file's event is the one in the file `same_as`, or else is new.

    Returns its name.
    """
    with open_catalog(Path(project)) as catalog:
        species = one_species(catalog, species)
        _, name = naming.confirm(catalog, species, file, same_as, flank, COMMAND_TAB)
    refresh_results(Path(project))
    return name


def rename_individual(
    old: str, new: str, project: Path | str = _PROJECT, *, species: str | None = None
) -> None:
    """Rename an individual, or merge it into another."""
    with open_catalog(Path(project)) as catalog:
        naming.rename(catalog, one_species(catalog, species), old, new, COMMAND_TAB)


def split_individual(
    old: str,
    files: Sequence[str],
    new: str | None,
    project: Path | str = _PROJECT,
    *,
    species: str | None = None,
) -> None:
    """Give the events of some of an individual's files to `new`, or with None to nobody."""
    with open_catalog(Path(project)) as catalog:
        naming.split(catalog, one_species(catalog, species), old, files, new, COMMAND_TAB)
