"""How much of a camera is read again when its last quarter arrives as a new card.

python benchmarks/added_card.py CAMERA
"""

import shutil
import sys
import tempfile
from pathlib import Path

from wildsift.project import run


def main(camera: Path, scratch: Path) -> None:
    photos, card = sorted(camera.rglob("*.JPG")), scratch / "camera"
    card.mkdir()
    earlier_count = len(photos) * 3 // 4
    for visit in (photos[:earlier_count], photos[earlier_count:]):
        for photo in visit:
            shutil.copy(photo, card)
        summary = run(card, project=scratch / "project", quick=True)
        print(f"{len(visit):,} new files: {summary.files_read:,} judged")
    fresh = run(card, project=scratch / "fresh", quick=True)
    is_same = fresh.results_csv.read_bytes() == summary.results_csv.read_bytes()
    print("equal to a fresh run" if is_same else "NOT equal to a fresh run")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
