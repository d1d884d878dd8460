"""How a project's answers stand: the last that were made, and what they lack."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from wildsift.catalog import audits, milestones, placements, settings
from wildsift.catalog.database import Catalog, open_catalog
from wildsift.catalog.milestones import Milestone
from wildsift.ecology.answers import Rules, mismatches
from wildsift.formats.traps.stations import Stations
from wildsift.guide.steps import Topic, next_step, sample_lacks_cards
from wildsift.progress import listed
from wildsift.results.answers import ANSWERS_FOLDER


class Gap(NamedTuple):
    """Something that is a guess or missing, and the step of the work that mends it."""

    text: str
    topic: Topic


@dataclass
class Standing:
    """`summary` is of the last answers, and `files` are theirs. The `gaps` are as of now."""

    summary: dict[str, Any] | None
    is_current: bool
    files: list[str]
    gaps: list[Gap]
    rules: dict[str, Any]
    covariates: list[str]


def read_standing(project: Path) -> Standing:
    with open_catalog(project) as catalog:
        stations = placements.stations(catalog)
        made = milestones.reached(catalog).get(Milestone.ANSWERS)
        tables = (project / ANSWERS_FOLDER).glob("*.*")
        return Standing(
            summary=settings.ANSWERS_SUMMARY.get(catalog),
            is_current=made is not None and made.is_current,
            files=sorted(each.name for each in tables if not each.name.startswith((".", "~"))),
            gaps=_run_gaps(catalog) + _label_gaps(catalog) + _station_gaps(catalog, stations),
            rules=asdict(Rules(**settings.ANSWER_RULES.get(catalog))),
            covariates=stations.covariates,
        )


def _run_gaps(catalog: Catalog) -> list[Gap]:
    step = next_step(catalog)
    if step is None or step.topic != "run":
        return []
    return [Gap("The run has not finished, so some photos are in no figure yet.", "run")]


def _label_gaps(catalog: Catalog) -> list[Gap]:
    audit = audits.latest_of_species(catalog)
    if audit is not None and milestones.sample_is_waiting(catalog, audit):
        return [Gap("The random sample is not finished, so its estimates are wide.", "sample")]
    if audit is not None and sample_lacks_cards(catalog, milestones.reached(catalog)):
        return [Gap("The random sample has nothing from the new cards.", "sample")]
    if audit is not None or not milestones.has_unlabelled_events(catalog):
        return []
    unchecked = "No random sample has been checked, so the model's names are only guesses."
    if milestones.has_labels(catalog):
        return [Gap(unchecked, "sample")]
    return [Gap("You have not labelled any event yet.", "review"), Gap(unchecked, "sample")]


def _station_gaps(catalog: Catalog, stations: Stations) -> list[Gap]:
    if not milestones.has_stations(catalog):
        text = (
            "There is no sheet of stations. Each folder counts as a station that worked from its"
            " first photo to its last, which overstates rates."
        )
        return [Gap(text, "stations")]
    texts = []
    if assumed := stations.assumed:
        texts.append(
            f"Effort at {listed(assumed)} runs from the first photo to the last, which overstates"
            " rates."
        )
    if unplaced := [each.name for each in stations if each.latitude is None or not each.time_zone]:
        texts.append(f"Maps and sun time need a position and a time zone for {listed(unplaced)}.")
    if found := mismatches(catalog):
        more = f" Other warnings: {len(found) - 1:,}." if len(found) > 1 else ""
        texts.append(found[0].removeprefix("Warning: ") + more)
    return [Gap(text, "stations") for text in texts]
