"""Judge a project's detections against annotations."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from wildsift.catalog.database import open_catalog
from wildsift.evaluate import overlap
from wildsift.evaluate.boxes import Scene, looseness
from wildsift.formats.classes import Classes, read_classes
from wildsift.names import class_key
from wildsift.progress import counted
from wildsift.survey.detector.card import HASH_CHARACTERS, DetectorCard
from wildsift.survey.detector.examples import point_classes
from wildsift.survey.geo.detections import Survey
from wildsift.survey.labels.labelled import join_labels
from wildsift.survey.outputs import refresh_outputs
from wildsift.survey.pages.evaluation import write_evaluation_report
from wildsift.survey.scores import Scores, relabelled, score

REPORT_FILE = "evaluation.html"
MAX_LOOSENESS = 1.15  # Beyond this, the size alone takes many boxes under an IoU of 0.5.


@dataclass(frozen=True)
class SurveyEvaluation:
    """`scores` is by class; `merged` follows a class file's renames, and `groups` its groups.

    `radius_px` is set when centres were matched by distance instead of boxes by IoU.
    """

    images: int
    confidence: list[float]
    radius_px: float | None
    scores: Scores
    merged: Scores | None
    groups: Scores | None
    notes: list[str]


def evaluate_survey(
    truth: Path,
    project: Path,
    *,
    confidence: float | None = None,
    classes: Path | str | None = None,
    radius_px: float | None = None,
    unlisted_empty: bool = False,
) -> SurveyEvaluation:
    """Score the last `detect_survey` on the frames that `truth` lists, and write a report.

    Points, in the truth or from the model, match within one animal's length unless told otherwise.
    """
    merges = read_classes(classes)
    with open_catalog(project) as catalog:
        survey = Survey(catalog)
        refresh_outputs(catalog)
        # The model is judged, so what a reviewer has corrected is left as it was detected.
        every = {frame.file: replace(frame, boxes=frame.detected) for frame in survey.frames(0)}
        reported = {frame.file: frame.detected for frame in survey.frames(confidence)}
    cards = list(survey.cards.values())
    sizes = {file: frame.size_wh for file, frame in every.items()}
    labelled = join_labels(survey.root, sizes, truth, unlisted_empty=unlisted_empty)
    images = labelled.images
    if radius_px is None and (point_classes(images) or any(card.finds_centres for card in cards)):
        radius_px = max(card.animal_px for card in cards)
    as_trained = partial(
        _trained_name, cards=cards, own_names={class_key(name): name for name in survey.groups}
    )

    nothing = overlap.joined([])
    truths = relabelled([Scene(nothing, each.boxes, each.crowds) for each in images], as_trained)
    rows = list(zip(images, truths, strict=True))
    scenes = [Scene(every[image.file].boxes, each.truth, each.crowds) for image, each in rows]
    chosen = [Scene(reported[image.file], each.truth, each.crowds) for image, each in rows]
    scores, pairs = score(scenes, chosen, radius_px)

    def group(label: str) -> str | None:
        """As this class file says, else as the model learnt, else the usual one for the name."""
        if not (name := merges.name(label)):
            return None
        learnt = survey.groups.get(name) or survey.groups.get(label)
        return merges.groups.get(class_key(name)) or learnt or merges.group(name)

    def rescored(name: Callable[[str], str | None]) -> Scores:
        return score(relabelled(scenes, name), relabelled(chosen, name), radius_px)[0]

    any_merged = any(merges.name(label) != label for label in scores.classes)
    merged = rescored(merges.name) if any_merged else None
    groups = rescored(group) if len(scores.classes) > 1 else None
    trained_on = {start for card in cards for start in card.trained_on}
    frames = [every[image.file] for image in images]
    seen = [
        each.file for each in frames if (each.content_hash or "")[:HASH_CHARACTERS] in trained_on
    ]
    unknown = [name for name in scores.classes if name not in survey.groups]
    notes = [
        *counted(seen, "Images that the model was trained on, which flatter it"),
        *counted(unknown, "Classes that the model does not know (merge them with --classes)"),
        *counted([each.file for each in frames if each.problem], "Images not fully searched"),
        *labelled.notes,
    ]
    if radius_px is None:
        notes += _looseness_notes(chosen)
    confidences = [card.threshold for card in cards] if confidence is None else [confidence]
    result = SurveyEvaluation(len(images), confidences, radius_px, scores, merged, groups, notes)
    write_evaluation_report(
        project / REPORT_FILE, vars(result), survey.root, frames, scenes=chosen, pairs=pairs
    )
    return result


def _trained_name(
    label: str, cards: Sequence[DetectorCard], own_names: Mapping[str, str]
) -> str | None:
    """What the models' class files made of a label; None if they all dropped it.

    `own_names` has the models' spelling of each of their classes, by `class_key`.
    """
    names = [name for card in cards if (name := Classes(card.becomes).name(label))]
    for name in names:
        if class_key(name) in own_names:
            return own_names[class_key(name)]
    return names[0] if names else None


def _looseness_notes(scenes: Sequence[Scene]) -> list[str]:
    ratio = looseness(scenes)
    if 1 / MAX_LOOSENESS < ratio < MAX_LOOSENESS:
        return []
    return [
        f"The labels are {ratio:.2f} times as wide as the detections on them, so animals that "
        "were found may count as errors; --radius-px compares centres instead."
    ]
