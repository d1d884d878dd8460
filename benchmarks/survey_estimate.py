"""How often `survey estimate`'s interval covers the truth, in simulated surveys of herds.

    python benchmarks/survey_estimate.py [SURVEYS]

Each transect is one long frame. The sample of chips is drawn and read by the product's own code,
and a faultless reviewer checks one round of it.
"""

import sqlite3
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from wildsift.catalog.database import Catalog
from wildsift.evaluate import overlap
from wildsift.formats.units import Stratum
from wildsift.media.pose import Pose
from wildsift.records import Boxes
from wildsift.survey.detector.card import Architecture, DetectorCard
from wildsift.survey.estimate import sample
from wildsift.survey.estimate.summary import Counts, Estimate
from wildsift.survey.geo.detections import SurveyFrame
from wildsift.survey.labels.chip_grid import CHIP_PX, ChipGrid

WIDTH_PX = 4 * CHIP_PX


@dataclass(frozen=True)
class World:
    """`flown` of `strips` transects cross `herds` herds, whose sizes are log-normal."""

    herds: int = 400
    herd_sigma: float = 1.0
    median_herd: float = 7.0
    strips: int = 100
    flown: int = 20
    missed: float = 0.2
    misses_whole_herds: bool = False
    false_alarms_an_animal: float = 0.05


WORLDS = {
    "400 herds, a fifth flown": World(),
    "100 herds, 10 transects": World(herds=100, flown=10),
    "a few herds of hundreds": World(herd_sigma=1.4),
    "animals alone or in pairs": World(herds=3000, median_herd=1, herd_sigma=0.3),
    "whole herds are missed": World(misses_whole_herds=True),
    "all of it flown": World(herds=150, strips=20),
}


class SimulatedSurvey:
    """What `sample` asks of a `Survey`."""

    def __init__(self, frames: list[SurveyFrame]) -> None:
        self.cards = {1: DetectorCard(Architecture.CENTRES, ["seal"], 1, 40, 40)}
        self.groups = {"seal": "wildlife"}
        self.now = frames

    def frames(self, confidence: float | None = None) -> Iterator[SurveyFrame]:
        """No miss leaves a weak detection, which would make it easier to find."""
        return iter(self.now)


def simulate(world: World, seed: int) -> tuple[int, Estimate, Estimate]:
    """The truth, the corrected estimate, and the uncorrected one."""
    random = np.random.default_rng(seed)
    lengths_px = CHIP_PX * random.integers(60, 200, world.strips)
    strips = random.choice(world.strips, world.herds, p=lengths_px / lengths_px.sum())
    sizes = random.lognormal(np.log(world.median_herd), world.herd_sigma, world.herds)
    herd_of = np.repeat(np.arange(world.herds), sizes.round().clip(1).astype(int))
    extents = np.column_stack([np.full(world.herds, WIDTH_PX), lengths_px[strips]])
    places = (random.random((world.herds, 2)) * extents)[herd_of]
    places += random.normal(0, 100, places.shape) * np.sqrt(sizes[herd_of, None])
    places %= extents[herd_of]
    luck = random.random(world.herds)[herd_of] if world.misses_whole_herds else None
    is_found = (random.random(len(places)) if luck is None else luck) >= world.missed

    frames, truths = [], []
    for number, strip in enumerate(random.choice(world.strips, world.flown, replace=False)):
        size_wh = WIDTH_PX, int(lengths_px[strip])
        here = strips[herd_of] == strip
        rate = world.false_alarms_an_animal * len(places) / lengths_px.sum()
        false_alarms = random.random((random.poisson(rate * size_wh[1]), 2)) * size_wh
        detected = _boxes(np.vstack([places[here & is_found], false_alarms]), 0.9)
        truths.append(_boxes(places[here], 1))
        name = f"{seed} {number}"
        frame = SurveyFrame(name, name, size_wh, None, None, Pose(), detected)
        frames.append(replace(frame, detected=detected, file_id=number))

    def stratum(frames: list[SurveyFrame]) -> list[Stratum]:
        areas = np.array([frame.size_wh[1] for frame in frames], float)
        counts = np.array([[len(frame.boxes)] for frame in frames], float)
        names = [frame.file for frame in frames]
        return [Stratum("all", lengths_px.sum(), world.strips, names, areas, counts)]

    catalog = sqlite3.connect(":memory:", factory=Catalog)
    catalog.row_factory = sqlite3.Row
    catalog.execute("CREATE TABLE settings (name PRIMARY KEY, value, version)")
    survey = SimulatedSurvey(frames)
    offered = sample.offered(catalog, survey)
    survey.now = [
        _checked(frame, truth, {chip.number for chip in offered if chip.file_id == frame.file_id})
        for frame, truth in zip(frames, truths, strict=True)
    ]
    correction, _, _ = sample.read_correction(catalog, survey, survey.now)
    corrected = Counts(stratum(survey.now), stratum(survey.now), correction)
    wanted = np.ones(1)
    return len(places), corrected.stratified(wanted), Counts(stratum(frames)).stratified(wanted)


def _boxes(places: np.ndarray, score: float) -> Boxes:
    count = len(places)
    corners = np.tile(places, 2).astype(np.float32)
    return Boxes(corners, np.full(count, "seal"), np.full(count, score, np.float32))


def _checked(frame: SurveyFrame, truth: Boxes, chips: set[int]) -> SurveyFrame:
    grid = ChipGrid(*frame.size_wh)
    marked = truth[grid.holds(chips, truth.xyxy_px)]
    left = frame.detected[~grid.holds(chips, frame.detected.xyxy_px)]
    return replace(frame, boxes=overlap.joined([marked, left]), checked_chips=frozenset(chips))


def summary(world: World, surveys: int) -> dict[str, float]:
    runs = [simulate(world, seed) for seed in range(surveys)]
    return {
        "covered": np.mean([each.low <= truth <= each.high for truth, each, _ in runs]),
        "uncorrected": np.mean([each.low <= truth <= each.high for truth, _, each in runs]),
        "mean / truth": np.mean([each.total / truth for truth, each, _ in runs]),
        "low / truth": np.median([each.low / truth for truth, each, _ in runs]),
        "high / truth": np.median([each.high / truth for truth, each, _ in runs]),
    }


if __name__ == "__main__":
    for title, simulated in WORLDS.items():
        figures = summary(simulated, int(sys.argv[1]) if sys.argv[1:] else 1000)
        print(f"{title}:", ", ".join(f"{name} {value:.3f}" for name, value in figures.items()))
