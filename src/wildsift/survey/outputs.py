"""A survey's tables and report, and keeping what is out of date from lying beside them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from pathlib import Path

import numpy as np

from wildsift.catalog import changes, files, predictions, settings, surveys
from wildsift.catalog.database import Catalog
from wildsift.errors import OutputError, remedy
from wildsift.formats.tables import write_csv
from wildsift.progress import counted
from wildsift.records import Status
from wildsift.survey.geo.detections import Survey, SurveyFrame
from wildsift.survey.geo.ground import Placing
from wildsift.survey.labels.chip_grid import ChipGrid
from wildsift.survey.pages.detections import CROPS_A_CLASS, write_detection_report
from wildsift.versions import version_key

DETECTIONS_FILE, COUNTS_FILE, REPORT_FILE = "detections.csv", "counts.csv", "report.html"
EARLIER_FOLDER = "earlier"
_OWN_FILES = DETECTIONS_FILE, COUNTS_FILE, REPORT_FILE
_FROM_DETECTIONS = ("evaluation.html",)
_FROM_ANIMALS = (
    "map.html",
    "map.png",
    "map.json",
    "detections.geojson",
    "frames.geojson",
    "proximity.geojson",
    "estimate.csv",
    "estimate.json",
    "transects.csv",
    "transects.geojson",
)
FILES = (*_OWN_FILES, *_FROM_ANIMALS, *_FROM_DETECTIONS)
_COLUMNS = [
    "file",
    "label",
    "score",
    "x_min",
    "y_min",
    "x_max",
    "y_max",
    "latitude",
    "longitude",
    "position",
    "checked",
]


@dataclass(frozen=True)
class Detected:
    """`counts` is by class, over all frames: an animal in two overlapping frames is in it twice.

    They include the reviewer's corrections, and `checked` of them are on her word.
    """

    frames: int
    counts: dict[str, int]
    damaged: dict[str, str]
    notes: list[str]
    checked: int = 0


def _detection_rows(survey: Survey) -> Iterator[list[object]]:
    for frame in survey.frames():
        boxes = frame.boxes
        for label, score, xyxy, checked, lon_lat, how in zip(
            boxes.labels,
            boxes.scores.tolist(),
            boxes.xyxy_px.tolist(),
            frame.checked,
            *frame.places(),
            strict=True,
        ):
            where = [None] * 3 if how == Placing.UNKNOWN else [*lon_lat[::-1].round(7), str(how)]
            corners = [round(value, 1) for value in xyxy]
            word = "yes" if checked else "no"
            yield [frame.file, str(label), round(score, 4), *corners, *where, word]


def _checked_share(frame: SurveyFrame) -> float:
    return round(len(frame.checked_chips) / max(len(ChipGrid(*frame.size_wh or (0, 0))), 1), 4)


def write_detections(catalog: Catalog, project: Path, search_notes: Sequence[str] = ()) -> Detected:
    """Write the tables and the report from what the catalog holds."""
    notes = list(search_notes)
    detections, corrections = versions(catalog)
    survey = Survey(catalog)
    classes = list(survey.groups)
    write_csv(project / DETECTIONS_FILE, _COLUMNS, _detection_rows(survey))

    by_frame, damaged, checks = {}, {}, {}
    overruled = 0
    shown: dict[str, list[tuple[float, str, int]]] = {name: [] for name in classes}
    random = np.random.default_rng(0)
    for frame in survey.frames():
        labels = frame.boxes.labels.tolist()
        by_frame[frame.file] = [labels.count(name) for name in classes]
        checks[frame.file] = int(frame.checked.sum()), _checked_share(frame)
        overruled += len(frame.detected) - int(np.sum(~frame.checked))
        if frame.problem:
            damaged[frame.file] = frame.problem
        for row, name in enumerate(labels):
            shown[name] = nlargest(
                CROPS_A_CLASS, [*shown[name], (random.random(), frame.file, row)]
            )
    passed_over = surveys.passed_over(catalog)
    copies = [path for path, is_video in passed_over if not is_video]
    rows: list[list[object]] = [
        [file, Status.DAMAGED if file in damaged else Status.OK, damaged.get(file)]
        # A damaged frame in which nothing was found is not known to be empty.
        + ([None] if file in damaged and not any(counts) else [sum(counts), *counts, *checks[file]])
        for file, counts in by_frame.items()
    ]
    rows += [[file, Status.DUPLICATE] for file in copies]
    header = ["file", "status", "problem", "total", *classes, "checked_animals", "checked_share"]
    write_csv(
        project / COUNTS_FILE, header, (row + [None] * (len(header) - len(row)) for row in rows)
    )

    unreadable = [
        f"{each.path} ({each.reason})" for each in files.skipped(catalog) if each.unreadable
    ]
    checked = sum(count for count, _ in checks.values())
    if checked or overruled:
        replaced = f"{checked:,} checked animals stand in place of {overruled:,} detections"
        notes.insert(0, f"Corrected in review: {replaced}.")
    notes = [
        *counted([f"{k} ({v})" for k, v in damaged.items()], "Damaged frames, not fully searched"),
        *counted(unreadable, "Unreadable files and folders, not searched"),
        *counted(copies, "Copies of other frames, not counted"),
        *counted([path for path, is_video in passed_over if is_video], "Videos, not searched"),
        *notes,
    ]
    totals = np.array([*by_frame.values()], int).reshape(-1, len(classes)).sum(0).tolist()
    counts = dict(zip(classes, totals, strict=True))
    sample = {(file, row) for chosen in shown.values() for _, file, row in chosen}
    write_detection_report(project / REPORT_FILE, survey, counts, by_frame, damaged, sample, notes)
    with catalog:
        settings.SURVEY_OUTPUTS.set(
            catalog,
            {"detections": detections, "corrections": corrections, "notes": [*search_notes]},
        )
    return Detected(len(by_frame), counts, damaged, notes, checked)


def are_current(catalog: Catalog) -> bool:
    """Whether the outputs in the project's folder hold its present detections and corrections."""
    written = settings.SURVEY_OUTPUTS.get(catalog)
    return (written["detections"], written["corrections"]) == versions(catalog)


def refresh_outputs(catalog: Catalog) -> list[str]:
    """Bring the tables up to date with the review. Returns a note on what was set aside."""
    written = settings.SURVEY_OUTPUTS.get(catalog)
    if are_current(catalog) or catalog.is_read_only or not surveys.active(catalog):
        return []
    notes = set_aside_outdated(catalog)
    write_detections(catalog, catalog.project, written["notes"])
    return notes


def set_aside_outdated(catalog: Catalog) -> list[str]:
    """Move what was made from other detections or corrections than the present ones, and say so."""
    written = settings.SURVEY_OUTPUTS.get(catalog)
    detections, corrections = versions(catalog)
    if written["detections"] != detections:
        outdated = [*FILES]
    else:
        outdated = [*_FROM_ANIMALS] if written["corrections"] != corrections else []
    if settings.RUN_MODEL.get(catalog) is not None and not written["detections"]:
        outdated.remove(REPORT_FILE)  # It is that of `wildsift run`.
    moved = [name for name in outdated if (catalog.project / name).exists()]
    for name in moved:
        try:
            (catalog.project / EARLIER_FOLDER).mkdir(exist_ok=True)
            (catalog.project / name).replace(catalog.project / EARLIER_FOLDER / name)
        except OSError as error:
            raise OutputError(
                f"Cannot move {catalog.project / name}, which is out of date ({error.strerror}); "
                f"{remedy(error)}."
            ) from error
    if written["detections"] not in ("", detections):
        # Tables that an interrupted run writes from here on are not the earlier ones.
        with catalog:
            written["detections"], written["corrections"] = detections, ""
            settings.SURVEY_OUTPUTS.set(catalog, written)
    to_make = [name for name in moved if name not in _OWN_FILES]
    note = f"Out of date, and moved to {EARLIER_FOLDER}/ until made again: {', '.join(to_make)}."
    return [note] if to_make else []


def versions(catalog: Catalog) -> tuple[str, str]:
    """A key of all that the detections depend on, and one of what else their animals do."""
    cards, photos = surveys.active(catalog), list(surveys.photos(catalog))
    searched = [sorted(predictions.predicted_file_ids(catalog, model)) for model in cards]
    frames = [(row["id"], row["path"], row["problem"]) for row in photos]
    places: list[object] = [(row["logged"], row["georeference"]) for row in photos]
    places += settings.SURVEY_HEIGHTS.get(catalog)
    return (
        version_key(cards=list(cards.items()), frames=frames, searched=searched),
        version_key(labels=changes.position(catalog), places=places),
    )
