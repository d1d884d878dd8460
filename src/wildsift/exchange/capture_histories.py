"""Export who was seen where on which day, for spatial capture-recapture."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from itertools import compress

import numpy as np

from wildsift.catalog import results
from wildsift.ecology.answers import mismatches, require_decided
from wildsift.ecology.effort import daily_effort
from wildsift.errors import WildsiftError
from wildsift.exchange.export_job import ExportJob
from wildsift.formats.details import individuals_in
from wildsift.formats.traps import secr
from wildsift.formats.traps.positions import in_metres
from wildsift.formats.traps.secr import Capture, Traps
from wildsift.progress import counted

MAX_DAYS = 4000
CLOSED_DAYS = 180  # studies of large cats keep a session to between two and six months


def export_secr(job: ExportJob) -> None:
    if job.publication.publish:
        raise WildsiftError("secr needs the stations' true distances; leave out --publish.")
    require_decided(job.catalog)
    traps = _traps(job)
    captures = _captures(job, traps)
    if not captures:
        job.need(["a named individual in a camera's working dates (see `wildsift identify`)"])
    secr.write(captures, traps, job.done.out)
    job.done.counts.update({species: len(own) for species, own in captures.items()})
    notes = job.done.notes
    notes += mismatches(job.catalog)
    notes += counted(
        job.stations.assumed, "Deployments with the dates of their first and last file"
    )
    if (days := traps.effort_days.shape[1]) > CLOSED_DAYS:
        notes.append(f"These {days:,} days are one session, which assumes a closed population.")
    if job.grids:
        notes.append(
            "Warning: secr needs true distances, so here the stations are only moved to a false"
            " origin. Knowing where one is gives the others away; keep these files to yourself."
        )
    notes.append(f'In R: source("{(job.done.out / secr.SCRIPT_FILE).as_posix()}", chdir = TRUE)')


def _traps(job: ExportJob) -> Traps:
    """Every station that worked, as those that saw nobody say as much as the others."""
    effort = daily_effort(job.stations)
    trap_days = effort.trap_days.round(4)
    has_worked = trap_days.sum(axis=1) > 0
    stations = [job.stations.by_name[name] for name in compress(effort.stations, has_worked)]
    remedy = "(give them with `wildsift import deployments`)"
    if not stations:
        job.need([f"the stations' positions and dates {remedy}"])
    if unplaced := [each.name for each in stations if each.latitude is None]:
        job.need([f"the positions of {len(unplaced):,} stations such as {unplaced[0]} {remedy}"])
    if len(effort.days) > MAX_DAYS:
        job.need([f"dates within {MAX_DAYS:,} days of each other (correct the cameras' clocks)"])
    xy_m, grid = in_metres(np.array([(each.latitude, each.longitude) for each in stations], float))
    names = [each.name for each in stations]
    traps = Traps(names, xy_m, grid, trap_days[has_worked], effort.days[0].item())
    if job.grids:
        return replace(traps, xy_m=xy_m - xy_m.min(axis=0), grid="a grid with a false origin")
    return traps


def _captures(job: ExportJob, traps: Traps) -> dict[str, set[Capture]]:
    """An animal counts once a day at a station, however many files and cameras show it."""
    worked = dict(zip(traps.stations, traps.effort_days, strict=True))
    captures: dict[str, set[Capture]] = defaultdict(set)
    flanks: dict[tuple[str, str], set[str]] = defaultdict(set)
    is_named: dict[tuple[str, str], bool] = defaultdict(bool)
    left_out = set()
    for result in results.results(job.catalog, job.model):
        deployment, time = job.stations.deployment(result.deployment_id), result.captured_at
        for said in result.observations if result.event else ():
            names = individuals_in(said.details.individual)
            is_named[said.name, str(result.event)] |= bool(names)
            if not names:
                continue
            day = (date.fromisoformat(time[:10]) - traps.first_day).days if time else -1
            days = worked.get(deployment.station, ())
            if not (time and deployment.works_at(time) and 0 <= day < len(days) and days[day]):
                left_out.add(result.file)
                continue
            for name in names:
                captures[said.name].add(Capture(name, day + 1, deployment.station))
                flanks[said.name, name].add(said.details.flank)
    why = (
        "Warning: files of named animals left out, as they are undated or their camera was not set"
    )
    job.done.notes += counted(sorted(left_out), why)
    for species in captures:
        unnamed = [event for (of, event), named in is_named.items() if of == species and not named]
        job.done.notes += counted(unnamed, f"Events of {species} left out for want of a name")
        job.done.notes += _flank_note(
            species, [f for (of, _), f in flanks.items() if of == species]
        )
    return dict(captures)


def _flank_note(species: str, flanks: Sequence[set[str]]) -> list[str]:
    only = Counter(" ".join(each - {""}) for each in flanks)
    if not (only["left"] and only["right"]):
        return []
    return [
        f"Warning: of {species}, {only['left']:,} are known by the left flank only and"
        f" {only['right']:,} by the right. Some may be one animal counted twice, which raises"
        " the density; most studies leave the smaller set out."
    ]
