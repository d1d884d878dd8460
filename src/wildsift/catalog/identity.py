"""Queries that tell which stored file a path or some content stands for."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from wildsift.catalog.database import Catalog
from wildsift.catalog.pictures import Description


class Stored(NamedTuple):
    """What a file's row says of its content."""

    id: int
    is_video: bool
    size_bytes: int
    head_hash: str
    image_head_hash: str | None
    content_hash: str | None
    problem: str | None
    description: Description


_OWN_COLUMNS = Stored._fields[:-1]


def stored(catalog: Catalog, file_id: int) -> Stored:
    return _select(catalog, "id", file_id)[0]


def stored_at(catalog: Catalog, path: str) -> Stored | None:
    return next(iter(_select(catalog, "path", path)), None)


def _select(catalog: Catalog, column: str, value: int | str) -> list[Stored]:
    query = f"SELECT {', '.join(_OWN_COLUMNS + Description._fields)} FROM files WHERE {column} = ?"
    count = len(_OWN_COLUMNS)
    return [
        Stored._make((*row[:count], Description._make(row[count:])))
        for row in catalog.execute(query, (value,))
    ]


def has_pose(catalog: Catalog, file_id: int) -> bool:
    query = "SELECT 1 FROM poses WHERE file_id = ?"
    return catalog.execute(query, (file_id,)).fetchone() is not None


def keys_with_image_head(catalog: Catalog, image_head_hash: str | None) -> set[str | None]:
    """The content hashes of the files whose coded data starts so; None for any not yet read."""
    query = "SELECT content_hash FROM files WHERE image_head_hash = ?"
    return {row[0] for row in catalog.execute(query, (image_head_hash,))}


def image_hashes(catalog: Catalog, content_hashes: Sequence[str]) -> list[tuple[str, str]]:
    """Each of those pictures whose coded image data has been hashed, with that hash."""
    rows = catalog.execute(
        """SELECT content_hash, image_hash FROM pictures
           WHERE content_hash IN (SELECT value FROM json_each(?)) AND image_hash NOTNULL""",
        (json.dumps(list(content_hashes)),),
    )
    return [tuple(row) for row in rows]


def copies(catalog: Catalog) -> dict[str, str]:
    """The path of each duplicate, with that of the file that it copies."""
    rows = catalog.execute(
        """SELECT copy.path, originals.path FROM files AS copy
           JOIN originals ON originals.id = copy.duplicate_of WHERE NOT copy.missing"""
    )
    return dict(rows)


def unhashed_sizes(catalog: Catalog) -> list[tuple[int, str, int]]:
    """The id, path and size in bytes of each file that counts and has not been read whole."""
    query = "SELECT id, path, size_bytes FROM originals WHERE content_hash IS NULL"
    return [tuple(row) for row in catalog.execute(query)]


def unhashed_lookalikes(catalog: Catalog) -> list[tuple[int, str]]:
    """The id and path of each file not yet read whole whose bytes or image start like another's."""
    shared = """{0} IN (SELECT {0} FROM files WHERE NOT missing AND width_px IS NOT NULL
                        GROUP BY {0} HAVING count(*) > 1)"""
    rows = catalog.execute(
        f"""SELECT id, path FROM files WHERE content_hash IS NULL AND NOT missing
            AND ({shared.format("head_hash")} OR {shared.format("image_head_hash")})"""
    )
    return [tuple(row) for row in rows]


class Unhashed(NamedTuple):
    id: int
    path: str
    size_bytes: int
    camera_time: str | None
    image_head_hash: str | None


def without_image_hash(catalog: Catalog) -> list[Unhashed]:
    """The files that count and have not been read whole, or only by format 1."""
    rows = catalog.execute(
        f"""SELECT {", ".join(Unhashed._fields)} FROM originals
            WHERE content_hash IS NULL OR image_head_hash IS NULL"""
    )
    return list(map(Unhashed._make, rows))


def inherited_at_stake(catalog: Catalog) -> list[tuple[int, str]]:
    """The id and path of the files from format 1 that are worth reading again.

    A person has said something of them, or a new file has their time and may be a tagged copy.
    """
    rows = catalog.execute(
        """SELECT id, path FROM files WHERE image_head_hash IS NULL AND NOT missing AND (
               content_hash IN (
                   SELECT content_hash FROM labels WHERE retracted_at IS NULL
                   UNION SELECT content_hash FROM audited_files
                   UNION SELECT content_hash FROM resting
                   UNION SELECT content_hash FROM checked_chips)
               OR camera_time IN (
                   SELECT camera_time FROM files
                   WHERE content_hash IS NULL AND image_head_hash IS NOT NULL AND NOT missing))
           ORDER BY path"""
    )
    return [tuple(row) for row in rows]
