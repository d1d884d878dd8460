"""The one step that follows from a project's state."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Literal

from wildsift.catalog import audits, files, milestones, models, settings, surveys
from wildsift.catalog.database import Catalog, open_catalog
from wildsift.catalog.exports import IMPORTED_MODEL
from wildsift.catalog.milestones import Milestone, Reached

EXPORTS_FOLDER = "exports"  # In the project, for the app's exports.
FIRST_MARKS = 3  # From fewer, proposals follow the ground as much as the animal.
FIRST_CHIPS = 10  # Checked chips are all that tells a first detector what is not an animal.

Topic = Literal[
    "run",
    "review",
    "stations",
    "sample",
    "answers",
    "export",
    "new cards",
    "survey mark",
    "survey propose",
    "survey train",
    "survey detect",
    "survey resume",
    "survey check",
    "survey map",
    "survey estimate",
    "survey export",
]


@dataclass(frozen=True)
class Step:
    """`words` suit the app as well as a terminal. `arguments` are those of the `wildsift` command.

    `hint` is what only the command's user needs to know. `--project` is added where it is wanted.
    """

    topic: Topic
    words: str
    arguments: tuple[str | Path, ...]
    hint: str = ""
    takes_project: bool = True


def project_step(project: Path) -> Step | None:
    """`next_step`, for a project that is not open."""
    with open_catalog(project) as catalog:
        return next_step(catalog)


def next_step(catalog: Catalog) -> Step | None:
    """What to do next. None if the project has no folder yet, or nothing is left to do."""
    root = files.root(catalog)
    if root is None:
        return None
    reached, model = milestones.reached(catalog), settings.RUN_MODEL.get(catalog)
    detector = reached.get(Milestone.DETECTOR)
    if detector and detector.is_current and detector.path and detector.path.exists():
        arguments = ("survey", "detect", root, "--model", detector.path)
        return Step("survey detect", "Search the frames with your detector", arguments)
    if surveys.active(catalog):
        return _after_detecting(catalog, reached)
    is_survey = settings.SURVEY_STARTED.get(catalog) or settings.SURVEY_ANNOTATIONS.get(catalog)
    if is_survey and model is None:
        return _before_detecting(catalog)
    is_imported = models.name_of(catalog, model) == IMPORTED_MODEL
    if model is None or (not is_imported and milestones.is_unfinished(catalog, model)):
        words = "Sift the photos" if model is None else "Finish sifting the photos"
        return Step("run", words, ("run", root))
    if settings.LISTED_ONLY.get(catalog):  # there are no photos to look at
        step = _stations(catalog, reached) or _publishing(catalog, root, reached)
        return None if step.topic == "new cards" else step
    return (
        _labelling(catalog, reached)
        or _stations(catalog, reached)
        or _sampling(catalog, reached)
        or _publishing(catalog, root, reached)
    )


def _labelling(catalog: Catalog, reached: dict[str, Reached]) -> Step | None:
    audit = audits.latest_of_species(catalog)
    if audit and milestones.sample_is_waiting(catalog, audit):
        return Step("sample", "Label the random sample", ("review",), "under Audit")
    if not milestones.has_labels(catalog):
        return Step("review", "Look at the animals, and correct their names", ("review",))
    earlier = [each.newest_file for each in reached.values() if _cards_came(catalog, each)]
    if (
        earlier
        and not milestones.has_labels(catalog, after_file=max(earlier))
        and milestones.has_unlabelled_events(catalog, after_file=max(earlier))
    ):
        return Step("review", "Look at the animals on the new cards", ("review",))
    return None


def _stations(catalog: Catalog, reached: dict[str, Reached]) -> Step | None:
    mismatches = settings.MISMATCHES.get(catalog)
    sheet = reached.get(Milestone.STATIONS_SHEET)
    waiting_sheet = sheet.path if sheet and sheet.path and sheet.path.exists() else None
    if not milestones.has_stations(catalog):
        words = "Say where and when the cameras stood"
    elif mismatches["undecided"]:
        words = "Correct the stations that do not fit the files"
    elif mismatches["warnings"] and _cards_came(catalog, reached.get(Milestone.STATIONS)):
        words = "Add the new cards' dates to the stations"
    else:
        return None
    if waiting_sheet:
        hint = f"fill in {waiting_sheet.name} and save it first"
        return Step("stations", words, ("import", "deployments", waiting_sheet), hint)
    out = unused(catalog.project, "stations", ".xlsx")
    arguments = ("export", "--format", "deployments", "--out", out)
    return Step("stations", words, arguments, "this writes a sheet to fill in")


def _sampling(catalog: Catalog, reached: dict[str, Reached]) -> Step | None:
    if audits.latest(catalog) is None and milestones.has_unlabelled_events(catalog):
        return Step("sample", "Check a random sample, to learn what the model missed", ("audit",))
    if sample_lacks_cards(catalog, reached):
        return Step("sample", "Check a sample of the new cards", ("audit", "--more", "100"))
    return None


def sample_lacks_cards(catalog: Catalog, reached: dict[str, Reached]) -> bool:
    """Whether unlabelled events have come since the last draw."""
    sample = reached.get(Milestone.SAMPLE)
    return (
        sample is not None
        and _cards_came(catalog, sample)
        and milestones.has_unlabelled_events(catalog, after_file=sample.newest_file)
    )


def _publishing(catalog: Catalog, root: Path, reached: dict[str, Reached]) -> Step:
    if not _is_current(reached.get(Milestone.ANSWERS)):
        verb = "Update the" if Milestone.ANSWERS in reached else "Work out"
        return Step("answers", f"{verb} rates, activity and occupancy", ("answers",))
    if not _is_current(reached.get(Milestone.EXPORT)):
        out = unused(catalog.project, "results", ".xlsx")
        arguments = ("export", "--format", "xlsx", "--out", out)
        return Step("export", "Export the results", arguments, "to publish, use camtrap-dp")
    hint = "copy them into the folder first"
    return Step(
        "new cards", "Add new cards when they come, as all else is up to date", ("run", root), hint
    )


def _before_detecting(catalog: Catalog) -> Step:
    if not (milestones.has_labels(catalog) or milestones.has_checked_chips(catalog)):
        is_audit = settings.SURVEY_ANNOTATIONS.get(catalog)
        words = "Go through the label audit's findings" if is_audit else "Mark a few animals"
        return Step("survey mark", words, ("review",))
    marks, chips = milestones.marks_and_chips(catalog)
    if not settings.SURVEY_ANNOTATIONS.get(catalog):
        if marks < FIRST_MARKS:
            return Step("survey mark", f"Mark at least {FIRST_MARKS} animals", ("review",))
        if chips < min(FIRST_CHIPS, files.count(catalog)):
            return Step("survey propose", "Check the chips that are proposed", ("review",))
    out = unused(catalog.project, "detector", ".model")
    arguments = ("survey", "train", "--corrections", catalog.project, "--out", out)
    return Step("survey train", "Train a detector on your animals", arguments, takes_project=False)


def _after_detecting(catalog: Catalog, reached: dict[str, Reached]) -> Step | None:
    search = settings.SURVEY_SEARCH.get(catalog)
    if search and not milestones.is_searched(catalog):
        return Step("survey resume", "Search the frames that are left", _detecting(catalog, search))
    later = Milestone.MAP, Milestone.ESTIMATE, Milestone.EXPORT
    has_gone_on = any(_is_current(reached.get(milestone)) for milestone in later)
    if not (has_gone_on or milestones.has_chip_sample(catalog)):
        words = "Check a random sample of chips, to learn what the detector missed"
        return Step("survey check", words, ("review",), 'under Chips, choose "Random sample"')
    if milestones.has_positions(catalog):
        if not _is_current(reached.get(Milestone.MAP)):
            return Step("survey map", "Put the animals on a map", ("survey", "map"))
        if not _is_current(estimate := reached.get(Milestone.ESTIMATE)):
            area = estimate.path if estimate and estimate.path else catalog.project / "area.geojson"
            hint = "" if area.exists() else "save the survey's boundary in that file first"
            arguments = ("survey", "estimate", "--area", area)
            return Step("survey estimate", "Estimate the total", arguments, hint)
    if not _is_current(reached.get(Milestone.EXPORT)):
        out = unused(catalog.project, "annotations", ".xml")
        return Step("survey export", "Export the animals", ("survey", "export", "--out", out))
    return None


def _detecting(catalog: Catalog, search: settings.SurveySearch) -> tuple[str | Path, ...]:
    """The last `survey detect` again."""
    arguments: list[str | Path] = ["survey", "detect", files.root(catalog) or Path()]
    for model in search["models"]:
        arguments += ["--model", catalog.project / model]
    if search["confidence"] is not None:
        arguments += ["--confidence", str(search["confidence"])]
    if isinstance(chips := search["chip_filter"], str):
        arguments += ["--chip-model", catalog.project / chips]
    elif chips:
        arguments.append("--filter")
    return tuple(arguments)


def _is_current(reached: Reached | None) -> bool:
    return reached is not None and reached.is_current


def _cards_came(catalog: Catalog, since: Reached | None) -> bool:
    return since is not None and milestones.newest_file(catalog) > since.newest_file


def unused(folder: Path, stem: str, suffix: str) -> Path:
    """A pasted command must not be refused for, or replace, a file that was worked on."""
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(path for name in names if not (path := folder / f"{name}{suffix}").exists())
