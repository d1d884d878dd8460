"""An export for which nobody types a path: what can be chosen, and a place that is free."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from wildsift.catalog import placements, settings
from wildsift.catalog.database import open_catalog
from wildsift.errors import FormatError
from wildsift.exchange.export_job import Description, Exported, Publication
from wildsift.exchange.exports import export
from wildsift.exchange.sensitive import FORGET
from wildsift.exchange.writers import WRITERS
from wildsift.guide.steps import EXPORTS_FOLDER, unused
from wildsift.intake.ingest import source_folder
from wildsift.progress import Progress, silent

_STEMS = {"csv": "results", "xlsx": "results", "folders": "sorted-photos"}


@dataclass(frozen=True)
class Order:
    """It goes into `folder`, by default the project's `exports`, under a new name.

    `sensitive` are all the species to hide from now on; `*` hides every station.
    """

    format: str
    folder: Path | None = None
    publish: bool = False
    detector: str | None = None
    sensitive: tuple[str, ...] | None = None
    grid_degrees: float | None = None
    title: str | None = None
    contributors: tuple[str, ...] = ()
    sampling_design: str | None = None
    taxa: Path | None = None
    skip_undated: bool = False
    link: bool = False


@dataclass(frozen=True)
class Remembered:
    """What an order starts from. `incomplete` stations lack a position, a time zone or dates."""

    formats: list[str]
    folder: Path
    title: str
    contributors: list[str]
    sampling_design: str | None
    sensitive: list[str]
    grid_degrees: float | None
    detector: str | None
    incomplete: list[str]


def remembered(project: Path) -> Remembered:
    with open_catalog(project) as catalog:
        package, hidden = settings.PACKAGE.get(catalog), settings.SENSITIVE.get(catalog)
        study, detector = package.get("project", {}), settings.DETECTOR.get(catalog)
        incomplete = (
            each.station
            for each in placements.stations(catalog).deployments
            if None in (each.latitude, each.time_zone, each.starts_at, each.ends_at)
        )
        return Remembered(
            formats=list(WRITERS),
            folder=project / EXPORTS_FOLDER,
            title=study.get("title") or source_folder(catalog).stem,
            contributors=[each.get("title", "") for each in package.get("contributors", [])],
            sampling_design=study.get("samplingDesign"),
            sensitive=hidden["species"],
            grid_degrees=hidden["grid_degrees"],
            detector=detector["name"] if detector else None,
            incomplete=list(dict.fromkeys(incomplete)),
        )


def export_as_ordered(project: Path, order: Order, progress: Progress = silent) -> Exported:
    """As `export`. Nothing is replaced, but a copy of the photos that was stopped is finished."""
    if order.format not in WRITERS:
        raise FormatError(f"'{order.format}' cannot be exported; choose from {', '.join(WRITERS)}.")
    known = remembered(project)
    # A package's contributors may have more than their names, which giving the names would drop.
    contributors = () if list(order.contributors) == known.contributors else order.contributors
    publication = Publication(order.publish, order.detector, *_hiding(order, known))
    return export(
        order.format,
        _destination(project, order, publication),
        project,
        publication=publication,
        description=Description(order.title, contributors, order.sampling_design, order.taxa),
        skip_undated=order.skip_undated,
        link=order.link,
        progress=progress,
    )


def _hiding(order: Order, known: Remembered) -> tuple[list[str], float | None]:
    """The names and grid to give, since names only add to those that the project remembers."""
    wanted = known.sensitive if order.sensitive is None else list(order.sensitive)
    grid = order.grid_degrees if wanted else None
    if set(known.sensitive) - set(wanted):
        return [FORGET, *wanted], grid
    if set(wanted) == set(known.sensitive) and grid in (None, known.grid_degrees):
        return [], None
    return wanted, grid


def _destination(project: Path, order: Order, publication: Publication) -> Path:
    writer, folder = WRITERS[order.format], order.folder or project / EXPORTS_FOLDER
    stem = _STEMS.get(order.format, order.format)
    stem += ("-public" if order.publish else "") + ("-links" if order.link else "")
    suffix = writer.suffixes[-1] if writer.suffixes else ""
    if writer.copies_media:
        for earlier in sorted(folder.glob(f"{stem}-2*"), reverse=True)[:1]:
            with suppress(FormatError):  # The labels have changed since.
                export(order.format, earlier, project, publication=publication, preview=True)
                return earlier
    return unused(folder, f"{stem}-{date.today()}", suffix)
