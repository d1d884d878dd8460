"""Catalogs of format 1 become those of the present one, whole or not at all."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from unittest.mock import Mock

import pytest

from tests.fixtures.make import HERE
from tests.fixtures.released import restored
from wildsift.catalog import migrations, models, settings, verdicts
from wildsift.catalog.database import CATALOG_FILE, FORMAT_VERSION, open_catalog
from wildsift.errors import ProjectError, WildsiftError

every_fixture = pytest.mark.parametrize("name", ["traps", "sifted", "survey"])

# Dies without cleaning up, when a connection is about to run its statement of that number.
KILLED = """
import itertools, os, pathlib, sqlite3, sys
count, connect = itertools.count(), sqlite3.connect
def watched(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.set_trace_callback(lambda _: next(count) == int(sys.argv[2]) and os._exit(9))
    return connection
sqlite3.connect = watched
from wildsift.catalog.database import open_catalog
with open_catalog(pathlib.Path(sys.argv[1])):
    print(next(count))
"""


def released(name, folder):
    return restored(HERE / f"project-1/{name}.sql", folder)


def schema(catalog):
    """Every table, column, key, index and view, whatever the order and layout of their SQL."""
    found = {}
    for kind, name, sql in catalog.execute("SELECT type, name, sql FROM sqlite_master"):
        facts = [
            [tuple(row) for row in catalog.execute(f"SELECT * FROM pragma_{what}(?)", [name])]
            for what in ("table_xinfo", "foreign_key_list", "index_xinfo")
        ]
        lines = (line.partition("--")[0] for line in (sql or "").splitlines())
        words = "".join(lines).replace('"', "").split()
        found[name] = (
            facts,
            "".join(words) if kind != "table" else words[-2:] == ["WITHOUT", "ROWID"],
        )
    return found


def contents(path):
    """Each table's rows, by column."""
    with closing(sqlite3.connect(path)) as catalog:
        catalog.row_factory = sqlite3.Row
        tables = catalog.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {
            name: [dict(row) for row in catalog.execute(f"SELECT * FROM {name}")]
            for (name,) in tables
        } | {"format": catalog.execute("PRAGMA user_version").fetchone()[0]}


@every_fixture
def test_an_upgraded_catalog_has_the_schema_of_a_new_one(tmp_path, name):
    project = released(name, tmp_path / "old")
    with open_catalog(project) as old, open_catalog(tmp_path / "new", job=True) as new:
        assert schema(old) == schema(new), "a changed schema needs a migration"
        assert old.execute("PRAGMA foreign_key_check").fetchall() == []


@every_fixture
def test_every_row_stays_and_the_backup_is_the_old_catalog(tmp_path, name):
    project = released(name, tmp_path / "project")
    before = contents(project / CATALOG_FILE)
    with open_catalog(project):
        pass
    after = contents(project / CATALOG_FILE)
    assert contents(migrations.backup_path(project, 1)) == before
    assert (before.pop("format"), after["format"]) == (1, FORMAT_VERSION)
    moved = ("detector", "head of", "targets of", "grouped")
    before["settings"] = [row for row in before["settings"] if not row["name"].startswith(moved)]
    added = ("detector", "next_choices", "results_choices", "grouped")
    after["settings"] = [row for row in after["settings"] if row["name"] not in added]
    for row in before["models"] if name == "sifted" else ():
        del row["version"]
    assert bool(before.pop("recalls")) == bool(after["resting"])
    for table, rows in before.items():
        assert len(after[table]) == len(rows), table
        for old, new in zip(rows, after[table], strict=True):
            assert old.items() <= new.items(), table


def test_a_resting_animal_still_covers_the_same_files(tmp_path):
    project = released("sifted", tmp_path / "project")
    with closing(sqlite3.connect(project / CATALOG_FILE)) as old, old:
        query = "SELECT content_hash FROM originals ORDER BY deployment_id, captured_at"
        bursts = "SELECT content_hash FROM originals WHERE burst IN (0, 2)"
        assert len(old.execute(query).fetchall()) > len(old.execute(bursts).fetchall()) > 1
        old.execute("DELETE FROM recalls")
        change = old.execute("INSERT INTO changes VALUES (NULL, '', 'resting', 1)").lastrowid
        old.execute(
            f"INSERT INTO recalls SELECT DISTINCT content_hash, ? FROM ({bursts})", [change]
        )
        recalled = {row[0] for row in old.execute(bursts)}
    with open_catalog(project) as catalog:
        query = f"SELECT content_hash FROM originals WHERE {verdicts.is_recalled()}"
        assert {row[0] for row in catalog.execute(query)} == recalled


def test_spellings_of_one_species_become_one(tmp_path):
    project = released("sifted", tmp_path / "project")
    given = ["roe deer", "roe_deer", "roedeer", "red deer", "misfire"]
    with closing(sqlite3.connect(project / CATALOG_FILE)) as old, old:
        query = "INSERT INTO labels (content_hash, name, origin) VALUES (?1, ?1, 'spelt')"
        old.executemany(query, zip(given))
    with open_catalog(project) as catalog:
        rows = catalog.execute("SELECT name FROM labels WHERE origin = 'spelt' ORDER BY id")
        assert [row[0] for row in rows] == ["roe deer"] * 3 + ["red deer", "empty"]


def test_settings_of_an_old_shape_are_carried_over(tmp_path):
    with open_catalog(released("sifted", tmp_path / "project")) as catalog:
        detector = {"name": "/media/det", "side_px": None, "min_size_wh": [480, 300]}
        assert settings.DETECTOR.get(catalog) == detector
        assert [models.targets(catalog, model) for model in (2, 3)] == [[287], None]
        assert [len(models.head(catalog, model)) for model in (2, 3)] == [0, 32]


def test_a_kill_at_any_statement_leaves_one_format_or_the_other(tmp_path):
    def upgrade(project, fatal_statement):
        command = [sys.executable, "-c", KILLED, project, str(fatal_statement)]
        return subprocess.run(command, capture_output=True, encoding="utf-8")

    unbroken = released("sifted", tmp_path / "unbroken")
    old = contents(unbroken / CATALOG_FILE)
    statements = int(upgrade(unbroken, -1).stdout)
    new = contents(unbroken / CATALOG_FILE)
    formats = set()
    for fatal in {*range(0, statements, max(statements // 16, 1)), statements - 1}:
        project = released("sifted", tmp_path / str(fatal))
        assert upgrade(project, fatal).returncode == 9
        left = contents(project / CATALOG_FILE)
        assert left in (old, new)
        formats.add(left["format"])
        with open_catalog(project):
            assert contents(project / CATALOG_FILE) == new
        assert contents(migrations.backup_path(project, 1)) == old
    assert formats == {1, FORMAT_VERSION}


def test_nothing_changes_without_a_backup(tmp_path):
    project = released("traps", tmp_path / "project")
    before = contents(project / CATALOG_FILE)
    migrations.backup_path(project, 1).mkdir()
    with pytest.raises(WildsiftError, match="Cannot write"), open_catalog(project):
        pass
    assert contents(project / CATALOG_FILE) == before


def test_an_earlier_wildsifts_job_holds_the_upgrade_up(tmp_path, monkeypatch):
    monkeypatch.setattr("wildsift.catalog.database.BUSY_SECONDS", 0)
    project = released("traps", tmp_path / "project")
    with closing(sqlite3.connect(project / "job.lock")) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        with pytest.raises(ProjectError, match="other wildsift command"), open_catalog(project):
            pass
    assert contents(project / CATALOG_FILE)["format"] == 1


def test_a_read_only_project_is_read_without_being_changed(tmp_path, monkeypatch):
    project = released("sifted", tmp_path / "project")
    before = (project / CATALOG_FILE).read_bytes()
    monkeypatch.setattr(Path, "touch", Mock(side_effect=PermissionError(13, "Access is denied")))
    with pytest.raises(ProjectError, match="writable"), open_catalog(project) as catalog:
        assert settings.DETECTOR.get(catalog)["name"] == "/media/det"
        settings.FIND.set(catalog, [])
    assert [path.read_bytes() for path in project.iterdir()] == [before]
