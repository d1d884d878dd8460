"""Queries on people's labels, which follow a file's content and keep their history."""

from collections.abc import Sequence

from wildsift.catalog.database import Catalog
from wildsift.records import Label

_WHOLE_FILE = "retracted_at IS NULL AND frame_number IS NULL AND x_min IS NULL"


def set_labels(catalog: Catalog, content_hash: str, labels: Sequence[Label], origin: str) -> None:
    """Make `labels` those of the file with this content, retracting any that differ."""
    where = f"WHERE content_hash = ? AND {_WHOLE_FILE}"
    wanted = [(label.name, label.count) for label in labels]
    stored = catalog.execute(f"SELECT name, count FROM labels {where} ORDER BY id", (content_hash,))
    if [tuple(row) for row in stored] == wanted:
        return
    catalog.execute(
        f"UPDATE labels SET retracted_at = strftime('%Y-%m-%dT%H:%M:%fZ') {where}", (content_hash,)
    )
    catalog.executemany(
        "INSERT INTO labels (content_hash, name, count, origin) VALUES (?, ?, ?, ?)",
        ((content_hash, name, count, origin) for name, count in wanted),
    )


def current(catalog: Catalog) -> list[Label]:
    """The standing whole-file labels of the files that count, in the order they were given."""
    rows = catalog.execute(
        f"""SELECT path, name, count FROM labels JOIN originals USING (content_hash)
            WHERE {_WHOLE_FILE} ORDER BY labels.id"""
    )
    return [Label(*row) for row in rows]
