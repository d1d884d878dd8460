"""Time `answers` on a made-up season of 40 stations and 30 species, in which no file is empty.

python -m benchmarks.answers_speed SCRATCH [FILES]

A person has labelled half of the events, and the model's guesses count from a score of 0.5.
"""

import sys
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from benchmarks.timing import measure
from wildsift.catalog import files, models, settings
from wildsift.catalog.database import open_catalog
from wildsift.catalog.exports import IMPORTED_MODEL
from wildsift.intake.grouping import Layout, regroup
from wildsift.project import import_deployments

STATIONS, DAYS, BURST = 40, 150, 3
SPECIES = ["person", "roe deer", "red fox", "lynx", *(f"kind {n}" for n in range(26))]
FIRST_DAY = datetime(2024, 3, 1)

_GUESSES_AND_LABELS = """
INSERT INTO frames SELECT id, id, 0, 0 FROM files;
INSERT INTO predictions (model_id, frame_id, verdict, occupied_score, label, label_score)
SELECT {model}, id, 'occupied', 0.9, head_hash, 0.4 + burst % 6 / 10.0 FROM files;
INSERT INTO labels (content_hash, name, origin)
SELECT content_hash, head_hash, 'sheet' FROM files WHERE burst % 2;
"""


def made_up_files(count: int) -> Iterator[tuple[str, str, str, str]]:
    """Each one's path, species, hash and time."""
    random = np.random.default_rng(0)
    shape = STATIONS, len(SPECIES)
    weights = (random.random(shape) < 0.7) * random.gamma(1, 1, shape) / np.arange(1, shape[1] + 1)
    peaks = random.uniform(0, 24, (len(SPECIES), 2))
    counts = random.multinomial(count // BURST, weights.ravel() / weights.sum()).reshape(shape)
    for (station, kind), events in np.ndenumerate(counts):
        hours = random.normal(random.choice(peaks[kind], events), 2) % 24
        days = random.integers(station % 10 + 1, DAYS, events)
        for event, hour in enumerate((24 * days + hours).tolist()):
            for frame in range(BURST):
                time = FIRST_DAY + timedelta(seconds=round(3600 * hour) + frame)
                path = f"S{station:02}/IMG_{kind:02}{event:05}{frame}.JPG"
                yield path, SPECIES[kind], path, time.isoformat()


def write_sheet(path: Path) -> Path:
    random = np.random.default_rng(1)
    lines = ["station,start,end,latitude,longitude,time zone,habitat,elevation"]
    for station in range(STATIONS):
        start, end = (FIRST_DAY.date() + timedelta(days) for days in (station % 10, DAYS))
        latitude = 45.4 + station // 8 / 50 + random.normal(0, 0.003)
        longitude = 14.6 + station % 8 / 35 + random.normal(0, 0.004)
        habitat = random.choice(["beech", "fir", "meadow"])
        place = f"{latitude},{longitude},Europe/Zagreb,{habitat},{random.integers(400, 1400)}"
        lines.append(f"S{station:02},{start},{end},{place}")
    path.write_text("\n".join(lines))
    return path


def main(scratch: str, count: str = "300000") -> None:
    project = Path(scratch, "project")
    Path(scratch).mkdir(parents=True)
    with open_catalog(project, job=True) as catalog, catalog:
        files.set_root(catalog, Path(scratch).resolve())
        catalog.executemany(
            """INSERT INTO files (path, head_hash, content_hash, camera_time, is_video, size_bytes,
                   modified_ns) VALUES (?, ?, ?, ?, 0, 1, 0)""",
            made_up_files(int(count)),
        )
        regroup(catalog, "season", Layout())
        model = models.model_id(catalog, IMPORTED_MODEL, "")
        settings.RUN_MODEL.set(catalog, model)
        settings.FIND.set(catalog, ["lynx"])
        catalog.executescript(_GUESSES_AND_LABELS.format(model=model))
    import_deployments(write_sheet(Path(scratch, "deployments.csv")), project)
    command = "answers", "--records", "0.5", "--project", project
    timing = measure([sys.executable, "-m", "wildsift", *command])
    print(
        f"{timing.cpu_seconds:.1f} s of processor time, {timing.wall_seconds:.1f} s in all,"
        f" {timing.peak_bytes / 1e6:.0f} MB"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
