"""Upgrade a format-1 project whose every file is labelled, then relabel, rename and undo it all.

python -m benchmarks.label_scale SCRATCH [FILES]

The project is made up, and has no drive.
"""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from benchmarks.timing import measure
from tests.fixtures.make import HERE
from tests.fixtures.released import restored
from wildsift.catalog.database import CATALOG_FILE
from wildsift.project import list_labels

_FILL = """
WITH RECURSIVE n(id) AS (SELECT 1001 UNION ALL SELECT id + 1 FROM n WHERE id < 1000 + {count})
INSERT INTO files (id, path, is_video, size_bytes, modified_ns, head_hash, content_hash, width_px,
    height_px, camera_time, captured_at, deployment_id, event, burst)
SELECT id, printf('made/IMG_%06d.JPG', id), 0, 1, 0, id, hex(randomblob(16)), 2048, 1536, taken,
    taken, (SELECT min(id) FROM deployments), 'made ' || taken, id / 3
FROM (SELECT id, strftime('%Y-%m-%dT%H:%M:%S', '2025-01-01', (id / 3 * 6) || ' minutes') AS taken
      FROM n);
INSERT INTO frames SELECT id, id, 0, 0 FROM files WHERE id > 1000;
INSERT INTO predictions (model_id, frame_id, verdict, occupied_score)
SELECT (SELECT value FROM settings WHERE name = 'run_model'), id, 'unsure', 0.5
FROM frames WHERE id > 1000;
INSERT INTO labels (content_hash, name, origin)
SELECT content_hash, 'kind ' || (burst % 20), 'sheet' FROM files WHERE id > 1000;
"""


def main(scratch: str, count: str = "300000") -> None:
    Path(scratch).mkdir(parents=True)
    project = restored(HERE / "project-1/sifted.sql", Path(scratch, "project"))
    with closing(sqlite3.connect(project / CATALOG_FILE)) as catalog:
        catalog.executescript(_FILL.format(count=int(count)))
        before = catalog.execute(
            """SELECT path, name FROM labels JOIN originals USING (content_hash)
               WHERE retracted_at IS NULL"""
        ).fetchall()
    sheet = Path(scratch, "sheet.csv")
    sheet.write_text("file,label\n" + "".join(f"{path},hare\n" for path, _ in before))
    for name, command in {
        "upgrade": ["labels", "history"],
        "list": ["labels", "list"],
        "export": ["export", "--format", "labels", "--out", Path(scratch, "labels.csv")],
        "import": ["import", "labels", sheet],
        "undo": ["labels", "undo"],
        "rename": ["labels", "rename", "kind 1", "fox"],
        "undo rename": ["labels", "undo"],
    }.items():
        timing = measure([sys.executable, "-m", "wildsift", *command, "--project", project])
        print(
            f"{name:12} {timing.cpu_seconds:5.1f} s {timing.peak_bytes / 1e6:5.0f} MB", flush=True
        )
    after = {(label.file, label.name) for label in list_labels(project)}
    print(f"{len(after & set(before)):,} of {len(set(before)):,} labels are as they were.")


if __name__ == "__main__":
    main(*sys.argv[1:])
