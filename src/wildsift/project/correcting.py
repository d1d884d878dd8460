"""What a person changes in a project's labels. Each call is on disk, whole, when it returns."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from wildsift.catalog import labels as stored
from wildsift.catalog import settings
from wildsift.catalog.changes import COMMAND_TAB
from wildsift.catalog.database import open_catalog
from wildsift.names import observer_name
from wildsift.records import Label
from wildsift.results.table import refresh_results
from wildsift.review import event_labels, history, labels, resting, species
from wildsift.review.event_labels import Conflict
from wildsift.review.history import Change, Undone
from wildsift.review.labels import Labelling
from wildsift.review.named import Named
from wildsift.review.species import Renamed, Species

__all__ = [
    "Change",
    "Conflict",
    "Labelling",
    "Named",
    "Renamed",
    "Species",
    "Undone",
    "define_species",
    "label_conflicts",
    "label_events",
    "label_history",
    "list_labels",
    "list_species",
    "recall_around",
    "rename_species",
    "set_observer",
    "undo",
    "undo_labels",
]

_PROJECT = "wildsift-project"


def label_events(project: Path, labellings: Sequence[Labelling], tab: str = "") -> list[str]:
    """Save labels as one change. Returns the events left alone because they changed elsewhere."""
    with open_catalog(project) as catalog:
        return labels.save_labellings(catalog, labellings, tab).stale


def recall_around(project: Path, file_ids: Sequence[int], tab: str = "") -> float:
    """Say that an animal rests in these background frames, so nothing near them counts as empty.

    Returns how many days before and after each frame that covers, on later cards too.
    """
    with open_catalog(project) as catalog:
        resting.flag_resting(catalog, file_ids, tab)
    return resting.DAYS


def undo(project: Path, tab: str = "") -> Undone | None:
    """Take back the tab's last change, if it has one. The history keeps both."""
    with open_catalog(project) as catalog:
        return history.undo_change(catalog, tab)


def set_observer(name: str, project: Path | str = _PROJECT) -> None:
    """Put this name to the labels given in review from now on."""
    with open_catalog(Path(project)) as catalog, catalog:
        settings.OBSERVER.set(catalog, observer_name(name))


def list_labels(project: Path | str = _PROJECT) -> list[Label]:
    """Every observer's labels, as `export --format labels` writes them."""
    with open_catalog(Path(project)) as catalog:
        return stored.every(catalog)


def list_species(project: Path | str = _PROJECT) -> list[Species]:
    """The species list, with the commonest first."""
    with open_catalog(Path(project)) as catalog:
        events = event_labels.event_labels(catalog).values()
        return species.described(catalog, Counter(name for each in events for name in each.names))


def label_history(project: Path | str = _PROJECT, most: int = 50) -> list[Change]:
    """The latest changes, newest first."""
    with open_catalog(Path(project)) as catalog:
        return history.latest_changes(catalog, most)


def label_conflicts(project: Path | str = _PROJECT) -> list[Conflict]:
    """The events on whose species, count or details observers disagree."""
    with open_catalog(Path(project)) as catalog:
        return event_labels.conflicts(catalog)


def rename_species(old: str, new: str, project: Path | str = _PROJECT) -> Renamed:
    """Rename a species, or merge it into another, and update `results.csv`."""
    with open_catalog(Path(project)) as catalog:
        renamed = species.rename_cut_short(catalog, old, new) or species.rename(
            catalog, old, new, COMMAND_TAB
        )
    refresh_results(Path(project))
    return renamed


def define_species(
    name: str,
    project: Path | str = _PROJECT,
    *,
    scientific_name: str | None = None,
    synonyms: Sequence[str] | None = None,
) -> None:
    """Set a species' scientific name or all its synonyms, and update `results.csv`."""
    with open_catalog(Path(project)) as catalog:
        species.define(catalog, name, scientific_name, synonyms, COMMAND_TAB)
    refresh_results(Path(project))


def undo_labels(change: int | None = None, project: Path | str = _PROJECT) -> Undone | None:
    """Take back a change, by default the last, and update `results.csv`."""
    with open_catalog(Path(project)) as catalog:
        undone = history.undo_cut_short(catalog, change) or history.undo_change(
            catalog, None, change
        )
    refresh_results(Path(project))
    return undone
