"""Time every export of a made-up season: 100 cameras, bursts of three, a third occupied.

    python -m benchmarks.field_exports SCRATCH [FILES]

The media do not exist, so `folders` is timed as a preview, which does all but the copying.
"""

import random
import sys
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.timing import measure
from wildsift.catalog import files, models, placements, predictions, settings
from wildsift.catalog.database import open_catalog
from wildsift.formats.traps.stations import Placement

CAMERAS = 100
EXPORTS = {
    "csv": ["out.csv"],
    "xlsx": ["out.xlsx"],
    "megadetector": ["md.json"],
    "coco-ct": ["coco.json"],
    "camtrapr": ["records.csv"],
    "camtrap-dp": ["package", "--contributor", "Benchmark", "--sampling-design", "targeted"],
    "folders": ["sorted", "--preview"],
}


def make_project(project: Path, card: Path, count: int) -> None:
    rng, start = random.Random(0), datetime(2024, 3, 1)
    with open_catalog(project, job=True) as catalog, catalog:
        files.set_root(catalog, card)
        model = models.model_id(catalog, "benchmark", "1")
        settings.RUN_MODEL.set(catalog, model)
        settings.BOX_MODEL.set(catalog, model)
        rows, stays = [], []
        for key in range(1, count + 1):
            number, shot = divmod(key - 1, count // CAMERAS)
            camera = f"site {number // 2:02}/camera {number:03}"
            if shot == 0:
                deployment = files.set_deployment(catalog, camera, camera[:7], camera, None)
                where = camera[:7], "2024-03-01", "2024-07-01", "+01:00", 45 + number / 99, 15.0
                rows.append(Placement(camera, camera, *where))
                stays.append(placements.Stay(camera, camera, camera[:7], number, [camera]))
                placements.replace(catalog, rows)
                placements.set_stays(catalog, stays)
            time = (start + timedelta(hours=2 * (shot // 3), seconds=shot % 3)).isoformat()
            if shot % 3 == 0:
                event, species = f"{camera} {time}", f"species {rng.randrange(20)}"
                verdict = rng.choice(["occupied"] * 2 + ["unsure"] + ["empty"] * 3)
            catalog.execute(
                """INSERT INTO files (id, path, is_video, size_bytes, modified_ns, head_hash,
                       content_hash, width_px, height_px, camera_time, captured_at, deployment_id,
                       event, stay_id, burst)
                   VALUES (?1, ?2, 0, 1, 0, ?3, ?3, 2048, 1536, ?4, ?4, ?5, ?6, ?7, 0)""",
                (
                    key,
                    f"{camera}/DCIM/100RECNX/IMG_{shot:04}.JPG",
                    f"{key:032x}",
                    time,
                    deployment,
                    event,
                    number,
                ),
            )
            frame, label = (
                predictions.frame_id(catalog, key),
                species if verdict != "empty" else verdict,
            )
            catalog.execute(
                "INSERT INTO predictions VALUES (?, ?, ?, 'a reason', ?, ?, ?, ?, 0, 0, 0, NULL)",
                (model, frame, verdict, rng.random(), rng.random(), label, rng.random()),
            )
            for _ in range(rng.randint(1, 3) * (verdict == "occupied")):
                catalog.execute(
                    "INSERT INTO boxes VALUES (NULL, ?, ?, 'animal', ?, ?, ?, 1500, 1200)",
                    (model, frame, rng.random(), 1000 * rng.random(), 1000 * rng.random()),
                )
            if key % 10 == 0:
                query = "INSERT INTO labels (content_hash, name, origin) VALUES (?, ?, '')"
                catalog.execute(query, (f"{key:032x}", label))


def main(scratch: str, count: str = "300000") -> None:
    project, card = Path(scratch, "project"), Path(scratch, "card").resolve()
    if not project.exists():
        card.mkdir(parents=True)
        make_project(project, card, int(count))
    for name, (out, *options) in EXPORTS.items():
        command = ["export", "--format", name, "--out", Path(scratch, out), "--project", project]
        timing = measure([sys.executable, "-m", "wildsift", *command, *options])
        print(
            f"{name:13} {timing.wall_seconds:5.1f} s {timing.peak_bytes / 1e6:5.0f} MB", flush=True
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
