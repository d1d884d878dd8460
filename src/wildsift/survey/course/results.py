"""What has been made from a survey's animals, and whether it still holds."""

import json
from contextlib import suppress
from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import Any

from wildsift.catalog import milestones
from wildsift.catalog.database import open_catalog
from wildsift.formats.annotations.dataset import SUFFIXES
from wildsift.guide.steps import EXPORTS_FOLDER, unused
from wildsift.media.header import hash_file
from wildsift.survey import outputs
from wildsift.survey.estimate.job import ESTIMATE_FILE, estimate_survey, write_estimate
from wildsift.survey.export import export_survey
from wildsift.survey.outputs import EARLIER_FOLDER

UNITS_ESTIMATE_FILE, MAP_FIGURES_FILE = "units-estimate.csv", "map.json"
FILES = (*outputs.FILES, UNITS_ESTIMATE_FILE)


class Made(StrEnum):
    ABSENT = "absent"
    CURRENT = "current"
    OUTDATED = "outdated"


def made(project: Path, name: str, are_current: bool) -> Made:
    """`are_current` is what `outputs.are_current` says of the project."""
    if (project / name).exists():
        return Made.CURRENT if are_current else Made.OUTDATED
    return Made.OUTDATED if (project / EARLIER_FOLDER / name).exists() else Made.ABSENT


def last_map(project: Path) -> dict[str, Any] | None:
    """The figures of the map in the project's folder."""
    return _read(project / MAP_FIGURES_FILE)


def export_animals(project: Path, format_name: str) -> tuple[Path, list[str]]:
    """Write annotations under a new name in the project's `exports`. Returns it, and notes."""
    stem = f"animals-{format_name}-{date.today()}"
    out = unused(project / EXPORTS_FOLDER, stem, SUFFIXES.get(format_name, ""))
    return out, export_survey(project, out, format_name)


def note_taken(project: Path, name: str) -> None:
    """A table or layer that she has taken away counts as an export."""
    if Path(name).suffix in (".csv", ".geojson"):
        with open_catalog(project) as catalog, catalog:
            milestones.note(catalog, milestones.Milestone.EXPORT)


def estimate_from_units(project: Path, units: Path) -> None:
    """Estimate from a sheet of counts, and keep the result beside the project's own."""
    write_estimate(project / UNITS_ESTIMATE_FILE, estimate_survey(units=units), units)
    with open_catalog(project) as catalog, catalog:
        milestones.note(catalog, milestones.Milestone.ESTIMATE)


def last_estimate(project: Path) -> dict[str, Any] | None:
    """The newest estimate's JSON, even if it was set aside, and whether it is `from_units`."""
    if (path := _newest_estimate(project)) and (estimate := _read(path)):
        return estimate | {"from_units": _is_from_units(path)}
    return None


def estimate_made(project: Path, are_current: bool) -> Made:
    """The newest estimate is also out of date once its area or sheet has been edited."""
    path, estimate = _newest_estimate(project), last_estimate(project)
    if path is None or estimate is None:
        return Made.ABSENT
    with suppress(OSError):  # A file that was put away has not changed the result.
        if hash_file(Path(estimate["source"])) != estimate["source_hash"]:
            return Made.OUTDATED
    return Made.CURRENT if _is_from_units(path) else made(project, path.name, are_current)


def _read(path: Path) -> dict[str, Any] | None:
    with suppress(OSError, ValueError):  # What cannot be read is made again.
        return json.loads(path.read_text("utf-8"))
    return None


def _is_from_units(path: Path) -> bool:
    return path.stem == Path(UNITS_ESTIMATE_FILE).stem


def _newest_estimate(project: Path) -> Path | None:
    names = ESTIMATE_FILE, UNITS_ESTIMATE_FILE, f"{EARLIER_FOLDER}/{ESTIMATE_FILE}"
    paths = [(project / name).with_suffix(".json") for name in names]
    return max(filter(Path.exists, paths), key=lambda path: path.stat().st_mtime_ns, default=None)
