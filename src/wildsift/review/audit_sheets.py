"""Sheets of events for people to fill in. They hold no guess."""

from collections.abc import Mapping, Sequence

from wildsift.atomic import is_writable
from wildsift.catalog import labels
from wildsift.catalog.database import Catalog
from wildsift.errors import WildsiftError
from wildsift.formats.tables import read_table, write_csv
from wildsift.intake.cards import former_paths
from wildsift.intake.grouping import stored_layout
from wildsift.names import NO_VALUE_WORDS, class_name

SHEET_FILE = "audit.csv"


def write_sheet(catalog: Catalog, name: str, files: Mapping[str, Sequence[str]]) -> None:
    """`files` has the paths of each event."""
    rows = ([path, "", event] for event, paths in files.items() for path in paths)
    write_csv(catalog.project / name, ["file", "label", "event"], rows)


def complete_sheet(catalog: Catalog, name: str, files: Mapping[str, Sequence[str]]) -> None:
    """Write the sheet if it lacks any of the files, and nothing that was typed would be lost.

    A draw is stored before its sheet, which a full disk or an open spreadsheet can keep unwritten.
    """
    path = catalog.project / name
    try:
        require_imported(catalog, name)
        listed = set(read_table(path, {"file": ()})["file"]) if path.exists() else set()
    except WildsiftError:
        return
    if not all(map(listed.issuperset, files.values())) and is_writable(catalog.project):
        write_sheet(catalog, name, files)


def require_imported(catalog: Catalog, name: str) -> None:
    """Refuse to go on if writing that sheet again would lose what was typed into it."""
    path = catalog.project / name
    if not path.exists() or len(path.read_bytes().splitlines()) < 2:
        return
    table = read_table(path, {"file": (), "label": ()})
    labelled = {file.path for file in labels.labelled_files(catalog, with_away=True)}
    renames = stored_layout(catalog).renames
    labelled |= {old for file in labelled for old in former_paths(file, renames)}
    for file, label in zip(table.columns["file"], table.columns["label"], strict=True):
        if class_name(label) not in NO_VALUE_WORDS and file not in labelled:
            raise WildsiftError(
                f"{path} has labels that the project lacks, such as for {file}; "
                "`wildsift import labels` it first, or delete it."
            )
