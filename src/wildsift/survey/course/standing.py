"""How far a survey has got: its frames, its animals, and what has been made from them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

from wildsift.catalog import chips, files, settings, surveys
from wildsift.catalog.database import Catalog, open_catalog
from wildsift.survey import outputs
from wildsift.survey.course.results import MAP_FIGURES_FILE, Made, estimate_made, made
from wildsift.survey.estimate.sample import SampleState, sample_state
from wildsift.survey.geo.detections import NOT_SEARCHED, Survey, SurveyFrame
from wildsift.survey.labels import checking
from wildsift.versions import version_key

PROBLEMS_LISTED = 20


@dataclass(frozen=True)
class Tally:
    """A class's animals that a person has `checked`, and the detections that nobody has."""

    checked: int = 0
    unchecked: int = 0


@dataclass(frozen=True)
class Counted:
    """Of the `frames`, some are `searched` whole, some `waiting`, and the rest `damaged`.

    Searched frames are `placed` on the ground, or `lacking` a position, height, heading or lens.
    The `sample` is None until the search has ended.
    """

    has_detector: bool
    frames: int
    searched: int
    waiting: int
    damaged: int
    problems: dict[str, str]  # Of the first damaged frames.
    checked_chips: int
    tallies: dict[str, Tally]
    placed: int
    lacking: dict[str, int]
    sample: SampleState | None


@dataclass(frozen=True)
class Standing(Counted):
    """`height_m` is the last flying height that a person gave."""

    folder: Path
    is_folder_there: bool
    classes: list[str]
    height_m: float | None
    counts: Made
    map: Made
    estimate: Made


def read_standing(project: Path) -> Standing:
    with open_catalog(project) as catalog:
        folder = files.root(catalog) or Path()
        sample = version_key(sample=settings.SURVEY_SAMPLE.get(catalog))
        counted = _count(project, (*outputs.versions(catalog), sample))
        are_current = counted.has_detector and outputs.are_current(catalog)
        return Standing(
            **vars(counted),
            folder=folder,
            is_folder_there=folder.is_dir(),
            classes=checking.classes(catalog) or [],
            height_m=_last_height_m(catalog),
            counts=made(project, outputs.COUNTS_FILE, are_current),
            map=made(project, MAP_FIGURES_FILE, are_current),
            estimate=estimate_made(project, are_current),
        )


@lru_cache(maxsize=4)
def _count(project: Path, versions: tuple[str, ...]) -> Counted:
    """This takes seconds for thousands of frames, so it is done once for the same `versions`."""
    with open_catalog(project) as catalog:
        has_detector = bool(surveys.active(catalog))
        has_animals = has_detector or chips.touched(catalog)
        survey = Survey(catalog, needs_detections=False) if has_animals else None
        frames = list(survey.frames()) if survey else []
        searched = [frame for frame in frames if has_detector and not frame.problem]
        photos = list(surveys.photos(catalog))
        problems = {row["path"]: row["problem"] for row in photos if row["problem"]}
        waiting = sum(frame.problem == NOT_SEARCHED for frame in frames)
        is_sampled = searched and not waiting
        return Counted(
            has_detector=has_detector,
            frames=len(photos),
            searched=len(searched),
            waiting=waiting if has_detector else len(photos) - len(problems),
            damaged=len(problems),
            problems=dict(islice(problems.items(), PROBLEMS_LISTED)),
            checked_chips=sum(len(frame.checked_chips) for frame in frames),
            tallies=_tallies(list(survey.groups) if survey else [], frames),
            placed=sum(not frame.lacking() for frame in searched),
            lacking=dict(Counter(what for frame in searched for what in _lacking(frame))),
            sample=sample_state(catalog, survey, frames) if survey and is_sampled else None,
        )


def _lacking(frame: SurveyFrame) -> list[str]:
    """Without a position, nothing else would help."""
    lacking = frame.lacking()
    return ["position"] if "position" in lacking else lacking


def _last_height_m(catalog: Catalog) -> float | None:
    given = settings.SURVEY_HEIGHTS.get(catalog)
    return given[-1][0] if given else None


def _tallies(classes: list[str], frames: Sequence[SurveyFrame]) -> dict[str, Tally]:
    counts = Counter[tuple[str, bool]]()
    for frame in frames:
        counts.update(zip(frame.boxes.labels.tolist(), frame.checked.tolist(), strict=True))
    return {name: Tally(counts[name, True], counts[name, False]) for name in classes}
