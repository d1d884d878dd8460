"""A project's own detectors, and searching its folder again without being told how."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from wildsift.catalog import settings, surveys
from wildsift.catalog.database import open_catalog
from wildsift.errors import ModelError
from wildsift.intake.ingest import source_folder
from wildsift.models.saved import load_if_whole
from wildsift.progress import Progress, silent
from wildsift.survey.detect import detect_survey
from wildsift.survey.detector.card import DETECTOR_KIND, Architecture
from wildsift.survey.detector.search import card_of
from wildsift.survey.start import start_survey
from wildsift.survey.train import SurveyTraining, train_survey

FOLDER = "detectors"


@dataclass(frozen=True)
class Detector:
    """A saved detector. `validation` has its figures on frames that it had not learnt."""

    path: Path
    saved_at: datetime
    architecture: Architecture
    classes: list[str]
    validation: dict[str, Any]
    in_use: bool


def list_detectors(project: Path) -> list[Detector]:
    """Those that were trained in the project or last searched it, the newest first."""
    with open_catalog(project) as catalog:
        search = settings.SURVEY_SEARCH.get(catalog)
    in_use = {(project / path).resolve() for path in search["models"]} if search else set()
    own = {path.resolve() for path in _own(project).values()}
    return _described(in_use | own, in_use)


def trained_in(projects: Iterable[Path]) -> list[Detector]:
    """The newest detector of each project that has one. No catalog is opened."""
    owned = filter(None, map(_own, projects))
    return _described([own[max(own)] for own in owned], in_use=())


def _described(paths: Iterable[Path], in_use: Collection[Path]) -> list[Detector]:
    found = []
    for path in paths:
        if (model := load_if_whole(path)) and model.kind == DETECTOR_KIND:
            card = card_of(model)
            saved_at = datetime.fromtimestamp(path.stat().st_mtime)
            found.append(
                Detector(
                    path, saved_at, card.architecture, card.classes, card.validation, path in in_use
                )
            )
    return sorted(found, key=lambda detector: detector.saved_at, reverse=True)


def train_and_search(
    project: Path, architecture: Architecture = Architecture.PATCHES, progress: Progress = silent
) -> list[str]:
    """Learn what was marked and checked, and search every frame. Earlier detectors are kept."""
    out = project / FOLDER / f"detector-{max(_own(project), default=0) + 1}.model"
    options = SurveyTraining(corrections=project, architecture=architecture)
    trained = train_survey(None, None, out, options, progress)
    with open_catalog(project) as catalog:
        images = source_folder(catalog)
    return trained.notes + detect_survey(images, out, project, progress=progress).notes


def carry_on(project: Path, images: Path | None = None, progress: Progress = silent) -> list[str]:
    """Take in the folder's new frames, and search those that are waiting as the others were.

    `images` is where the folder is now, if it has moved. Returns notes.
    """
    with open_catalog(project) as catalog:
        images = images or source_folder(catalog)
        search = settings.SURVEY_SEARCH.get(catalog)
        has_detections = bool(surveys.active(catalog))
    models = [project / path for path in search["models"]] if search else []
    if search and all(path.is_file() for path in models):
        chips = search["chip_filter"]
        return detect_survey(
            images,
            models,
            project,
            confidence=search["confidence"],
            chip_filter=project / chips if isinstance(chips, str) else chips,
            progress=progress,
        ).notes
    _, notes = start_survey(images, project, progress)
    if has_detections:
        last = f" from {models[0]}" if models else ""
        raise ModelError(
            f"The frames were listed, but the detector has gone{last}; choose its file again."
        )
    return notes


def _own(project: Path) -> dict[int, Path]:
    numbered = {
        path.stem.removeprefix("detector-"): path
        for path in (project / FOLDER).glob("detector-*.model")
    }
    return {int(number): path for number, path in numbered.items() if number.isdecimal()}
