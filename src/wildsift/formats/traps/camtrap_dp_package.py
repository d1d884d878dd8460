"""What a Camtrap DP needs of a study besides its files."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from wildsift.formats.traps.camtrap_dp_deployments import Parts, exported
from wildsift.formats.traps.entry import (
    Entry,
)
from wildsift.formats.traps.stations import Stations
from wildsift.progress import listed

SAMPLING_DESIGNS = (
    "simpleRandom",
    "systematicRandom",
    "clusteredRandom",
    "experimental",
    "targeted",
    "opportunistic",
)


@dataclass
class Package:
    """All but the files. `coarsened` has the grid, in degrees, of stations to hide.

    `known` gives the scientific name of a label that `taxa` lacks, or a blank.
    """

    stations: Stations
    metadata: dict[str, Any]
    taxa: Mapping[str, str]
    coarsened: Mapping[str, float] = field(default_factory=dict)
    known: Callable[[str], str] = lambda label: ""

    @cached_property
    def parts(self) -> Parts:
        return Parts(self.stations, self.coarsened)

    def holds(self, entry: Entry) -> bool:
        """A file from outside its deployment's working time is left out, unless it came so."""
        deployment = self.stations.deployment(entry.deployment_id)
        time = entry.captured_at
        return bool(time and (deployment.works_at(time) or (entry.rows and deployment.details)))

    def missing(self) -> list[str]:
        """What the standard demands and the project lacks, each with its remedy."""
        placements = exported(self.stations.deployments)
        lacking = {
            "coordinates": [
                each.name for each in placements if each.latitude is None or each.longitude is None
            ],
            "a time zone": [each.name for each in placements if not each.time_zone],
            "dates": [each.name for each in placements if not (each.starts_at and each.ends_at)],
        }
        lacks = [
            f"{what} for {listed(names, most=3)} (`import deployments`)"
            for what, names in lacking.items()
            if names
        ]
        if not self.metadata.get("contributors"):
            lacks.append("a contributor (--contributor NAME)")
        if self.metadata["project"].get("samplingDesign") not in SAMPLING_DESIGNS:
            lacks.append(f"a sampling design (--sampling-design {'|'.join(SAMPLING_DESIGNS)})")
        return lacks
