"""Write a Camtrap DP 1.0.2 package."""

import csv
import json
import mimetypes
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import xxhash

from wildsift import __version__
from wildsift.atomic import scratch_folder
from wildsift.errors import FormatError
from wildsift.formats.tables import FORMULA
from wildsift.formats.traps import dates
from wildsift.formats.traps.camtrap_dp import (
    FIELDS,
    FILE_OBSERVATIONS,
    PACKAGE_FILE,
    SOURCE_TITLE,
    details_key,
)
from wildsift.formats.traps.camtrap_dp_deployments import Parts, Row, exported
from wildsift.formats.traps.camtrap_dp_details import FROM_EVENT_TAG, cells_of, name_to_tag
from wildsift.formats.traps.camtrap_dp_rows import bounds, unverified, weight
from wildsift.formats.traps.entry import (
    UNVERIFIED_LABEL,
    Entry,
    Source,
)
from wildsift.formats.traps.stations import Stations
from wildsift.names import Subject, subject
from wildsift.records import EMPTY_LABEL, Observation

SAMPLING_DESIGNS = (
    "simpleRandom",
    "systematicRandom",
    "clusteredRandom",
    "experimental",
    "targeted",
    "opportunistic",
)

_HOME = "https://raw.githubusercontent.com/tdwg/camtrap-dp/1.0.2"
_TABLES = {
    **{name: name for name in FIELDS},
    FILE_OBSERVATIONS: "observations",
}  # and whose columns
_FILES = (PACKAGE_FILE, *(f"{table}.csv" for table in _TABLES))
_CLOCK_TIME_LENGTH = len("2024-03-31T12:00:00")
_TYPES = {Subject.PERSON: "human", Subject.EMPTY: "blank", Subject.SET_UP: "unknown"}
_FORBIDDEN_IN_PATH = re.compile(r"^[./~=+@\s-]|\.(?=\.)|%(?=[0-9A-Fa-f]{2})|\n")
_NUMBER = re.compile(r"[+-][\d.]+")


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
        lacks = []
        for what, names in lacking.items():
            if names:
                more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
                lacks.append(f"{what} for {', '.join(names[:3])}{more} (`import deployments`)")
        if not self.metadata.get("contributors"):
            lacks.append("a contributor (--contributor NAME)")
        if self.metadata["project"].get("samplingDesign") not in SAMPLING_DESIGNS:
            lacks.append(f"a sampling design (--sampling-design {'|'.join(SAMPLING_DESIGNS)})")
        return lacks


def check_destination(out: Path) -> None:
    """Only a package that wildsift wrote is replaced."""
    taken = [name for name in _FILES if (out / name).exists()]
    ours = (
        PACKAGE_FILE in taken and f'"{SOURCE_TITLE}"'.encode() in (out / PACKAGE_FILE).read_bytes()
    )
    if out.is_file() or (taken and not ours):
        raise FormatError(f"{out} is a file or holds other data; give --out a new folder.")


def write(entries: Iterable[Entry], package: Package, out: Path) -> set[str]:
    """Write entries that it `holds`, and return the labels that stand in for scientific names.

    `observations.csv` has each sighting once, for its event, since camtrapR counts every row.
    """
    deployments, observer = package.parts.rows, _Observer(package)
    with scratch_folder(out) as scratch:
        with ExitStack() as stack:
            tables = {}
            for name, columns in _TABLES.items():
                path = Path(scratch, f"{name}.csv")
                stream = stack.enter_context(path.open("w", encoding="utf-8", newline=""))
                tables[name] = csv.DictWriter(stream, FIELDS[columns], extrasaction="ignore")
                tables[name].writeheader()
            tables["deployments"].writerows(map(_safe, deployments))
            for name, row in observer.rows(entries):
                tables[name].writerow(_safe(row))
        descriptor = _descriptor(package, deployments, observer)
        Path(scratch, PACKAGE_FILE).write_text(json.dumps(descriptor, indent=1), "utf-8")
        if not observer.has_file_observations:
            Path(scratch, f"{FILE_OBSERVATIONS}.csv").unlink()
        if out.exists():
            for name in _FILES:
                if Path(scratch, name).exists():
                    Path(scratch, name).replace(out / name)
                else:
                    (out / name).unlink(missing_ok=True)
        else:
            scratch.rename(out)
    return observer.unnamed


def _safe(row: Row) -> Row:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    for name, cell in row.items():
        if type(cell) is not str or cell[:1].isalnum():  # Most cells, so they are passed quickly.
            continue
        if FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
            row[name] = f"'{cell}"
    return row


class _Observer:
    """Makes the rows of media and observations, event by event."""

    def __init__(self, package: Package) -> None:
        self.package = package
        self.common_names: dict[str, str] = {}  # by scientific name
        self.unnamed: set[str] = set()
        self.levels: set[str] = set()
        self.has_file_observations = False
        self.has_individuals = False
        self._given_back: set[str] = set()

    def rows(self, entries: Iterable[Entry]) -> Iterator[tuple[str, Row]]:
        for (event, part), group in groupby(entries, self._event):
            files = [(entry, self._medium(entry, part)) for entry in group]
            yield from (("media", medium) for _, medium in files)
            as_it_came = all(
                _kept(entry, medium) and not _is_apart(entry) for entry, medium in files
            )
            for row in self._observations(event, files):
                if "scientificName" in row:
                    self.common_names.setdefault(row["scientificName"], row["scientificName"])
                self.has_individuals |= bool(row.get("individualID"))
                row = row | {"deploymentID": part["deploymentID"]}
                if as_it_came or row["observationLevel"] == "event":
                    self.levels.add(row["observationLevel"])
                    yield "observations", row
                else:
                    self.has_file_observations = True
                    yield FILE_OBSERVATIONS, row

    def _event(self, entry: Entry) -> tuple[str, Row]:
        return entry.event, self.package.parts.row(entry.deployment_id, entry.captured_at or "")

    def _medium(self, entry: Entry, part: Row) -> Row:
        utc_offset = part["deploymentStart"][_CLOCK_TIME_LENGTH:]
        timestamp = f"{entry.captured_at}{utc_offset}"
        name = entry.file.rpartition("/")[2]
        kind = "video" if entry.is_video else "image"
        suffix = name.rpartition(".")[2].lower()
        known = mimetypes.types_map.get(f".{suffix}", "")
        row = {
            "mediaID": _id(entry.file),
            "timestamp": timestamp,
            "filePath": _FORBIDDEN_IN_PATH.sub(lambda m: f"%{ord(m[0]):02X}", entry.file),
            "filePublic": "false",
            "fileName": name,
            "fileMediatype": known if known.startswith(kind) else f"{kind}/x-{suffix}",
        }
        if entry.problem:
            row["mediaComments"] = f"damaged: {entry.problem}"
        if entry.rows:
            row |= entry.rows["media"]
        row["deploymentID"] = part["deploymentID"]
        if entry.clock_corrected:
            row["timestamp"] = timestamp
        if entry.public is not None or entry.shows_person:
            row["filePublic"] = "true" if entry.public else "false"
        if self.package.stations.deployment(entry.deployment_id).station in self.package.coarsened:
            row.pop("exifData", None)
        return row

    def _observations(self, event: str, files: Sequence[tuple[Entry, Row]]) -> Iterator[Row]:
        """Imported observations are given back as they came, until a label changes."""
        kept = [_kept(entry, medium) for entry, medium in files]
        if all(kept):
            for rows in kept:
                for row in (*rows["event"], *rows["own"]):
                    if row["observationID"] not in self._given_back:
                        self._given_back.add(row["observationID"])
                        yield row
            return
        first_entry, first_medium = files[0]
        _, last_medium = files[-1]
        event_id = _id(f"{event} {first_entry.file}")
        # Each name's rows in the file that has its strongest, which stand for the event.
        best: dict[str, list[Row]] = {}
        doubts: list[Row] = []
        for (entry, medium), rows in zip(files, kept, strict=True):
            by_name: dict[str, list[Row]] = {}
            for at, (said, source) in enumerate(entry.observed(), 1):
                row = self._observed(entry, said, source)
                if source is not Source.MODEL or said.name == EMPTY_LABEL:
                    by_name.setdefault(said.name, []).append(row)
                elif species := entry.model_records.get(said.name):
                    record = self._observed(entry, said._replace(name=species), source)
                    by_name.setdefault(species, []).append(record)
                else:
                    doubts.append(unverified(row))
                if not rows.get("own"):
                    yield row | {
                        "observationID": f"{medium['mediaID']}_{at}",
                        "mediaID": medium["mediaID"],
                        "eventID": event_id,
                        "eventStart": medium["timestamp"],
                        "eventEnd": medium["timestamp"],
                        "observationLevel": "media",
                        **bounds(entry.boxes_of(said.name)),
                    }
            for name, own in by_name.items():
                best[name] = _fuller(best.get(name, own), own)
            yield from (row | {"eventID": event_id} for row in rows.get("own", ()))
        if doubts and best.keys() <= {EMPTY_LABEL}:
            best = {UNVERIFIED_LABEL: doubts[:1]}
        if len(best) > 1:
            best.pop(EMPTY_LABEL, None)
        for at, row in enumerate(chain.from_iterable(best.values()), 1):
            yield row | {
                "observationID": f"{event_id}_{at}",
                "eventID": event_id,
                "eventStart": first_medium["timestamp"],
                "eventEnd": last_medium["timestamp"],
                "observationLevel": "event",
            }

    def _observed(self, entry: Entry, said: Observation, source: Source) -> Row:
        name, kind = said.name, subject(said.name)
        row: Row = {"observationType": _TYPES.get(kind, kind.value)}
        if kind is Subject.UNKNOWN and name not in entry.species:
            doubt = "unknown" if entry.problem else "unclassified"
            return {"observationType": doubt, "classificationMethod": "machine"}
        if kind is Subject.PERSON:
            row["scientificName"] = "Homo sapiens"
            self.common_names["Homo sapiens"] = "human"
        elif kind is Subject.ANIMAL and name != kind:
            scientific = self.package.taxa.get(name) or self.package.known(name)
            row["scientificName"] = scientific or name
            self.common_names.setdefault(row["scientificName"], name)
            if not scientific:
                self.unnamed.add(name)
        elif kind is Subject.SET_UP:
            row["cameraSetupType"] = "calibration" if "calibration" in name else "setup"
        if said.count:
            row["count"] = said.count
        if source is Source.EVENT:
            return row | {"classificationMethod": "human", "observationTags": FROM_EVENT_TAG}
        if source is Source.PERSON:
            row |= cells_of(said.details, name_to_tag(name, row))
            return row | {"classificationMethod": "human", "classifiedBy": said.observer}
        if name in entry.species and entry.label_score is not None:
            row["classificationProbability"] = round(min(entry.label_score, 1), 3)
        return row | {
            "classificationMethod": "machine",
            "classifiedBy": f"{SOURCE_TITLE} {__version__}",
        }


def _is_apart(entry: Entry) -> bool:
    """Whether its imported package had files' observations in a table of their own."""
    return bool(entry.rows and entry.rows.get("apart"))


def _kept(entry: Entry, medium: Row) -> Mapping[str, Any]:
    """The rows imported for a file, if they still hold: its labels and its time are unchanged."""
    rows = entry.rows
    if not rows or not (rows["own"] or rows["event"]):
        return {}
    if entry.clock_corrected and dates.moment(rows["media"]["timestamp"]) != dates.moment(
        medium["timestamp"]
    ):
        return {}
    labels = (entry.species or {EMPTY_LABEL: None}) if entry.by_person else {}
    details = details_key(entry.observations)
    return rows if rows["labels"] == labels and rows.get("details", []) == details else {}


def _fuller(earlier: list[Row], later: list[Row]) -> list[Row]:
    """Two files' rows for a name. Individuals that came one after the other are all kept."""
    fuller, other = sorted((earlier, later), key=weight, reverse=True)
    named = {row.get("individualID") for row in fuller}
    if not all(named):
        return fuller
    return fuller + [row for row in other if row.get("individualID", "") not in {"", *named}]


def _id(text: str) -> str:
    return xxhash.xxh3_64_hexdigest(text.encode())


def _descriptor(
    package: Package, deployments: Sequence[Row], observer: _Observer
) -> dict[str, Any]:
    given = package.metadata
    tables = [
        {
            "name": name,
            "path": f"{name}.csv",
            "profile": "tabular-data-resource",
            "format": "csv",
            "mediatype": "text/csv",
            "encoding": "utf-8",
            "schema": f"{_HOME}/{columns}-table-schema.json",
        }
        for name, columns in _TABLES.items()
        if name in FIELDS or observer.has_file_observations
    ]
    inline = [
        each for each in given.get("resources", ()) if "data" in each and each["name"] not in FIELDS
    ]
    longitudes = [row["longitude"] for row in deployments]
    latitudes = [row["latitude"] for row in deployments]
    west, east = min(longitudes), max(longitudes)
    south, north = min(latitudes), max(latitudes)
    ring = [[west, south], [east, south], [east, north], [west, north], [west, south]]
    is_point = (west, south) == (east, north)
    taxa = {each["scientificName"]: each for each in given.get("taxonomic", ())}
    for name, common in observer.common_names.items():  # camtrapR opens no package without them.
        taxon = taxa.setdefault(name, {"scientificName": name})
        taxa[name] = {**taxon, "vernacularNames": taxon.get("vernacularNames") or {"eng": common}}
    sources = [each for each in given.get("sources", ()) if each.get("title") != SOURCE_TITLE]
    project = {
        "captureMethod": ["activityDetection"],
        "individualAnimals": False,
    }
    levels = given["project"].get("observationLevel", [])
    if set(levels) != observer.levels:
        levels = sorted(observer.levels) or ["event"]
    facts: dict[str, Any] = {"observationLevel": levels}
    if observer.has_individuals:
        facts["individualAnimals"] = True
    descriptor = given | {
        # Data that came with an imported package might give a hidden station away.
        "resources": tables if package.coarsened else tables + inline,
        "profile": f"{_HOME}/camtrap-dp-profile.json",
        "created": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "sources": [*sources, {"title": SOURCE_TITLE, "version": __version__}],
        "project": project | given["project"] | facts,
        "spatial": {
            "type": "Point" if is_point else "Polygon",
            "coordinates": ring[0] if is_point else [ring],
        },
        "temporal": {
            "start": min(row["deploymentStart"] for row in deployments)[:10],
            "end": max(row["deploymentEnd"] for row in deployments)[:10],
        },
        "taxonomic": [taxa[name] for name in sorted(taxa)],
    }
    if package.coarsened:
        descriptor["coordinatePrecision"] = max(package.coarsened.values())
    return descriptor
