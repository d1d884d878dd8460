"""What this machine's defaults change on a real camera, against float32 on the CPU.

    python -m benchmarks.precision TRAP

Once without labels, and once with a probe learnt in float32. With no GPU and no bfloat16, the two
runs are the same.
"""

import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from unittest.mock import patch

import numpy as np

from wildsift.catalog.results import Result
from wildsift.project import read_results, run, train

full_precision = patch.dict(os.environ, WILDSIFT_FULL_PRECISION="1", WILDSIFT_DEVICE="cpu")


def differences(full: Sequence[Result], lower: Sequence[Result]) -> dict[str, float]:
    """Each is a share of the frames, or a change in a score from 0 to 1."""
    pairs = list(zip(sorted(full), sorted(lower), strict=True))
    changes = np.array([abs(a.target_score - b.target_score) for a, b in pairs])
    return {
        "verdict changed": np.mean([a.verdict != b.verdict for a, b in pairs]),
        "newly empty": np.mean([a.verdict != b.verdict == "empty" for a, b in pairs]),
        "label changed": np.mean([a.label != b.label for a, b in pairs]),
        "mean change of target score": changes.mean(),
    }


def main(trap: Path, scratch: Path) -> None:
    folder, probe = trap / "california", scratch / "probe"

    def results(project: str, find: list[str], model: Path | None) -> list[Result]:
        run(folder, find, model=model, project=scratch / project)
        return list(read_results(scratch / project))

    for find, model in ((["lynx", "cougar"], None), (["bobcat", "puma"], probe)):
        with full_precision:
            if model:
                train(scratch / "full", probe, labels=trap / "california.csv")
            full = results("full", find, model)
        found = differences(full, results("lower", find, model))
        print("probe:" if model else "no labels:", *(f"{k} {v:.3f};" for k, v in found.items()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
