"""People correct `events.csv` in a spreadsheet. Writing it anew must not lose their work."""

import shutil
from pathlib import Path

from wildsift.atomic import replacing
from wildsift.catalog import settings
from wildsift.catalog.database import Catalog
from wildsift.media.header import hash_file

_COPY_PREFIX = "events-edited-"


def remember_table(catalog: Catalog, table: Path) -> None:
    """Note that the project knows all that `table` says: it was just written, or imported."""
    with catalog:
        settings.remember_hash(catalog, settings.EVENT_TABLES, hash_file(table))


def keep_if_edited(catalog: Catalog, table: Path) -> None:
    """Copy `table` beside itself, unless it is as it was written or imported."""
    if table.is_file() and (digest := hash_file(table)) not in settings.EVENT_TABLES.get(catalog):
        with replacing(table.with_name(f"{_COPY_PREFIX}{digest[:8]}.csv")) as scratch:
            shutil.copyfile(table, scratch)


def waiting_edits(catalog: Catalog, folder: Path) -> list[str]:
    """A warning for each such copy that has not been imported."""
    known = settings.EVENT_TABLES.get(catalog)
    return [
        f"Warning: events.csv had been changed, and is kept as {copy.name}. Its edits are not in"
        f' these tables until you run `wildsift import labels "{copy}"`; or delete it.'
        for copy in sorted(folder.glob(f"{_COPY_PREFIX}*.csv"))
        if hash_file(copy) not in known
    ]
