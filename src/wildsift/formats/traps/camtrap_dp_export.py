"""Write a Camtrap DP 1.0.2 package."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from wildsift import __version__
from wildsift.atomic import scratch_folder
from wildsift.errors import FormatError
from wildsift.formats.tables import FORMULA
from wildsift.formats.traps.camtrap_dp import (
    FIELDS,
    FILE_OBSERVATIONS,
    PACKAGE_FILE,
    SOURCE_TITLE,
)
from wildsift.formats.traps.camtrap_dp_deployments import Row
from wildsift.formats.traps.camtrap_dp_package import Package
from wildsift.formats.traps.camtrap_dp_rows import RowMaker
from wildsift.formats.traps.entry import (
    Entry,
)

_HOME = "https://raw.githubusercontent.com/tdwg/camtrap-dp/1.0.2"
_TABLES = {name: name for name in FIELDS} | {FILE_OBSERVATIONS: "observations"}
"""Each table that is written, and the standard's table whose columns it has."""
_FILES = (PACKAGE_FILE, *(f"{table}.csv" for table in _TABLES))
_NUMBER = re.compile(r"[+-][\d.]+")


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
    deployments, maker = package.parts.rows, RowMaker(package)
    with scratch_folder(out) as scratch:
        with ExitStack() as stack:
            tables = {}
            for name, columns in _TABLES.items():
                path = Path(scratch, f"{name}.csv")
                stream = stack.enter_context(path.open("w", encoding="utf-8", newline=""))
                tables[name] = csv.DictWriter(stream, FIELDS[columns], extrasaction="ignore")
                tables[name].writeheader()
            tables["deployments"].writerows(map(_safe, deployments))
            for name, row in maker.rows(entries):
                tables[name].writerow(_safe(row))
        descriptor = _descriptor(package, deployments, maker)
        Path(scratch, PACKAGE_FILE).write_text(json.dumps(descriptor, indent=1), "utf-8")
        if not maker.has_file_observations:
            Path(scratch, f"{FILE_OBSERVATIONS}.csv").unlink()
        if out.exists():
            for name in _FILES:
                if Path(scratch, name).exists():
                    Path(scratch, name).replace(out / name)
                else:
                    (out / name).unlink(missing_ok=True)
        else:
            scratch.rename(out)
    return maker.unnamed


def _safe(row: Row) -> Row:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    for name, cell in row.items():
        if type(cell) is not str or cell[:1].isalnum():  # Most cells, so they are passed quickly.
            continue
        if FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
            row[name] = f"'{cell}"
    return row


def _descriptor(package: Package, deployments: Sequence[Row], maker: RowMaker) -> dict[str, Any]:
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
        if name in FIELDS or maker.has_file_observations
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
    for name, common in maker.common_names.items():  # camtrapR opens no package without them.
        taxon = taxa.setdefault(name, {"scientificName": name})
        taxa[name] = {**taxon, "vernacularNames": taxon.get("vernacularNames") or {"eng": common}}
    sources = [each for each in given.get("sources", ()) if each.get("title") != SOURCE_TITLE]
    project = {
        "captureMethod": ["activityDetection"],
        "individualAnimals": False,
    }
    levels = given["project"].get("observationLevel", [])
    if set(levels) != maker.levels:
        levels = sorted(maker.levels) or ["event"]
    facts: dict[str, Any] = {"observationLevel": levels}
    if maker.has_individuals:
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
