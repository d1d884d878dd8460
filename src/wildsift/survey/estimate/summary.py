"""An estimate for every class and stratum, and for all of them together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isnan, sqrt

import numpy as np

from wildsift.formats.units import Stratum
from wildsift.survey.estimate.correction import Correction, Values
from wildsift.survey.estimate.jolly import stratified_total

FEW_UNITS = 5  # With fewer that hold animals, the spread between units is itself a guess.


@dataclass(frozen=True)
class Estimate:
    """A total with its 95% interval, and the same for each unit of area.

    `counted` animals were found on `units` that cover `sampled_area` of the whole `area`. The
    error and the limits are None if a stratum has only one unit.
    """

    total: float
    standard_error: float | None
    low: float | None
    high: float | None
    density: float
    density_low: float | None
    density_high: float | None
    counted: float
    units: int
    sampled_area: float
    area: float


@dataclass(frozen=True)
class Stratified(Estimate):
    """The estimate for the whole area, and that for each stratum."""

    strata: dict[str, Estimate]


@dataclass(frozen=True)
class Counts:
    """The animals `found` in each stratum, and the `correction` for the others if there is one.

    A correction says what one look misses, so it applies to the counts of `one_look` at each spot.
    """

    found: Sequence[Stratum]
    one_look: Sequence[Stratum] = ()
    correction: Correction | None = None

    def stratified(self, chosen: Values) -> Stratified:
        """`chosen` is 1 for each class that is wanted, and 0 for the others."""
        by_stratum = {
            stratum.name: replace(
                self, found=[stratum], one_look=self.one_look[row : row + 1]
            )._estimate(chosen)
            for row, stratum in enumerate(self.found)
        }
        return Stratified(**vars(self._estimate(chosen)), strata=by_stratum)

    def _estimate(self, chosen: Values) -> Estimate:
        counted = sum(float(each.counts.sum(0) @ chosen) for each in self.found)
        if self.correction is None:
            total, least = stratified_total(self.found, chosen), counted
        else:
            uncorrected = chosen * np.sum(
                [each.counts.sum(0) * each.area / each.unit_areas.sum() for each in self.one_look],
                axis=0,
            )
            sampled = stratified_total(self.one_look, chosen * self.correction.factors)
            total = self.correction.widened(sampled, uncorrected)
            sure = chosen * self.correction.checked / self.correction.present.clip(1)
            least = sum(float(each.counts.sum(0) @ sure) for each in self.one_look)
        area = sum(float(each.area) for each in self.found)
        low = min(max(total.value - total.below, least), total.value)
        high = total.value + total.above
        is_known = not isnan(total.variance)
        return Estimate(
            total=total.value,
            standard_error=sqrt(total.variance) if is_known else None,
            low=low if is_known else None,
            high=high if is_known else None,
            density=total.value / area,
            density_low=low / area if is_known else None,
            density_high=high / area if is_known else None,
            counted=counted,
            units=sum(len(each.units) for each in self.found),
            sampled_area=sum(float(each.unit_areas.sum()) for each in self.found),
            area=area,
        )


def doubts(strata: Sequence[Stratum], classes: Sequence[str]) -> list[str]:
    """Notes on the intervals that are missing, or rest on little."""
    sampled = [each for each in strata if not np.isclose(len(each.units), each.units_in_all)]
    if single := [each.name for each in sampled if len(each.units) == 1]:
        return [
            f"One unit shows no spread, so there is no interval for {', '.join(single)}, nor for "
            "the whole; fly a second, join the stratum to another, or give only the ground flown."
        ]
    occupied = np.sum([(each.counts > 0).sum(0) for each in strata], axis=0)
    rare = [name for name, units in zip(classes, occupied, strict=True) if units < FEW_UNITS]
    if sampled and rare:
        return [
            f"Found on fewer than {FEW_UNITS} units, so a herd between them could put the truth "
            f"above the interval: {', '.join(rare)}."
        ]
    return []
