"""Queries that tell which stored file a path or some content stands for."""

from wildsift.catalog.database import Catalog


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
