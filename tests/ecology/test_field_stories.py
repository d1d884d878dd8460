"""However a study runs and is filed, its tables are the truth, or a command says what it needs."""

import math
import shutil
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from tests import camtrapr_rules
from tests.simulated_study import LAYOUTS, TRIPS, SimulatedStudy, judge, species_in_name
from wildsift import project as ws
from wildsift.catalog.database import open_catalog
from wildsift.ecology.answers import require_decided
from wildsift.ecology.effort import daily_effort
from wildsift.errors import WildsiftError
from wildsift.intake.ingest import ingested
from wildsift.results.answers import gather
from wildsift.results.table import run_model

STUDY = ws.Description(contributors=["A field station"], sampling_design="targeted")
anything = st.integers(0, 1000)
errors = st.sampled_from([timedelta(hours=n) for n in (-24 * 366, -24 * 5, -12, 12, 24 * 9)])


def assert_is_the_truth(found, study):
    hours = study.hours()
    assert {e.station: e.trap_days for e in found.effort} == pytest.approx(
        {station: len(own) / 24 for station, own in hours.items()}
    )
    assert {e.station: e.camera_days for e in found.effort} == pytest.approx(study.camera_days())
    daily = daily_effort(found.stations)
    for station, row in zip(daily.stations, daily.trap_days, strict=True):
        days = [hour.date() for hour in hours[station]]
        assert list(24 * row) == pytest.approx([days.count(day) for day in daily.days.tolist()])
    events = [
        (r.station, r.species, datetime.fromisoformat(r.captured_at)) for r in found.records()
    ]
    assert sorted(events) == study.events()
    history = {
        station: [None if math.isnan(cell) else cell for cell in row]
        for station, row in found.history("fox").items()
    }
    assert history == study.history("fox", len(found.occasions))
    assert all(each.covariates == {"Habitat": f"wood {each.name}"} for each in found.stations)


def assert_camtrapr_agrees(project, out, study):
    ws.export("camtrap-dp", out, project, description=STUDY)
    assert camtrapr_rules.read_package(out) == (study.hours(), study.sightings())


class FieldStory(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.home = Path(tempfile.mkdtemp())
        self.root = self.cards = self.home / "drive/study/cards"
        self.project = self.home / "project"
        self.away = None
        self.names = 0

    def teardown(self):
        shutil.rmtree(self.home)

    @initialize(
        layout=st.sampled_from(list(LAYOUTS)),
        seed=anything,
        serials=st.booleans(),
        zone=st.sampled_from(["Europe/Zagreb", "-05:00", "Asia/Kathmandu"]),
    )
    def set_cameras(self, layout, seed, serials, zone):
        self.study = SimulatedStudy(self.cards, layout, seed, serials, zone)
        self.visit(10, {}, set(), "nothing", 0, by_photo=False)

    @precondition(lambda self: self.study.rounds < len(TRIPS) and not self.away)
    @rule(
        days=st.integers(7, 15),
        errors=st.dictionaries(st.integers(0, 3), errors, max_size=2),
        outages=st.sets(st.integers(0, 3), max_size=2),
        change=st.sampled_from(["nothing", "replace", "swap", "move"]),
        which=anything,
        by_photo=st.booleans(),
    )
    def visit(self, days, errors, outages, change, which, by_photo):
        posts = sorted(self.study.posts)
        post, other = posts[which % len(posts)], posts[(which + 2) % len(posts)]
        if change == "replace":
            self.study.replace_camera(post)
        elif change == "swap":
            self.study.swap_cameras(post, other)
        elif change == "move":
            self.study.move_camera(post)
        self.study.work(days, errors.items(), outages)
        judge(self.root, self.project, species_in_name)
        ws.import_deployments(self.study.write_sheet(self.home / "s.csv", by_photo), self.project)
        self.check()

    def run(self, folder):
        with ingested(folder, self.project):
            pass
        self.check()

    def folder(self, number):
        folders = sorted(self.cards.iterdir())
        return folders[number % len(folders)]

    @precondition(
        lambda self: not self.away and self.study.layout not in ("visits first", "joined names")
    )
    @rule(number=anything, only_it=st.booleans())
    def rename_a_folder(self, number, only_it):
        self.names += 1
        self.study.rename(self.folder(number), name := f"renamed{self.names}")
        self.run(self.cards / name if only_it else self.root)

    @precondition(lambda self: self.root != self.home / "drive")
    @rule()
    def run_on_the_parent(self):
        self.root = self.root.parent
        self.run(self.root)

    @rule(number=anything)
    def run_on_a_subfolder(self, number):
        if any((folder := self.folder(number)).rglob("*.JPG")):
            self.run(folder)

    @rule(number=anything)
    def take_a_card_away_or_bring_it_back(self, number):
        if self.away:
            (self.home / "away").rename(self.away)
            self.away = None
        else:
            folders = sorted({path.parent for path in self.cards.rglob("*.JPG")})
            self.away = folders[number % len(folders)]
            self.away.rename(self.home / "away")
        self.run(self.root)

    @rule(suffix=st.sampled_from(["csv", "xlsx"]))
    def export_the_sheet_and_import_it(self, suffix):
        sheet = ws.export("deployments", self.home / f"out.{suffix}", self.project).out
        ws.import_deployments(sheet, self.project)
        self.check()

    @rule()
    def open_in_camtrapr(self):
        if self.check():
            assert_camtrapr_agrees(self.project, self.home / "package", self.study)

    def check(self):
        """Whether the tables could be made. Only a folder of several visits may prevent that."""
        with open_catalog(self.project) as catalog:
            try:
                require_decided(catalog)
            except WildsiftError:
                assert any(visit.error for visit in self.study.visits)
                return False
            assert_is_the_truth(gather(catalog, run_model(catalog)), self.study)
        return True


TestFieldStory = FieldStory.TestCase
TestFieldStory.settings = settings(
    max_examples=5,
    stateful_step_count=12,
    derandomize=True,
    deadline=None,
    phases=[Phase.generate],
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_study_with_everything_is_the_same_here_and_in_camtrapr(tmp_path, layout):
    study = SimulatedStudy(tmp_path / "cards", layout, seed=1)
    study.work(12, outages={1, 2})
    study.swap_cameras(("S01", "A"), ("S02", "A"))
    study.work(9, errors=[(0, timedelta(days=-366))], outages={0, 1})
    study.replace_camera(("S01", "B"))
    study.move_camera(("S02", "A"))
    study.work(14, errors=[(1, timedelta(days=40, hours=3))])
    project = tmp_path / "project"
    judge(study.cards, project, species_in_name)
    ws.import_deployments(study.write_sheet(tmp_path / "s.csv", by_photo=True), project)
    assert_is_the_truth(ws.write_answers(project), study)
    assert_camtrapr_agrees(project, tmp_path / "package", study)
