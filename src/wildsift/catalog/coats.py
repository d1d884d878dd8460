"""Queries on animals' coats, the matches between them, and who people say that they are."""

import json
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from wildsift.catalog.database import Catalog


class Packed(NamedTuple):
    """A coat as it is stored. The defaults stand for a frame in which no body was found."""

    quality: float | None = None
    placing: str | None = None
    grey: bytes | None = None
    parts: bytes | None = None
    embedding: bytes | None = None


class Listed(NamedTuple):
    """A stored coat and its frame."""

    id: int
    path: str
    file_id: int
    number: int
    quality: float


class Match(NamedTuple):
    coat: int
    other: int
    score: float
    patches: str


def frames_done(catalog: Catalog, version: str) -> set[int]:
    query = "SELECT frame_id FROM coats WHERE version = ?"
    return {row[0] for row in catalog.execute(query, (version,))}


def store(catalog: Catalog, frame: int, version: str, coat: Packed) -> None:
    catalog.execute("DELETE FROM coats WHERE frame_id = ?", (frame,))
    query = "INSERT INTO coats VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
    catalog.execute(query, (frame, version, *coat))


def forget_other_versions(catalog: Catalog, paths: Iterable[str], version: str) -> None:
    catalog.execute(
        """DELETE FROM coats WHERE version != ? AND frame_id IN (
               SELECT frames.id FROM json_each(?) AS wanted
               CROSS JOIN files ON files.path = wanted.value JOIN frames ON files.id = file_id)""",
        (version, json.dumps(list(paths))),
    )


def listed(catalog: Catalog) -> list[Listed]:
    """The coats of the files that count, the best first."""
    rows = catalog.execute(
        """SELECT coats.id, path, file_id, number, quality FROM coats
           JOIN frames ON frames.id = frame_id JOIN counted ON counted.id = file_id
           WHERE quality NOTNULL ORDER BY quality DESC, path, number"""
    )
    return list(map(Listed._make, rows))


def packed(catalog: Catalog, coat: int) -> Packed:
    query = f"SELECT {', '.join(Packed._fields)} FROM coats WHERE id = ?"
    return Packed(*catalog.execute(query, (coat,)).fetchone() or ())


def placing_of_frame(catalog: Catalog, frame: int | None) -> str | None:
    row = catalog.execute("SELECT placing FROM coats WHERE frame_id = ?", (frame,)).fetchone()
    return row[0] if row else None


def scenes_near(catalog: Catalog, file_id: int, most: int) -> list[sqlite3.Row]:
    """The `path`, `is_video` and `content_hash` of a file from each of the nearest other events."""
    return catalog.execute(
        """SELECT other.path, other.is_video, other.content_hash,
               min(abs(other.burst - own.burst)) AS apart
           FROM files AS own JOIN originals AS other USING (deployment_id, width_px, height_px)
           WHERE own.id = ? AND other.event != own.event AND other.problem ISNULL
           GROUP BY other.event ORDER BY apart, other.path LIMIT ?""",
        (file_id, most),
    ).fetchall()


def set_matches(catalog: Catalog, species: str, matches: Iterable[Match]) -> None:
    catalog.execute("DELETE FROM coat_matches WHERE species = ?", (species,))
    query = "INSERT INTO coat_matches VALUES (?, ?, ?, ?, ?)"
    catalog.executemany(query, ((species, *each) for each in matches))


def matches(catalog: Catalog) -> list[Match]:
    """The best first. Their species is left out, as it may have been renamed since."""
    query = "SELECT coat_id, other_id, score, patches FROM coat_matches ORDER BY score DESC, 1, 2"
    return list(map(Match._make, catalog.execute(query)))


def species_matched(catalog: Catalog) -> list[str]:
    return [row[0] for row in catalog.execute("SELECT DISTINCT species FROM coat_matches")]


def picture_keys(catalog: Catalog, paths: Iterable[str]) -> dict[str, tuple[int, str]]:
    """The id and content hash of those files that count and have been read."""
    rows = catalog.execute(
        """SELECT counted.path, counted.id, content_hash FROM json_each(?) AS wanted
           CROSS JOIN counted ON counted.path = wanted.value WHERE +content_hash NOTNULL""",
        (json.dumps(list(paths)),),
    )
    return {path: (file_id, content_hash) for path, file_id, content_hash in rows}


def reject(catalog: Catalog, change: int, content_hash: str, other_hash: str) -> None:
    query = "INSERT INTO rejected_matches VALUES (?, ?, ?)"
    catalog.execute(query, (content_hash, other_hash, change))


def rejected(catalog: Catalog) -> list[tuple[str, str]]:
    """The pairs of pictures that a person has said are different animals."""
    rows = catalog.execute(
        """SELECT content_hash, other_hash FROM rejected_matches
           JOIN changes ON changes.id = change_id WHERE undone_by ISNULL"""
    )
    return list(map(tuple, rows))


def individuals(catalog: Catalog, *, ever: bool = False) -> list[tuple[str, str]]:
    """The species and name of each individual that labels have, or `ever` had."""
    rows = catalog.execute(
        """SELECT DISTINCT name, individual FROM labels
           WHERE individual != '' AND (retracted_at ISNULL OR ?) ORDER BY 1, 2""",
        (ever,),
    )
    return list(map(tuple, rows))
