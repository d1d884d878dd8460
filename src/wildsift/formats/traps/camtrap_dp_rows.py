"""The rows of Camtrap DP's tables of media and observations."""

import mimetypes
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby
from typing import Any

import xxhash

from wildsift import __version__
from wildsift.formats.traps import dates
from wildsift.formats.traps.camtrap_dp import (
    FILE_OBSERVATIONS,
    SOURCE_TITLE,
    details_key,
)
from wildsift.formats.traps.camtrap_dp_deployments import Row
from wildsift.formats.traps.camtrap_dp_details import FROM_EVENT_TAG, cells_of, name_to_tag
from wildsift.formats.traps.camtrap_dp_package import Package
from wildsift.formats.traps.entry import (
    UNVERIFIED_LABEL,
    Entry,
    ExportedBox,
    Source,
)
from wildsift.names import Subject, subject
from wildsift.records import EMPTY_LABEL, Observation

_CLOCK_TIME_LENGTH = len("2024-03-31T12:00:00")
_TYPES = {Subject.PERSON: "human", Subject.EMPTY: "blank", Subject.SET_UP: "unknown"}
_FORBIDDEN_IN_PATH = re.compile(r"^[./~=+@\s-]|\.(?=\.)|%(?=[0-9A-Fa-f]{2})|\n")


class RowMaker:
    """Makes the rows of media and observations, event by event, and notes what they hold."""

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
                    doubts.append(_unverified(row))
                if not rows.get("own"):
                    yield row | {
                        "observationID": f"{medium['mediaID']}_{at}",
                        "mediaID": medium["mediaID"],
                        "eventID": event_id,
                        "eventStart": medium["timestamp"],
                        "eventEnd": medium["timestamp"],
                        "observationLevel": "media",
                        **_bounds(entry.boxes_of(said.name)),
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
    fuller, other = sorted((earlier, later), key=_weight, reverse=True)
    named = {row.get("individualID") for row in fuller}
    if not all(named):
        return fuller
    return fuller + [row for row in other if row.get("individualID", "") not in {"", *named}]


def _id(text: str) -> str:
    return xxhash.xxh3_64_hexdigest(text.encode())


def _unverified(guess: Row) -> Row:
    """Other tools count an event's rows as facts, so a guess is left to its files' rows."""
    kind = "unknown" if guess["observationType"] == "unknown" else "unclassified"
    return {"observationType": kind, "classificationMethod": "machine"}


def _bounds(boxes: Sequence[ExportedBox]) -> Row:
    """The standard gives an observation one box, around all its individuals."""
    if not boxes:
        return {}
    left, top = max(min(box.x for box in boxes), 0), max(min(box.y for box in boxes), 0)
    right = min(max(box.x + box.width for box in boxes), 1)
    bottom = min(max(box.y + box.height for box in boxes), 1)
    width, height = round(right - left, 4), round(bottom - top, 4)
    if min(width, height) <= 0:  # which the standard refuses
        return {}
    return {"bboxX": left, "bboxY": top, "bboxWidth": width, "bboxHeight": height}


def _weight(rows: Sequence[Row]) -> tuple[bool, bool, int, int, float]:
    """Of one file's rows for a name: a person's outrank a model's, then the count, then detail."""
    first = rows[0]
    by_person = first["classificationMethod"] == "human"
    is_own = first.get("observationTags") != FROM_EVENT_TAG
    count = sum(row.get("count", 0) for row in rows)
    detail = sum(map(len, rows)) if by_person else 0
    return by_person, is_own, count, detail, first.get("classificationProbability", 0)
