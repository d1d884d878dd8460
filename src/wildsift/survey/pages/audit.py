"""The report of `survey audit`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from wildsift.evaluate import overlap
from wildsift.formats.annotations.shapes import Annotated, Shape
from wildsift.guide.commands import page_step
from wildsift.records import Floats
from wildsift.report.page import write_page
from wildsift.survey.labels.findings import Finding
from wildsift.survey.pages.pictures import (
    DETECTION_RGB,
    FAULT_RGB,
    LABEL_RGB,
    GalleryPicture,
    gallery,
)

MAX_PICTURES = 1000  # About 15 MB of page; `findings.csv` lists every finding.
BLUR_SUBJECT_PX = 120  # A view small enough to show single pixels.


def write_audit_report(
    path: Path, result: Mapping[str, Any], root: Path, images: Sequence[Annotated]
) -> None:
    """`result` holds the fields of a `SurveyAudit`."""
    by_file = {image.file: image for image in images}
    pictures = [_picture(each, by_file[each.file]) for each in result["findings"][:MAX_PICTURES]]
    write_page(
        "survey/pages/templates/audit.html",
        path,
        next_step=page_step(path.parent),
        pictures=gallery(root, pictures),
        **result,
    )


def _xyxy(shapes: Sequence[Shape]) -> Floats:
    return np.array([shape.xyxy for shape in shapes], np.float32).reshape(-1, 4)


def _picture(finding: Finding, image: Annotated) -> GalleryPicture:
    width, height = image.known_size_wh
    far_corner = np.array([width, height, width, height], np.float32)
    if shapes := finding.labels + finding.proposed:
        subject = overlap.bounds(_xyxy(shapes)).clip(0, far_corner)
    else:  # A finding about the whole frame, such as blur, shows its middle.
        subject = (far_corner + np.array([-1, -1, 1, 1], np.float32) * BLUR_SUBJECT_PX) / 2
    drawn = {
        LABEL_RGB: _xyxy(image.shapes),
        FAULT_RGB: _xyxy(finding.removed),
        DETECTION_RGB: _xyxy(finding.proposed),
    }
    caption = f"{finding.kind.capitalize()} {finding.severity:.2f}. {finding.detail}"
    return GalleryPicture(image.file, image.known_size_wh, subject, caption, drawn)
