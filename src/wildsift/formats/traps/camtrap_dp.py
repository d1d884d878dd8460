"""Read a Camtrap DP 1.0 package, keeping its rows so that an export can give them back."""

import json
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from os.path import isfile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from wildsift.errors import FormatError
from wildsift.formats.label_columns import unread_note
from wildsift.formats.tables import Table, read_table
from wildsift.formats.traps import dates
from wildsift.formats.traps.camtrap_dp_details import FROM_EVENT_TAG, details_of_row, tagged_name
from wildsift.formats.traps.collection import Collection, Medium, left_out, require_cells
from wildsift.formats.traps.deployments import read_deployments
from wildsift.names import class_name
from wildsift.records import EMPTY_LABEL, NO_DETAILS, Observation

PACKAGE_FILE = "datapackage.json"
SOURCE_TITLE = "wildsift"
FILE_OBSERVATIONS = "media-observations"
"""A table of wildsift's own, with the observations of single files. Other tools pass it over."""
FIELDS = {
    name: text.split()
    for name, text in {
        "deployments": """deploymentID locationID locationName latitude longitude
            coordinateUncertainty deploymentStart deploymentEnd setupBy cameraID cameraModel
            cameraDelay cameraHeight cameraDepth cameraTilt cameraHeading detectionDistance
            timestampIssues baitUse featureType habitat deploymentGroups deploymentTags
            deploymentComments""",
        "media": """mediaID deploymentID captureMethod timestamp filePath filePublic fileName
            fileMediatype exifData favorite mediaComments""",
        "observations": """observationID deploymentID mediaID eventID eventStart eventEnd
            observationLevel observationType cameraSetupType scientificName count lifeStage sex
            behavior individualID individualPositionRadius individualPositionAngle individualSpeed
            bboxX bboxY bboxWidth bboxHeight classificationMethod classifiedBy
            classificationTimestamp classificationProbability observationTags
            observationComments""",
    }.items()
}

_REQUIRED = {
    "deployments": ("deploymentID",),
    "media": ("mediaID", "deploymentID", "timestamp", "filePath"),
    "observations": ("observationID", "deploymentID", "observationLevel", "observationType"),
}
_KEYWORDS = ("observationLevel", "observationType", "classificationMethod")
_LABELS = {"blank": EMPTY_LABEL, "human": "human", "vehicle": "vehicle", "unknown": "unknown"}

MAX_OVERLAPPING_EVENTS = 16

Row = dict[str, str]
Event = tuple[datetime, datetime, list[Row]]


def read(package: dict[str, Any], path: Path) -> Collection:
    """A file takes what people observed in it, or else what they observed in its event."""
    _check_version(package, path)
    tables = {name: _table(package, path, name) for name in FIELDS}
    placements = [
        replace(placement, details=row)
        for placement, row in zip(
            read_deployments(tables["deployments"].path), _rows(tables["deployments"]), strict=True
        )
    ]
    clocks = {
        each.name: dates.clock_offset(each.time_zone, each.starts_at)
        for each in placements
        if each.time_zone and each.starts_at
    }
    own, events = _observations(tables["observations"])
    is_kept_apart = any(each.get("name") == FILE_OBSERVATIONS for each in package["resources"])
    if is_kept_apart:
        own |= _observations(_table(package, path, "observations", FILE_OBSERVATIONS))[0]
    collection = Collection("Camtrap DP", [], placements, package=package)
    sources = package.get("sources") or ()
    collection.is_from_wildsift = any(each.get("title") == SOURCE_TITLE for each in sources)
    skipped = Counter[str]()
    met: set[int] = set()
    (times,) = dates.moments(tables["media"], "timestamp")
    for row, time in zip(_rows(tables["media"]), times, strict=True):
        if time is None or time.tzinfo is None:
            raise tables["media"].fault(len(collection.media), "timestamp", "needs a UTC offset")
        deployment = row.get("deploymentID", "")
        link = row.get("filePath", "")
        file = f"{deployment}/{row.get('fileName') or row.get('mediaID')}"
        local = time.astimezone(clocks.get(deployment, time.tzinfo)).replace(tzinfo=None)
        medium = Medium(file if "://" in link else unquote(link), deployment, local)
        observations = own.get(row.get("mediaID", ""), [])
        shared = _of_event(events.get(deployment, []), time)
        for each in observations:
            _label(medium, each, collection.taxa, skipped)
        # A model's boxes on a file must not hide a person's word on its event. In wildsift's own
        # packages, though, the event's row only sums up those of its files.
        if not (observations if collection.is_from_wildsift else medium.observations):
            for each in shared:
                _label(medium, each, collection.taxa, skipped)
        met.update(map(id, observations + shared))
        medium.join_observers()
        if not (observations or shared):
            skipped["files have no observation"] += 1
        medium.rows = {
            "media": row,
            "own": observations,
            "apart": is_kept_apart,
            "event": shared,
            "labels": medium.labels,
            "details": details_key(medium.observations),
        }
        collection.media.append(medium)
    groups = [*own.values(), *(rows for each in events.values() for _, _, rows in each)]
    skipped["observations have no file among the media"] = sum(map(len, groups)) - len(met)
    uses = Counter(medium.file for medium in collection.media)
    for medium in collection.media:
        if uses[medium.file] > 1 and medium.rows:
            folder, _, name = medium.file.rpartition("/")
            medium.file = f"{folder}/{medium.rows['media'].get('mediaID')}/{name}"
    unread = [heading for table in tables.values() for heading in table.unread]
    return replace(collection, notes=left_out(skipped) + unread_note(unread))


def _check_version(package: Mapping[str, Any], path: Path) -> None:
    """Before 1.0, tables had other columns. The addresses of its schemas name the version."""
    addresses = [package.get("profile"), *(each.get("schema") for each in package["resources"])]
    for address in addresses:
        if old := re.search(r"camtrap-dp/v?(0\.\d+(\.\d+)?)/", str(address)):
            raise FormatError(
                f"{path} is Camtrap DP {old[1]}, and only 1.0 is read; export it again as 1.0 "
                "from the program that made it."
            )


def details_key(observations: Iterable[Observation]) -> list[str]:
    """A file's details in a form that is stored with its rows, to tell when they have changed."""
    noted = (each for each in observations if each.details != NO_DETAILS)
    return sorted({json.dumps([each.name, each.details]) for each in noted})


def _table(package: Mapping[str, Any], path: Path, name: str, resource: str = "") -> Table:
    """The table that has the columns of `name`, and is called that or else `resource`."""
    resource = resource or name
    given: Row = next((each for each in package["resources"] if each.get("name") == resource), {})
    file = path.parent / str(given.get("path", f"{resource}.csv"))
    exists = isfile(file)  # noqa: PTH113 - `is_file` raises for too long a name
    if not (exists and file.resolve().is_relative_to(path.parent.resolve())):
        raise FormatError(
            f"{path} has no table of {resource} in its own folder; download it whole."
        )
    table = read_table(file, dict.fromkeys(_REQUIRED[name], ()), dict.fromkeys(FIELDS[name], ()))
    id_column = FIELDS[name][0]
    require_cells(table, id_column, "give each row its own")
    return table


def _rows(table: Table) -> Iterator[Row]:
    for cells in zip(*table.columns.values(), strict=True):
        pairs = zip(table.columns, cells, strict=True)
        yield {name: cell for name, cell in pairs if cell not in ("", "NA", "NaN", "nan")}


def _observations(table: Table) -> tuple[dict[str, list[Row]], dict[str, list[Event]]]:
    """Each medium's own observations, and each deployment's events with theirs, in time order."""
    own, spans = defaultdict(list), defaultdict(list)
    starts, ends = dates.moments(table, "eventStart", "eventEnd")
    rows = zip(_rows(table), starts, ends, strict=True)
    counts = table.counts("count")
    for at, (row, start, end) in enumerate(rows):
        row |= {name: row[name].lower() for name in _KEYWORDS if name in row}
        row.pop("count", None)
        if counts[at]:  # pandas saves 1 as 1.0, which the standard refuses
            row["count"] = str(counts[at])
        if row.get("observationLevel") == "media":
            own[row.get("mediaID", "")].append(row)
        elif start and end and start.tzinfo and end.tzinfo:
            spans[row.get("deploymentID", ""), start, end].append(row)
        else:
            raise table.fault(at, "eventStart", "needs an end, and both a UTC offset")
    events = defaultdict(list)
    for (deployment, start, end), shared in sorted(spans.items(), key=lambda span: span[0]):
        events[deployment].append((start, end, shared))
    return own, events


def _of_event(events: list[Event], time: datetime) -> list[Row]:
    """The observations of the events under way at `time`, which may overlap a little."""
    after = bisect_right(events, time, key=lambda event: event[0])
    near = events[max(after - MAX_OVERLAPPING_EVENTS, 0) : after]
    return [row for _, end, rows in near if time <= end for row in rows]


def _label(medium: Medium, row: Row, taxa: dict[str, str], skipped: Counter[str]) -> None:
    kind = row.get("observationType", "unclassified")
    scientific = row.get("scientificName", "")
    if row.get("classificationMethod") == "machine":
        skipped["observations are a model's"] += 1
    elif FROM_EVENT_TAG in row.get("observationTags", ""):
        skipped["observations only repeat what was said of their event"] += 1
    elif kind == "unclassified":
        skipped["observations are unclassified"] += 1
    else:
        name = tagged_name(row) or _LABELS.get(kind) or class_name(scientific or kind)
        count, observer = int(row.get("count", 0)), row.get("classifiedBy", "")
        medium.add_label(name, count, details_of_row(row), observer)
        if scientific:
            taxa[name] = scientific
