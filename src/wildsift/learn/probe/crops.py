"""What the default model finds in a burst: as a run stored it, or else by its networks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from wildsift.catalog.database import Catalog
from wildsift.catalog.earlier import default_predictions
from wildsift.catalog.files import File
from wildsift.catalog.sightings import SIGHTINGS_VECTOR
from wildsift.models import any_name
from wildsift.names import Subject
from wildsift.records import Floats, Prediction
from wildsift.sift import presence
from wildsift.sift.cheap_pass import CheapPass
from wildsift.sift.default_judge import default_version
from wildsift.sift.examining import Examination, Examiner, glance
from wildsift.sift.judge import Look
from wildsift.versions import version_key


class Crop(NamedTuple):
    """The recogniser's view of something in the frame at that `row` of a burst."""

    row: int
    description: Floats
    animal_share: float


class BurstExaminer:
    def __init__(self, examination: Examination, cheap_pass: CheapPass) -> None:
        self._examiner = Examiner(examination)
        self._examination, self._cheap_pass = examination, cheap_pass
        self._width = examination.recogniser.width

    @cached_property
    def _versions(self) -> list[str]:
        """Of the default models that examine as this does: without the larger network, and with."""
        judges = (default_version(self._examination, choice) for choice in ("", any_name.REVISION))
        return [version_key(cheap_pass=self._cheap_pass, judge=judge) for judge in judges]

    def recall(
        self, catalog: Catalog, model: int, burst: Sequence[File]
    ) -> Mapping[int, Prediction]:
        """Only for dated photos.

        A probe gives an undated photo another background than a run does, and may sample other
        frames of a video.
        """
        photo_ids = [file.id for file in burst if file.camera_time and not file.is_video]
        return default_predictions(catalog, self._versions, model, photo_ids) if photo_ids else {}

    def __call__(self, burst: Sequence[Look]) -> tuple[list[Prediction], list[Crop]]:
        """A prediction for each frame, and the crops that animals are named from."""
        stored = [look.earlier for look in burst if look.earlier]
        if len(stored) < len(burst):
            return self._examine(burst)
        judged = [
            replace(earlier, region_xyxy=look.label_free.region_xyxy, vectors={})
            for look, earlier in zip(burst, stored, strict=True)
        ]
        return judged, [
            crop for row, earlier in enumerate(stored) for crop in self._stored_crops(row, earlier)
        ]

    def _examine(self, burst: Sequence[Look]) -> tuple[list[Prediction], list[Crop]]:
        findings = glance(burst)
        self._examiner(burst, findings)
        crops = [Crop(c.row, c.description, c.share(Subject.ANIMAL)) for c in findings.crops()]
        # In the order in which they are stored, so that both ways give one embedding.
        return presence.predictions(burst, findings), sorted(crops, key=lambda crop: crop.row)

    def _stored_crops(self, row: int, earlier: Prediction) -> list[Crop]:
        if (numbers := earlier.vectors.get(SIGHTINGS_VECTOR)) is None:
            return []
        # A crop is its description, then the larger network's if that was used, then its share.
        # The two widths have no common factor, so the count of numbers tells which it was.
        width = self._width + 1
        if len(numbers) % width:
            width += any_name.WIDTH
        return [Crop(row, each[: self._width], each[-1]) for each in numbers.reshape(-1, width)]
