"""Peak memory of `import results` and `evaluate` on a generated MegaDetector file."""

import argparse
import json
import random
import sys
from pathlib import Path

from timing import measure

IMAGES_A_CAMERA = 5000


def path_of(number: int) -> str:
    camera, photo = divmod(number, IMAGES_A_CAMERA)
    return f"season_2024/station_{camera:04}/100RECNX/IMG_{photo + 1:04}.JPG"


def write_files(folder: Path, image_count: int, label_count: int) -> None:
    """Three images in ten hold a lynx, and each has up to three weak boxes besides."""
    rng = random.Random(0)
    with (folder / "md.json").open("w") as results, (folder / "truth.csv").open("w") as truth:
        results.write('{"images": [\n')
        truth.write("file,label\n")
        for number in range(image_count):
            has_animal = rng.random() < 0.3
            scores = [rng.uniform(0.005, 0.04) for _ in range(rng.randrange(4))]
            scores += [rng.uniform(0.3, 1)] if has_animal else []
            boxes = [
                {"category": "1", "conf": round(score, 3), "bbox": [0.1234, 0.2345, 0.3456, 0.4567]}
                for score in scores
            ]
            image = {"file": path_of(number), "detections": boxes}
            results.write((",\n" if number else "") + json.dumps(image, indent=1))
            if number % (image_count // label_count) == 0:
                truth.write(f"{image['file']},{'lynx' if has_animal else 'empty'}\n")
        results.write('],\n"detection_categories": {"1": "animal"}, "info": {}}')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--images", type=int, default=2_000_000)
    parser.add_argument("--labels", type=int, default=100_000)
    arguments = parser.parse_args()
    folder = arguments.folder
    folder.mkdir(parents=True)
    write_files(folder, arguments.images, arguments.labels)
    results = folder / "md.json"
    print(f"{results.stat().st_size / 1e6:.0f} MB of JSON", flush=True)
    importing = ["import", "results", results, "--project", folder / "project"]
    steps = {
        "import results, making the project": importing,
        "import results, into that project": importing,
        "evaluate": ["evaluate", results, "--truth", folder / "truth.csv"],
    }
    for name, words in steps.items():
        took = measure([sys.executable, "-m", "wildsift", *map(str, words)])
        print(f"{name}: {took.peak_bytes / 1e6:.0f} MB, {took.cpu_seconds:.0f} s", flush=True)


if __name__ == "__main__":
    main()
