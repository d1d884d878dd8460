"""The report of `survey detect`."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from wildsift.guide.commands import page_step
from wildsift.report.page import write_page
from wildsift.survey.geo.detections import Survey
from wildsift.survey.pages.pictures import DETECTION_RGB, GalleryPicture, gallery

CROPS_A_CLASS = 36
FRAMES_LISTED = 50


def write_detection_report(
    path: Path,
    survey: Survey,
    counts: Mapping[str, int],
    by_frame: Mapping[str, list[int]],
    damaged: Mapping[str, str],
    sample: Collection[tuple[str, int]],
    notes: Sequence[str],
) -> None:
    """`sample` names the detections to show, by file and row."""
    chosen, checked_count = [], 0
    for frame in survey.frames():
        boxes = frame.boxes
        checked_count += int(frame.checked.sum())
        for row, (label, score) in enumerate(zip(boxes.labels, boxes.scores, strict=True)):
            if frame.size_wh and (frame.file, row) in sample:
                drawn = {DETECTION_RGB: boxes.xyxy_px[[row]]}
                caption = f"{label}, checked" if frame.checked[row] else f"{label} {score:.2f}"
                picture = GalleryPicture(
                    frame.file, frame.size_wh, boxes.xyxy_px[row], caption, drawn
                )
                chosen.append((str(label), -score, picture))
    chosen.sort(key=lambda entry: entry[:2])
    pictures = gallery(survey.root, [picture for _, _, picture in chosen])
    galleries: dict[str, list[dict[str, str]]] = {}
    for (name, _, _), shown in zip(chosen, pictures, strict=True):
        galleries.setdefault(name, []).append(shown)
    occupied = [(file, by_class) for file, by_class in by_frame.items() if any(by_class)]
    occupied.sort(key=lambda entry: sum(entry[1]), reverse=True)
    table = np.array(list(by_frame.values())).reshape(-1, len(counts))
    write_page(
        "survey/pages/templates/detections.html",
        path,
        next_step=page_step(path.parent),
        survey=survey,
        counts=counts,
        thresholds={
            name: each.threshold for each in survey.cards.values() for name in each.classes
        },
        frames_with=dict(zip(counts, (table > 0).sum(0).tolist(), strict=True)),
        frame_count=len(by_frame),
        occupied_count=len(occupied),
        fullest=occupied[:FRAMES_LISTED],
        checked_count=checked_count,
        damaged=damaged,
        galleries=galleries,
        notes=notes,
    )
