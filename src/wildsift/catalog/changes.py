"""Changes: the only way in which labels are written, so that each can be listed and undone."""

import functools
import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from wildsift.catalog import applications, labels, resting, species
from wildsift.catalog.database import Catalog
from wildsift.catalog.labels import Mark

PICTURES_AT_ONCE = 5000  # to bound the memory of a large import
REVIEW, RENAME, UNDO, IDENTIFY = "review", "rename", "undo", "identify"
"""The origins of labels that were not imported. The last three write an earlier label anew."""
COMMAND_TAB = ""
"""The tab of the changes that no page made."""


def add(catalog: Catalog, tab: str, summary: str, *, undoable: bool = True) -> int:
    """Start a change. This takes the write lock, so what is read next cannot go stale."""
    query = """INSERT INTO changes (tab, summary, undoable, made_at)
               VALUES (?, ?, ?, strftime('%Y-%m-%dT%H:%M:%SZ')) RETURNING id"""
    return catalog.execute(query, (tab, summary, undoable)).fetchall()[0][0]


def set_marks(
    catalog: Catalog,
    change: int,
    wanted: Mapping[str, Sequence[Mark]],
    origin: str = REVIEW,
    *,
    is_undo: bool = False,
) -> int:
    """Make these all the labels of those pictures, and count the pictures that this alters."""
    pictures, altered = sorted(wanted), 0  # in the order of the indexes that are written
    for start in range(0, len(pictures), PICTURES_AT_ONCE):
        part = {each: wanted[each] for each in pictures[start : start + PICTURES_AT_ONCE]}
        altered += _set_marks(catalog, change, part, origin, is_undo)
    return altered


def _set_marks(
    catalog: Catalog, change: int, wanted: Mapping[str, Sequence[Mark]], origin: str, is_undo: bool
) -> int:
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    retracted, added, sides = [], [], []
    step_between = functools.cache(_step)  # the pictures of a large change take few different steps
    for content_hash, old in labels.standing(catalog, wanted).items():
        if step := step_between(tuple(old.values()), tuple(wanted[content_hash])):
            retracted += [(now, is_undo, at) for at, mark in old.items() if mark in step.dropped]
            added += [(content_hash, origin, *m[:-1], m.given_at or now) for m in step.added]
            sides.append((change, content_hash, step.old_side, step.new_side))
    catalog.executemany("UPDATE labels SET retracted_at = ?, is_undone = ? WHERE id = ?", retracted)
    slots = ", ?" * len(Mark._fields)
    catalog.executemany(
        f"INSERT INTO labels (content_hash, origin, {labels.COLUMNS}) VALUES (?, ?{slots})", added
    )
    catalog.executemany(
        "INSERT INTO changed_files VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET new = ?4",
        sides,
    )
    return len(sides)


class _Step(NamedTuple):
    """From one set of a picture's labels to another. The sides are as `changed_files` has them."""

    dropped: set[Mark]
    added: list[Mark]
    old_side: str
    new_side: str


def _step(old: Sequence[Mark], wanted: Sequence[Mark]) -> _Step | None:
    """None if both say the same."""
    new = {mark.undated: mark for mark in wanted}
    if not (altered := _said(old) ^ new.keys()):
        return None
    # An observer's labels of a whole file are written together, so that they keep their order
    # and have one time, by which another copy of the project knows the later from the earlier.
    observers = {mark.observer for mark in altered if mark.is_whole_file}
    altered |= {mark for mark in new if mark.is_whole_file and mark.observer in observers}
    return _Step(
        dropped={mark for mark in old if mark.undated in altered},
        added=[mark for undated, mark in new.items() if undated in altered],
        old_side=json.dumps(old),
        new_side=json.dumps([*new.values()]),
    )


def keep_names(catalog: Catalog, change: int, before: species.Entries) -> None:
    """Note how `change` has altered the species list, which had those entries before it."""
    query = "UPDATE changes SET old_names = ? WHERE id = ?"
    catalog.execute(query, (json.dumps(species.altered_since(catalog, before)), change))


def get(catalog: Catalog, change: int) -> sqlite3.Row | None:
    return catalog.execute("SELECT * FROM changes WHERE id = ?", (change,)).fetchone()


def undone_by(catalog: Catalog, undoing: int) -> sqlite3.Row | None:
    return catalog.execute("SELECT * FROM changes WHERE undone_by = ?", (undoing,)).fetchone()


def last_undoable(catalog: Catalog, tab: str | None) -> sqlite3.Row | None:
    """That of one tab, or of any."""
    only = "" if tab is None else "AND tab = :tab"
    query = f"SELECT * FROM changes WHERE undoable {only} ORDER BY id DESC LIMIT 1"
    return catalog.execute(query, {"tab": tab}).fetchone()


def latest(catalog: Catalog, most: int) -> list[sqlite3.Row]:
    """The newest first, each with the number of `files` whose labels it altered."""
    return catalog.execute(
        """SELECT *, (SELECT count(*) FROM changed_files WHERE change_id = changes.id) AS files
           FROM changes ORDER BY id DESC LIMIT ?""",
        (most,),
    ).fetchall()


def undo(catalog: Catalog, change: sqlite3.Row, undoing: int) -> int:
    """Put back what `change` altered, and count the files left alone as others changed them."""
    species.restore(catalog, json.loads(change["old_names"] or "{}"))
    # A name that has since been merged into another counts as that one.
    synonyms = {} if change["old_names"] else species.SpeciesList(catalog).synonyms
    query = """SELECT content_hash, old, new FROM changed_files
               WHERE change_id = ? AND content_hash > ? ORDER BY content_hash LIMIT ?"""

    @functools.lru_cache(maxsize=4096)
    def taken_back(old: str, new: str, now: tuple[Mark, ...]) -> list[Mark] | None:
        return _without(_read_side(old, synonyms), _read_side(new, synonyms), list(now))

    last, left = "", 0
    while rows := catalog.execute(query, (change["id"], last, PICTURES_AT_ONCE)).fetchall():
        now, restored = labels.standing(catalog, [row[0] for row in rows]), {}
        for content_hash, old, new in rows:
            if (marks := taken_back(old, new, tuple(now[content_hash].values()))) is not None:
                restored[content_hash] = marks
        set_marks(catalog, undoing, restored, UNDO, is_undo=True)
        last, left = rows[-1][0], left + len(rows) - len(restored)
    resting.undo(catalog, change["id"], undoing)
    applications.remove(catalog, change["id"])
    if not left:
        catalog.execute("DELETE FROM checked_chips WHERE change_id = ?", (change["id"],))
    catalog.execute(
        """UPDATE changes SET undoable = 0, undone_by = ? WHERE id = ?""", (undoing, change["id"])
    )
    return left


def _read_side(side: str, synonyms: Mapping[str, str]) -> list[Mark]:
    marks = [Mark(*fields) for fields in json.loads(side)]
    return [m._replace(name=synonyms[m.name]) if m.name in synonyms else m for m in marks]


def _without(old: list[Mark], new: list[Mark], now: list[Mark]) -> list[Mark] | None:
    """A picture's labels with the step from `old` to `new` taken back, if that step still stands.

    What other observers have said since stays.
    """
    observers = {mark.observer for mark in _said(old) ^ _said(new)}

    def theirs(marks: list[Mark]) -> list[Mark]:
        return [mark for mark in marks if mark.observer in observers]

    if _said(theirs(now)) != _said(theirs(new)):
        return None
    if not any(mark.given_at for mark in theirs(new)):  # said here, so taking it back is news too
        old = [mark.undated for mark in old]
    return theirs(old) + [mark for mark in now if mark.observer not in observers]


def _said(marks: Iterable[Mark]) -> set[Mark]:
    return {mark.undated for mark in marks}


class Position(NamedTuple):
    """How far labelling has got. Each new label or change moves it on."""

    label: int = 0
    change: int = 0


def position(catalog: Catalog) -> Position:
    query = "SELECT (SELECT max(id) FROM labels), (SELECT max(id) FROM changes)"
    return Position(*(last or 0 for last in catalog.execute(query).fetchone()))


def events_changed(catalog: Catalog, since: Position) -> list[str]:
    """The events whose labels may differ from what they were at that position."""
    rows = catalog.execute(
        """SELECT DISTINCT event FROM (
               SELECT content_hash FROM labels WHERE id > ?
               UNION ALL SELECT content_hash FROM changed_files WHERE change_id > ?
           ) CROSS JOIN originals USING (content_hash)""",
        since,
    )
    return [row[0] for row in rows]


def events_of(catalog: Catalog, change: int) -> list[str]:
    """The events whose labels a change touched."""
    query = """SELECT DISTINCT event FROM changed_files CROSS JOIN originals USING (content_hash)
               WHERE change_id = ?"""
    return [row[0] for row in catalog.execute(query, (change,))]
