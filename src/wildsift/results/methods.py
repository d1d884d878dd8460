"""A paragraph for a paper's methods, and the lines that carry the tables on into R."""

import json

import numpy as np

from wildsift import __version__
from wildsift.catalog.database import Catalog
from wildsift.ecology.activity import RESAMPLES
from wildsift.ecology.analyses import Analyses, Clock
from wildsift.ecology.answers import Answers
from wildsift.ecology.independence import Since
from wildsift.ecology.occasions import Start, default_least_effort, moments_of
from wildsift.ecology.trust import methods_of
from wildsift.formats.traps.entry import UNVERIFIED_LABEL
from wildsift.results.provenance import made_with


def methods_paragraph(catalog: Catalog, analyses: Analyses) -> str:
    """It states only what was done for this study."""
    found = analyses.answers
    chosen = "; ".join(f"{key.lower()}: {words}" for key, words in made_with(catalog).items())
    sentences = [
        *_effort(found),
        f"Images were sorted with wildsift {__version__} ({chosen}).",
        *methods_of(found.trust),
        *_events(found),
        *_rates(analyses),
        *_totals(found),
        *_activity(analyses),
        *_occupancy(analyses),
    ]
    return " ".join(sentences)


def _effort(found: Answers) -> list[str]:
    working = [moments_of(spans) for spans in found.spans.values() if len(spans)]
    if not working:
        return []
    moments = np.concatenate(working).astype("datetime64[s]").astype("datetime64[D]")
    trap_days = sum(each.trap_days for each in found.effort)
    stations = "1 station" if len(working) == 1 else f"{len(working):,} stations"
    said = [
        f"Cameras worked at {stations} from {moments.min()}"
        f" to {moments.max()}, for {trap_days:,.1f} trap-days."
    ]
    if assumed := len(found.stations.assumed):
        said.append(
            f"The dates of {assumed:,} of {len(found.stations.deployments):,} deployments were"
            " taken from their first and last files."
        )
    return said


def _events(found: Answers) -> list[str]:
    last = "record" if found.rules.since == Since.LAST_RECORD else "independent record"
    unverified = sum(rate.events for rate in found.rates if rate.species == UNVERIFIED_LABEL)
    recorded = [rate for rate in found.rates if rate.species != UNVERIFIED_LABEL]
    events = sum(rate.events for rate in recorded)
    by_people = round(sum(rate.events * rate.share_confirmed for rate in recorded))
    said = [
        f"Records of a species at a station were independent from {found.rules.gap_minutes:g}"
        f" minutes after the last {last}, which gave {events:,} events, {by_people:,} of them"
        " named by a person."
    ]
    if unverified:
        said.append(f"Another {unverified:,} were unverified, and were not analysed.")
    return said


def _rates(analyses: Analyses) -> list[str]:
    if not any(map(analyses.study_rates.get, analyses.all_species)):
        return []
    start = "Detection rates are events per 100 trap-days, with exact Poisson 95% intervals"
    if not analyses.rates_stand_for_area:
        return [f"{start}, which do not allow for variation among stations."]
    return [
        f"{start} at each station and, for the whole study, intervals that allow for variation"
        " among stations."
    ]


def _totals(found: Answers) -> list[str]:
    if not found.trust.checked_events:
        return []
    return [
        "Each species' total number of events, on record or not, was estimated from the stratified"
        " sample, with a 95% interval."
    ]


def _activity(analyses: Analyses) -> list[str]:
    by_clock, by_sun = analyses.patterns[Clock.CLOCK], analyses.patterns[Clock.SUN]
    if not by_clock.curves:
        return []
    sun = " and by sun time, anchored at sunrise and sunset (Nouvellet et al. 2012)"
    said = [
        "Activity was estimated as a von Mises kernel density (Ridout and Linkie 2009) by clock"
        f" time{sun if by_sun.curves else ''}."
    ]
    if by_clock.overlaps:
        said.append(
            "Overlap is Δ4 where both species had over 50 events, and otherwise Δ1, with a"
            f" bias-corrected percentile interval from {RESAMPLES:,} smoothed bootstrap samples."
        )
    return said


def _occupancy(analyses: Analyses) -> list[str]:
    fitted = [model for models in analyses.occupancy.values() for model in models if model.psi]
    if not fitted:
        return []
    rules = analyses.answers.rules
    start = "each station's first day"
    if rules.occasions_from == Start.STUDY:
        start = analyses.answers.occasions[0]
    histories = f"Detection histories had {rules.occasion_days}-day occasions from {start}"
    if rules.min_effort_days is None:
        hours = 24 * default_least_effort(rules.occasion_days)
        histories += f"; those with under {hours:g} hours of effort and no detection were missing"
    elif rules.min_effort_days:
        histories += f"; those with under {rules.min_effort_days:g} trap-days were missing"
    said = [
        f"{histories}.",
        "Single-season occupancy (MacKenzie et al. 2002) was fitted by maximum likelihood with a"
        " constant detection probability. Its 95% intervals are Wald's on the logit scale or, for a"
        " constant model where those span 0 to 1, by profile likelihood.",
    ]
    if names := list(dict.fromkeys(each.name for each in fitted if "" not in each.psi)):
        said.append(f"Models of occupancy on {'; '.join(names)} were compared with it by AIC.")
    return said


def r_lines(analyses: Analyses) -> str:
    """For the first species. R reads a JSON string as one of its own."""
    species = json.dumps(next(iter(analyses.species), "species"), ensure_ascii=False)
    return f"""\
# Run these lines in the project's folder, after `wildsift answers`.
library(unmarked)
history <- read.csv("answers/history.csv", encoding = "UTF-8")
stations <- read.csv("answers/stations.csv", encoding = "UTF-8",
                     na.strings = c("", "NA"), stringsAsFactors = TRUE)
effort <- as.matrix(read.csv("answers/history_effort.csv")[, -1])
y <- as.matrix(history[history$species == {species}, -(1:2)])
frame <- unmarkedFrameOccu(y, siteCovs = stations, obsCovs = list(effort = effort))
occu(~1 ~1, frame)  # detection, then occupancy, as in ~effort ~scale(elevation)
"""
