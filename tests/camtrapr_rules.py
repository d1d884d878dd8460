"""What camtrapR 3 makes of a Camtrap DP, by the rules of `readcamtrapDP` and `cameraOperation`."""

import json
from collections import defaultdict
from datetime import datetime, timedelta
from itertools import pairwise

from tests.trap_cards import rows

HOUR = timedelta(hours=1)


def read_package(folder):
    """Each station's hours of work, and the record table, on the package's own clock.

    A station is a `locationID`. It works from its first start to its last end, except between one
    deployment's end and the next one's start, in order of start, where that is a day or more.
    Every row of observations is a record, whatever its level.
    """
    taxa = json.loads((folder / "datapackage.json").read_text("utf-8"))["taxonomic"]
    common_names = {each["scientificName"]: each["vernacularNames"]["eng"] for each in taxa}
    deployments = rows(folder / "deployments.csv")
    periods = defaultdict(list)
    for row in deployments:
        periods[row["locationID"]].append(
            (_time(row["deploymentStart"]), _time(row["deploymentEnd"]))
        )
    hours = {}
    for station, own in periods.items():
        own.sort(key=lambda period: period[0])
        hours[station] = _hours(own[0][0], max(end for _, end in own))
        for (_, end), (start, _) in pairwise(own):
            if start - end >= 24 * HOUR:
                hours[station] -= _hours(end, start)
    stations = {row["deploymentID"]: row["locationID"] for row in deployments}
    assert len(stations) == len(deployments)
    records = [
        (
            stations[row["deploymentID"]],
            common_names[row["scientificName"]],
            _time(row["eventStart"]),
        )
        for row in rows(folder / "observations.csv")
        if row["observationType"] == "animal"
    ]
    return hours, sorted(records)


def _time(text):
    return datetime.fromisoformat(text).replace(tzinfo=None)


def _hours(start, end):
    return {start + n * HOUR for n in range((end - start) // HOUR)}
