"""Reproduce published occupancy and overlap through the command line.

python -m benchmarks.published_ecology REFERENCE SCRATCH

REFERENCE has the data sets `weta` of the R package wiqid and `kerinci` of overlap, as CSV files
with the columns site,occasion1..occasion5,browsed and zone,species,time_of_day.
"""

import csv
import sys
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.timing import measure

FIRST_DAY = datetime(2024, 3, 1)
RECORD_COLUMNS = "Station,Species,DateTimeOriginal,FileName"


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def answers(folder: Path, records: list[str], deployments: list[str]) -> Path:
    """Import both sheets into a new project, and ask with no options."""
    folder.mkdir(parents=True)
    (folder / "records.csv").write_text("\n".join([RECORD_COLUMNS, *records]))
    (folder / "cameras.csv").write_text("\n".join(deployments))
    for command in (
        ["import", "labels", folder / "records.csv"],
        ["import", "deployments", folder / "cameras.csv"],
        ["answers"],
    ):
        measure([sys.executable, "-m", "wildsift", *command, "--project", folder / "project"])
    return folder / "project/answers"


def weta(reference: Path, scratch: Path) -> None:
    """An occasion is a week, and one that is missing is an outage."""
    problems = ",".join(f"Problem{n}_from,Problem{n}_to" for n in (1, 2, 3))
    records, deployments = [], [f"station,start,end,browsed,{problems}"]
    for row in rows(reference / "weta.csv"):
        station, outages = f"site{row['site']}", []
        for week in range(5):
            cell, start = row[f"occasion{week + 1}"], FIRST_DAY + timedelta(weeks=week)
            if cell == "1":
                records.append(f"{station},weta,{start + timedelta(3.9)},{week}.jpg")
            elif cell == "NA":
                outages.append(f"{start.date()},{(start + timedelta(6)).date()}")
        deployments.append(",".join([station, "2024-03-01,2024-04-05", row["browsed"], *outages]))
    tables = answers(scratch / "weta", records, deployments)
    print((tables / "occupancy_models.csv").read_text("utf-8"))


def kerinci(reference: Path, scratch: Path) -> None:
    """Each of zone 2's records has a day to itself."""
    zone = [row for row in rows(reference / "kerinci.csv") if row["zone"] == "2"]
    records = []
    for number, row in enumerate(zone):
        time = FIRST_DAY + timedelta(2 * number, round(86_400 * float(row["time_of_day"])))
        records.append(f"zone2,{row['species']},{time},{number}.jpg")
    tables = answers(
        scratch / "kerinci", records, ["station,start,end", "zone2,2024-02-01,2026-12-01"]
    )
    for row in rows(tables / "overlap.csv"):
        if {row["species_a"], row["species_b"]} == {"tiger", "macaque"}:
            print(*row.values())


if __name__ == "__main__":
    for study in weta, kerinci:
        study(*map(Path, sys.argv[1:]))
