"""Audit a survey's annotations."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wildsift.catalog import chips, models, predictions, surveys
from wildsift.catalog.database import Catalog
from wildsift.evaluate.audit import Kind, Merge, suggest_merges
from wildsift.evaluate.boxes import Scene, confusion, pair
from wildsift.evaluate.overlap import joined
from wildsift.extras import TRAIN
from wildsift.formats.annotations.dataset import SUFFIXES, check_output, write_annotations
from wildsift.formats.annotations.shapes import Shape, class_names
from wildsift.formats.classes import DROP, read_classes, write_classes
from wildsift.formats.tables import write_csv
from wildsift.intake.ingest import ingested
from wildsift.progress import Progress, counted, silent
from wildsift.records import Boxes, Prediction
from wildsift.survey.detector.card import POINT_ANIMAL_PX, Architecture, DetectorCard
from wildsift.survey.detector.examples import LabelledImage, prepare
from wildsift.survey.frames import image_sizes
from wildsift.survey.labels.findings import (
    PX_TO_NETWORK,
    Finding,
    blur_findings,
    label_findings,
    out_of_fold,
    with_findings_fixed,
)
from wildsift.survey.labels.labelled import join_labels, renamed
from wildsift.survey.pages.audit import write_audit_report
from wildsift.versions import version_key

REPORT_FILE, FINDINGS_FILE, CLASSES_FILE = "audit.html", "findings.csv", "suggested-classes.csv"
MIN_ANIMALS = 20  # With fewer, a fold's detector finds too little to question a label.


@dataclass(frozen=True)
class SurveyAudit:
    """`findings` come worst first."""

    images: int
    counts: dict[str, int]
    findings: list[Finding]
    merges: list[Merge]
    notes: list[str]

    def plain_findings(self) -> list[dict[str, Any]]:
        """The findings as JSON values."""

        def plain(shape: Shape) -> dict[str, Any]:
            box = [round(value, 1) for value in shape.xyxy]
            return {"label": shape.label, "xyxy_px": box, "origin": shape.origin or None}

        return [
            {
                "file": finding.file,
                "kind": finding.kind,
                "severity": round(finding.severity, 3),
                "detail": finding.detail,
                "labels": list(map(plain, finding.labels)),
                "removed": list(map(plain, finding.removed)),
                "proposed": list(map(plain, finding.proposed)),
            }
            for finding in self.findings
        ]


def audit_survey(
    images: Path,
    labels: Path,
    project: Path,
    *,
    classes: Path | str | None = None,
    unlisted_empty: bool = False,
    folds: int = 2,
    steps: int | None = None,
    animal_px: float = POINT_ANIMAL_PX,
    corrected: Path | None = None,
    min_severity: float = 0.0,
    progress: Progress = silent,
) -> SurveyAudit:
    """Find probable faults in the annotations, and write `audit.html` and `findings.csv`.

    Missing labels and crowds take one training for each of the `folds`; the project keeps
    the detections, and fewer than two folds skips them. `corrected` names a new copy, in the
    format of the original, that has the corrections of at least `min_severity`.
    """
    merging = read_classes(classes)
    labelled = join_labels(images, image_sizes(images), labels, unlisted_empty=unlisted_empty)
    format_name = labelled.format_name if labelled.format_name in SUFFIXES else "coco"
    if corrected:
        check_output(corrected, format_name)
    annotated, notes = renamed(labelled.images, merging), list(labelled.notes)
    examples, card = prepare(images, annotated, Architecture.CENTRES, animal_px, PX_TO_NETWORK)
    trains = folds > 1 and sum(len(example.boxes) for example in examples) >= MIN_ANIMALS
    if trains:
        TRAIN.require("The search for missing labels, which --folds 0 leaves out,")
    with ingested(images, project, progress, may_be_part=False, mosaics=True) as catalog:
        found = {}
        if trains:
            found = _out_of_fold(catalog, examples, card, folds, steps, progress)
        unchecked = [image.file for image in annotated if image.file not in found]
        notes += counted(unchecked, "Images not checked for missing labels and crowds")
        findings, threshold = label_findings(annotated, found, card)
        blurred, damaged = blur_findings(images, annotated, progress)
        notes += counted(damaged, "Damaged images")
        findings = sorted([*findings, *blurred], key=lambda finding: -finding.severity)

        names = class_names(annotated)
        scenes = [Scene(found.get(each.file, joined([])), each.boxes) for each in annotated]
        radius_px = card.animal_px if card.from_points else None
        table = confusion(pair([scene.above(threshold) for scene in scenes], radius_px), names)
        merges = suggest_merges(names, [merging.group(name) for name in names], table)
        tally = Counter(finding.kind for finding in findings)
        counts = {kind.value: tally[kind] for kind in Kind}
        result = SurveyAudit(len(annotated), counts, findings, merges, notes)
        with catalog:
            surveys.set_findings(catalog, result.plain_findings())
            chips.set_annotations(catalog, annotated)
    write_csv(
        project / FINDINGS_FILE,
        [
            "file",
            "kind",
            "severity",
            "detail",
            "label",
            "x_min",
            "y_min",
            "x_max",
            "y_max",
            "origin",
        ],
        map(_row, result.plain_findings()),
    )
    suggested = {merge.name: merge.into or DROP for merge in merges}
    write_classes(project / CLASSES_FILE, merging.followed_by(suggested))
    write_audit_report(project / REPORT_FILE, vars(result), images, annotated)
    if corrected:
        accepted = [finding for finding in findings if finding.severity >= min_severity]
        write_annotations(with_findings_fixed(annotated, accepted), corrected, format_name)
    return result


def _row(finding: dict[str, Any]) -> list[object]:
    blank: dict[str, Any] = {"label": None, "xyxy_px": [None] * 4, "origin": None}
    shape = [*finding["removed"], *finding["proposed"], blank][0]
    about = [finding[key] for key in ("file", "kind", "severity", "detail")]
    return [*about, shape["label"], *shape["xyxy_px"], shape["origin"]]


def _out_of_fold(
    catalog: Catalog,
    examples: list[LabelledImage],
    card: DetectorCard,
    folds: int,
    steps: int | None,
    progress: Progress,
) -> dict[str, Boxes]:
    """Detections for these labels: from the catalog if an earlier audit stored them all."""
    ids = {row["path"]: row["id"] for row in surveys.photos(catalog)}
    examples = [example for example in examples if example.file in ids]
    inputs = [(ids[e.file], e.boxes.labels.tolist(), e.boxes.xyxy_px.tolist()) for e in examples]
    with catalog:
        version = version_key(labels=inputs, card=card, folds=folds, steps=steps)
        model = models.model_id(catalog, "label audit", version)
        models.set_choice(catalog, model, "")
        models.prune_superseded(catalog, model)
    stored = {each.file: surveys.boxes(catalog, model, ids[each.file]) for each in examples}
    if found := {file: boxes for file, boxes in stored.items() if boxes is not None}:
        return found
    found = dict(out_of_fold(examples, card, folds, steps, progress))
    with catalog:
        for file, boxes in found.items():
            frame = predictions.frame_id(catalog, ids[file])
            predictions.add(catalog, model, frame, Prediction())
            predictions.add_boxes(catalog, model, frame, boxes)
    return found
