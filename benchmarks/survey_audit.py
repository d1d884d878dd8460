"""Plant duplicate, missing and crowd faults in a tenth of a survey's labels, and audit them.

    python benchmarks/survey_audit.py IMAGES LABELS OUT

Precision counts every finding that was not planted as wrong, although some are real faults.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from wildsift.evaluate import overlap
from wildsift.evaluate.audit import Kind
from wildsift.formats.annotations.dataset import write_annotations
from wildsift.formats.annotations.shapes import Annotated, Shape
from wildsift.project.survey_audit import audit_survey
from wildsift.records import Floats
from wildsift.survey.auditing import Finding
from wildsift.survey.labelled import image_sizes, join_labels
from wildsift.survey.splits import flight

PLANTED_SHARE = 0.1
JITTER = 0.06  # Of a side, for each edge of a box that is drawn a second time.

Planted = dict[str, tuple[Kind, Floats]]


def plant(images: list[Annotated], seed: int) -> tuple[list[Annotated], Planted]:
    """At most one fault an image, on a random label. A crowd joins it with its nearest."""
    random = np.random.default_rng(seed)
    each_kind = round(PLANTED_SHARE * sum(len(image.shapes) for image in images) / 3)
    kinds = [Kind.MISSING, Kind.DUPLICATE] * each_kind + [Kind.CROWD] * each_kind
    changed, planted = [], {}
    for image in (images[row] for row in random.permutation(len(images))):
        shapes, xyxy = list(image.shapes), image.boxes.xyxy_px
        if kinds and len(shapes) >= (2 if kinds[-1] == Kind.CROWD else 1):
            kind, row = kinds.pop(), random.integers(len(shapes))
            box, rows = xyxy[row], [row]
            if kind == Kind.CROWD:
                rows = np.argsort(-overlap.closeness(xyxy[rows], xyxy, 1e5)[0])[:2].tolist()
                box = overlap.bounds(xyxy[rows])
            elif kind == Kind.DUPLICATE:
                jitter = random.uniform(-JITTER, JITTER, 4) * np.tile(box[2:] - box[:2], 2)
                box, rows = box + jitter, []
            shapes = [shape for number, shape in enumerate(shapes) if number not in rows]
            if kind != Kind.MISSING:
                shapes.append(Shape(image.shapes[row].label, tuple(box.tolist())))
            planted[image.file] = kind, box.astype(np.float32)
        changed.append(replace(image, shapes=shapes))
    return changed, planted


def is_planted(finding: Finding, planted: Planted) -> bool:
    kind, box = planted.get(finding.file, (None, None))
    shapes = np.array([shape.xyxy for shape in finding.labels or finding.proposed], np.float32)
    return kind == finding.kind and overlap.iou(box[None], shapes).max() >= 0.3


def report(findings: list[Finding], planted: Planted) -> None:
    for kind in (Kind.DUPLICATE, Kind.MISSING, Kind.CROWD):
        claimed = [finding for finding in findings if finding.kind == kind]
        hits = len({finding.file for finding in claimed if is_planted(finding, planted)})
        total = sum(each == kind for each, _ in planted.values())
        print(
            f"{kind}: found {hits} of {total} ({hits / total:.0%}) in {len(claimed)} findings, "
            f"precision {hits / max(len(claimed), 1):.2f}"
        )


if __name__ == "__main__":
    folder, labels, out = map(Path, sys.argv[1:])
    changed, planted = plant(join_labels(folder, image_sizes(folder), labels).images, seed=1)
    if not (out / "planted.json").exists():
        write_annotations(changed, out / "planted.json", "coco")
    result = audit_survey(folder, out / "planted.json", out / "project")
    print(result.counts)
    report(result.findings, planted)
    for name in sorted({flight(file) for file in planted}):
        print(f"In {name}:")
        own = {file: fault for file, fault in planted.items() if flight(file) == name}
        report([each for each in result.findings if flight(each.file) == name], own)
