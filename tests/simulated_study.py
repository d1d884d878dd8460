"""A camera-trap study whose truth is known, with the folders and the sheet that it leaves."""

import csv
import json
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import numpy as np
from PIL import ExifTags, Image

from wildsift import project as ws
from wildsift.catalog import settings
from wildsift.catalog.database import open_catalog
from wildsift.intake.ingest import ingested

HOUR = timedelta(hours=1)
FIRST_DAY = datetime(2024, 4, 1, 12)
SPECIES = "fox", "lynx", "badger"
TRIPS = "muddy", "with students", "late", "hot", "short", "last"

# Where a visit's photo is put.
LAYOUTS = {
    "visits": "{station}/{side}/visit{number}/DCIM/100MEDIA",
    "visits first": "check {number}/{station}/{side}",
    "dated": "{station}/{side}/{fetched:%Y-%m-%d}",
    "named trips": "{station}/{side}/{trip}",
    "one folder": "{station}/{side}/DCIM/10{number}MEDIA",
    "species": "{station}/{side}/{species}",
    "hardware": "{hardware}/{fetched:%Y%m%d}",
    "joined names": "{station}{side}_{fetched:%Y-%m-%d}",
}


def save_photo(path, taken_at, serial=None, seed=0):
    exif = Image.Exif()
    if taken_at:
        tags = exif.get_ifd(ExifTags.IFD.Exif)
        tags[ExifTags.Base.DateTimeOriginal] = f"{taken_at:%Y:%m:%d %H:%M:%S}"
        if serial:
            tags[ExifTags.Base.BodySerialNumber] = serial
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = np.random.default_rng(seed).integers(0, 255, (16, 16, 3), np.uint8)
    Image.fromarray(pixels).save(path, exif=exif)


def judge(folder, project, species_of):
    """List a folder as `run` does, with imported results in place of a network's."""
    with ingested(folder, project) as catalog:
        paths = [row[0] for row in catalog.execute("SELECT path FROM originals")]
    names = sorted({species_of(path) for path in paths})
    box = {"category": "1", "conf": 0.9, "bbox": [0, 0, 1, 1]}
    images = [
        {
            "file": p,
            "detections": [box | {"classifications": [[str(names.index(species_of(p))), 1]]}],
        }
        for p in paths
    ]
    results = {"images": images, "classification_categories": dict(enumerate(names))}
    (project / "md.json").write_text(json.dumps(results))
    ws.import_results(project / "md.json", project)
    with open_catalog(project) as catalog, catalog:  # these guesses are the truth
        settings.ANSWER_RULES.set(catalog, settings.ANSWER_RULES.get(catalog) | {"records": 0.5})


@dataclass
class Visit:
    """One camera from one visit to the next. `error` is how far its clock was ahead."""

    station: str
    side: str
    hardware: str
    number: int
    start: datetime
    end: datetime
    error: timedelta = timedelta()
    outage: tuple[datetime, datetime] | None = None
    sightings: list[tuple[datetime, str]] = field(default_factory=list)
    first_photo: str | None = None

    def hours(self):
        hours = {self.start + n * HOUR for n in range((self.end - self.start) // HOUR)}
        return {h for h in hours if not (self.outage and self.outage[0] <= h < self.outage[1])}


class SimulatedStudy:
    """Cameras are fetched at noon. `posts` has the hardware at each station and side."""

    def __init__(self, cards, layout, seed, serials=True, zone="+01:00"):
        self.cards, self.layout, self.serials, self.zone = cards, layout, serials, zone
        self.random = np.random.default_rng(seed)
        self.posts = {
            ("S01", "A"): "K1",
            ("S01", "B"): "K2",
            ("S02", "A"): "K3",
            ("S03", "A"): "K4",
        }
        self.visits, self.today, self.rounds, self.photo_count = [], FIRST_DAY, 0, 0
        self.spare = 4
        self.folder_names = {}

    def replace_camera(self, post):
        self.spare += 1
        self.posts[post] = f"K{self.spare}"

    def swap_cameras(self, post, other):
        self.posts[post], self.posts[other] = self.posts[other], self.posts[post]

    def move_camera(self, post):
        self.spare += 1
        self.posts[f"S{self.spare:02}", "A"] = self.posts.pop(post)

    def work(self, days, errors=(), outages=()):
        """Let the cameras run until the next visit. S03 never sees anything."""
        self.rounds += 1
        start, self.today = self.today, self.today + timedelta(days)
        for at, ((station, side), hardware) in enumerate(sorted(self.posts.items())):
            visit = Visit(station, side, hardware, self.rounds, start, self.today)
            visit.error = dict(errors).get(at, timedelta())
            if at in outages:
                first = start.replace(hour=0) + timedelta(int(self.random.integers(1, days - 3)))
                visit.outage = first, first + timedelta(int(self.random.integers(1, 4)))
            self.visits.append(visit)
            if station != "S03":
                self._photograph(visit)

    def _photograph(self, visit):
        hours = sorted(visit.hours())
        chosen = [hours[at] for at in self.random.choice(len(hours), 3, replace=False)]
        if visit.side == "B":  # It also sees an animal that its partner saw.
            chosen += [
                t.replace(minute=0)
                for t, _ in self.visits[-2].sightings
                if t.replace(minute=0) in hours
            ][:1]
        for number, hour in enumerate(sorted(set(chosen)), 1):
            time = hour + timedelta(minutes=10 if visit.side == "A" else 20)
            species = SPECIES[hour.hour % len(SPECIES)]
            visit.sightings.append((time, species))
            folder = LAYOUTS[self.layout].format(
                **vars(visit), fetched=visit.end, trip=TRIPS[visit.number - 1], species=species
            )
            top, slash, rest = folder.partition("/")
            self.photo_count += 1
            name = f"IMG_{visit.number}{number:03}_{species}.JPG"
            path = self.cards / f"{self.folder_names.get(top, top)}{slash}{rest}" / name
            save_photo(path, time + visit.error, self.serials and visit.hardware, self.photo_count)
            visit.first_photo = visit.first_photo or name

    def rename(self, folder, name):
        folder.rename(folder.with_name(name))
        first = next((k for k, now in self.folder_names.items() if now == folder.name), folder.name)
        self.folder_names[first] = name

    def write_sheet(self, path, by_photo=False):
        """With the folders' first names, as a sheet that nobody brought up to date has them."""
        rows = []
        for visit in self.visits:
            cameras = {"hardware": visit.hardware, "joined names": visit.station + visit.side}
            row = {
                "Station": visit.station,
                "Camera": cameras.get(self.layout, visit.side),
                "Latitude": 45 + int(visit.station[1:]) / 100,
                "Longitude": 14.5,
                "Setup_date": f"{visit.start:%d.%m.%Y}",
                "Retrieval_date": f"{visit.end:%d.%m.%Y}",
                "Time zone": self.zone,
                "Habitat": f"wood {visit.station}",
            }
            if visit.outage:
                row["Problem1_from"] = f"{visit.outage[0]:%d.%m.%Y}"
                row["Problem1_to"] = f"{visit.outage[1] - HOUR:%d.%m.%Y}"
            if visit.error and by_photo and visit.sightings:
                row |= {"Photo": visit.first_photo, "True time": visit.sightings[0][0]}
            elif visit.error:
                row["Clock shift"] = f"{-visit.error // HOUR:+}h"
            rows.append(row)
        with path.open("w", newline="") as stream:
            writer = csv.DictWriter(stream, list(dict.fromkeys(k for row in rows for k in row)))
            writer.writeheader()
            writer.writerows(rows)
        return path

    def hours(self):
        """By station, the hours in which any camera worked."""
        hours = defaultdict(set)
        for visit in self.visits:
            hours[visit.station] |= visit.hours()
        return dict(hours)

    def camera_days(self):
        days = defaultdict(float)
        for visit in self.visits:
            days[visit.station] += len(visit.hours()) / 24
        return dict(days)

    def sightings(self):
        return sorted((v.station, name, time) for v in self.visits for time, name in v.sightings)

    def events(self):
        """Sightings of one hour are ten minutes apart, and any others fifty or more."""
        first = {}
        for station, species, time in self.sightings():
            first.setdefault((station, species, time.replace(minute=0)), time)
        return sorted((station, species, time) for (station, species, _), time in first.items())

    def history(self, species, occasion_count):
        def week(time):
            return (time.date() - FIRST_DAY.date()).days // 7

        seen = {(at, week(time)) for at, name, time in self.sightings() if name == species}
        return {
            station: [
                1 if (station, n) in seen else 0 if list(map(week, hours)).count(n) >= 24 else None
                for n in range(occasion_count)
            ]
            for station, hours in self.hours().items()
        }


def species_in_name(path):
    return path.rpartition("_")[2].removesuffix(".JPG")
