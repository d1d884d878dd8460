"""Survey models as the service applies them: to the content of one image file."""

from collections.abc import Callable
from dataclasses import dataclass

from wildsift.evaluate.overlap import joined
from wildsift.models.saved import SavedModel
from wildsift.records import Verdict
from wildsift.survey.detector.chip_filter import ChipFilter
from wildsift.survey.detector.search import Sighting, SurveyDetector
from wildsift.survey.frames import decode_at


@dataclass(frozen=True)
class Finder:
    """Only boxes that score at least `threshold` count."""

    classes: list[str]
    threshold: float
    search: Callable[[bytes], Sighting]


def animal_finder(model: SavedModel) -> Finder:
    """A detector, which searches every tile, as `survey detect` does."""
    detector = SurveyDetector(model)
    return Finder(detector.card.classes, detector.card.threshold, detector.detect)


def chip_finder(model: SavedModel) -> Finder:
    """A chip classifier alone, whose boxes are the occupied chips."""
    chips = ChipFilter.within(model)
    assert chips is not None

    def search(data: bytes) -> Sighting:
        still = decode_at(data, 1)
        if still.pixels is None or still.problem:
            return Sighting(joined([]), still.problem)
        return Sighting(chips.score_frame(still))

    return Finder([Verdict.OCCUPIED.value], chips.card.threshold, search)
