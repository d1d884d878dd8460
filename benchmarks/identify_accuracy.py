"""How well, and how fast, `identify` tells individuals apart.

    python -m benchmarks.identify_accuracy DATA {nyala,tigers,pasted,scale} --work FOLDER

DATA holds `individuals` and `trap`. FOLDER keeps the projects, so that coats are cut only once.
Every second nyala by number was used for tuning, so only the others are asked about.
"""

import argparse
import csv
import resource
import time
from pathlib import Path

import cv2
import numpy as np
from sklearn.metrics import roc_auc_score

from wildsift.catalog import coats
from wildsift.catalog.database import open_catalog
from wildsift.formats.tables import write_csv
from wildsift.identify import body
from wildsift.identify.cutting import cut_coats, pack, unpack
from wildsift.identify.gallery import Gallery
from wildsift.identify.register import Proposing, Register
from wildsift.identify.sightings import read_sightings
from wildsift.parallel import one_thread_each
from wildsift.progress import silent
from wildsift.project import import_labels, run

PASTED_CAMERAS, PASTED_EACH, SCENE_WH = 4, 8, (1024, 768)
SCALE_COATS = 5000


def truth(data: Path, name: str) -> list[dict[str, str]]:
    with (data / "individuals" / f"{name}.csv").open(encoding="utf-8") as sheet:
        return list(csv.DictReader(sheet))


def cut(folder: Path, rows: list[dict[str, str]], project: Path) -> dict[str, coats.Packed]:
    """The coat of each file, as `identify` finds it after a quick run."""
    if not project.exists():
        run(folder, project=project, quick=True)
        write_csv(project / "truth.csv", ["file", "label"], ([r["file"], "striped"] for r in rows))
        import_labels(project / "truth.csv", project)
    with open_catalog(project) as catalog:
        cut_coats(catalog, read_sightings(catalog, "striped"), None, silent)
        views = Register(catalog, "striped").views
        return {view.shot.path: coats.packed(catalog, coat) for coat, view in views.items()}


def gallery_of(rows: list[dict[str, str]], packed: dict[str, coats.Packed]) -> Gallery:
    flanks, names = [row.get("flank", "") for row in rows], [row["individual"] for row in rows]
    return Gallery(lambda at: unpack(packed[rows[at]["file"]]), flanks, names)


def ranking(gallery: Gallery, at: int, allowed: np.ndarray, names: np.ndarray) -> dict[str, float]:
    best: dict[str, float] = {}
    for found in sorted(gallery.search(at, allowed), key=lambda each: -each.score):
        best.setdefault(names[found.other], found.score)
    return best


def accuracy(data: Path, work: Path, name: str) -> None:
    listed = truth(data, name)
    packed = cut(data / "individuals" / name, listed, work / name)
    rows = [row for row in listed if row["file"] in packed]
    gallery, names = gallery_of(rows, packed), np.array([row["individual"] for row in rows])
    everyone = sorted({row["individual"] for row in listed}, key=lambda each: int(each[1:]))
    asked = everyone[1::2] if name == "nyala" else everyone
    kinds = [(row["individual"], row.get("flank")) for row in listed]
    ranks, has_mate, known, unknown = [], [], [], []
    for row, kind in zip(listed, kinds, strict=True):
        if kind[0] in asked:
            everything = np.ones(len(rows), bool)
            best = ranking(gallery, rows.index(row), everything, names) if row in rows else {}
            ranks.append([*best].index(kind[0]) if kind[0] in best else np.inf)
            has_mate.append(kinds.count(kind) > 1)
            if best and has_mate[-1]:
                known.append(max(best.values()))
                unknown.append(max(score for other, score in best.items() if other != kind[0]))
    print(f"{name}: no coat in {len(listed) - len(rows)} of {len(listed)} pictures")
    for what, own in (("with another of their flank", np.array(ranks)[has_mate]), ("all", ranks)):
        top_1, top_5 = (np.mean(np.less(own, most)) for most in (1, 5))
        print(f"  {len(own)} pictures, {what}: top-1 {top_1:.3f}, top-5 {top_5:.3f}")
    if name == "tigers":
        known, unknown = [], []
        for third in range(3):
            is_known = ~np.isin(names, everyone[third::3])
            for at in range(len(rows)):
                best = max(ranking(gallery, at, is_known, names).values())
                has_other = (is_known & (names == names[at])).sum() > is_known[at]
                (known if has_other else unknown).append(best)
    auc = roc_auc_score([1] * len(known) + [0] * len(unknown), known + unknown)
    new, lost = (np.mean(np.less(each, Proposing.new_below)) for each in (unknown, known))
    alike = np.mean(np.greater_equal(unknown, Proposing.same_from))
    print(f"  new: AUC {auc:.3f}; said of {new:.2f} of unknown and {lost:.2f} of known animals")
    print(f"  unknown animals that score enough to be grouped with a stranger: {alike:.3f}")


def pasted(data: Path, work: Path) -> None:
    """Different nyala on the empty frames of a few cameras, all in about the same place."""
    firsts = {row["individual"]: row for row in truth(data, "nyala") if row["flank"] == "left"}
    with (data / "trap/mixed.csv").open(encoding="utf-8") as sheet:
        scenes = [row["file"] for row in csv.DictReader(sheet) if row["label"] == "empty"][::7]
    features, random, rows = body.locating_features(), np.random.default_rng(0), []
    for at, row in enumerate([*firsts.values()][: PASTED_CAMERAS * PASTED_EACH]):
        camera = at % PASTED_CAMERAS
        rows.append({"file": f"camera{camera}/{row['file']}", "individual": row["individual"]})
        if (path := work / "frames" / rows[-1]["file"]).exists():
            continue
        animal = cv2.imread(str(data / "individuals/nyala" / row["file"]))
        animal = cv2.resize(animal, None, fx=(zoom := 420 / max(animal.shape)), fy=zoom)
        mask = body.outline(features(animal[..., ::-1]), animal.shape[:2]).astype(np.float32)
        cover = cv2.GaussianBlur(cv2.resize(mask, animal.shape[1::-1]), (0, 0), 2)[..., None]
        frame = cv2.resize(cv2.imread(str(data / "trap/mixed" / scenes[camera])), SCENE_WH)
        x, y = random.integers(250, 330, 2)
        window = frame[y : y + animal.shape[0], x : x + animal.shape[1]]
        window[:] = cover * animal + (1 - cover) * window
        path.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(path), frame)
    packed = cut(work / "frames", rows, work / "pasted")
    rows = [row for row in rows if row["file"] in packed]
    gallery, cameras = gallery_of(rows, packed), np.array([row["file"][:7] for row in rows])
    best = [
        max(gallery.search(at, cameras != ""), key=lambda f: f.score) for at in range(len(rows))
    ]
    same = sum(cameras[found.other] == own for found, own in zip(best, cameras, strict=True))
    chance = sum(((cameras == own).sum() - 1) / (len(rows) - 1) for own in cameras)
    print(
        f"pasted: the best match of {same} of {len(rows)} shares the scene; by chance {chance:.1f}"
    )
    for what, is_same in (("the same", True), ("another", False)):
        pairs = zip(best, cameras, strict=True)
        scores = [found.score for found, own in pairs if (cameras[found.other] == own) == is_same]
        print(f"  best scores on {what} scene: mean {np.mean(scores):.2f}, most {max(scores):.2f}")


def scale(data: Path, work: Path) -> None:
    """The nyala, each stretched in several ways, as known individuals of one flank."""
    real = [*cut(data / "individuals/nyala", truth(data, "nyala"), work / "nyala").values()]

    def stretched(at: int) -> coats.Packed:
        coat, turn = unpack(real[at % len(real)]), at // len(real)
        matrix = cv2.getRotationMatrix2D((210, 140), 4 * turn - 20, 0.95 + 0.01 * turn)
        grey = cv2.warpAffine(coat.grey, matrix, coat.grey.shape[::-1])
        parts = cv2.warpAffine(coat.parts, matrix, grey.shape[::-1], flags=cv2.INTER_NEAREST)
        return pack(coat._replace(grey=grey, parts=parts))

    packed = list(map(stretched, range(SCALE_COATS)))
    names, start = [str(at // 10) for at in range(SCALE_COATS)], time.process_time()
    gallery = Gallery(lambda at: unpack(packed[at]), [""] * SCALE_COATS, names)
    print(f"scale: {SCALE_COATS} coats are ready after {time.process_time() - start:.0f} s")
    for what in ("first", "with its candidates' baselines ready"):
        gallery.query.cache_clear()
        start = time.process_time()
        for at in range(0, SCALE_COATS, 1000):
            gallery.search(at, np.ones(SCALE_COATS, bool))
        print(f"  a query, {what}: {(time.process_time() - start) / 5:.2f} s of processor time")
    print(f"  peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("test", choices=["nyala", "tigers", "pasted", "scale"])
    parser.add_argument("--work", type=Path, required=True)
    given = parser.parse_args()
    with one_thread_each():
        if given.test in ("nyala", "tigers"):
            accuracy(given.data, given.work, given.test)
        else:
            {"pasted": pasted, "scale": scale}[given.test](given.data, given.work)


if __name__ == "__main__":
    main()
