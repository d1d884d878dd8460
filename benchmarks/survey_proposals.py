"""Starting from nothing: how soon the animals are found, and how long an answer takes to learn.

python benchmarks/survey_proposals.py AERIAL clicks [--starts N]
python benchmarks/survey_proposals.py AERIAL pace [--frames N]

AERIAL holds `elephants` and `elephants.csv`, whose points stand in for the reviewer.
"""

import argparse
import os
import shutil
import time
from contextlib import closing
from pathlib import Path
from statistics import mode
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from wildsift.models.patch_describer import PatchDescriber
from wildsift.project import chips, start_survey
from wildsift.survey.detector import patch_features
from wildsift.survey.detector.patch_frames import BlockReader, blocks_of
from wildsift.survey.frames import image_sizes
from wildsift.survey.labels.chip_grid import ChipGrid
from wildsift.survey.labels.labelled import join_labels

Points = dict[tuple[int, int], list[chips.Box]]
"""The animals of every chip, by file id and number."""


def points_of(aerial: Path, project: Path) -> Points:
    """A frame's name ends with that of the elephant frame which it stands for."""
    frames = aerial / "elephants"
    images = join_labels(frames, image_sizes(frames), aerial / "elephants.csv").images
    points: Points = {}
    for file_id, file in chips.survey_overview(project).frames:
        image = next(each for each in images if file.endswith(each.file))
        grid = ChipGrid(*image.known_size_wh)
        points |= {(file_id, number): [] for number in range(len(grid))}
        for shape in image.shapes:
            points[file_id, grid.number(shape.xyxy)].append(chips.Box(shape.label, shape.xyxy))
    return points


def click(project: Path, points: Points, seed: int) -> list[int]:
    """Mark three animals at random, and return their frames. An odd `seed` avoids the herd."""
    animals = [(file_id, box) for (file_id, _), boxes in points.items() for box in boxes]
    if seed % 2:
        herd = mode(file_id for file_id, _ in animals)
        animals = [(file_id, box) for file_id, box in animals if file_id != herd]
    chosen = [animals[row] for row in np.random.default_rng(seed).permutation(len(animals))[:3]]
    for file_id, box in chosen:
        chips.add_animal(project, file_id, box)
    return [file_id for file_id, _ in chosen]


def settle(proposer: chips.Proposer) -> None:
    while not proposer.proposals().problem and not proposer.is_settled:
        time.sleep(0.2)


def clicks(aerial: Path, starts: int) -> None:
    """Check the best proposal each time, until a tenth of the chips are checked."""
    for seed in range(starts):
        with TemporaryDirectory() as name, closing(chips.Proposer(Path(name))) as proposer:
            project = Path(name)
            start_survey(aerial / "elephants", project)
            points = points_of(aerial, project)
            clicked = click(project, points, seed)
            found = []
            for _ in range(len(points) // 10):
                settle(proposer)
                best = proposer.proposals().chips[0]
                place = best.file_id, best.number
                stamp = chips.read_chip(project, *place).stamp
                chips.save_chip(project, *place, points[place], stamp)
                found.append(len(points[place]))
        total, totals = sum(map(len, points.values())), np.cumsum(found)
        needed = np.searchsorted(totals, 0.9 * total) + 1 if totals[-1] >= 0.9 * total else "more"
        print(
            f"Clicks in frames {clicked}: {totals[-1]} of {total} animals in {len(found)} of "
            f"{len(points)} chips; 90% took {needed}. By chip: {found}",
            flush=True,
        )


def pace(aerial: Path, count: int) -> None:
    """The frames are blank, and each is given its own copy of an elephant frame's features."""
    reader, sizes = BlockReader(PatchDescriber()), image_sizes(aerial / "elephants")
    real = {
        file: [reader.read(block)[0] for block in blocks_of(aerial / "elephants" / file, size, 0.5)]
        for file, size in sizes.items()
    }
    real = {file: [patch_features.path_of(key) for key in keys] for file, keys in real.items()}
    with TemporaryDirectory() as name:
        frames, project = Path(name, "frames"), Path(name, "project")
        os.environ["WILDSIFT_CACHE"] = str(Path(name, "cache"))
        frames.mkdir()
        for number in range(count):
            file, size_wh = list(sizes.items())[number % len(sizes)]
            path, pixels = frames / f"{number:04}-{file}", np.zeros(size_wh[::-1], np.uint8)
            cv2.imwrite(str(path), cv2.putText(pixels, str(number), (9, 99), 0, 3, 255))
            for at, block in enumerate(blocks_of(path, size_wh, 0.5)):
                patch_features.keep(reader.name_of(block), f"f{number}b{at}".encode())
                shutil.copy(real[file][at], patch_features.path_of(f"f{number}b{at}"))
        start_survey(frames, project)
        points = points_of(aerial, project)
        click(project, points, 0)
        with closing(chips.Proposer(project)) as proposer:
            settle(proposer)
            best, seconds = proposer.proposals().chips[0], []
            chip = chips.read_chip(project, best.file_id, best.number)
            for _ in range(15):
                place = chip.file_id, chip.number
                started, started_cpu = time.perf_counter(), time.process_time()
                chips.save_chip(project, *place, points[place], chip.stamp)
                while not (proposals := proposer.proposals()).current:
                    pass
                best = proposals.chips[0]
                chip = chips.read_chip(project, best.file_id, best.number, proposed=proposer.boxes)
                answered, answered_cpu = time.perf_counter(), time.process_time()
                settle(proposer)
                ends = answered - started, answered_cpu - started_cpu
                seconds.append([*ends, time.process_time() - started_cpu])
    names = "to the next chip", "of the processor for that", "of it until all is scored again"
    for text, column in zip(names, np.transpose(seconds), strict=True):
        print(f"Seconds {text}: median {np.median(column):.2f}, most {column.max():.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("aerial", type=Path)
    parser.add_argument("job", choices=["clicks", "pace"])
    parser.add_argument("--starts", type=int, default=6)
    parser.add_argument("--frames", type=int, default=200)
    arguments = parser.parse_args()
    if arguments.job == "clicks":
        clicks(arguments.aerial, arguments.starts)
    else:
        pace(arguments.aerial, arguments.frames)
