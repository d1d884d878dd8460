"""Latency of the review page's server on a made-up season, at rest and while it retrains.

python benchmarks/web_review.py PROJECT [--frames 300000] [--burst 3]

PROJECT is made on first use, and takes 1 GB. Its embeddings are noise around three classes.
"""

import argparse
import random
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from skimage import data
from web_client import Client, server

from wildsift.catalog import files, models, placements, predictions, settings
from wildsift.catalog.database import Catalog, open_catalog
from wildsift.learn.probe import embedding
from wildsift.learn.probe.store import embedding_model
from wildsift.media.header import content_hash
from wildsift.survey.frames import encode_chip

CAMERAS = 40
LABELLED_EVENTS = 1000
CLASSES = ["empty", "deer", "lynx"]
SHARES = [0.7, 0.295, 0.005]
MAX_ROUNDS = 400

_FILL = """
WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < :frames)
INSERT INTO files (id, path, is_video, size_bytes, modified_ns, head_hash, content_hash, width_px,
    height_px, camera_time, captured_at, deployment_id, stay_id, event, burst)
SELECT id, printf('cam-%02d/IMG_%06d.JPG', camera, id), 0, 1, 0, id, hex(randomblob(16)), 2048,
    1536, taken, taken, camera, camera, printf('cam-%02d %s', camera, taken), burst
FROM (SELECT *, strftime('%Y-%m-%dT%H:%M:%S', '2025-01-01', burst || ' hours') AS taken FROM (
    SELECT id, 1 + (id - 1) * :cameras / :frames AS camera,
        (id - 1) / :burst % (:frames / :cameras) AS burst FROM n))
"""


def truth(frames: int, burst: int) -> np.ndarray:
    """The class of each frame."""
    return np.random.default_rng(0).choice(3, -(-frames // burst), p=SHARES).repeat(burst)[:frames]


def make_season(project: Path, frames: int, burst: int) -> None:
    kinds, rng = truth(frames, burst), np.random.default_rng(1)
    with open_catalog(project, job=True) as catalog:
        run, embedded = models.model_id(catalog, "label-free", ""), embedding_model(catalog)
        with catalog:
            files.set_root(catalog, project.resolve() / "photos")
            names = [f"cam-{camera:02}" for camera in range(CAMERAS + 1)]
            for camera in range(1, CAMERAS + 1):
                files.set_deployment(catalog, names[camera], "", names[camera], None)
            placements.set_stays(catalog, [placements.Stay(n, n, n, None, [n]) for n in names])
            catalog.execute(_FILL, {"frames": frames, "cameras": CAMERAS, "burst": burst})
            catalog.execute("INSERT INTO frames SELECT id, id, 0, 0 FROM files")
            scores = np.clip(0.3 * kinds + rng.normal(0.2, 0.15, frames), 0, 1).tolist()
            verdicts = np.array(["empty", "unsure", "occupied"])[np.digitize(scores, [0.2, 0.5])]
            for model in (run, embedded):
                catalog.executemany(
                    f"""INSERT INTO predictions (model_id, frame_id, verdict, occupied_score,
                        target_score) VALUES ({model}, ?1, ?2, ?3, ?3 * ?3)""",
                    zip(range(1, frames + 1), verdicts.tolist(), scores, strict=True),
                )
                catalog.execute(
                    """INSERT INTO boxes SELECT NULL, ?, id, ?, 1, id % 7 * 200, 400,
                       id % 7 * 200 + 500, 900 FROM frames""",
                    (model, predictions.CHANGED_REGION),
                )
                query = "INSERT INTO sifts SELECT ?, id, '', '[]', 1, '[]' FROM deployments"
                catalog.execute(query, (model,))
            for file in rng.choice(frames // burst, LABELLED_EVENTS, replace=False) * burst:
                catalog.execute(
                    """INSERT INTO labels (content_hash, name, origin) SELECT content_hash, ?, ''
                       FROM files WHERE id BETWEEN ? AND ?""",
                    (CLASSES[kinds[file]], int(file) + 1, int(file) + burst),
                )
            settings.RUN_MODEL.set(catalog, run)
            settings.FIND.set(catalog, ["lynx"])
        _embed(catalog, embedded, kinds)


def _embed(catalog: Catalog, model: int, kinds: np.ndarray) -> None:
    rng = np.random.default_rng(2)
    centres = rng.standard_normal((3, embedding.ProbeInputs().width), np.float32)
    for start in range(0, len(kinds), 10_000):
        part = kinds[start : start + 10_000]
        noise = rng.standard_normal((len(part), embedding.ProbeInputs().width), np.float32)
        rows = (0.3 * centres[part] + noise) / np.float32(
            embedding.frame_alone(noise).shape[1] ** 0.5
        )
        rows[:, embedding.CONTEXT :] = embedding.Context.BURST, 1, 0.5
        with catalog:
            for frame, row in enumerate(rows, start + 1):
                predictions.add_vector(catalog, model, frame, embedding.VECTOR, row)


class Reviewer:
    """Turns pages under changing filters, labels, and looks for similar events."""

    def __init__(self, port: int, kinds: np.ndarray) -> None:
        self.call, self.kinds = Client(port), kinds
        self.seen: list[str] = []
        self.times_ms: dict[str, list[float]] = defaultdict(list)
        self.searches = cycle(
            [
                {},
                {"order": "uncertain"},
                {"camera": "cam-07", "first_day": "2025-01-10", "last_day": "2025-03-01"},
                {"order": "time", "verdict": "empty"},
                {"label": "deer", "show": "all", "verdict": "all"},
            ]
        )

    def timed(self, name: str, work: Callable[..., Any], *arguments: object) -> Any:
        started = time.perf_counter()
        answer = work(*arguments)
        self.times_ms[name].append(1000 * (time.perf_counter() - started))
        return answer

    def round(self) -> None:
        request = {"search": next(self.searches), "skip": self.seen}
        tiles = self.timed("page", self.call, "/api/page", request)["tiles"]
        for tile in tiles[:3]:
            file = tile["frame"]["file_id"]
            labelling = {"event": tile["event"], "stamp": tile["stamp"], "file_id": file}
            labelling["labels"] = [{"name": CLASSES[self.kinds[file - 1]]}]
            self.timed("label", self.call, "/api/labels", [labelling])
            self.seen.append(tile["event"])
            self.call("/api/state")
            time.sleep(0.03)
        like = {"order": "similar", "like_frame_id": random.randint(1, len(self.kinds))}
        self.timed("similar", self.call, "/api/page", {"search": like, "skip": self.seen})

    def report(self, title: str) -> None:
        for name, times in self.times_ms.items():
            p50, p95, most = np.percentile(times, [50, 95, 100])
            print(f"{title:22} {name:16} {len(times):5} {p50:7.1f} {p95:7.1f} {most:7.1f}")
        self.times_ms.clear()


def time_pictures(project: Path, port: int, reviewer: Reviewer) -> None:
    """A page's 24 crops of 3 MP photos over six connections, as a browser asks for them."""
    jpeg = encode_chip(cv2.resize(np.tile(data.astronaut(), (3, 4, 1)), (2048, 1536)))
    page = reviewer.call("/api/page", {"search": {}, "skip": [], "count": 120})
    frames = [tile["frame"] for tile in page["tiles"]]
    with open_catalog(project) as catalog, catalog:
        for frame in frames:
            path, content = project / "photos" / frame["file"], jpeg + random.randbytes(8)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            query = "UPDATE files SET content_hash = ? WHERE id = ?"
            catalog.execute(query, (content_hash(content), frame["file_id"]))

    def fetch(frame: dict[str, Any]) -> bytes:
        return Client(port).send(f"/pictures/{frame['file_id']}/0/crop")

    with ThreadPoolExecutor(6) as pool:
        for name in ("24 crops, new", "24 crops, cached"):
            pending = iter(frames)
            while some := list(islice(pending, 24)):
                reviewer.timed(name, lambda some: list(pool.map(fetch, some)), some)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--frames", type=int, default=300_000)
    parser.add_argument("--burst", type=int, default=3)
    options = parser.parse_args()
    if not options.project.exists():
        make_season(options.project, options.frames, options.burst)
    started = time.perf_counter()
    with server("review", "--project", options.project, "--no-browser", "--no-learn") as port:
        print(f"Ready after {time.perf_counter() - started:.1f} s.")
        print(f"{'':39} calls  p50 ms  p95 ms  max ms")
        time_pictures(
            options.project, port, reviewer := Reviewer(port, truth(options.frames, options.burst))
        )
        for _ in range(30):
            reviewer.round()
        reviewer.report("at rest")
        for title, apply in (("retraining", False), ("rewriting verdicts", True)):
            started = time.perf_counter()
            reviewer.call("/api/retrain", {"apply": apply})
            for _ in range(MAX_ROUNDS):
                reviewer.round()
                if not (learning := reviewer.call("/api/state")["learning"])["busy"]:
                    break
            assert not learning["problems"], learning["problems"]
            reviewer.report(f"{title} {time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    main()
