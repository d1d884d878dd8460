"""Put a project's detections on the map."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import shapely

from wildsift.catalog import milestones
from wildsift.catalog.database import open_catalog
from wildsift.catalog.milestones import Milestone
from wildsift.formats.classes import HUMAN_ACTIVITY, LIVESTOCK, WILDLIFE, read_classes
from wildsift.formats.geojson import Feature, write_geojson
from wildsift.names import class_key
from wildsift.progress import counted
from wildsift.survey.detect import apply_flight_log
from wildsift.survey.geo import heights
from wildsift.survey.geo.detections import Survey, SurveyFrame
from wildsift.survey.geo.ground import Placing
from wildsift.survey.geo.mapping import M2_A_KM2, SurveyMap, build_map
from wildsift.survey.geo.sightings import Sightings
from wildsift.survey.labels.checks import CHECKED_SCORE
from wildsift.survey.outputs import refresh_outputs
from wildsift.survey.pages.map import write_map_report
from wildsift.survey.scores import renamed_boxes

REPORT_FILE = "map.html"


@dataclass(frozen=True)
class Mapped:
    """`animals` counts each class without its `repeats`, the sightings in overlapping frames."""

    frames: int
    animals: dict[str, int]
    repeats: int
    photographed_km2: float
    cell_m: float
    median_distance_m: dict[str, float | None]  # From wildlife to the nearest of each other group.
    notes: list[str]


def map_survey(
    project: Path,
    *,
    classes: Path | str | None = None,
    cell_m: float | None = None,
    flight_log: Path | None = None,
    clock_offset_seconds: float = 0.0,
    height_m: float | None = None,
) -> Mapped:
    """Write `detections.geojson`, `frames.geojson`, `proximity.geojson` and `map.html`.

    `height_m` is the flying height of the frames that have none, and the project remembers it.
    """
    merging = read_classes(classes)
    notes = []
    with open_catalog(project) as catalog:
        survey = Survey(catalog)
        if flight_log:
            notes += apply_flight_log(catalog, flight_log, clock_offset_seconds)
        if height_m is not None:
            heights.give(catalog, height_m)
            survey = Survey(catalog)
        notes += heights.notes(catalog)
        refresh_outputs(catalog)
        frames = [
            replace(frame, boxes=renamed_boxes(frame.boxes, merging.name))
            for frame in survey.frames()
        ]
    group_of = {
        name: merging.groups.get(class_key(name)) or survey.groups.get(name, group)
        for label, group in survey.groups.items()
        if (name := merging.name(label))
    }
    atlas = build_map(frames, group_of, cell_m)
    seen = atlas.sightings
    notes += _position_notes(frames, seen)
    write_geojson(project / "detections.geojson", _detections(atlas))
    write_geojson(project / "frames.geojson", _frames(seen))
    write_geojson(project / "proximity.geojson", _cells(atlas, group_of))
    labels = seen.boxes.labels[~seen.repeat].tolist()
    median_distance_m = {}
    for other, distances_m in atlas.distances_m.items():
        known_m = distances_m[~seen.repeat & ~np.isnan(distances_m)]
        median_distance_m[other] = _rounded(np.median(known_m), 1) if len(known_m) else None
    result = Mapped(
        frames=int(np.sum(~shapely.is_empty(seen.footprints_m))),
        animals={name: labels.count(name) for name in group_of},
        repeats=int(seen.repeat.sum()),
        photographed_km2=atlas.ground_m.area / M2_A_KM2,
        cell_m=atlas.grid.cell_m,
        median_distance_m=median_distance_m,
        notes=notes,
    )
    with open_catalog(project) as catalog, catalog:
        milestones.note(catalog, Milestone.MAP)
        if flight_log or height_m is not None:  # The ground is no longer where it was.
            milestones.forget(catalog, Milestone.ESTIMATE, Milestone.EXPORT)
    write_map_report(project / REPORT_FILE, vars(result), atlas, group_of)
    return result


def _position_notes(frames: list[SurveyFrame], seen: Sightings) -> list[str]:
    lacks = {frame.file: frame.lacking() for frame in frames if frame.size_wh}
    unplaced, rough = [], []
    for file, missing in lacks.items():
        if "position" in missing:
            unplaced.append(file)
        elif missing:
            rough.append(f"{file} (no {', no '.join(missing)})")
    distant = [file for file in seen.files[seen.placings == Placing.FRAME] if not lacks[file]]
    return [
        *counted(unplaced, "Frames without GPS, left out"),
        *counted(rough, "Frames whose detections are put at the frame's position"),
        *counted(distant, "Detections near the horizon, put at the frame's position"),
        *counted([each.file for each in frames if each.problem], "Frames not fully searched"),
    ]


def _rounded(value: float, decimals: int) -> float | None:
    return None if np.isnan(value) else round(float(value), decimals)


def _field(name: str) -> str:
    return name.replace(" ", "_")


def _detections(atlas: SurveyMap) -> Iterator[Feature]:
    seen = atlas.sightings
    for row, point in enumerate(shapely.points(seen.flat.lon_lat(seen.places_m))):
        properties = {
            "file": seen.files[row],
            "label": seen.boxes.labels[row],
            "group": atlas.groups[row],
            "score": round(float(seen.boxes.scores[row]), 4),
            "checked": bool(seen.boxes.scores[row] == CHECKED_SCORE),
            "position": seen.placings[row],
            "animal": int(seen.animal[row]) + 1,
            "repeat": bool(seen.repeat[row]),
        }
        for other, distances in atlas.distances_m.items():
            properties[f"nearest_{_field(other)}_m"] = _rounded(distances[row], 1)
        yield point, properties


def _frames(seen: Sightings) -> Iterator[Feature]:
    outlines = shapely.transform(seen.footprints_m, seen.flat.lon_lat)
    for frame, outline in zip(seen.frames, outlines, strict=True):
        if not outline.is_empty:
            yield outline, {"file": frame.file}


def _cells(atlas: SurveyMap, group_of: Mapping[str, str]) -> Iterator[Feature]:
    seen = atlas.sightings
    groups = dict.fromkeys([WILDLIFE, LIVESTOCK, HUMAN_ACTIVITY, *group_of.values()])
    counts = {_field(group): atlas.counts(atlas.groups == group) for group in groups}
    counts |= {f"count_{name}": atlas.counts(seen.boxes.labels == name) for name in group_of}
    density = atlas.density(atlas.groups == WILDLIFE)
    outlines = shapely.transform(atlas.grid.cells_m, seen.flat.lon_lat)
    for cell, status in np.ndenumerate(atlas.statuses()):
        surveyed = atlas.surveyed[cell]
        properties = {
            **{name: int(by_cell[cell]) if surveyed else None for name, by_cell in counts.items()},
            "status": status,
            "surveyed_share": round(float(atlas.coverage[cell]), 4),
            "wildlife_per_km2": _rounded(density.item(cell), 3),
            "proximity_index": _rounded(atlas.index.item(cell), 4),
        }
        yield outlines[cell], properties
