"""How far a survey has got: its frames, its animals, and what has been made from them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wildsift.catalog import chips, files, settings, surveys
from wildsift.catalog.database import Catalog, open_catalog
from wildsift.survey import outputs
from wildsift.survey.course.results import MAP_FIGURES_FILE, Made, estimate_made, made
from wildsift.survey.estimate.sample import SampleState, sample_state
from wildsift.survey.geo.detections import NOT_SEARCHED, Survey, SurveyFrame


@dataclass(frozen=True)
class Tally:
    """A class's animals that a person has `checked`, and the detections that nobody has."""

    checked: int = 0
    unchecked: int = 0


@dataclass(frozen=True)
class Standing:
    """Of the `frames`, some are `searched` whole, some `waiting`, and the rest `damaged`.

    Searched frames are `placed` on the ground, or `lacking` a position, height, heading or lens.
    `height_m` is the last that a person gave. The `sample` is None until the search has ended.
    """

    folder: Path
    is_folder_there: bool
    has_detector: bool
    frames: int
    searched: int
    waiting: int
    damaged: int
    checked_chips: int
    tallies: dict[str, Tally]
    placed: int
    lacking: dict[str, int]
    height_m: float | None
    sample: SampleState | None
    counts: Made
    map: Made
    estimate: Made


def read_standing(project: Path) -> Standing:
    with open_catalog(project) as catalog:
        folder = files.root(catalog) or Path()
        has_detector = bool(surveys.active(catalog))
        has_animals = has_detector or chips.touched(catalog)
        survey = Survey(catalog, needs_detections=False) if has_animals else None
        frames = list(survey.frames()) if survey else []
        searched = [frame for frame in frames if has_detector and not frame.problem]
        photos = list(surveys.photos(catalog))
        damaged = sum(1 for row in photos if row["problem"])
        waiting = sum(frame.problem == NOT_SEARCHED for frame in frames)
        is_sampled = searched and not waiting
        are_current = has_detector and outputs.are_current(catalog)
        return Standing(
            folder=folder,
            is_folder_there=folder.is_dir(),
            has_detector=has_detector,
            frames=len(photos),
            searched=len(searched),
            waiting=waiting if has_detector else len(photos) - damaged,
            damaged=damaged,
            checked_chips=sum(len(frame.checked_chips) for frame in frames),
            tallies=_tallies(list(survey.groups) if survey else [], frames),
            placed=sum(not frame.lacking() for frame in searched),
            lacking=dict(Counter(what for frame in searched for what in frame.lacking())),
            height_m=_last_height_m(catalog),
            sample=sample_state(catalog, survey, frames) if survey and is_sampled else None,
            counts=made(project, outputs.COUNTS_FILE, are_current),
            map=made(project, MAP_FIGURES_FILE, are_current),
            estimate=estimate_made(project, are_current),
        )


def _last_height_m(catalog: Catalog) -> float | None:
    given = settings.SURVEY_HEIGHTS.get(catalog)
    return given[-1][0] if given else None


def _tallies(classes: list[str], frames: Sequence[SurveyFrame]) -> dict[str, Tally]:
    counts = Counter[tuple[str, bool]]()
    for frame in frames:
        counts.update(zip(frame.boxes.labels.tolist(), frame.checked.tolist(), strict=True))
    return {name: Tally(counts[name, True], counts[name, False]) for name in classes}
