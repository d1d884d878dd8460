"""The tables, plots and texts of the analyses, in the `answers` folder."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import xxhash

from wildsift.atomic import replacing
from wildsift.catalog.database import Catalog
from wildsift.ecology.analyses import Analyses, Clock
from wildsift.ecology.occupancy_models import Coefficient, Model
from wildsift.ecology.rate_intervals import Interval
from wildsift.formats.tables import write_csv
from wildsift.results import plots
from wildsift.results.methods import methods_paragraph, r_lines

Row = Sequence[object]

_STEPS_PER_ROW = 3  # a row for each quarter of an hour
_PLOT_START = b'<svg class="wildsift-plot"'
_ESTIMATES = "psi", "psi_low", "psi_high", "p", "p_low", "p_high", "aic"
_SUFFIXES = {Clock.CLOCK: "", Clock.SUN: "_sun"}


class Plot(NamedTuple):
    """A file in `plots`, with the species that it is of, if it is not of all."""

    file: str
    kind: str
    species: list[str]


def write_analyses(catalog: Catalog, analyses: Analyses, folder: Path) -> list[Plot]:
    """Returns the plots that were written."""

    def write(name: str, header: Sequence[str], rows: Iterable[Row], places: int = 4) -> None:
        rounded = ([round(c, places) if isinstance(c, float) else c for c in row] for row in rows)
        write_csv(folder / f"{name}.csv", header, rounded)

    rate = "events", "trap_days", "per_100_trap_days", "low", "high"
    write("rates", ("species", "station", *rate), _station_rates(analyses), places=3)
    write("species_rates", ("species", *rate, "interval_for"), _study_rates(analyses), places=3)
    write(
        "activity_density", ("species", "time", "hour", "density", "low", "high"), _curves(analyses)
    )
    for clock, patterns in analyses.patterns.items():
        header = "species_a", "species_b", "estimator", "overlap", "low", "high"
        pairs = ((*pair, *overlap) for pair, overlap in patterns.overlaps.items())
        write(f"overlap{_SUFFIXES[clock]}", header, pairs)
    constants = (
        (species, *_estimates(models[0], ""), models[0].stations)
        for species, models in analyses.occupancy.items()
    )
    write("occupancy", ("species", *_ESTIMATES, "stations"), constants)
    columns = "species", "model", "at", *_ESTIMATES, "aic_change", "stations", "warning"
    write("occupancy_models", columns, _models(analyses))
    terms = (
        (species, model.name, *coefficient)
        for species, models in analyses.occupancy.items()
        for model in models
        for coefficient in model.coefficients
    )
    write("occupancy_coefficients", ("species", "model", *Coefficient._fields), terms, places=6)
    _write_text(folder / "methods.txt", methods_paragraph(catalog, analyses) + "\n")
    _write_text(folder / "unmarked.R", r_lines(analyses))
    return _write_plots(analyses, folder / "plots")


def _or_blank(interval: Interval | None) -> Row:
    return interval or (None, None, None)


def _station_rates(analyses: Analyses) -> Iterator[Row]:
    for species in analyses.study_rates:
        events, rates = analyses.events_by_station(species), analyses.station_rates(species)
        for each in analyses.answers.effort:
            station = each.station
            yield species, station, events[station], each.trap_days, *_or_blank(rates[station])


def _study_rates(analyses: Analyses) -> Iterator[Row]:
    trap_days = sum(each.trap_days for each in analyses.answers.effort)
    interval_for = "study area" if analyses.rates_stand_for_area else "these stations"
    for rate in analyses.answers.rates:
        interval = _or_blank(analyses.study_rates[rate.species])
        yield rate.species, rate.events, trap_days, *interval, interval_for


def _curves(analyses: Analyses) -> Iterator[Row]:
    for clock, patterns in analyses.patterns.items():
        for species, curve in patterns.curves.items():
            for cells in zip(*(column[::_STEPS_PER_ROW].tolist() for column in curve), strict=True):
                yield species, clock, *cells


def _estimates(model: Model, at: str) -> Row:
    return *_or_blank(model.psi.get(at)), *_or_blank(model.p), model.aic


def _models(analyses: Analyses) -> Iterator[Row]:
    for species, models in analyses.occupancy.items():
        for model in models:
            warnings = model.warnings + analyses.doubts if model.psi else model.warnings
            ending = model.aic_change, model.stations, " ".join(warnings)
            for at in model.psi or [""]:
                yield species, model.name, at, *_estimates(model, at), *ending


def _write_plots(analyses: Analyses, folder: Path) -> list[Plot]:
    written = []
    for kind, species, plot in _plots(analyses):
        if plot:
            name = "-".join([kind, *map(_stem, species)]) + ".svg"
            _write_text(folder / name, plot)
            written.append(Plot(name, kind, list(species)))
    # Plots of species that are gone. One that was saved from a drawing program starts otherwise.
    for path in set(folder.glob("*.svg")) - {folder / each.file for each in written}:
        with suppress(OSError):
            if path.read_bytes().startswith(_PLOT_START):
                path.unlink()
    return written


def _plots(analyses: Analyses) -> Iterator[tuple[str, Sequence[str], str | None]]:
    yield "rates", [], plots.rates(analyses)
    yield "occupancy", [], plots.occupancy(analyses)
    for species in analyses.species[: plots.MAX_SPECIES]:
        yield "map", [species], plots.rate_map(analyses, species)
        yield "history", [species], plots.history(analyses, species)
        yield "covariates", [species], plots.covariate_effects(analyses, species)
    for clock, patterns in analyses.patterns.items():
        suffix = _SUFFIXES[clock]
        for species in patterns.curves:
            yield f"activity{suffix}", [species], plots.activity(analyses, clock, species)
        for pair in plots.drawn_pairs(analyses, clock):
            yield f"overlap{suffix}", pair, plots.overlap(analyses, clock, pair)


def _stem(species: str) -> str:
    """Its own part of a file's name, on every system."""
    plain = re.sub(r"[^a-z0-9]+", "_", species).strip("_")[:30]
    if plain.replace("_", " ") == species:
        return plain
    readable = re.sub(r"\W+", "_", species)[:24]
    return f"{readable}_{xxhash.xxh32_hexdigest(species.encode())[:6]}"


def _write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
