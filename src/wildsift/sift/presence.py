"""What a frame holds, from the cheap pass and from what was found in its burst."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wildsift.names import Subject
from wildsift.records import EMPTY_LABEL, Prediction, RelativeBoxes, Verdict
from wildsift.sift.examining import Examining, Findings, Sighting
from wildsift.sift.judge import Look
from wildsift.sift.verdicts import may_have_departed


@dataclass(frozen=True)
class Presence:
    """On the locators' scores and logits, and the recogniser's shares. See docs/figures.md."""

    box: float = 0.25  # from here a box is more likely right than not, and is shown
    plain: float = 0.7  # an animal with this score in one frame is found in any that it is in
    gone: float = 0.17
    box_weight: float = 0.2  # for its logit, beside the cheap pass's
    crop_weight: float = 4.0  # for how much more than `scenery` a crop's animal share is
    scenery: float = 0.25
    flagged: float = 0.8  # the score of a person or vehicle, which is not calibrated
    # The more like a person a place is to the search, the less the recogniser need agree.
    person: tuple[tuple[float, float], ...] = ((4.5, 0), (3, 0.12), (-2, 0.3))
    vehicle: float = 0.18  # scenery's share stays under 0.1


def predictions(burst: Sequence[Look], findings: Findings) -> list[Prediction]:
    """Each frame's verdict, boxes and flags. Its label says only what kind of subject it shows."""
    animals = [each for each in findings.sightings if each.is_animal]
    has_person, has_vehicle = _has_person(findings), _has_vehicle(findings)
    other = Subject.PERSON if has_person else Subject.VEHICLE if has_vehicle else None
    subject = Subject.ANIMAL if animals or not other else other
    judged = []
    for row, look in enumerate(burst):
        verdict, reason = _verdict(look, findings, row, bool(animals), other)
        score = _occupied_score(look, findings, row)
        is_empty, label, label_score = verdict is Verdict.EMPTY, None, None
        if is_empty:
            label, label_score = EMPTY_LABEL, 1 - score
        elif subject is not Subject.ANIMAL and verdict is Verdict.OCCUPIED:
            label, label_score, score = subject.value, Presence.flagged, max(score, 0.5)
        elif subject is not Subject.ANIMAL:
            label, label_score = subject.value, min(score, Presence.flagged)
        elif verdict is Verdict.OCCUPIED or findings.sightings:
            label, label_score = subject.value, score
        prediction = replace(
            look.label_free,
            verdict=verdict,
            reason=reason,
            occupied_score=score,
            label=label,
            label_score=label_score,
            has_person=has_person,
            has_vehicle=has_vehicle,
            boxes=None if is_empty else _boxes(findings, row, subject, has_person),
        )
        judged.append(prediction)
    return judged


def _opinions(findings: Findings) -> list[Sighting]:
    return [*findings.sightings, *filter(None, [findings.second_opinion])]


def _has_vehicle(findings: Findings) -> bool:
    return any(each.share(Subject.VEHICLE) >= Presence.vehicle for each in _opinions(findings))


def _has_person(findings: Findings) -> bool:
    if not findings.people:
        return False
    logit = max(logit for logit, _ in findings.people.values())
    share = max((each.share(Subject.PERSON) for each in _opinions(findings)), default=0)
    # The search takes anything man-made for a person, so beside a vehicle it is no evidence.
    levels = Presence.person[-1:] if _has_vehicle(findings) else Presence.person
    return any(logit >= least_logit and share >= least_share for least_logit, least_share in levels)


def _verdict(
    look: Look, findings: Findings, row: int, has_animal: bool, other: Subject | None
) -> tuple[Verdict | None, str | None]:
    verdict, score = look.label_free.verdict, findings.score(row)
    if verdict is Verdict.OCCUPIED:
        return verdict, look.label_free.reason
    if has_animal and score >= Examining.sure:
        if verdict is Verdict.EMPTY:
            return Verdict.UNSURE, "nothing moved, but something in view looks like an animal"
        return Verdict.OCCUPIED, "an animal was found in it"
    if verdict is Verdict.EMPTY:
        return verdict, look.label_free.reason
    if any(each.row == row and each.is_animal for each in findings.sightings):
        if score >= Presence.box:
            return Verdict.OCCUPIED, "an animal was found in it"
    elif other and any(each.row == row for each in _opinions(findings)):
        return Verdict.OCCUPIED, f"a {other} was found in it"
    elif _has_left(look, findings, row) and (has_animal or other) and other is not Subject.PERSON:
        return Verdict.EMPTY, f"the {other or Subject.ANIMAL} of this burst is out of view"
    return verdict, look.label_free.reason


def _has_left(look: Look, findings: Findings, row: int) -> bool:
    """Whether what the locators plainly see in other frames is not in this one."""
    best = max(boxes.scores[0] for boxes in findings.boxes)
    is_gone = best >= Presence.plain and findings.score(row) < Presence.gone
    return bool(is_gone and look.evidence and may_have_departed(look.evidence))


def _occupied_score(look: Look, findings: Findings, row: int) -> float:
    logit = _logit(look.label_free.occupied_score or 0)
    logit += Presence.box_weight * (_logit(findings.score(row)) - _logit(Presence.box))
    if shares := [each.share(Subject.ANIMAL) for each in findings.sightings if each.row == row]:
        logit += Presence.crop_weight * (max(shares) - Presence.scenery)
    return 1 / (1 + math.exp(-logit))


def _logit(score: float) -> float:
    score = min(max(score, 0.01), 0.99)
    return math.log(score / (1 - score))


def _boxes(
    findings: Findings, row: int, subject: Subject, has_person: bool
) -> RelativeBoxes | None:
    """The best box however doubtful, unless it is nothing, and the others that are likely."""
    boxes = findings.boxes[row]
    least = np.where(np.arange(len(boxes)) == 0, Examining.nothing, Presence.box)
    kept = boxes[boxes.scores >= least]
    found = [
        (box, subject.value, score)
        for box, score in zip(kept.xyxy_shares, kept.scores, strict=True)
    ]
    if has_person and row in findings.people:
        # The other locators frame a person's trousers, or his dog.
        found = found if subject is Subject.ANIMAL else []
        found.append((findings.people[row][1], Subject.PERSON.value, Presence.flagged))
    if not found:
        return None
    corners, labels, scores = zip(*found, strict=True)
    return RelativeBoxes(np.array(corners), np.array(labels), np.array(scores, np.float32))
