"""People's labels from folders named by class."""

from pathlib import Path

from wildsift.errors import FormatError
from wildsift.formats.given_labels import GivenLabels
from wildsift.formats.traps import folder_manifest
from wildsift.media.scan import scan
from wildsift.names import class_name
from wildsift.records import Found, Label

_SPLIT_FOLDERS = {"train", "training", "val", "valid", "validation", "test"}


def read_class_folders(root: Path) -> GivenLabels:
    """Each file is labelled with its subfolder's name, unless wildsift's export put it there."""
    found = []
    for entry in scan(root):
        if isinstance(entry, Found):
            found.append(entry)
        elif entry.unreadable:
            raise FormatError(f"{root / entry.path}: {entry.reason}; mend or move it.")
    if export := folder_manifest.export_holding(root):
        return folder_manifest.read_labels(export, root, found)
    labels = []
    for entry in found:
        folders = entry.path.split("/")[:-1]
        if folders and folders[0].lower() in _SPLIT_FOLDERS:
            del folders[0]
        if folders:
            labels.append(Label(entry.path, class_name(folders[0])))
    loose = len(found) - len(labels)
    notes = [f"{loose:,} files are in no subfolder, and have no label."] if loose else []
    return GivenLabels(labels, notes)
