"""Name species with a classifier of crops, such as SpeciesNet or DeepFaune."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from PIL import Image

from wildsift.errors import ModelError
from wildsift.formats.traps.detections import Confidence, best_score
from wildsift.formats.traps.taxonomy import Taxon, taxon
from wildsift.models.classifier import Classifier
from wildsift.models.logistic import softmax
from wildsift.models.makers import MAKERS
from wildsift.models.network import Network
from wildsift.names import Subject, subject
from wildsift.parallel import once
from wildsift.records import EMPTY_LABEL, Floats, Pixels, Prediction, RelativeBoxes, Verdict
from wildsift.sift.judge import Judge, Look, telling_rows
from wildsift.sift.regions import crop
from wildsift.sift.roll_up import Namer, RollUp
from wildsift.versions import version_key

REVISION = 2
"""Raise this when a change to the code changes what is predicted."""

REGIONS_PER_BURST = 2  # without a detector; a third of the burst if that is more
LEANS_OCCUPIED = 0.5


class SpeciesJudge(Judge):
    """Where a detector has looked, it is shown only animals; elsewhere, the region that changed.

    With `species`, its other animals are ruled out, and are named as a broader group.
    """

    def __init__(
        self,
        network: Network,
        find: Sequence[str],
        species: Sequence[str],
        real_frames: Callable[[], list[Pixels]] | None = None,
    ) -> None:
        taxa = list(map(taxon, network.labels)) or list(map(Taxon, network.class_names()))
        animals = [name for name in species if subject(name) is Subject.ANIMAL] or species
        listed = {name: set(_classes(network, name, "--species")) for name in animals}
        self._namer, self._maker = Namer(taxa, listed), MAKERS[network.maker]
        if any(self._namer.allowed.isdisjoint(network.targets([name])) for name in find):
            raise ModelError("--find names a class that --species rules out; add it to the list.")
        self.name = network.name
        self.choice = version_key(network=network.version, allowed=sorted(self._namer.allowed))
        self.version = version_key(
            choice=self.choice,
            revision=REVISION,
            taxa=taxa,
            labels=self._namer.labels,
            maker=self._maker,
            roll_up=RollUp(),
        )
        self.targets: Sequence[int] | None = network.targets(find)
        side_px = network.preprocessing.scaled_px
        self.min_size_wh = max(2 * side_px, 640), max(side_px, 480)
        self._subjects = np.array([subject(each.name).value for each in taxa])
        self._preprocessing = network.preprocessing
        self._classifier = once(lambda: Classifier(network, real_frames))

    def __call__(self, burst: Sequence[Look]) -> list[Prediction]:
        if all(look.detected is None for look in burst):
            rows = telling_rows(burst)[: max(REGIONS_PER_BURST, len(burst) // 3)]
            own = {row: self._of_region(burst[row]) for row in rows}
        else:
            animals = {row: self._animals(look) for row, look in enumerate(burst)}
            own = {row: self._of_boxes(burst[row], each) for row, each in animals.items() if each}
        if not own:
            return [self._unnamed(look) for look in burst]
        shared = self._pooled(np.stack([seen[0] for seen in own.values()]))[None]
        any_sure = any(_has_sure(burst[row], Subject.ANIMAL) for row in own)
        predictions = []
        for row, look in enumerate(burst):
            if look.label_free.verdict is Verdict.EMPTY or (row not in own and _has_sure(look)):
                predictions.append(self._unnamed(look))
            elif row in own and not self._maker.averages_logits:
                predictions.append(self._named(look, own[row], _has_sure(look, Subject.ANIMAL)))
            else:
                predictions.append(self._named(look, shared, any_sure))
        return predictions

    def _animals(self, look: Look) -> RelativeBoxes | None:
        """Best first. A faint box counts only if it is the best: it often lies on a person."""
        if not look.detected:
            return None
        boxes = look.detected[np.argsort(-look.detected.scores, stable=True)]
        scores = boxes.scores + 1e-6  # float32 rounds a threshold's own value down
        counts = scores >= Confidence.sure
        counts[0] = scores[0] >= self._maker.least_box_score
        return boxes[counts & (boxes.labels == Subject.ANIMAL.value)][: self._maker.boxes_per_frame]

    def _of_boxes(self, look: Look, boxes: RelativeBoxes) -> Floats:
        pixels = look.larger()
        return self._seen([self._maker.cut(pixels, box) for box in boxes.xyxy_shares.tolist()])

    def _of_region(self, look: Look) -> Floats:
        return self._seen([crop(look.larger(), look.label_free.region_xyxy)])

    def _seen(self, parts: Sequence[Pixels]) -> Floats:
        squares = [self._preprocessing.apply(Image.fromarray(part)) for part in parts]
        return self._classifier()(squares)

    def _pooled(self, seen: Floats) -> Floats:
        if self._maker.averages_logits:
            return softmax(np.log(np.maximum(seen, 1e-38)).mean(axis=0, keepdims=True))[0]
        return seen.mean(axis=0)

    def _named(self, look: Look, seen: Floats, is_boxed: bool) -> Prediction:
        """The first row of `seen` names the frame, and a search finds what any row shows."""
        prediction = replace(look.label_free, vectors={"probabilities": seen.max(axis=0)})
        # A network with no class for an empty scene takes every branch for some animal.
        knows_animal = is_boxed or Subject.EMPTY.value in self._subjects
        name = self._namer(
            seen[0],
            sure_class=self._maker.sure if is_boxed else self._maker.sure_alone,
            sure_group=self._maker.sure if knows_animal else np.inf,
        )
        if name is None or name.label == EMPTY_LABEL:
            return prediction
        leans_occupied = (prediction.occupied_score or 0) >= LEANS_OCCUPIED
        if prediction.verdict is Verdict.UNSURE and leans_occupied and not name.is_group:
            reason = f"it shows: {name.label}"
            prediction = replace(prediction, verdict=Verdict.OCCUPIED, reason=reason)
        return replace(
            prediction,
            label=name.label,
            label_score=name.score,
            has_person=subject(name.label) is Subject.PERSON or prediction.has_person,
            has_vehicle=subject(name.label) is Subject.VEHICLE or prediction.has_vehicle,
        )

    def _unnamed(self, look: Look) -> Prediction:
        """A frame with no animal to show. The detector's scores answer a search for people."""
        prediction = look.label_free
        if prediction.verdict is Verdict.EMPTY:
            score = 1 - (prediction.occupied_score or 0)
            return replace(prediction, label=EMPTY_LABEL, label_score=score)
        probabilities = np.zeros(len(self._subjects), np.float32)
        for kind in (Subject.PERSON, Subject.VEHICLE):
            if look.detected and (classes := np.flatnonzero(self._subjects == kind.value)).size:
                probabilities[classes[0]] = best_score(look.detected, kind)
        return replace(prediction, vectors={"probabilities": probabilities})


def _has_sure(look: Look, kind: Subject | None = None) -> bool:
    return look.detected is not None and best_score(look.detected, kind) + 1e-6 >= Confidence.sure


def _classes(network: Network, name: str, option: str) -> list[int]:
    try:
        return network.targets([name])
    except ModelError as error:
        raise ModelError(str(error).replace("--find", option)) from error
