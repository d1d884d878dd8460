"""Each long command on tiny inputs, and the checks that a fault in it has cost nothing."""

import csv
import io
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from tests.colour_models import colour_card, colour_model
from tests.learn import blobs
from tests.survey import herds
from wildsift.models.saved import is_saved_model, load_model, save_model
from wildsift.survey.outputs import EARLIER_FOLDER

# What may differ between two sound runs.
_CLOCKS = {"seconds", "frames_per_second", "created", "date_created", "detection_completion_time"}


@dataclass(frozen=True)
class Job:
    """`commands` run in a folder that `before` has prepared, beside the source folder `media`."""

    before: tuple[str, ...]
    commands: tuple[str, ...]
    never_replaced: tuple[str, ...] = ()  # once such an output is written, the job refuses to rerun


_RUN, _LABEL = "run ../media --find cat", "import labels ../media.csv"
_QUICK = f"{_RUN} --quick"
_COMPARE = "compare ../media --truth ../media.csv --find lynx --models ../0.onnx,../1.onnx"
_DETECT = "survey detect ../media --model ../"
_FINETUNE = "--method finetune --backbone test_resnet --from-scratch --epochs 3"


def _trap_card(home, events=6, burst=2):
    boxes = {}
    for seed, camera in enumerate(("north", "south")):
        made = blobs.make_camera(home / "media" / camera, blobs.scenery(seed), events, seed, burst)
        boxes |= {f"{camera}/{file}": box for file, box in made.items()}
    blobs.write_sheet(home / "media.csv", boxes)
    (home / "media/south/cut.jpg").write_bytes((home / "media/south/00-0.jpg").read_bytes()[:1500])
    shutil.copyfile(home / "media/north/01-0.jpg", home / "media/north/copy.jpg")
    return boxes


def first_run(home):
    _trap_card(home)
    return Job((), (_RUN,))


def added_card(home):
    """The project has labels, and knows one camera and a part of the other."""
    _trap_card(home)
    shutil.copytree(home / "media", home / "early", ignore=shutil.ignore_patterns("c*"))
    for late in (home / "early/south").glob("0[2-9]*"):
        late.unlink()
    return Job((_QUICK.replace("media", "early"), _LABEL), (_QUICK,))


def compare(home):
    colour_card(home / "media")
    for channel in range(3):
        colour_model(home / f"{channel}.onnx", channel)
    before = _COMPARE.replace("../0.onnx,../1.onnx", "../2.onnx"), _LABEL
    return Job(before, (f"{_COMPARE} --save model",))


def probe(home):
    _trap_card(home, burst=1)
    return Job((_QUICK, _LABEL), ("train wildsift-project --out model",))


def finetune(home):
    _trap_card(home, burst=1)
    return Job((_QUICK, _LABEL), (f"train wildsift-project --out model {_FINETUNE}",))


def patches(home):
    _trap_card(home, burst=1)
    return Job(
        (_QUICK, _LABEL), ("train wildsift-project --out model --method patches --epochs 2",)
    )


def _labelled_herds(home):
    truth = {}
    for number in range(6):
        pixels, truth[f"{number}.jpg"] = herds.herd(number, (160, 96))
        herds.save(pixels, home / f"media/{number}.jpg")
    herds.write_labels(home / "boxes.csv", truth)
    return "../media --labels ../boxes.csv --steps 2"


def survey_train(home):
    return Job((), (f"survey train {_labelled_herds(home)} --out model",))


def survey_audit(home):
    command = f"survey audit {_labelled_herds(home)} --corrected fixed.csv"
    return Job((), (command,), never_replaced=("fixed.csv",))


def survey_detect(home):
    """The project has labels and an earlier model's detections."""
    import torch

    from wildsift.survey.detector.card import Architecture, DetectorCard
    from wildsift.survey.detector.networks import build
    from wildsift.survey.detector.search import pack

    for seed, name in enumerate(("earlier", "later")):
        torch.manual_seed(seed)
        card = DetectorCard(
            Architecture.CENTRES, ["cow"], 1.0, 30, 40, threshold=0.05, groups={"cow": "stock"}
        )
        weights = build(card, pretrained=False).state_dict()
        tensors = {key: t.numpy() * (not key.endswith("bias")) for key, t in weights.items()}
        save_model(pack(card, tensors), home / name)
    for number in range(8):
        herds.save(herds.herd(number, (128, 96))[0], home / f"media/{number}.jpg", north_m=number)
    (home / "media.csv").write_text("file,label\n1.jpg,cow\n2.jpg,empty")
    return Job((f"{_DETECT}earlier", _LABEL), (f"{_DETECT}later",))


def export(home):
    files = _trap_card(home, events=25)
    seen = [{"category": "1", "conf": 0.9, "bbox": [0.2, 0.2, 0.5, 0.5]}]
    images = [{"file": file, "detections": seen * bool(box)} for file, box in files.items()]
    (home / "md.json").write_text(json.dumps({"images": images}))
    cameras = "camera,latitude,longitude,time zone\nnorth,45,14,+01:00\nsouth,46,14,+01:00"
    (home / "cameras.csv").write_text(cameras)
    study = "--contributor Ana --sampling-design targeted"
    outs = {"csv": "a.csv", "xlsx": "a.xlsx", "megadetector": "md.json", "coco-ct": "coco.json"}
    outs |= {"camtrapr": "records.csv", "camtrap-dp": f"package {study}", "folders": "sorted"}
    return Job(
        (_QUICK, "import results ../md.json", _LABEL, "import deployments ../cameras.csv"),
        tuple(f"export --format {name} --out {out}" for name, out in outs.items()),
    )


JOBS = {
    each.__name__.replace("_", "-"): each
    for each in (
        *(first_run, added_card, compare, probe, finetune, patches),
        *(survey_train, survey_audit, survey_detect, export),
    )
}


class Trials:
    """One job, run again and again from the same start. `whole` is its run with no fault."""

    def __init__(self, name, home, call):
        self.work, self.media, self._call = home / "work", home / "media", call
        self._start, self._spare = home / "start", home / "spare"
        self.job = JOBS[name](home)
        self.work.mkdir()
        prepared = call(self.work, *self.job.before)
        assert prepared.status == 0, prepared.stderr
        shutil.copytree(self.work, self._start)
        self._labels, self._before = self._checked_labels(), outputs(self.work)
        assert bool(self._labels) == bool(self.job.before)
        self.run()  # fills the compile cache
        self.whole, self._after = self.run(), outputs(self.work)
        assert self.whole.status == 0 and self._after != self._before, self.whole.stderr
        self.grown_bytes = _size_bytes(self.work) - _size_bytes(self._start)

    def run(self, **fault):
        """Run the job from its start."""
        self.reset()
        return self._call(self.work, *self.job.commands, **fault)

    def reset(self):
        shutil.rmtree(self.work)
        shutil.copytree(self._start, self.work)

    def check_nothing_lost(self):
        """The catalog is sound, and each output is the earlier one, the new one or absent."""
        assert self._checked_labels() == self._labels, "labels changed"
        left = outputs(self.work)
        set_aside = {name.replace(f"/{EARLIER_FOLDER}/", "/") for name in left}
        assert left.keys() | set_aside >= self._before.keys(), "an output is gone"
        for name, content in left.items():
            if ".wildsift-" not in name:
                assert content in (self._before.get(name), self._after[name]), f"{name} is neither"

    def check_resumes(self):
        """The same command ends with the outputs of the unbroken run, and no scratch file."""
        for name in self.job.never_replaced:
            (self.work / name).unlink(missing_ok=True)
        ended = self._call(self.work, *self.job.commands)
        assert ended.status == 0, ended.stderr
        assert self._checked_labels() == self._labels, "labels changed"
        left = outputs(self.work)
        different = [name for name in left | self._after if left.get(name) != self._after.get(name)]
        assert not different, f"{different} differ from the unbroken run's"

    def _checked_labels(self):
        """Opens a copy, so that the next command meets the catalog as the fault left it."""
        shutil.rmtree(self._spare, ignore_errors=True)
        self._spare.mkdir()
        for part in self.work.glob("wildsift-project/catalog.sqlite*"):
            shutil.copy(part, self._spare)
        with closing(sqlite3.connect(self._spare / "catalog.sqlite")) as catalog:
            assert catalog.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert catalog.execute("PRAGMA foreign_key_check").fetchall() == []
            made = catalog.execute("PRAGMA user_version").fetchone()[0]
            return catalog.execute("SELECT * FROM labels ORDER BY id").fetchall() if made else []


def outputs(folder):
    """What each file says, but for databases and for times."""
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {
        path.relative_to(folder).as_posix(): _content(path)
        for path in paths
        if ".sqlite" not in path.name and path.name != "job.lock"
    }


def _content(path: Path):
    content = path.read_bytes()
    if ".wildsift-" in str(path):
        return "scratch"
    if path.suffix == ".html":  # pages hold timings
        return content.rstrip().endswith(b"</html>")
    if path.suffix == ".json":
        return _timeless(json.loads(content))
    if path.suffix == ".csv":
        return _timeless(list(csv.DictReader(io.StringIO(content.decode()))))
    if path.suffix == ".xlsx":
        with zipfile.ZipFile(path) as book:
            return book.read("xl/worksheets/sheet1.xml")
    if is_saved_model(path):
        model = load_model(path)
        card = _timeless(model.card)
        card.get("members", []).sort(key=str)  # an ensemble's stand in order of measured speed
        return card, {name: t.tobytes() for name, t in model.tensors.items()}
    return content


def _timeless(value):
    if isinstance(value, dict):
        return {key: _timeless(each) for key, each in value.items() if key not in _CLOCKS}
    return list(map(_timeless, value)) if isinstance(value, list) else value


def _size_bytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
