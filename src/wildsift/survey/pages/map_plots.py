"""A survey's maps as pictures, drawn without any base map so that they need no network."""

from collections.abc import Mapping
from itertools import cycle
from math import ceil, log10
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar
from shapely.geometry.polygon import orient

from wildsift.formats.classes import HUMAN_ACTIVITY, LIVESTOCK, WILDLIFE
from wildsift.formats.geojson import polygons_of
from wildsift.survey.geo.grid import round_lengths
from wildsift.survey.geo.mapping import SurveyMap
from wildsift.survey.geo.proximity import Values
from wildsift.survey.geo.sightings import FlatMap

WIDTH_INCHES = 9.0
MARGIN_SHARE = 0.12  # Round the survey, where the scale and the arrow stand.
LEAST_SHAPE, MOST_SHAPE = 0.45, 0.9  # Height over width: one transect is no sliver of a picture.
# A corner of a cell with one animal in it has a vast density, which must not set the colours.
TOP_DENSITY_QUANTILE = 0.95

_UNSEEN = "#d5d8dc"
_EDGE = "0.35"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = {WILDLIFE: "oDP*X", LIVESTOCK: "sph", HUMAN_ACTIVITY: "^v<>"}


def animals(atlas: SurveyMap, group_of: Mapping[str, str]) -> Figure:
    """The photographed ground, and a mark for each animal of those classes."""
    seen = atlas.sightings
    figure, axes, keys = _base(atlas, "photographed")
    outlines = [_path(each) for each in seen.footprints_m if each.area]
    axes.add_collection(PathCollection(outlines, facecolors="none", ec="0.75", lw=0.3, zorder=1.5))
    is_bare = shapely.area(seen.footprints_m) == 0
    if len(bare_m := shapely.get_coordinates(seen.footprints_m[is_bare])):
        x, y = bare_m.T
        label = "frame, ground unknown"
        keys.append(axes.scatter(x, y, s=14, c=_EDGE, marker="+", lw=0.7, label=label))
    size = np.clip(36 * (200 / max(len(seen.boxes), 1)) ** 0.5, 5, 36)
    for number, ((name, group), colour) in enumerate(zip(group_of.items(), cycle(_COLOURS))):
        markers = _MARKERS.get(group, "d")
        x, y = seen.places_m[(seen.boxes.labels == name) & ~seen.repeat].T
        marks = axes.scatter(
            x,
            y,
            s=size,
            c=colour,
            ec="white",
            lw=size / 60,
            zorder=3,
            marker=markers[number // len(_COLOURS) % len(markers)],
        )
        marks.set_label(_plain(f"{name} ({len(x):,})"))
        keys.append(marks)
    _legend(figure, keys, markerscale=(36 / size) ** 0.5)
    return figure


def density(atlas: SurveyMap, name: str) -> Figure:
    per_km2 = atlas.density(atlas.sightings.boxes.labels == name)
    figure, axes, keys = _base(atlas, "photographed, none found")
    occupied = per_km2 > 0
    top = np.quantile(per_km2[occupied], TOP_DENSITY_QUANTILE) if occupied.any() else 1
    shaded = _shade(axes, atlas, np.where(occupied, per_km2, np.nan), "viridis_r", top)
    label = _plain(f"{name} per km² photographed")
    extend = "max" if (per_km2 > top).any() else "neither"
    figure.colorbar(shaded, label=label, shrink=0.7, extend=extend)
    _legend(figure, keys)
    return figure


def proximity(atlas: SurveyMap) -> Figure:
    seen = atlas.sightings
    figure, axes, keys = _base(atlas, "photographed, no wildlife found")
    index = np.where(atlas.counts(atlas.groups == WILDLIFE) > 0, atlas.index, np.nan)
    figure.colorbar(_shade(axes, atlas, index, "YlOrRd", 1), label="Proximity index", shrink=0.7)
    for group, colour in (LIVESTOCK, "#0072b2"), (HUMAN_ACTIVITY, "#000000"):
        x, y = seen.places_m[(atlas.groups == group) & ~seen.repeat].T
        if len(x):
            marker = _MARKERS[group][0]
            marks = axes.scatter(x, y, s=24, c=colour, marker=marker, ec="white", lw=0.5, zorder=3)
            marks.set_label(f"{group} ({len(x):,})")
            keys.append(marks)
    _legend(figure, keys)
    return figure


def _base(atlas: SurveyMap, ground_label: str) -> tuple[Figure, Axes, list[Any]]:
    """The photographed ground, with coordinates, a scale and north; and the legend's first keys."""
    bounds = shapely.total_bounds(atlas.grid.cells_m)
    middle, sides = (bounds[:2] + bounds[2:]) / 2, (bounds[2:] - bounds[:2])
    width, height = sides * (1 + 2 * MARGIN_SHARE)
    shape = np.clip(height / width, LEAST_SHAPE, MOST_SHAPE)
    half = np.array([1, shape]) * max(width, height / shape) / 2
    (west, south), (east, north) = middle - half, middle + half

    figure = Figure(figsize=(WIDTH_INCHES, 0.82 * WIDTH_INCHES * shape + 1), layout="compressed")
    axes = figure.subplots()
    axes.set_facecolor(_UNSEEN)
    if not atlas.ground_m.is_empty:
        ground = PathCollection([_path(atlas.ground_m)], facecolors="white", ec=_EDGE, lw=0.5)
        axes.add_collection(ground)
    _graticule(axes, atlas.sightings.flat, np.array([(west, south), (east, north)]))
    axes.set(xlim=(west, east), ylim=(south, north), aspect="equal")
    _scale_bar(axes, east - west)
    _north_arrow(axes, atlas.sightings.flat, middle + half * (0.92, 0.75), half[1] * 0.12)
    keys = [
        Patch(facecolor=_UNSEEN, edgecolor=_EDGE, label="not photographed"),
        Patch(facecolor="white", edgecolor=_EDGE, label=ground_label),
    ]
    return figure, axes, keys


def _graticule(axes: Axes, flat: FlatMap, corners_m: Values) -> None:
    """Meridians and parallels, each named where it meets the bottom or the left edge."""
    (west, south), (east, north) = corners_m
    edges = np.linspace([(west, south)] * 2, [(east, south), (west, north)], 50, axis=1)
    for number, (axis, letters) in enumerate([(axes.xaxis, "EW"), (axes.yaxis, "NS")]):
        degrees = np.unwrap(flat.lon_lat(edges[number])[:, number], period=360)
        ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(degrees.min(), degrees.max())
        decimals = max(ceil(-log10(ticks[1] - ticks[0]) - 1e-6), 0)
        ticks = ticks[(ticks > degrees.min()) & (ticks < degrees.max())]
        order = np.argsort(degrees)
        places_m = np.interp(ticks, degrees[order], edges[number, order, number])
        ticks = ((ticks + 180) % 360 - 180).round(decimals)
        axis.set_ticks(places_m, [f"{abs(t):.{decimals}f}° {letters[int(t < 0)]}" for t in ticks])
        along = np.unwrap(flat.lon_lat(edges[1 - number]), period=360, axis=0)
        reach = (along[-1] - along[0]) / 2  # The lines slant, so they are drawn past the edges.
        line = np.linspace(along[0] - reach, along[-1] + reach).clip((-720, -90), (720, 90))
        for tick in ticks:
            line[:, number] = tick
            axes.plot(*flat.metres(line).T, color="0.6", lw=0.4, ls=":", zorder=1.2)
    axes.tick_params(labelsize=9)


def _scale_bar(axes: Axes, width_m: float) -> None:
    length_m = round_lengths()[round_lengths() <= width_m / 4].max(initial=0.2)
    label = f"{length_m / 1000:,g} km" if length_m >= 1000 else f"{length_m:g} m"
    bar = AnchoredSizeBar(
        axes.transData,
        length_m,
        label,
        "lower left",
        borderpad=0.8,
        size_vertical=width_m / 250,
        frameon=False,
    )
    axes.add_artist(bar)


def _north_arrow(axes: Axes, flat: FlatMap, foot_m: Values, length_m: float) -> None:
    step_m = flat.metres(flat.lon_lat(foot_m) + np.array([0, 1e-4])) - foot_m
    tip_m = foot_m + step_m / np.hypot(*step_m) * length_m
    style = {"arrowstyle": "-|>", "color": "black", "lw": 1.5}
    axes.annotate("N", tuple(tip_m), tuple(foot_m), arrowprops=style, ha="center", va="top")


def _shade(axes: Axes, atlas: SurveyMap, values: Values, colours: str, top: float) -> Any:
    """Colour the photographed part of each cell that has a value, and no more."""
    shown = ~np.isnan(values) & (atlas.coverage > 0)
    paths = [_path(piece) for piece in atlas.pieces_m[shown]]
    # The edge keeps a strip that is narrower than a dot of the picture in sight.
    shaded = PathCollection(paths, cmap=colours, edgecolors="face", lw=1.2, zorder=2)
    shaded.set_array(values[shown])
    shaded.set_clim(0, top)
    axes.add_collection(shaded, autolim=False)
    return shaded


def _legend(figure: Figure, keys: list[Any], **style: Any) -> None:
    figure.legend(handles=keys, loc="outside lower center", ncols=4, frameon=False, **style)


def _path(shape: shapely.Geometry) -> Path:
    """Holes run the other way round, which is how Matplotlib knows them."""
    rings = shapely.get_rings([orient(polygon) for polygon in polygons_of(shape)])
    return Path.make_compound_path(*(Path(np.array(ring.coords), closed=True) for ring in rings))


def _plain(text: str) -> str:
    """Matplotlib reads mathematics between dollars, and hides a label that starts with `_`."""
    return text.replace("$", r"\$").replace("_", " ", text.startswith("_"))
