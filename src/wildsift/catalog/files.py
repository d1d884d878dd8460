"""Queries on the source folder, its files, and their deployments."""

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from wildsift.catalog import pictures
from wildsift.catalog.database import Catalog
from wildsift.media.identity import Hashes
from wildsift.records import Found, Header, Skipped


class File(NamedTuple):
    """A file that counts: present in the folder, and not a copy."""

    id: int
    path: str
    is_video: bool
    content_hash: str | None
    problem: str | None
    camera: str
    event: str
    burst: int
    camera_time: str | None
    captured_at: str | None
    width_px: int | None
    height_px: int | None


class Stamp(NamedTuple):
    """Enough of a stored file to tell whether the one on disk is still the same."""

    id: int
    size_bytes: int
    modified_ns: int
    missing: bool


def root(catalog: Catalog) -> Path | None:
    """The source folder, as last seen."""
    row = catalog.execute("SELECT path FROM roots WHERE id = 1").fetchone()
    return Path(row[0]) if row else None


def set_root(catalog: Catalog, folder: Path) -> None:
    catalog.execute(
        "INSERT INTO roots VALUES (1, ?1) ON CONFLICT DO UPDATE SET path = ?1", (str(folder),)
    )


def originals(catalog: Catalog, deployment_id: int | None = None) -> Iterator[File]:
    """The files that count, of one deployment or all, by deployment and then in time order."""
    only = "" if deployment_id is None else "WHERE deployment_id = :id"
    rows = catalog.execute(
        f"""SELECT originals.id, {", ".join(File._fields[1:])}
            FROM originals JOIN deployments ON deployments.id = deployment_id {only}
            ORDER BY deployments.name, burst, captured_at, path""",
        {"id": deployment_id},
    )
    return map(File._make, rows)


def camera_times(catalog: Catalog) -> dict[str, str | None]:
    """The time that each of the `originals` records, by path."""
    return {file.path: file.camera_time for file in originals(catalog)}


def count(catalog: Catalog) -> int:
    return catalog.execute("SELECT count(*) FROM originals").fetchone()[0]


def deployments(catalog: Catalog) -> list[sqlite3.Row]:
    """The deployments that have files, by name, each with its `file_count`."""
    return catalog.execute(
        """SELECT deployments.*, count(*) AS file_count
           FROM deployments JOIN originals ON deployments.id = deployment_id
           GROUP BY deployments.id ORDER BY name"""
    ).fetchall()


def stamps(catalog: Catalog) -> dict[str, Stamp]:
    """Every stored file, by path."""
    rows = catalog.execute(f"SELECT path, {', '.join(Stamp._fields)} FROM files")
    return {path: Stamp._make(rest) for path, *rest in rows}


def add(catalog: Catalog, found: Found, header: Header, content_hash: str | None = None) -> int:
    """Store a new file in place of any at its path, whose predictions go too. Returns its id."""
    catalog.execute("DELETE FROM files WHERE path = ?", (found.path,))
    return catalog.execute(
        """INSERT INTO files (path, is_video, content_hash, size_bytes, modified_ns, head_hash,
               image_head_hash, width_px, height_px, orientation, camera_time, camera_model,
               serial, latitude, longitude)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id""",
        (found.path, found.is_video, content_hash, *_described(found, header)),
    ).fetchone()[0]


def update(catalog: Catalog, file_id: int, found: Found, header: Header) -> None:
    """Note that a stored file is there with the same picture, and take its new header.

    If that has no time, the file keeps the one that it had, which an import may have given it.
    """
    catalog.execute(
        """UPDATE files SET missing = 0, away = 0, size_bytes = ?, modified_ns = ?, head_hash = ?,
               image_head_hash = ?, width_px = ?, height_px = ?, orientation = ?,
               camera_time = coalesce(?, camera_time), camera_model = ?, serial = ?, latitude = ?,
               longitude = ?, time_is_imported = time_is_imported AND ? WHERE id = ?""",
        (*_described(found, header), header.camera_time is None, file_id),
    )


def _described(found: Found, header: Header) -> tuple[str | float | None, ...]:
    return (
        found.size_bytes,
        found.modified_ns,
        header.head_hash,
        header.image_head_hash,
        header.width_px,
        header.height_px,
        header.orientation,
        _iso(header.camera_time),
        header.camera_model,
        header.serial,
        header.latitude,
        header.longitude,
    )


def set_image_head(catalog: Catalog, file_id: int, header: Header) -> None:
    """Add what format 1 did not record of a header."""
    query = "UPDATE files SET image_head_hash = ?, orientation = ? WHERE id = ?"
    catalog.execute(query, (header.image_head_hash, header.orientation, file_id))


def forget_all(catalog: Catalog) -> None:
    catalog.execute("DELETE FROM files")


def set_decoded(
    catalog: Catalog,
    file_id: int,
    hashes: Hashes | None,
    problem: str | None,
    frame_rate: float | None = None,
    duration_seconds: float | None = None,
) -> None:
    """Store what reading the whole file showed. A `problem` makes it `damaged`."""
    if hashes:
        pictures.identify(catalog, file_id, hashes)
    if problem is None:
        # If it seemed damaged before, a model may have called it empty after seeing only a part.
        catalog.execute(
            """DELETE FROM predictions WHERE verdict = 'empty' AND frame_id IN (
                   SELECT frames.id FROM files JOIN frames ON files.id = file_id
                   WHERE files.id = ? AND problem NOTNULL)""",
            (file_id,),
        )
    catalog.execute(
        """UPDATE files SET problem = ?, frame_rate = coalesce(?, frame_rate),
               duration_seconds = coalesce(?, duration_seconds) WHERE id = ?""",
        (problem, frame_rate, duration_seconds, file_id),
    )


def mark_unread(catalog: Catalog, file_id: int) -> None:
    """Have the next job take up a file afresh, because the drive would not give it."""
    catalog.execute("UPDATE files SET modified_ns = -1, head_hash = '' WHERE id = ?", (file_id,))


def sample_of_stills(catalog: Catalog, count: int) -> list[str]:
    """The paths of a repeatable random sample."""
    query = "SELECT path FROM originals WHERE NOT is_video ORDER BY head_hash LIMIT ?"
    return [row[0] for row in catalog.execute(query, (count,))]


def sharing_a_picture(catalog: Catalog) -> list[sqlite3.Row]:
    """Files that hold the same picture as another. Those with none are damaged, not copies."""
    return catalog.execute(
        """SELECT id, path, content_hash FROM files WHERE NOT missing AND content_hash IN (
               SELECT content_hash FROM files WHERE NOT missing AND width_px IS NOT NULL
               GROUP BY content_hash HAVING count(*) > 1)"""
    ).fetchall()


@dataclass(slots=True)
class Ungrouped:
    """Read like a row, which takes more memory: grouping holds one for each file of a project."""

    id: int
    path: str
    serial: str | None
    is_video: int
    camera_time: str | None
    deployment_id: int | None

    def __getitem__(self, column: str) -> Any:
        return getattr(self, column)


def to_group(catalog: Catalog) -> list[Ungrouped]:
    """What grouping needs of every file that is in the folder or away, copies included."""
    rows = catalog.execute(
        """SELECT id, path, serial, is_video, camera_time, deployment_id FROM files
           WHERE NOT missing OR away"""
    )
    return [Ungrouped(*row) for row in rows]


def deployment_names(catalog: Catalog) -> dict[int, str]:
    return dict(catalog.execute("SELECT id, name FROM deployments"))


def rename_deployment(catalog: Catalog, deployment_id: int, name: str) -> None:
    catalog.execute("UPDATE deployments SET name = ? WHERE id = ?", (name, deployment_id))


def set_deployment(
    catalog: Catalog, name: str, site: str, camera: str, clock_warning: str | None
) -> int:
    """The id of the deployment of that name, which is made if it is new."""
    return catalog.execute(
        """INSERT INTO deployments (name, site, camera, clock_warning) VALUES (?1, ?2, ?3, ?4)
           ON CONFLICT DO UPDATE SET site = ?2, camera = ?3, clock_warning = ?4 RETURNING id""",
        (name, site, camera, clock_warning),
    ).fetchone()[0]


class Grouped(NamedTuple):
    """Where grouping put a file. A copy has no event or burst."""

    file_id: int
    deployment_id: int
    stay_id: int
    captured_at: datetime | None
    event: str | None
    burst: int | None
    duplicate_of: int | None = None


def place(catalog: Catalog, placings: Iterable[Grouped]) -> None:
    catalog.executemany(
        """UPDATE files SET deployment_id = ?2, stay_id = ?3, captured_at = ?4, event = ?5,
               burst = ?6, duplicate_of = ?7 WHERE id = ?1""",
        ((*each[:3], _iso(each.captured_at), *each[4:]) for each in placings),
    )


def skipped(catalog: Catalog) -> list[Skipped]:
    """What the last scan passed over, with the unreadable first."""
    rows = catalog.execute("SELECT * FROM skipped ORDER BY unreadable DESC, path")
    return [Skipped(path, reason, bool(unreadable)) for path, reason, unreadable in rows]


def set_skipped(catalog: Catalog, entries: Iterable[Skipped]) -> None:
    catalog.execute("DELETE FROM skipped")
    catalog.executemany("REPLACE INTO skipped VALUES (?, ?, ?)", map(astuple, entries))


def _iso(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="seconds") if moment else None
