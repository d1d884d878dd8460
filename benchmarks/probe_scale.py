"""Time retraining, rescoring, ranking and the audit on a season's catalog.

    python benchmarks/probe_scale.py PROJECT [--frames 300000] [--labels 2000]

The project is made on the first call. It has no photos: its embeddings are random vectors around
a centre for each class and camera, so it measures speed and not accuracy.
"""

import argparse
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from wildsift.catalog import changes, files, labels, predictions, settings
from wildsift.catalog.database import open_catalog
from wildsift.intake.grouping import Layout, regroup
from wildsift.learn.probe import embedding
from wildsift.learn.probe.applying import PROBE_FILE, use_for_verdicts
from wildsift.learn.probe.model import Probe
from wildsift.learn.probe.store import embedding_model
from wildsift.models.embedder import EMBEDDER
from wildsift.models.saved import load_model
from wildsift.models.vectors import unit_rows
from wildsift.records import Found, Header, Prediction, Verdict
from wildsift.review.audit import draw_audit
from wildsift.review.queue import labelled_events, load_queue, retrain, retrain_to_propose

CAMERAS, BURST = 40, 3
CLASSES = ["empty", *(f"species {number}" for number in range(1, 15))]


def make(project: Path, frames: int, label_count: int) -> None:
    random = np.random.default_rng(0)
    shape = 3, EMBEDDER.width
    kinds, views = (random.normal(size=(n, *shape)) for n in (len(CLASSES), CAMERAS))
    with open_catalog(project, job=True) as catalog:
        model = embedding_model(catalog)
        files.set_root(catalog, project / "absent")
        for burst in range(frames // BURST):
            camera, visit = divmod(burst, -(-frames // BURST // CAMERAS))
            kind = 0 if random.random() < 0.7 else random.integers(1, len(CLASSES))
            rows = np.zeros((BURST, embedding.ProbeInputs().width), np.float32)
            noise = random.standard_normal((BURST, *shape), np.float32)
            vectors = unit_rows(0.3 * kinds[kind] + 0.3 * views[camera] + noise)
            rows[:, embedding.VIEWS] = vectors.reshape(BURST, -1)
            rows[:, embedding.EVIDENCE.start] = random.normal(2 if kind else -2, 1, BURST)
            rows[:, embedding.CONTEXT] = embedding.Context.BURST
            for shot, row in enumerate(rows):
                path, file_id = f"cam{camera:02}/{visit:05}_{shot}.jpg", BURST * burst + shot + 1
                moment = datetime(2024, 3, 1) + timedelta(hours=visit, seconds=shot)
                files.add(catalog, Found(path, False, 1, 1), Header(path, 2048, 1536, moment))
                catalog.execute("UPDATE files SET content_hash = path WHERE id = ?", (file_id,))
                seen = Prediction(Verdict.UNSURE, "", 0.5, vectors={embedding.VECTOR: row})
                predictions.add(catalog, model, predictions.frame_id(catalog, file_id), seen)
                if file_id % (frames // label_count) == 0:
                    change = changes.add(catalog, "", "benchmark")
                    changes.set_marks(catalog, change, {path: [labels.Mark(CLASSES[kind])]})
        regroup(catalog, "season", Layout())
        catalog.execute(
            "INSERT INTO sifts SELECT ?, id, '', '[]', 1, '[]' FROM deployments", (model,)
        )
        settings.RUN_MODEL.set(catalog, model)
        catalog.commit()


def retrain_and_rescore(project: Path) -> None:
    """As `retrain` does, short of writing `results.csv` and the report."""
    retrain(project, apply=False)
    with open_catalog(project) as catalog:
        use_for_verdicts(catalog, Probe.of(load_model(project / PROBE_FILE)))


def timed(name: str, work: Callable[[], Any], repeats: int = 1) -> Any:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    print(f"{name:44}{np.quantile(seconds, 0.95):8.3f} s", flush=True)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("project", type=Path)
    parser.add_argument("--frames", type=int, default=300_000)
    parser.add_argument("--labels", type=int, default=2000)
    arguments = parser.parse_args()
    project = arguments.project
    if not project.exists():
        make(project, arguments.frames, arguments.labels)
    timed("retrain, and rescore every frame", lambda: retrain_and_rescore(project))
    timed("retrain, and show what would change", lambda: retrain_to_propose(project))
    timed("retrain alone", lambda: retrain(project, apply=False))
    queue, skip = timed("load the queue", lambda: load_queue(project)), labelled_events(project)
    frames = iter(queue.frame_ids[::1000])
    timed("rank by target (p95)", lambda: queue.by_target(CLASSES[1:2], skip), 20)
    timed("rank by similarity (p95)", lambda: queue.similar_to(next(frames), skip), 20)
    timed("rank by uncertainty (p95)", lambda: queue.by_uncertainty(skip), 5)
    timed("draw an audit", lambda: draw_audit(project))


if __name__ == "__main__":
    main()
