"""The checks that a fault in a job has cost nothing."""

import csv
import io
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

from tests.faults.jobs import JOBS
from wildsift.models.saved import is_saved_model, load_model
from wildsift.survey.outputs import EARLIER_FOLDER

_LISTED = ["(SELECT path, status, captured_at, event FROM files ORDER BY path)"]
_BACKUP = "catalog-format-*.sqlite"
# What may differ between two sound runs.
_CLOCKS = {"seconds", "frames_per_second", "created", "date_created", "detection_completion_time"}
_CLOCKS |= {"created_at", "given_at", "retracted_at", "made_at", "sheet"}  # the last counts imports


class Trials:
    """One job, run again and again from the same start. `whole` is its run with no fault."""

    def __init__(self, name, home, call):
        self.work, self.media, self._call = home / "work", home / "media", call
        self._start, self._spare = home / "start", home / "spare"
        self.work.mkdir()
        self.job = JOBS[name](home)
        prepared = call(self.work, *self.job.before)
        assert prepared.status == 0, prepared.stderr
        shutil.copytree(self.work, self._start)
        self._rows_before, self._before = self._checked_rows(), outputs(self.work)
        assert self._rows_before["labels"] or not self.job.before
        self.whole, self._after = self.run(), outputs(self.work)
        assert self.whole.status == 0, self.whole.stderr
        self._rows_after, self._listed = self._checked_rows(), self._checked_rows(_LISTED)
        assert (self._rows_after != self._rows_before) == bool(self.job.alters)
        assert self._after != self._before or name == "survey-start"  # which writes no file
        self.grown_bytes = _size_bytes(self.work) - _size_bytes(self._start)

    def run(self, **fault):
        """Run the job from its start."""
        self.reset()
        ended = self._call(self.work, *self.job.commands, **fault)
        assert not ended.orphans, "a process outlived its command"
        return ended

    def reset(self):
        shutil.rmtree(self.work)
        shutil.copytree(self._start, self.work)

    def check_nothing_lost(self):
        """The catalog is sound, and each output is the earlier one, the new one or absent."""
        assert self._checked_rows() in (self._rows_before, self._rows_after), "labels changed"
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
        assert ended.status == 0 or (self.job.is_once and "already" in ended.stderr), ended.stderr
        if callable(self.job.commands[-1]):  # it has no file for its answer, and prints that
            assert ended.stdout == self.whole.stdout, "the answer differs"
        assert self._checked_rows() == self._rows_after, "labels changed"
        assert self._checked_rows(_LISTED) == self._listed, "other files are listed"
        left = outputs(self.work)
        different = [name for name in left | self._after if left.get(name) != self._after.get(name)]
        assert not different, f"{different} differ from the unbroken run's"

    def _checked_rows(self, more=()):
        """Opens a copy, so that the next command meets the catalog as the fault left it."""
        shutil.rmtree(self._spare, ignore_errors=True)
        self._spare.mkdir()
        for part in self.work.glob("wildsift-project/catalog.sqlite*"):
            shutil.copy(part, self._spare)
        with closing(sqlite3.connect(self._spare / "catalog.sqlite")) as catalog:
            assert catalog.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert catalog.execute("PRAGMA foreign_key_check").fetchall() == []
            made = catalog.execute("PRAGMA user_version").fetchone()[0]
            catalog.row_factory = sqlite3.Row
            return {
                table: _rows(catalog, table) if made else []
                for table in ("labels", *self.job.alters, *more)
            }


def _rows(catalog, table):
    return [_timeless(dict(row)) for row in catalog.execute(f"SELECT * FROM {table}")]


def outputs(folder):
    """What each file says, but for databases and for times."""
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {
        path.relative_to(folder).as_posix(): _content(path)
        for path in paths
        if (".sqlite" not in path.name and path.name != "job.lock") or path.match(_BACKUP)
    }


def _content(path: Path):
    content = path.read_bytes()
    if ".wildsift-" in str(path):
        return "scratch"
    if path.match(_BACKUP):
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as backup:
            return list(backup.iterdump())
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
