"""The report of `survey map`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wildsift.atomic import replacing
from wildsift.formats.classes import WILDLIFE
from wildsift.guide.commands import page_step
from wildsift.report.page import data_url, figure_png, figure_url, write_page
from wildsift.survey.geo.mapping import M2_A_KM2, SurveyMap
from wildsift.survey.geo.proximity import RULES
from wildsift.survey.labels.checks import CHECKED_SCORE
from wildsift.survey.pages import map_plots

CLOSEST_LISTED = 25
DENSITY_MAPS = 6  # For the commonest classes.


class _ClassRow(NamedTuple):
    name: str
    group: str
    count_: int
    checked: int
    per_km2: float | None


def write_map_report(
    path: Path, result: Mapping[str, Any], atlas: SurveyMap, group_of: Mapping[str, str]
) -> None:
    """`result` holds the fields of a `Mapped`. They and the first map are also saved beside it."""
    seen = atlas.sightings
    classes = sorted(
        (_class_row(atlas, name, group) for name, group in group_of.items()),
        key=lambda row: (row.group != WILDLIFE, -row.count_),
    )
    nearest_first = np.argsort(atlas.nearest_m)[:CLOSEST_LISTED]
    closest = [
        (
            seen.boxes.labels[row],
            seen.files[row],
            seen.flat.lon_lat(seen.places_m[row]),
            [None if np.isnan(each[row]) else each[row] for each in atlas.distances_m.values()],
        )
        for row in nearest_first
        if not np.isnan(atlas.nearest_m[row])
    ]
    found = {row.name: row.group for row in classes if row.count_}
    dense = [row.name for row in classes if row.per_km2][:DENSITY_MAPS]
    touched = atlas.coverage[atlas.coverage > 0]
    picture = figure_png(map_plots.animals(atlas, found))
    with replacing(path.with_suffix(".png")) as scratch:
        scratch.write_bytes(picture)
    with replacing(path.with_suffix(".json")) as scratch:
        checked = {row.name: row.checked for row in classes}
        scratch.write_text(json.dumps({**result, "checked": checked}, indent=1), "utf-8")
    write_page(
        "survey/pages/templates/map.html",
        path,
        next_step=page_step(path.parent),
        animals_url=data_url(picture, "image/png"),
        density_urls={name: figure_url(map_plots.density(atlas, name)) for name in dense},
        proximity_url=figure_url(map_plots.proximity(atlas)) if atlas.has_proximity else None,
        classes=classes,
        closest=closest,
        mean_coverage=touched.mean() if len(touched) else None,
        halves_m=RULES.index_halves_m,
        **result,
    )


def _class_row(atlas: SurveyMap, name: str, group: str) -> _ClassRow:
    seen = atlas.sightings
    rows = (seen.boxes.labels == name) & ~seen.repeat
    area_km2 = atlas.ground_m.area / M2_A_KM2
    return _ClassRow(
        name=name,
        group=group,
        count_=int(rows.sum()),
        checked=int(np.sum(seen.boxes.scores[rows] == CHECKED_SCORE)),
        per_km2=seen.animal_shares[rows].sum() / area_km2 if area_km2 else None,
    )
