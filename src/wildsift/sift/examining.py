"""Find what is in a burst, and describe it, asking the dear networks as seldom as is safe."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from wildsift.models.animal_tree import animal_tree, subject_classes
from wildsift.models.feature_networks import LOCATING_NETWORK, RECOGNISER, PatchNetwork, Recogniser
from wildsift.models.imagenet_people import signs_of_people
from wildsift.models.logistic import softmax
from wildsift.names import Subject
from wildsift.parallel import once
from wildsift.records import Floats, Pixels, RelativeBoxes, Verdict
from wildsift.sift.judge import Look
from wildsift.sift.locator import GLANCING, SEARCHING, areas, locator, people_locator
from wildsift.sift.regions import crop, resized

SUBJECTS = (Subject.ANIMAL, Subject.PERSON, Subject.VEHICLE)
WHOLE_FRAME = np.array([0, 0, 1, 1], np.float32)


@dataclass(frozen=True)
class Examining:
    """Thresholds on the locators' scores and the recogniser's shares. See docs/figures.md."""

    sure: float = 0.45  # from here, a glance's box is as often right as a search's
    faint: float = 0.12  # a glance under this, in a burst with no clear movement, ends the work
    nothing: float = 0.04  # a search under this leaves nothing to crop
    recognised: float = 0.5  # the share of one subject that makes a crop that subject
    clear_kind: float = 0.7  # with this share for one kind of animal, another crop adds little
    signs: float = 0.1  # of people, from the cheap network; the frame is then searched
    person_hint: float = 0.0  # from this logit, the recogniser is asked about a person
    least_side: float = 0.1  # of a crop, as a share of the frame's shorter side
    enough_pixels: float = 0.7  # of the recogniser's side; a smaller crop is read again, larger
    edge: float = 0.01  # a box this near the frame's edge holds only part of its animal


@dataclass(frozen=True)
class Examination:
    """All that the findings depend on, as a saved model's card names it."""

    locating: PatchNetwork = LOCATING_NETWORK
    recogniser: Recogniser = RECOGNISER
    locators: tuple[str, ...] = field(
        default_factory=lambda: tuple(
            each.digest for each in (locator(GLANCING), locator(SEARCHING), people_locator())
        )
    )
    rules: Examining = Examining()


class Sighting(NamedTuple):
    """A crop of a burst's frame, as the recogniser saw it.

    `shares` are its probabilities for each of `SUBJECTS`; the rest is for scenery and things.
    `kind` is the likeliest kind of animal, and `kind_share` its part of all the animals' share.
    """

    row: int
    box: Floats
    score: float
    square: Pixels
    description: Floats
    shares: Floats
    kind: str
    kind_share: float

    def share(self, subject: Subject) -> float:
        return float(self.shares[SUBJECTS.index(subject)])

    @property
    def is_animal(self) -> bool:
        return self.share(Subject.ANIMAL) >= Examining.recognised


@dataclass
class Findings:
    """`boxes` has each frame's, best first: a search's in the rows that were `searched`.

    `people` has the logit and box of the likeliest place for one, in each frame that a search saw.
    The `second_opinion` is the recogniser's, on the best of those.
    """

    boxes: list[RelativeBoxes]
    searched: set[int] = field(default_factory=set)
    sightings: list[Sighting] = field(default_factory=list)
    second_opinion: Sighting | None = None
    people: dict[int, tuple[float, Floats]] = field(default_factory=dict)

    def score(self, row: int) -> float:
        return float(self.boxes[row].scores[0])

    def crops(self) -> list[Sighting]:
        """The sightings to name animals from: the whole frame only if it shows one."""
        return [each for each in self.sightings if each.score or each.is_animal]


def glance(burst: Sequence[Look]) -> Findings:
    """The boxes that the cheap pass's features show, or a detector's where it is sure."""
    found: dict[int | None, RelativeBoxes] = {}
    for row, look in enumerate(burst):
        scene = row if look.moved else None
        if (detected := look.label_free.boxes) is not None and len(detected):
            boxes = detected[
                np.lexsort([-detected.scores, detected.labels != Subject.ANIMAL.value])
            ]
            found[scene] = replace(boxes, scores=np.maximum(boxes.scores, Examining.sure))
        elif scene not in found:
            assert look.features is not None
            found[scene] = locator(GLANCING)(look.features, look.change)
    return Findings([found[row if look.moved else None] for row, look in enumerate(burst)])


def needs_a_closer_look(burst: Sequence[Look], glanced: Findings) -> bool:
    return bool(_promising(burst, glanced))


def _promising(burst: Sequence[Look], findings: Findings) -> list[int]:
    """One frame of each scene that may hold something; the best view of it first."""

    def may_hold_something(row: int) -> bool:
        look, score = burst[row], findings.score(row)
        if look.label_free.verdict is Verdict.EMPTY:
            return score >= Examining.sure
        is_alone = len(burst) == 1  # with no movement to go by
        moved = look.label_free.verdict is Verdict.OCCUPIED
        return is_alone or moved or score >= Examining.faint or _signs(look) >= Examining.signs

    def promise(row: int) -> float:
        box = findings.boxes[row].xyxy_shares[0]
        is_cut = min(*box[:2], *(1 - box[2:])) < Examining.edge
        return findings.score(row) * areas(box) ** 0.15 * (0.7 if is_cut else 1)

    scenes = {row if look.moved else None: row for row, look in enumerate(burst)}
    return sorted(filter(may_hold_something, scenes.values()), key=promise, reverse=True)


def _signs(look: Look) -> float:
    return signs_of_people(softmax(look.logits[None])[0])


class Examiner:
    """Several threads may share one. Its networks are loaded when they are first needed."""

    def __init__(self, examination: Examination) -> None:
        self._examination = examination
        self._locating = once(examination.locating.engine)
        self._recogniser = once(examination.recogniser.engine)

    def __call__(self, burst: Sequence[Look], findings: Findings) -> None:
        """Add to the `findings` of a glance: one crop, and up to three more where they tell."""
        rows = _promising(burst, findings)
        for row in rows[:2]:
            self._look_closely(burst, row, findings)
            if any(_is_clear(each) for each in findings.sightings) or not findings.sightings:
                break
        if findings.sightings:
            self._look_for_another(burst, findings)
        if rows:
            self._look_for_people(burst, rows, findings)

    def search(self, burst: Sequence[Look], row: int, findings: Findings) -> None:
        """Put a search's boxes in place of a glance's, in all the frames of one scene."""
        if row in findings.searched:
            return
        network, look = self._examination.locating, burst[row]
        size_wh = network.width_px, network.height_px
        pixels = cv2.resize(look.pixels, size_wh, interpolation=cv2.INTER_AREA)
        ((features,),) = self._locating()(pixels[None])
        boxes = locator(SEARCHING)(features, look.change)
        findings.people[row] = people_locator()(features)
        for other, each in enumerate(burst):
            if other == row or not (look.moved or each.moved):
                findings.boxes[other] = boxes
                findings.searched.add(other)

    def _look_closely(self, burst: Sequence[Look], row: int, findings: Findings) -> None:
        if findings.score(row) >= Examining.sure:
            sighting = self._animal(burst, row, findings.boxes[row])
            is_detected = burst[row].label_free.boxes is not None
            if is_detected or sighting.is_animal:
                findings.sightings.append(sighting)
                return
        self.search(burst, row, findings)
        if findings.score(row) >= Examining.nothing:
            findings.sightings.append(self._animal(burst, row, findings.boxes[row]))

    def _look_for_another(self, burst: Sequence[Look], findings: Findings) -> None:
        """A second animal in the frame may be of another species."""
        row = findings.sightings[0].row
        further = findings.boxes[row][1:2]
        if len(further) and further.scores[0] >= Examining.sure:
            findings.sightings.append(self._animal(burst, row, further))

    def _look_for_people(self, burst: Sequence[Look], rows: list[int], findings: Findings) -> None:
        """Only a search finds people, so make one beside the animals that they take for walks."""
        animals = [each for each in findings.sightings if each.is_animal]
        for row in [each.row for each in animals if each.kind in ("dog", "equid")][:1]:
            self.search(burst, row, findings)
        likeliest = max(rows, key=lambda each: _signs(burst[each]))
        if _signs(burst[likeliest]) >= Examining.signs:
            self.search(burst, likeliest, findings)
            if not animals:  # a car is too large for the locators
                whole = self._sighting(likeliest, WHOLE_FRAME, 0.0, burst[likeliest].pixels)
                findings.sightings.append(whole)
        if findings.people:
            row, (logit, box) = max(findings.people.items(), key=lambda each: each[1][0])
            if logit >= Examining.person_hint:
                findings.second_opinion = self._describe(burst, row, box, 0.0)

    def _animal(self, burst: Sequence[Look], row: int, boxes: RelativeBoxes) -> Sighting:
        return self._describe(burst, row, boxes.xyxy_shares[0], float(boxes.scores[0]))

    def _describe(self, burst: Sequence[Look], row: int, box: Floats, score: float) -> Sighting:
        look = burst[row]
        region = box[0], box[1], box[2], box[3]
        pixels = crop(look.pixels, region, Examining.least_side)
        wanted_px = Examining.enough_pixels * self._examination.recogniser.side_px
        if (times := wanted_px / max(pixels.shape[:2])) > 1:
            height, width = look.pixels.shape[:2]
            larger = look.larger((math.ceil(times * width), math.ceil(times * height)))
            pixels = crop(larger, region, Examining.least_side)
        return self._sighting(row, box, score, pixels)

    def _sighting(self, row: int, box: Floats, score: float, pixels: Pixels) -> Sighting:
        side_px = self._examination.recogniser.side_px
        if max(pixels.shape[:2]) < side_px:  # sharper than the linear enlargement of `resized`
            square = cv2.resize(pixels, (side_px, side_px), interpolation=cv2.INTER_CUBIC)
        else:
            square = resized(pixels, side_px)
        (description,), logits = self._recogniser()(square[None])
        (chances,) = softmax(logits)
        shares = np.array([chances[subject_classes()[each]].sum() for each in SUBJECTS])
        kinds = {name: chances[classes].sum() for name, classes in _kinds().items()}
        kind = max(kinds, key=kinds.__getitem__)
        kind_share = float(kinds[kind] / (sum(kinds.values()) + 1e-12))
        return Sighting(row, box, score, square, description, shares, kind, kind_share)


@functools.cache
def _kinds() -> dict[str, NDArray[np.intp]]:
    return {kind.name: np.array(sorted(kind.classes)) for kind in animal_tree().kinds}


def _is_clear(sighting: Sighting) -> bool:
    if sighting.shares[1:].max() >= Examining.recognised:
        return True
    return sighting.is_animal and sighting.kind_share >= Examining.clear_kind
