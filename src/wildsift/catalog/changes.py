"""Queries on what people change in review, and on undoing it."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from wildsift.catalog.database import Catalog

ORIGIN = "review"


class Mark(NamedTuple):
    """A row of `labels`: of the whole file, or of one of its frames or boxes."""

    name: str
    animals: int | None = None
    frame_number: int | None = None
    x_min: float | None = None
    y_min: float | None = None
    x_max: float | None = None
    y_max: float | None = None

    @property
    def is_whole_file(self) -> bool:
        return self.frame_number is None and self.x_min is None


_COLUMNS = "name, count, frame_number, x_min, y_min, x_max, y_max"


def standing(catalog: Catalog, content_hashes: Collection[str]) -> dict[str, dict[int, Mark]]:
    """The labels that each content has now, by id."""
    found: dict[str, dict[int, Mark]] = {each: {} for each in content_hashes}
    rows = catalog.execute(
        f"""SELECT content_hash, labels.id, {_COLUMNS} FROM json_each(?) AS wanted
            CROSS JOIN labels ON content_hash = wanted.value
            WHERE retracted_at IS NULL ORDER BY labels.id""",
        (json.dumps(list(found)),),
    )
    for content_hash, label_id, *fields in rows:
        found[content_hash][label_id] = Mark(*fields)
    return found


def history(catalog: Catalog, event: str, most: int) -> list[sqlite3.Row]:
    """An event's labels, newest first. Those given together are one row, with their `files`."""
    return catalog.execute(
        """SELECT name, count, origin, substr(created_at, 1, 19) || 'Z' AS given_at,
               retracted_at IS NULL AS standing, count(*) AS files
           FROM originals CROSS JOIN labels USING (content_hash) WHERE event = ?
           GROUP BY 1, 2, 3, 4, 5 ORDER BY max(labels.id) DESC LIMIT ?""",
        (event, most),
    ).fetchall()


def add(catalog: Catalog, tab: str, summary: str, *, undoable: bool = True) -> int:
    """Start a change. This takes the write lock, so what is read next cannot go stale."""
    query = "INSERT INTO changes VALUES (NULL, ?, ?, ?) RETURNING id"
    return catalog.execute(query, (tab, summary, undoable)).fetchall()[0][0]


def set_marks(catalog: Catalog, change: int, content_hash: str, marks: Sequence[Mark]) -> None:
    """Make `marks` all the labels of a content, retracting those that are not among them."""
    old, new = standing(catalog, [content_hash])[content_hash], list(dict.fromkeys(marks))
    catalog.executemany(
        "UPDATE labels SET retracted_at = strftime('%Y-%m-%dT%H:%M:%fZ') WHERE id = ?",
        [(label_id,) for label_id, mark in old.items() if mark not in new],
    )
    kept = set(old.values())
    catalog.executemany(
        f"INSERT INTO labels (content_hash, origin, {_COLUMNS}) VALUES (?, ?{', ?' * 7})",
        [(content_hash, ORIGIN, *mark) for mark in new if mark not in kept],
    )
    catalog.execute(
        "INSERT INTO changed_files VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET new = ?4",
        (change, content_hash, json.dumps(list(old.values())), json.dumps(new)),
    )


def last_undoable(catalog: Catalog, tab: str) -> sqlite3.Row | None:
    query = "SELECT * FROM changes WHERE undoable AND tab = ? ORDER BY id DESC LIMIT 1"
    return catalog.execute(query, (tab,)).fetchone()


def undo(catalog: Catalog, change: int, undoing: int) -> int:
    """Put back what `change` altered, and count the files left alone as others changed them."""
    query = "SELECT content_hash, old, new FROM changed_files WHERE change_id = ?"
    rows = catalog.execute(query, (change,)).fetchall()
    now, left = standing(catalog, [row[0] for row in rows]), 0
    for content_hash, *sides in rows:
        old, new = ([Mark(*fields) for fields in json.loads(side)] for side in sides)
        if set(now[content_hash].values()) == set(new):
            set_marks(catalog, undoing, content_hash, old)
        else:
            left += 1
    catalog.execute("DELETE FROM recalls WHERE change_id = ?", (change,))
    if not left:
        catalog.execute("DELETE FROM checked_chips WHERE change_id = ?", (change,))
    catalog.execute("UPDATE changes SET undoable = 0 WHERE id = ?", (change,))
    return left


def recall(catalog: Catalog, change: int, content_hashes: Iterable[str]) -> None:
    """Keep every model from calling these contents empty."""
    rows = ((content_hash, change) for content_hash in content_hashes)
    catalog.executemany("INSERT OR IGNORE INTO recalls VALUES (?, ?)", rows)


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
