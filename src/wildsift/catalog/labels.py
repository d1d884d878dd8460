"""Queries on people's labels, which follow a picture and keep their history."""

import functools
import json
import platform
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import xxhash

from wildsift.catalog.agreement import Agreement, agree
from wildsift.catalog.database import Catalog, plain_rows
from wildsift.records import EMPTY_LABEL, Details, Label, Observation, Scope, Verdict

UNNAMED = "unnamed "
"""With a token for the copy of the project, this stands for an observer who gave no name."""


class Mark(NamedTuple):
    """A row of `labels`: of the whole file, or of one of its frames or boxes.

    Changes keep these as JSON arrays, so a new field goes last and has a default.
    """

    name: str
    animals: int | None = None
    frame_number: int | None = None
    x_min: float | None = None
    y_min: float | None = None
    x_max: float | None = None
    y_max: float | None = None
    sex: str = ""
    age: str = ""
    individual: str = ""
    flank: str = ""
    fields: str = ""
    observer: str = ""
    scope: str = Scope.EVENT.value
    given_at: str | None = None

    @classmethod
    def of(cls, said: Observation, scope: str, given_at: str | None = None) -> "Mark":
        sex, age, individual, flank, fields = said.details
        return cls(
            said.name,
            said.count,
            sex=sex,
            age=age,
            individual=individual,
            flank=flank,
            fields=json.dumps(dict(sorted(fields)), ensure_ascii=False) if fields else "",
            observer=said.observer,
            scope=str(scope),
            given_at=given_at,
        )

    @property
    def is_whole_file(self) -> bool:
        return self.frame_number is None and self.x_min is None

    @property
    def observation(self) -> Observation:
        details = _details(self.sex, self.age, self.individual, self.flank, self.fields)
        return Observation(self.name, self.animals, details, self.observer)

    @property
    def undated(self) -> "Mark":
        """Two marks say the same if they are equal in this."""
        return self if self.given_at is None else _mark(*self[:-1])


COLUMNS = ", ".join("count" if field == "animals" else field for field in Mark._fields)


@functools.lru_cache(maxsize=4096)
def _details(sex: str, age: str, individual: str, flank: str, fields: str) -> Details:
    return Details(sex, age, individual, flank, tuple(json.loads(fields).items()) if fields else ())


_mark = functools.lru_cache(maxsize=4096)(Mark)
"""Labels that were given together share one object, which saves a season's worth of memory."""


def agreement(marks: Iterable[Mark]) -> Agreement:
    return _agreement(tuple(marks))


@functools.lru_cache(maxsize=4096)
def _agreement(marks: tuple[Mark, ...]) -> Agreement:
    return agree(tuple(mark.observation for mark in marks))


def combined(marks: Iterable[Mark]) -> list[Mark]:
    """Marks that differ in nothing but their counts become one, which adds them up."""
    marks = list(marks)
    if len(marks) < 2:
        return marks
    alike: dict[Mark, Mark] = {}
    for mark in marks:
        key = mark._replace(animals=None, given_at=None)
        if earlier := alike.get(key):
            mark = earlier._replace(animals=(earlier.animals or 0) + (mark.animals or 0) or None)
        alike[key] = mark
    return list(alike.values())


def standing(catalog: Catalog, content_hashes: Collection[str]) -> dict[str, dict[int, Mark]]:
    """The labels that each picture has now, by id."""
    return _of_pictures(catalog, content_hashes, "retracted_at IS NULL")


def ever_given(catalog: Catalog, content_hashes: Collection[str]) -> dict[str, dict[int, Mark]]:
    """The labels that each picture has or had, apart from those that were undone.

    A picture whose latest label was undone, with none put back, is as if it had no past.
    """
    latest = "SELECT is_undone FROM labels WHERE content_hash = wanted.value ORDER BY id DESC"
    condition = f"retracted_at IS NULL OR NOT (is_undone OR ({latest} LIMIT 1))"
    return _of_pictures(catalog, content_hashes, condition)


def _of_pictures(
    catalog: Catalog, content_hashes: Collection[str], condition: str
) -> dict[str, dict[int, Mark]]:
    found: dict[str, dict[int, Mark]] = {each: {} for each in content_hashes}
    rows = plain_rows(
        catalog,
        f"""SELECT content_hash, labels.id, {COLUMNS} FROM json_each(?) AS wanted
            CROSS JOIN labels ON content_hash = wanted.value
            WHERE {condition} ORDER BY labels.id""",
        # In the order of the index, which is then read once. An unread file has no hash yet.
        (json.dumps(sorted(filter(None, found))),),
    )
    for row in rows:
        found[row[0]][row[1]] = _mark(*row[2:])
    return found


class Said(NamedTuple):
    """A file's labels, without their times, and what they come to."""

    marks: tuple[Mark, ...]
    agreement: Agreement
    event_names: frozenset[str]
    """The names that it gives to the rest of its event."""


class LabelledFile(NamedTuple):
    id: int
    path: str
    event: str
    said: Said


def labelled_files(
    catalog: Catalog, events: Collection[str] | None = None, *, with_away: bool = False
) -> Iterator[LabelledFile]:
    """The files that count and have labels: all, or those of some `events`."""
    wanted = "content_hash IN (SELECT content_hash FROM labels WHERE retracted_at IS NULL)"
    if events is not None:
        wanted = "event IN (SELECT value FROM json_each(:events))"
    undated = COLUMNS.removesuffix(", given_at")
    rows = catalog.execute(
        f"""SELECT id, path, event, (
                SELECT json_group_array(json_array({undated})) FROM (
                    SELECT * FROM labels WHERE content_hash = file.content_hash
                        AND retracted_at IS NULL ORDER BY id))
            FROM {"counted" if with_away else "originals"} AS file WHERE {wanted}""",
        {"events": json.dumps(list(events or ()))},
    )
    for file_id, path, event, marks in rows:
        if marks != "[]":
            yield LabelledFile(file_id, path, event, _said(marks))


@functools.lru_cache(maxsize=4096)
def _said(marks_json: str) -> Said:
    """Most of a season's files have one of a few sets of labels."""
    marks = tuple(Mark(*fields) for fields in json.loads(marks_json))
    agreed = agreement(marks)
    shared = {mark.name for mark in marks if mark.scope != Scope.FILE and mark.is_whole_file}
    is_passed_on = agreed.verdict is Verdict.OCCUPIED
    return Said(marks, agreed, frozenset(shared - {EMPTY_LABEL} if is_passed_on else ()))


def current(catalog: Catalog) -> list[Label]:
    """What can be learnt from: the labels that nobody disputes, of files that show the animal."""
    found = []
    for file in labelled_files(catalog):
        seen = [m for m in file.said.marks if m.is_whole_file and m.scope != Scope.REST]
        if seen and not file.said.agreement.names_differ:
            found += [Label(file.path, *each) for each in agreement(seen).observations]
    return found


def every(catalog: Catalog) -> list[Label]:
    """All the standing labels of whole files, by path, as another copy of the project needs them.

    Each has an observer, so that two copies whose users gave no name are never taken for one.
    """
    copy = xxhash.xxh32_hexdigest(f"{platform.node()} {catalog.project.resolve()}".encode())
    rows = catalog.execute(
        f"""SELECT originals.path, {COLUMNS} FROM labels JOIN originals USING (content_hash)
            WHERE retracted_at IS NULL ORDER BY originals.path, labels.id"""
    )
    found = []
    for path, *fields in rows:
        if (mark := Mark(*fields)).is_whole_file:
            name, count, details, observer = mark.observation
            observer, scope = observer or UNNAMED + copy, Scope(mark.scope)
            found.append(Label(path, name, count, details, observer, scope, mark.given_at))
    return found


def history(catalog: Catalog, event: str, most: int) -> list[sqlite3.Row]:
    """An event's labels, newest first. Those given together are one row, with their `files`."""
    return catalog.execute(
        """SELECT name, count, origin, substr(created_at, 1, 19) || 'Z' AS given_at,
               retracted_at IS NULL AS standing, observer, sex, age, count(*) AS files
           FROM originals CROSS JOIN labels USING (content_hash) WHERE event = ?
           GROUP BY 1, 2, 3, 4, 5, 6, 7, 8 ORDER BY max(labels.id) DESC LIMIT ?""",
        (event, most),
    ).fetchall()


def count_away(catalog: Catalog) -> int:
    """How many labelled pictures are in none of the files that the folder has now."""
    return catalog.execute(
        """SELECT count(DISTINCT content_hash) FROM labels WHERE retracted_at IS NULL
           AND NOT EXISTS (SELECT 1 FROM originals WHERE content_hash = labels.content_hash)"""
    ).fetchone()[0]


def observers(catalog: Catalog) -> list[str]:
    return [row[0] for row in catalog.execute("SELECT DISTINCT observer FROM labels")]


def field_headings(catalog: Catalog) -> list[str]:
    """The study's own fields that any standing label has."""
    rows = catalog.execute(
        """SELECT DISTINCT key FROM (
               SELECT DISTINCT fields FROM labels WHERE fields != '' AND retracted_at IS NULL
           ), json_each(fields) ORDER BY key"""
    )
    return [row[0] for row in rows]
