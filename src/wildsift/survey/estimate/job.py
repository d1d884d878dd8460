"""Estimate how many animals an area holds, from a project's frames or a sheet of units."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path

import numpy as np
import shapely

from wildsift.atomic import replacing
from wildsift.catalog import milestones
from wildsift.catalog.database import open_catalog
from wildsift.catalog.milestones import Milestone
from wildsift.errors import FormatError, ProjectError, WildsiftError
from wildsift.formats.geojson import Feature, write_geojson
from wildsift.formats.tables import write_csv
from wildsift.formats.units import read_units, write_units
from wildsift.media.header import hash_file
from wildsift.progress import counted
from wildsift.survey.estimate.sample import read_correction
from wildsift.survey.estimate.summary import Counts, Estimate, Stratified, doubts
from wildsift.survey.estimate.transects import Flown, read_strata, transects
from wildsift.survey.geo import heights
from wildsift.survey.geo.detections import Survey, SurveyFrame
from wildsift.survey.geo.sightings import Sightings, locate
from wildsift.survey.outputs import refresh_outputs

ESTIMATE_FILE, UNITS_FILE, TRANSECTS_FILE = "estimate.csv", "transects.csv", "transects.geojson"
ALL = "all"
MOST_OVERLAP = 1.5  # Orthomosaics that cover their ground this many times are of several flights.


@dataclass(frozen=True)
class SurveyEstimate(Stratified):
    """The estimate for all classes together, and that for each of the `classes`.

    Each class's count was multiplied by its factor in `corrections`, which come from
    `sampled_chips`. There are none without a checked random sample.
    """

    classes: dict[str, Stratified]
    corrections: dict[str, float]
    sampled_chips: int
    notes: list[str]

    def rows(self) -> Iterator[tuple[str, str, Estimate]]:
        """Each class and stratum, and then the sums where there are several."""
        together = {ALL: self} if len(self.classes) > 1 else {}
        for name, estimate in [*self.classes.items(), *together.items()]:
            for stratum, part in estimate.strata.items():
                yield name, stratum, part
            if len(estimate.strata) > 1:
                yield name, ALL, estimate


def estimate_survey(
    project: Path | None = None, *, area: Path | None = None, units: Path | None = None
) -> SurveyEstimate:
    """Estimate by Jolly's second method, from the `project`'s frames in `area`, or from `units`.

    With `area`, write `estimate.csv` and `.json`, and `transects.csv` and `.geojson`, in the
    project, with areas in square kilometres. A sheet of `units` needs no project, and nothing is
    written.
    """
    if units and not area:
        strata, classes, notes = read_units(units)
        return _summed(Counts(strata), classes, 0, notes)
    if units or not area or not project:
        raise WildsiftError(
            "Give either --area, the survey's boundary as GeoJSON, or --units, a sheet of counts."
        )
    with open_catalog(project) as catalog:
        survey = Survey(catalog)
        refresh_outputs(catalog)
        frames = list(survey.frames())
        correction, sampled_chips, sample_notes = read_correction(catalog, survey, frames)
        height_notes = heights.notes(catalog)
    usable, notes = _with_known_ground(frames)
    seen = locate(usable)
    strata_m, strata_notes = read_strata(area, seen.flat)
    flown, transect_notes = transects(seen, strata_m)
    if not flown:
        longitude, latitude = seen.flat.lon_lat(np.zeros(2))
        raise FormatError(
            f"No frame lies in {area}: the survey is at longitude {longitude:.4f}, latitude "
            f"{latitude:.4f}; check the file, which must give longitude first."
        )
    unflown = [name for name in strata_m if name not in {each.name for each in flown}]
    notes += [
        *counted(unflown, "Strata that were not flown, left out of the total"),
        *strata_notes,
        *transect_notes,
        *_overlap_notes(seen),
        *height_notes,
        *sample_notes,
    ]
    classes = list(survey.groups)
    counts = Counts(
        found=[each.tallied(seen, seen.animal_shares, classes) for each in flown],
        one_look=[each.tallied(seen, seen.look_shares, classes) for each in flown],
        correction=correction,
    )
    result = _summed(counts, classes, sampled_chips, notes)
    write_estimate(project / ESTIMATE_FILE, result, area)
    write_units(project / UNITS_FILE, counts.found, classes)
    write_geojson(project / TRANSECTS_FILE, _outlines(seen, flown))
    with open_catalog(project) as catalog, catalog:
        milestones.note(catalog, Milestone.ESTIMATE, area)
    return result


def _summed(
    counts: Counts, classes: Sequence[str], sampled_chips: int, notes: list[str]
) -> SurveyEstimate:
    factors = counts.correction.factors.tolist() if counts.correction else []
    return SurveyEstimate(
        **vars(counts.stratified(np.ones(len(classes)))),
        classes=dict(zip(classes, map(counts.stratified, np.eye(len(classes))), strict=True)),
        corrections=dict(zip(classes, factors, strict=False)),
        sampled_chips=sampled_chips,
        notes=notes + doubts(counts.found, classes),
    )


def _with_known_ground(frames: Sequence[SurveyFrame]) -> tuple[list[SurveyFrame], list[str]]:
    """The frames that were searched whole and whose ground is known, and notes on the others."""
    usable, unknown = [], []
    for frame in frames:
        if frame.problem:
            continue
        if frame.footprint().area > 0:
            usable.append(frame)
        else:
            unknown.append(
                f"{frame.file} (no {', no '.join(frame.lacking() or ['ground in view'])})"
            )
    if not usable:
        example = f", as for {unknown[0]}" if unknown else ""
        raise ProjectError(
            f"The ground that the frames show is unknown{example}; "
            "give the map a flight log or a height first (`survey map --flight-log`)."
        )
    damaged = [frame.file for frame in frames if frame.problem]
    return usable, [
        *counted(unknown, "Frames whose ground is unknown, left out"),
        *counted(damaged, "Frames not fully searched, left out"),
    ]


def _overlap_notes(seen: Sightings) -> list[str]:
    mosaics_m = seen.footprints_m[[frame.georeference is not None for frame in seen.frames]]
    if shapely.area(mosaics_m).sum() > MOST_OVERLAP * shapely.union_all(mosaics_m).area:
        return [
            "The orthomosaics show the same ground, and are taken as one flight. If they are of "
            "different days, give each day a folder and a project of its own."
        ]
    return []


def write_estimate(path: Path, result: SurveyEstimate, source: Path) -> None:
    """Write the table, and beside it JSON with the notes and the file that it was made from."""
    columns = [field.name for field in fields(Estimate)]

    def cells(name: str, stratum: str, estimate: Estimate) -> list[object]:
        values = [*(getattr(estimate, column) for column in columns), result.corrections.get(name)]
        return [name, stratum, *(value and round(value, 6) for value in values)]

    header = ["class", "stratum", *columns, "correction"]
    write_csv(path, header, (cells(*row) for row in result.rows()))
    made_from = {"source": str(source.resolve()), "source_hash": hash_file(source)}
    with replacing(path.with_suffix(".json")) as scratch:
        scratch.write_text(json.dumps(asdict(result) | made_from, indent=1), "utf-8")


def _outlines(seen: Sightings, flown: Sequence[Flown]) -> Iterator[Feature]:
    for stratum in flown:
        grounds = shapely.transform(stratum.grounds_m, seen.flat.lon_lat)
        for number, ground in zip(stratum.numbers, grounds, strict=True):
            yield ground, {"stratum": stratum.name, "unit": str(number)}
