"""People's labels from any source: a sheet, class folders or a camera-trap tool's own format."""

from collections.abc import Mapping
from pathlib import Path

from wildsift.errors import FormatError
from wildsift.formats.class_folders import read_class_folders
from wildsift.formats.given_labels import GivenLabels
from wildsift.formats.label_sheets import read_label_sheet
from wildsift.formats.labels import Matching
from wildsift.formats.traps.collection import Collection
from wildsift.formats.traps.reading import read_collection
from wildsift.records import Label


def read_labels(source: Path) -> list[Label]:
    """The labels in a CSV, TSV or xlsx sheet, or of a folder whose subfolders are classes.

    Files are named as the source names them; `match_files` finds them. Rows with no label are
    left out. A file has several labels in several rows, in columns `label 2` and on, or in one
    cell with `;`, `,` or `|` between them. Camera-trap tools' own formats are read as well.
    """
    return labels_in(source, read_collection(source)).labels


def labels_in(source: Path, collection: Collection | None) -> GivenLabels:
    """`read_labels`, for a caller that already has what `read_collection` made of `source`."""
    if collection:
        given = GivenLabels(collection.labels(), collection.notes)
    else:
        given = read_class_folders(source) if source.is_dir() else read_label_sheet(source)
    if not given.labels:
        remedy = "put photos in a subfolder for each class" if source.is_dir() else "fill it in"
        why = f" ({' '.join(given.notes)})" if given.notes else ""
        raise FormatError(f"{source} holds no labels{why}; {remedy}.")
    return given


def read_matched(source: Path, files: Mapping[str, str | None], root_name: str = "") -> Matching:
    """The labels in any format, under the paths of `files`, which gives each one's camera time."""
    collection = read_collection(source)
    given = labels_in(source, collection)  # which refuses a source with none
    if collection:
        _, matching = collection.match(files, root_name, copies={})
        return matching.as_truth()
    return given.match(files, root_name).as_truth()
