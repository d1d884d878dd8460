"""Whatever people do, in whatever order, the project holds just what each of them said."""

import copy
import shutil
import struct
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from tests.study import Study, save_burst
from wildsift import project as ws
from wildsift.catalog.labels import UNNAMED
from wildsift.errors import FormatError
from wildsift.learn.dataset import TooFewLabelsError
from wildsift.models.embedder import EMBEDDER, Embedder
from wildsift.names import species_key
from wildsift.project.correcting import Named
from wildsift.records import Scope
from wildsift.sift.examining import Examiner

names = st.sampled_from(["fox", "FOX", "roe deer", "Roe_Deer", "lynx", "lynx?", "empty"])
counts = st.integers(1, 2)
anything = st.integers(0, 1000)


@pytest.fixture(autouse=True)
def _without_dear_networks(monkeypatch):
    """The photos are noise, and no rule below depends on what a model sees in them."""

    def some_pixels(items):
        rows = items.reshape(*items.shape[:2], -1)
        return (rows[..., : EMBEDDER.width].astype(np.float32) - 128,)

    monkeypatch.setattr(Embedder, "engine", lambda *_: some_pixels)
    monkeypatch.setattr(Examiner, "__call__", lambda *_: None)


def picture_of(path):
    """Every photo has a name of its own, such as `05a`, wherever it is moved."""
    return Path(path).stem


class Story(RuleBasedStateMachine):
    """`said` is the simple model: by picture and observer, a species, a count, and whether it is
    that file's own label."""

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.study = Study(self.folder / "card", self.folder / "project")
        self.days, self.serial = [], 0
        self.said, self.renamed, self.earlier = {}, {}, []
        for _ in range(4):
            self.save_day()
        self.run()

    def teardown(self):
        shutil.rmtree(self.folder)

    def fresh(self, prefix):
        self.serial += 1
        return f"{prefix}{self.serial}"

    def save_day(self):
        self.days.append(len(self.days) + 1)
        save_burst(self.study.card, ["north", "south"][len(self.days) % 2], self.days[-1])

    def pick(self, number):
        pictures = sorted(picture_of(row.file) for row in ws.read_results(self.study.project))
        return pictures[number % len(pictures)]

    def observation(self, name, count):
        key = species_key(name)
        key = self.renamed.get(key, key)
        return key, None if key == "empty" else count

    def change(self, said, renamed=None):
        if said != self.said or renamed:
            self.earlier.append((self.said, self.renamed))
            self.said, self.renamed = said, renamed or self.renamed

    def is_own(self, picture):
        sides = self.said.get(picture, {}).values()
        return any(own for *_, own in sides) and len({name for name, *_ in sides}) == 1

    def is_empty(self, picture):
        return {name for name, *_ in self.said.get(picture, {}).values()} == {"empty"}

    def relabelled(self, picture, observation, own):
        """Those who said the same stay its observers."""
        sides = self.said.get(picture, {})
        if not sides or any(side[:2] != observation for side in sides.values()):
            sides = [""]
        return dict.fromkeys(sides, (*observation, own))

    @rule(number=anything, name=names, count=counts)
    def label_a_file(self, number, name, count):
        picture = self.pick(number)
        at = "abc".index(picture[2])
        self.study.label(int(picture[:2]), Named(name, count), action="set", at=at, only_file=True)
        new = self.relabelled(picture, self.observation(name, count), True)
        self.change(self.said | {picture: new})

    @rule(number=anything, name=names, count=counts)
    def label_an_event(self, number, name, count):
        day = self.pick(number)[:2]
        self.study.label(int(day), Named(name, count), action="set")
        burst = [day + letter for letter in "abc"]
        reached = [each for each in burst if not self.is_own(each)] or burst
        if not all(map(self.is_empty, reached)):
            reached = [each for each in reached if each == burst[0] or not self.is_empty(each)]
        observation = self.observation(name, count)
        new = {each: self.relabelled(each, observation, self.is_own(each)) for each in reached}
        self.change(self.said | new)

    @rule(
        rows=st.lists(st.tuples(anything, names, counts), min_size=1, max_size=8),
        observer=st.sampled_from(["First", "Second"]),
        preview=st.booleans(),
    )
    def import_a_sheet(self, rows, observer, preview):
        rows = {self.pick(number): (name, count) for number, name, count in rows}
        sheet = self.folder / "sheet.csv"
        lines = [f"{picture}.jpg,{name},{count}" for picture, (name, count) in rows.items()]
        sheet.write_text("\n".join(["file,label,count", *lines]))
        ws.import_labels(sheet, self.study.project, observer=observer, preview=preview)
        said = copy.deepcopy(self.said)
        for picture, given in rows.items():
            name, count = self.observation(*given)
            old = said.setdefault(picture, {}).get(observer)
            said[picture][observer] = name, count, bool(old and old[0] == name and old[2])
        if not preview:
            self.change(said)

    @rule()
    def undo(self):
        undone = ws.undo_labels(project=self.study.project)
        assert (undone is not None) == bool(self.earlier)
        if undone:
            assert undone.files_left == 0
            self.said, self.renamed = self.earlier.pop()

    def species(self):
        in_use = {name for sides in self.said.values() for name, *_ in sides.values()}
        return sorted(in_use - {"empty"})

    @precondition(species)
    @rule(one=anything, other=anything)
    def rename_or_merge(self, one, other):
        species = self.species()
        old, new = species[one % len(species)], species[other % len(species)]
        new = self.fresh("beast") if new == old else new
        ws.rename_species(old, new, self.study.project)
        said = {
            picture: {
                observer: (new if name == old else name, *rest)
                for observer, (name, *rest) in sides.items()
            }
            for picture, sides in self.said.items()
        }
        renamed = {key: new if name == old else name for key, name in self.renamed.items()}
        self.change(said, renamed | {old: new})

    @rule(every=st.integers(1, 3), then_run=st.booleans())
    def edit_metadata(self, every, then_run):
        for path in sorted(self.study.card.rglob("*.jpg"))[::every]:
            comment, content = self.fresh("five stars ").encode(), path.read_bytes()
            segment = b"\xff\xfe" + struct.pack(">H", 2 + len(comment)) + comment
            path.write_bytes(content[:2] + segment + content[2:])
        if then_run:
            self.run()

    @rule()
    def rename_a_folder(self):
        min(self.study.card.iterdir()).rename(self.study.card / self.fresh("station"))
        self.run()

    @precondition(lambda self: len(self.days) < 12)
    @rule()
    def add_a_card(self):
        self.save_day()
        self.run()

    @rule()
    def run(self):
        ws.run(self.study.card, project=self.study.project)

    @rule()
    def retrain(self):
        self.run()
        ws.embed(self.study.project)
        with suppress(TooFewLabelsError):
            ws.retrain(self.study.project)

    @precondition(lambda self: self.said)
    @rule(kind=st.sampled_from(["labels.csv", "camtrapr.csv", "coco-ct.json", "folders"]))
    def export_and_import_again(self, kind):
        out = self.folder / f"{self.fresh('out')}-{kind}"
        ws.export(kind.partition(".")[0], out, self.study.project)
        with suppress(FormatError if kind != "labels.csv" else ()):  # it holds only guesses
            assert ws.import_labels(out, self.study.project).change is None

    @invariant()
    def the_project_holds_what_was_said(self):
        stored = {}
        for each in ws.list_labels(self.study.project):
            observer = "" if each.observer.startswith(UNNAMED) else each.observer
            sides = stored.setdefault(picture_of(each.file), {})
            assert observer not in sides
            sides[observer] = species_key(each.name), each.count, each.scope == Scope.FILE
        assert stored == self.said

    @invariant()
    def the_results_say_so(self):
        for row in ws.read_results(self.study.project):
            said = {name for name, *_ in self.said.get(picture_of(row.file), {}).values()}
            assert (row.label_source == "person") == bool(said)
            if said:
                assert set(map(species_key, row.label.split("; "))) == said
                only = "empty" if said == {"empty"} else "occupied"
                assert row.verdict == ("unsure" if len(said) > 1 else only)


TestStory = Story.TestCase
TestStory.settings = settings(
    max_examples=6,
    stateful_step_count=30,
    derandomize=True,
    deadline=None,
    phases=[Phase.generate],  # shrinking a story takes many minutes
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)
