"""The field's models as `run` takes them: a detector, and a classifier with a species list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from wildsift.catalog import settings
from wildsift.catalog.database import Catalog
from wildsift.models.bundles import is_bundle
from wildsift.records import Pixels
from wildsift.sift.judge import Judge

if TYPE_CHECKING:
    from wildsift.models.detectors import Detector


@dataclass(frozen=True)
class Detection:
    """`detector` is a Sparrow bundle or a Hugging Face model, by name or path.

    It sees the frames that the cheap pass cannot settle, or `every_frame`. `side_px` sets the
    shorter side of a Hugging Face model's input.
    """

    detector: str
    every_frame: bool = False
    side_px: int | None = None

    def load(self, project: Path | None) -> "Detector":
        from wildsift.models.detectors import load_detector

        return load_detector(self.detector, self.side_px, project)

    def around(self, judge: Judge, project: Path | None) -> Judge:
        """`judge`, with this detector before it. A `project` keeps what it has seen."""
        from wildsift.sift.detector_judge import DetectorJudge

        return DetectorJudge(judge, self.load(project), self.every_frame)

    def remember(self, catalog: Catalog, model: int, min_size_wh: tuple[int, int]) -> None:
        """Note whose boxes to export, and what to check for people with before publishing."""
        settings.DETECTOR.set(
            catalog, {"name": self.detector, "side_px": self.side_px, "min_size_wh": min_size_wh}
        )
        settings.BOX_MODEL.set(catalog, model)


def pretrained_judge(
    model: str,
    find: Sequence[str],
    species: Sequence[str],
    real_frames: Callable[[], list[Pixels]],
) -> Judge:
    """The judge for a classifier named by a user: of crops, if it is a bundle or has a list."""
    if not (species or is_bundle(model)):
        from wildsift.compare.judge import network_judge

        return network_judge(model, find, real_frames)
    from wildsift.models.zoo import resolve
    from wildsift.sift.species_judge import SpeciesJudge

    return SpeciesJudge(resolve(model), find, species, real_frames)
