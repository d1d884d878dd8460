"""The report of `survey evaluate`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from wildsift.evaluate.boxes import BoxOutcome, Pairs, Scene
from wildsift.guide.commands import page_step
from wildsift.report.page import figure_url, write_page
from wildsift.survey.geo.detections import SurveyFrame
from wildsift.survey.pages.pictures import (
    DETECTION_RGB,
    FAULT_RGB,
    LABEL_RGB,
    GalleryPicture,
    gallery,
)
from wildsift.survey.scores import Scores

EXAMPLES_A_KIND = 18
_MISTAKES = (BoxOutcome.FALSE_NEGATIVE, BoxOutcome.FALSE_POSITIVE, BoxOutcome.MISIDENTIFICATION)
_LINE_STYLES = ("-", "--", ":")
_VIEWS = {"scores": "By class", "merged": "After merging classes", "groups": "By group"}


def write_evaluation_report(
    path: Path,
    result: Mapping[str, Any],
    root: Path,
    frames: Sequence[SurveyFrame],
    scenes: Sequence[Scene],
    pairs: Pairs,
) -> None:
    """`result` holds the fields of a `SurveyEvaluation`; `pairs` index `frames` and `scenes`."""

    def picture(row: int) -> GalleryPicture:
        frame, scene = frames[pairs.scene[row]], scenes[pairs.scene[row]]
        true, found = pairs.true_label[row], pairs.found_label[row]
        said = f"{found} {pairs.score[row]:.2f}" if found else "missed"
        drawn = {
            LABEL_RGB: scene.truth.xyxy_px,
            DETECTION_RGB: scene.found.xyxy_px,
            FAULT_RGB: pairs.xyxy_px[[row]],
        }
        caption = f"{true or 'no label'} \N{RIGHTWARDS ARROW} {said}"
        return GalleryPicture(
            frame.file, frame.size_wh or (1, 1), pairs.xyxy_px[row], caption, drawn
        )

    # The surest first. Missed animals all score the same, so shuffling makes them a fair sample.
    shuffled = np.random.default_rng(0).permutation(len(pairs.score))
    order = shuffled[np.argsort(-pairs.score[shuffled], kind="stable")]
    outcomes = pairs.outcomes()[order]
    examples = {}
    for outcome in _MISTAKES:
        rows = order[outcomes == outcome][:EXAMPLES_A_KIND]
        examples[outcome] = gallery(root, [picture(row) for row in rows])
    views = [
        (title, result[key], figure_url(_curves(result[key], result["confidence"])))
        for key, title in _VIEWS.items()
        if result[key]
    ]
    write_page(
        "survey/pages/templates/evaluation.html",
        path,
        next_step=page_step(path.parent),
        views=views,
        examples=examples,
        **result,
    )


def _curves(scores: Scores, confidences: Sequence[float]) -> Figure:
    figure = Figure(figsize=(11, 3), layout="constrained")
    panels = figure.subplots(1, 3, sharey=True)
    for panel, title in zip(panels, ("Precision", "Recall", "F1"), strict=True):
        for number, figures in enumerate(scores.classes.values()):
            values = np.array(figures.curve[title.lower()], float)
            # Matplotlib's colours repeat after ten lines, so each ten get another style.
            style = _LINE_STYLES[number // 10 % len(_LINE_STYLES)]
            panel.plot(figures.curve["confidence"], values, style)
        for confidence in confidences:
            panel.axvline(confidence, color="0.6", linewidth=1)
        panel.set(title=title, xlabel="Confidence", xlim=(0, 1), ylim=(0, 1.02))
    names = [name.replace("$", r"\$") for name in scores.classes]
    columns = 1 + len(names) // 12
    figure.legend(panel.lines[: len(names)], names, loc="outside right upper", ncols=columns)
    return figure
