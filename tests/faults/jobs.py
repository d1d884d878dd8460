"""Each long command on tiny inputs."""

import json
import shutil
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from tests.coats import Coats
from tests.colour_models import colour_card, colour_model
from tests.fixtures.make import HERE as FIXTURES
from tests.fixtures.released import restored
from tests.learn import blobs
from tests.survey import herds
from wildsift.errors import WildsiftError
from wildsift.intake.ingest import ingested
from wildsift.models.saved import save_model
from wildsift.project import chips, start_survey
from wildsift.survey.detector import patch_features


@dataclass(frozen=True)
class Job:
    """`commands` run in a folder that `before` has prepared, beside the source folder `media`."""

    before: tuple[str, ...]
    commands: tuple[str | Callable[[], None], ...]
    never_replaced: tuple[str, ...] = ()  # once such an output is written, the job refuses to rerun
    alters: tuple[str, ...] = ()  # tables that must be wholly as before or as after; no others do
    is_once: bool = False  # if the job has ended, it is refused as done already
    has_workers: bool = False  # processes of its own


_RUN, _LABEL = "run ../media --find cat", "import labels ../media.csv"
_QUICK = f"{_RUN} --quick"
_COMPARE = "compare ../media --truth ../media.csv --find lynx --models ../0.onnx,../1.onnx"
_DETECT = "survey detect ../media --model ../"
_STUDY = "import results ../md.json", _LABEL, "import deployments ../cameras.csv"
_INDIVIDUALS = "file,label,individual\n" + "\n".join(
    f"{camera}/0{event}-0.jpg,lynx,{name}"
    for camera in ("north", "south")
    for event, name in enumerate("ABCABC")
)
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


def _list_files(home):
    with ingested(home / "media", home / "work/wildsift-project"):
        pass


def first_run(home):
    _trap_card(home, events=2)
    return Job((), (_RUN,))


def spread_run(home):
    """Enough files and cores for two worker processes."""
    _trap_card(home, events=11, burst=10)
    return Job((), (f"WILDSIFT_WORKERS=8 {_RUN}",), has_workers=True)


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
    _list_files(home)
    return Job((_LABEL,), ("train wildsift-project --out model",))


def finetune(home):
    _trap_card(home, burst=1)
    _list_files(home)
    return Job((_LABEL,), (f"train wildsift-project --out model {_FINETUNE}",))


def patches(home):
    _trap_card(home, burst=1)
    _list_files(home)
    return Job((_LABEL,), ("train wildsift-project --out model --method patches --epochs 2",))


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


def _untrained_detector(path, seed):
    import torch

    from wildsift.survey.detector.card import Architecture, DetectorCard
    from wildsift.survey.detector.networks import build
    from wildsift.survey.detector.search import pack

    torch.manual_seed(seed)
    card = DetectorCard(
        Architecture.CENTRES, ["cow"], 1.0, 30, 40, threshold=0.05, groups={"cow": "stock"}
    )
    weights = build(card, pretrained=False).state_dict()
    tensors = {key: t.numpy() * (not key.endswith("bias")) for key, t in weights.items()}
    save_model(pack(card, tensors), path)


def survey_detect(home):
    """The project has labels and an earlier model's detections."""
    _untrained_detector(home / "later", seed=1)
    return Job(_detected(home), (f"{_DETECT}later",))


def _study(home, events=6):
    """A project of listed files, beside a model's results and a sheet of cameras."""
    files = _trap_card(home, events)
    _list_files(home)
    seen = [{"category": "1", "conf": 0.9, "bbox": [0.2, 0.2, 0.5, 0.5]}]
    images = [{"file": file, "detections": seen * bool(box)} for file, box in files.items()]
    (home / "md.json").write_text(json.dumps({"images": images}))
    cameras = "camera,latitude,longitude,time zone\nnorth,45,14,+01:00\nsouth,46,14,+01:00"
    (home / "cameras.csv").write_text(cameras)


def export(home):
    _study(home, events=25)
    study = "--contributor Ana --sampling-design targeted"
    outs = {"csv": "a.csv", "xlsx": "a.xlsx", "megadetector": "md.json", "coco-ct": "coco.json"}
    outs |= {"camtrapr": "records.csv", "camtrap-dp": f"package {study}", "folders": "sorted"}
    return Job(_STUDY, tuple(f"export --format {name} --out {out}" for name, out in outs.items()))


def export_sheets(home):
    _study(home)
    (home / "media.csv").write_text(_INDIVIDUALS)
    outs = {"labels": "labels.csv", "deployments": "cameras.xlsx", "secr": "secr"}
    return Job(_STUDY, tuple(f"export --format {name} --out {out}" for name, out in outs.items()))


def answers(home):
    """Earlier tables, by another rule, are there to be replaced."""
    _study(home)
    return Job((*_STUDY, "answers --gap 600"), ("answers --gap 1 --occasion-days 1",))


def audit(home):
    _study(home, events=12)
    (home / "media.csv").write_text(_INDIVIDUALS)
    return Job(_STUDY, ("audit", "audit --candidates --find lynx"), alters=("audit_units",))


def import_labels(home):
    _study(home)
    (home / "more.csv").write_text(_INDIVIDUALS)
    return Job(_STUDY, ("import labels ../more.csv",), alters=("labels", "changes"))


def import_deployments(home):
    _study(home)
    (home / "moved.csv").write_text("camera,station,clock shift\nnorth,Fen,+1y\nsouth,Fen,+1y")
    alters = "placements", "stays", "files"
    return Job(_STUDY, ("import deployments ../moved.csv",), alters=alters)


def import_results(home):
    _study(home)
    (home / "weak.json").write_text((home / "md.json").read_text().replace("0.9", "0.3"))
    return Job(_STUDY, ("import results ../weak.json",), alters=("predictions",))


def labels_rename(home):
    _study(home)
    (home / "media.csv").write_text(_INDIVIDUALS)
    alters = "labels", "changes", "synonyms"
    return Job(_STUDY, ("labels rename lynx bobcat",), alters=alters, is_once=True)


def labels_undo(home):
    _study(home)
    (home / "more.csv").write_text(_INDIVIDUALS)
    before = *_STUDY, "import labels ../more.csv"
    return Job(before, ("labels undo 2",), alters=("labels", "changes"), is_once=True)


def identify(home):
    shots = {f"{camera}/{coat}.jpg": (coat, None) for camera in ("one", "two") for coat in "ab"}
    Coats.make(home, shots).label("one/a.jpg,lynx,A,", "one/b.jpg,lynx,B,")
    (home / "project").rename(home / "work/wildsift-project")
    return Job((), ("identify",))


def upgrade(home):
    restored(FIXTURES / "project-1/traps.sql", home / "work/wildsift-project")
    return Job((), ("export --format csv --out a.csv",), alters=("labels", "files"))


def _flight(home):
    """Two lines of overlapping frames."""
    for number in range(8):
        north_m = 10 * number + 200 * (number // 4)
        herds.save(herds.herd(number, (128, 96))[0], home / f"media/{number}.jpg", north_m=north_m)


def survey_start(home):
    _flight(home)
    return Job((), ("survey start ../media --no-browser",))


def _propose():
    """What review does once an animal is marked, with the patches kept in the working folder."""
    with (
        mock.patch.object(patch_features, "cache_folder", Path.cwd),
        mock.patch.object(patch_features, "FREE_BYTES", 0),
        closing(chips.Proposer(Path("wildsift-project"))) as proposer,
    ):
        while not proposer.is_settled:
            if problem := proposer.proposals().problem:
                raise WildsiftError(problem)
            time.sleep(0.05)
        proposed = [(chip.file_id, chip.number) for chip in proposer.proposals().chips]
    print(proposed)


def survey_proposals(home):
    for number in range(4):
        herds.scattered(
            home / f"media/{number}.jpg", [(40 + 40 * number, 99)], (224, 224), "cow", 12
        )
    project = home / "work/wildsift-project"
    start_survey(home / "media", project)
    chips.add_animal(project, 1, chips.Box("cow", (28, 87, 52, 111)))
    return Job((), (_propose,))


def _detected(home):
    """Animals were found, and then a label has put the tables out of date."""
    _flight(home)
    _untrained_detector(home / "earlier", seed=0)
    (home / "media.csv").write_text("file,label\n1.jpg,cow\n2.jpg,empty")
    ring = [[34.99, -3.01], [35.01, -3.01], [35.01, -2.99], [34.99, -2.99], [34.99, -3.01]]
    (home / "area.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    return f"{_DETECT}earlier", _LABEL


def survey_map(home):
    return Job(_detected(home), ("survey map",))


def survey_estimate(home):
    return Job(_detected(home), ("survey estimate --area ../area.geojson",))


JOBS = {
    each.__name__.replace("_", "-"): each
    for each in (
        *(first_run, spread_run, added_card, compare, probe, finetune, patches),
        *(survey_train, survey_audit, survey_detect, export),
        *(identify, answers, audit, import_labels, import_deployments, import_results),
        *(labels_rename, labels_undo, export_sheets, upgrade),
        *(survey_start, survey_proposals, survey_map, survey_estimate),
    )
}
