"""The plots of the analyses, as SVG that serves both in the report and as files for a paper."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from wildsift.ecology.activity import Floats
from wildsift.ecology.analyses import Analyses, Clock
from wildsift.ecology.independence import DAY_SECONDS
from wildsift.ecology.occasions import dates_of
from wildsift.ecology.rate_intervals import Interval
from wildsift.report.page import render
from wildsift.results.station_map import WIDTH_PX, station_map

MAX_SPECIES = 50

# A plot is 400 units or 85 mm wide, a column of a journal. Its letters are then 8 points.
_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 378, 44, 226
_ROW, _LETTER, _MAX_LETTERS = 20, 6.8, 28
_MAX_ROWS = 50
_SPECIES_PAIRED = 8
_LARGEST_RING = 26
_WIDEST_OCCASION, _DATE_WIDTH = 80, 80
_MAX_HISTORY_CELLS = 10_000
_SYMBOLS = {"Dhat1": "Δ₁", "Dhat4": "Δ₄"}
_HOUR_NAMES = {
    Clock.CLOCK: ("00:00", "06:00", "12:00", "18:00", "24:00"),
    Clock.SUN: ("midnight", "sunrise", "noon", "sunset", "midnight"),
}


class _Line(NamedTuple):
    name: str
    points: str
    rug: list[float]


class _Rings(NamedTuple):
    """The radii for a rate and the ends of its interval."""

    estimate: float
    low: float
    high: float


def activity(analyses: Analyses, clock: Clock, species: str) -> str:
    """A species' density, with its interval shaded."""
    curve = analyses.patterns[clock].curves[species]
    return _curves(analyses, clock, [species], curve.low, curve.high, "")


def drawn_pairs(analyses: Analyses, clock: Clock) -> list[tuple[str, str]]:
    """The first species with each other one, and the leading species with one another."""
    patterns = analyses.patterns[clock]
    leading = list(patterns.curves)[:_SPECIES_PAIRED]
    return [(a, b) for a, b in patterns.overlaps if a == leading[0] or b in leading]


def overlap(analyses: Analyses, clock: Clock, pair: tuple[str, str]) -> str:
    """Two densities, with the area under both shaded."""
    patterns = analyses.patterns[clock]
    shared = np.minimum(*(patterns.curves[species].density for species in pair))
    estimator, value, low, high = patterns.overlaps[pair]
    caption = f"{_SYMBOLS[estimator]} = {value:.2f} ({low:.2f} to {high:.2f})"
    return _curves(analyses, clock, pair, np.zeros_like(shared), shared, caption)


def _curves(
    analyses: Analyses,
    clock: Clock,
    species: Sequence[str],
    low: Floats,
    high: Floats,
    caption: str,
) -> str:
    patterns = analyses.patterns[clock]
    curves = [patterns.curves[each] for each in species]
    ticks = _ticks(max(high.max(), *(each.density.max() for each in curves)))

    def across(hours: Floats) -> Floats:
        return _LEFT + hours / 24 * (_RIGHT - _LEFT)

    def up(density: Floats) -> Floats:
        return _BOTTOM - density / ticks[-1] * (_BOTTOM - _TOP)

    def points(density: Floats) -> list[str]:
        places = zip(across(curves[0].hours).tolist(), up(density).tolist(), strict=True)
        return [f"{x:.1f},{y:.1f}" for x, y in places]

    lines = [
        _Line(
            f"{_short(name)} (n = {len(patterns.hours[name]):,})",
            " ".join(points(curve.density)),
            np.unique(across(patterns.hours[name]).round()).tolist(),
        )
        for name, curve in zip(species, curves, strict=True)
    ]
    return render(
        "results/templates/curves.svg",
        title=f"Activity of {' and '.join(species)} by {clock} time",
        frame=(_LEFT, _RIGHT, _TOP, _BOTTOM),
        lines=lines,
        shaded=" ".join(points(high) + points(low)[::-1]),
        caption=caption,
        clock=clock,
        x_ticks=zip(across(np.arange(0.0, 25, 6)), _HOUR_NAMES[clock], strict=True),
        y_ticks=zip(up(ticks).round(1), ticks, strict=True),
    )


def rates(analyses: Analyses) -> str | None:
    """Each species' rate over the whole study."""
    rows = {each: rate for each in analyses.all_species if (rate := analyses.study_rates[each])}
    return _intervals(rows, "Events per 100 trap-days")


def occupancy(analyses: Analyses) -> str | None:
    """Each species' psi under the constant model."""
    constants = {species: models[0] for species, models in analyses.occupancy.items()}
    rows = {species: model.psi[""] for species, model in constants.items() if model.psi}
    return _intervals(rows, "Occupancy, ψ", most=1)


def covariate_effects(analyses: Analyses, species: str) -> str | None:
    """psi at each covariate's values, from the model of that covariate alone."""
    models = (each for each in analyses.occupancy[species][1:] if each.name in analyses.covariates)
    rows = {name: psi for model in models for name, psi in model.psi.items()}
    return _intervals(rows, f"ψ of {_short(species)}", most=1)


def _intervals(rows: Mapping[str, Interval], axis: str, most: float | None = None) -> str | None:
    shown = list(rows.items())[:_MAX_ROWS]
    if not shown:
        return None
    ticks = _ticks(most or max(each.high for _, each in shown))
    left = round(16 + _LETTER * max(len(_short(name)) for name, _ in shown))

    def across(values: Sequence[float] | Floats) -> list[float]:
        return (left + np.array(values) / ticks[-1] * (_RIGHT - left)).round(1).tolist()

    return render(
        "results/templates/intervals.svg",
        axis=axis,
        frame=(left, _RIGHT, _ROW),
        rows=[(_short(name), *across(each)) for name, each in shown],
        ticks=list(zip(across(ticks), ticks, strict=True)),
    )


def rate_map(analyses: Analyses, species: str) -> str | None:
    """Areas show each station's rate and interval. None if no station has a position and effort."""
    known = {station: rate for station, rate in analyses.station_rates(species).items() if rate}
    stations = [each for each in analyses.answers.stations if each.name in known]
    layout = station_map(stations, {})
    if layout is None:
        return None
    placed = [known[dot.station] for dot in layout.dots]
    # A station with a day's effort has a vast interval, which must not shrink all the others.
    highs = [each.high for each in placed]
    most = max([float(np.median(highs)), *(each.high for each in placed if each.estimate)])
    key = _ticks(most)[1]

    def radius(rate: float) -> float:
        return round(_LARGEST_RING * math.sqrt(rate / most), 1)

    return render(
        "results/templates/rate_map.svg",
        species=_short(species),
        map=layout,
        rates=known,
        rings={station: _Rings(*map(radius, rate)) for station, rate in known.items()},
        largest=_LARGEST_RING,
        key=(key, radius(key)),
    )


def history(analyses: Analyses, species: str) -> str | None:
    """A row for each station, with its occasions at their dates. None if there are too many."""
    found = analyses.answers
    if not 0 < len(found.occasions) * len(found.edges) <= _MAX_HISTORY_CELLS:
        return None
    first = min(each[0] for each in found.edges.values())
    histories = found.history(species)
    ends = [found.edges[station][1:][~np.isnan(cells)] for station, cells in histories.items()]
    last = max(each.max(initial=first + DAY_SECONDS) for each in ends)
    occasion_seconds = found.rules.occasion_days * DAY_SECONDS
    count = math.ceil((last - first) / occasion_seconds)
    left = 20 + _LETTER * max(len(_short(station)) for station in found.edges)
    step = min((WIDTH_PX - 80 - left) / count, _WIDEST_OCCASION)

    def across(seconds: Floats) -> Floats:
        return (left + (seconds - first) / occasion_seconds * step).round(1)

    rows = []
    for station, cells in histories.items():
        places = across(found.edges[station][:-1])
        rows.append((_short(station), places[cells == 0].tolist(), places[cells == 1].tolist()))
    ticks = first + occasion_seconds * np.arange(0, count + 1, math.ceil(_DATE_WIDTH / step))
    return render(
        "results/templates/history.svg",
        species=_short(species),
        frame=(round(left, 1), round(0.9 * step, 2), WIDTH_PX),
        rows=rows,
        ticks=list(zip(across(ticks), dates_of(np.append(ticks, last)), strict=True)),
    )


def _ticks(most: float) -> Floats:
    """Round values from 0 to `most` or just beyond."""
    power = 10 ** math.floor(math.log10(most / 5))
    step = min(each * power for each in (1, 2, 5, 10) if 5 * each * power >= most)
    return step * np.arange(math.ceil(most / step - 1e-9) + 1.0)


def _short(name: str) -> str:
    """A long name loses its middle, as names that start alike often differ at the end."""
    half = _MAX_LETTERS // 2
    return name if len(name) <= _MAX_LETTERS else f"{name[: half - 1]}…{name[-half:]}"
