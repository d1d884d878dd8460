"""Search a folder of aerial frames, and write what was found."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from wildsift.catalog import files, milestones, predictions, settings, surveys
from wildsift.catalog.database import Catalog
from wildsift.catalog.milestones import Milestone
from wildsift.catalog.models import model_id
from wildsift.errors import ModelError, SourceError
from wildsift.formats.flight_log import read_flight_log
from wildsift.intake.ingest import ingested
from wildsift.media.geotiff import is_mosaic
from wildsift.media.identity import Hashes, hashes_of, read_hashes
from wildsift.media.pose import Pose, read_pose
from wildsift.media.scan import why_unreadable
from wildsift.models.saved import SavedModel, load_model
from wildsift.parallel import Workers
from wildsift.progress import Progress, counted, silent
from wildsift.records import Prediction
from wildsift.survey import mosaics
from wildsift.survey.detector.chip_filter import ChipFilter
from wildsift.survey.detector.search import Sighting, SurveyDetector, card_of
from wildsift.survey.frames import frames_at_once
from wildsift.survey.outputs import Detected, set_aside_outdated, write_detections
from wildsift.workers import workers_at


def detect_survey(
    images: Path,
    models: Path | Sequence[Path],
    project: Path,
    *,
    confidence: float | None = None,
    chip_filter: bool | Path | None = None,
    flight_log: Path | None = None,
    clock_offset_seconds: float = 0.0,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Detected:
    """Search the frames not yet searched, then write `detections.csv`, `counts.csv` and a report.

    Several `models`, such as one for each group, pool their detections. `chip_filter` turns on each
    model's own filter, or names a chip classifier; by default every tile is searched.
    `scheduler` is the address of a Dask cluster to work on.
    """
    paths = [models] if isinstance(models, Path) else list(models)
    saved = [load_model(path) for path in paths]
    classes = Counter(name for model in saved for name in card_of(model).classes)
    if twice := [name for name, count in classes.items() if count > 1]:
        raise ModelError(f"Two models find '{twice[0]}', which would be counted twice; give one.")
    filters = [_chosen_filter(model, chip_filter) for model in saved]
    notes = [
        f"A chip filter skipped tiles. In validation by {each.card.validated_by} it kept "
        f"{each.card.recall:.1%} of occupied chips; by default every tile is searched."
        for each in filters
        if each
    ]
    with (
        workers_at(scheduler, images) as workers,
        ingested(images, project, progress, may_be_part=False, mosaics=True) as catalog,
    ):
        if not any(surveys.photos(catalog)):
            raise SourceError(f"{images} holds only videos; give a folder of photos.")
        mosaics.prepare(catalog, images)
        if flight_log:
            notes += apply_flight_log(catalog, flight_log, clock_offset_seconds)
        cards = {}
        with catalog:
            for path, model, chips in zip(paths, saved, filters, strict=True):
                version = model.digest() + (f" after {chips.saved().digest()}" if chips else "")
                card = card_of(model)
                card = card if confidence is None else replace(card, threshold=confidence)
                stored_id = model_id(catalog, card.architecture, version, {"file": path.name})
                cards[stored_id] = asdict(card)
            surveys.set_active(catalog, cards)
            _remember(catalog, paths, confidence, chip_filter)
            milestones.forget(catalog, Milestone.DETECTOR)
        moved = set_aside_outdated(catalog)
        for stored_id, model, chips in zip(cards, saved, filters, strict=True):
            _search(catalog, images.resolve(), stored_id, model, chips, workers, progress)
        notes += mosaics.store_georeferences(catalog, images)
        moved += set_aside_outdated(catalog)
        found = write_detections(catalog, project, notes)
    return replace(found, notes=found.notes + moved)


def _remember(
    catalog: Catalog, models: list[Path], confidence: float | None, chip_filter: bool | Path | None
) -> None:
    def stored(path: Path) -> str:
        path, project = path.resolve(), catalog.project.resolve()
        return (path.relative_to(project) if path.is_relative_to(project) else path).as_posix()

    search = settings.SurveySearch(
        models=[stored(path) for path in models],
        confidence=confidence,
        chip_filter=stored(chip_filter) if isinstance(chip_filter, Path) else chip_filter,
    )
    settings.SURVEY_SEARCH.set(catalog, search)
    milestones.forget(catalog, milestones.Milestone.DETECTOR)  # It is waiting no longer.


def _chosen_filter(model: SavedModel, choice: bool | Path | None) -> ChipFilter | None:
    if not choice:
        return None
    chips = ChipFilter.within(load_model(choice) if isinstance(choice, Path) else model)
    if chips is None:
        raise ModelError("That model has no chip filter; make one with `survey train-chips`.")
    return chips


def apply_flight_log(catalog: Catalog, log: Path, clock_offset_seconds: float) -> list[str]:
    """Store the log's poses, and return a note on the frames that it does not cover."""
    photos = {row["path"]: row for row in surveys.photos(catalog) if not row["georeference"]}
    times = {file: row["captured_at"] for file, row in photos.items()}
    taken_at = {
        file: datetime.fromisoformat(text) if text else None for file, text in times.items()
    }
    poses = read_flight_log(log, taken_at, clock_offset_seconds)
    with catalog:
        surveys.set_logged_poses(catalog, {photos[file]["id"]: poses[file] for file in poses})
    return counted([file for file in photos if file not in poses], "Frames not in the flight log")


def _search(
    catalog: Catalog,
    images: Path,
    stored_id: int,
    model: SavedModel,
    chips: ChipFilter | None,
    workers: Workers,
    progress: Progress,
) -> None:
    """Commit each frame on its own. One that cannot be read is left for the next run."""
    done = predictions.predicted_file_ids(catalog, stored_id)
    waiting = [row for row in surveys.photos(catalog) if row["id"] not in done]
    if not waiting:
        return
    detector = workers.each(partial(SurveyDetector, model, chips, keeps_features=True))
    tasks = (partial(_search_file, detector, images / row["path"]) for row in waiting)
    sizes = [(row["width_px"], row["height_px"]) for row in waiting if row["width_px"]]
    results = workers.run(tasks, frames_at_once(sizes, card_of(model).scale), together=1)
    progress("Detecting", 0, len(waiting))  # The first may be an orthomosaic that takes an hour.
    for number, (row, result) in enumerate(zip(waiting, results, strict=True), 1):
        with catalog:
            if isinstance(result, OSError):
                problem = why_unreadable(images, row["path"], result)
                files.set_decoded(catalog, row["id"], None, problem)
            else:
                sighting, hashes, pose = result
                files.set_decoded(catalog, row["id"], hashes, sighting.problem)
                surveys.set_recorded_pose(catalog, row["id"], pose)
                if sighting.outline_px is not None:
                    surveys.set_outline(catalog, row["id"], sighting.outline_px.wkb)
                frame = predictions.frame_id(catalog, row["id"])
                best = float(sighting.boxes.scores.max(initial=0))
                predictions.add(catalog, stored_id, frame, Prediction(occupied_score=best))
                predictions.add_boxes(catalog, stored_id, frame, sighting.boxes)
        progress("Detecting", number, len(waiting))


def _search_file(
    detector: Callable[[], SurveyDetector], path: Path
) -> tuple[Sighting, Hashes, Pose] | OSError:
    try:
        if is_mosaic(path):
            # Hashed last, so that a drive which failed meanwhile does not pass for a damaged file.
            return detector().detect_file(path), read_hashes(path), Pose()
        data = path.read_bytes()
    except OSError as error:
        return error
    return detector().detect(data), hashes_of(data), read_pose(data)
