"""Tell which tool wrote a file, and read it."""

import re
import shutil
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from wildsift.errors import FormatError
from wildsift.formats.annotations.shapes import Faults, read_bytes
from wildsift.formats.label_columns import LABEL_HEADINGS
from wildsift.formats.labels import FILE_HEADINGS
from wildsift.formats.sheet_rows import MAX_TABLE_BYTES
from wildsift.formats.tables import heading_key, read_headings
from wildsift.formats.traps import (
    camtrap_dp,
    camtrapr,
    coco_ct,
    timelapse,
    wildlife_insights,
)
from wildsift.formats.traps.camtrap_dp import PACKAGE_FILE
from wildsift.formats.traps.collection import Collection
from wildsift.formats.untrusted import check_unpacked, parse_json

_IMAGE_TABLES = re.compile(r"images(_\d+)*\.csv")
_MARKS = ("relative path", "date time original", "station", "wi taxon id", "empty")
_LABEL_FORMATS = "COCO Camera Traps, Camtrap DP, Wildlife Insights, Timelapse or camtrapR"


def read_collection(path: Path) -> Collection | None:
    """The labels in a camera-trap tool's own format; None for a plain sheet or class folders."""
    suffix = path.suffix.lower()
    if path.is_dir():
        return _read_folder(path)
    if not path.is_file():
        return None
    if suffix == ".zip":
        return _read_zip(path)
    if suffix == ".json":
        return _read_json(path)
    if suffix == ".xml":
        raise FormatError(f"{path} is not {_LABEL_FORMATS}; boxes in XML are for `survey`.")
    if path.stem in camtrap_dp.FIELDS and path.with_name(PACKAGE_FILE).is_file():
        return _read_folder(path.parent)
    return _read_table(path)


def _read_table(path: Path) -> Collection | None:
    try:
        marks = read_headings(path, {"file": FILE_HEADINGS}, dict.fromkeys(_MARKS, ()))
    except FormatError:  # the reader of plain sheets will say what is wrong
        return None
    if "wi taxon id" in marks:
        return wildlife_insights.read([path])
    if "date time original" in marks and "station" in marks:
        return camtrapr.read(path)
    others = set(map(heading_key, marks.unread))
    has_plain_label = others & set(map(heading_key, ("label", *LABEL_HEADINGS)))
    if {"seqnum", "prediction"} <= others and not has_plain_label:
        raise _not_labels(path)
    if "relative path" not in marks or others & {"scope", "labelledat"}:
        return None
    if "species" in others or "empty" in marks or not has_plain_label:
        return timelapse.read(path, marks.unread)
    return None


def _read_folder(folder: Path) -> Collection | None:
    if (folder / PACKAGE_FILE).is_file():
        return _read_json(folder / PACKAGE_FILE)
    images = sorted(path for path in folder.glob("images*") if _IMAGE_TABLES.fullmatch(path.name))
    if images and (folder / "deployments.csv").is_file():
        return wildlife_insights.read(images)
    return None


def _read_zip(path: Path) -> Collection:
    """Only its tables are unpacked, under their bare names."""
    with TemporaryDirectory() as scratch:
        try:
            with zipfile.ZipFile(path) as archive:
                wanted = {
                    PurePosixPath(entry.filename).name: entry
                    for entry in archive.infolist()
                    if re.search(r"(^|/)\w[\w -]*\.(csv|json)$", entry.filename)
                }
                check_unpacked(path, wanted.values(), 2 * MAX_TABLE_BYTES)
                for name, entry in wanted.items():
                    with archive.open(entry) as packed, Path(scratch, name).open("wb") as plain:
                        shutil.copyfileobj(packed, plain)
            collection = _read_folder(Path(scratch))
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
            raise FormatError(f"{path} cannot be unpacked ({error}); fetch it again.") from error
        except FormatError as error:
            raise FormatError(str(error).replace(scratch, str(path))) from error
    if collection is None:
        raise FormatError(f"{path} is neither Camtrap DP nor from Wildlife Insights; unpack it.")
    return collection


def parsed(path: Path) -> Any:
    """A JSON file, read whole."""
    try:
        return parse_json(read_bytes(path))
    except ValueError as error:
        raise FormatError(f"{path} cannot be parsed ({error}); export it again.") from error


def check_kind(document: Any, path: Path, results: bool) -> None:
    """Refuse a document unless it holds what is wanted: a model's `results`, or people's labels."""
    keys = document.keys() if isinstance(document, dict) else set()
    if "instances" in keys:
        raise FormatError(f"{path} is SpeciesNet's input, not its output; give the predictions.")
    is_coco = {"images", "categories"} <= keys
    has_labels = is_coco or "resources" in keys
    if not (has_labels or keys & {"images", "predictions"}):
        wanted = "MegaDetector or SpeciesNet results" if results else _LABEL_FORMATS
        raise FormatError(f"{path} is not {wanted}; give one of those.")
    if has_labels and results:
        raise FormatError(
            f"{path} holds people's labels; bring it in with `wildsift import labels`."
        )
    if not has_labels and not results:
        raise _not_labels(path)


def _not_labels(path: Path) -> FormatError:
    return FormatError(
        f"{path} holds a model's results; bring it in with `wildsift import results`."
    )


def _read_json(path: Path) -> Collection:
    document = parsed(path)
    check_kind(document, path, results=False)
    faults = Faults()
    collection = None
    with faults.at(str(path)):
        if "resources" in document:
            collection = camtrap_dp.read(document, path)
        else:
            collection = coco_ct.read(document, path, faults)
    faults.check()
    if collection is None or not collection.media:
        raise FormatError(f"{path} lists no files; export it again.")
    return collection
