"""Another model's results, which may be too many to hold in memory at once."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count, islice
from pathlib import Path
from typing import Any

from wildsift.errors import FormatError
from wildsift.formats import long_json
from wildsift.formats.annotations.shapes import Faults
from wildsift.formats.traps import deepfaune, megadetector, speciesnet
from wildsift.formats.traps.collection import Collection, Medium
from wildsift.formats.traps.reading import check_kind, parsed

# Python's own parser forgives more, such as NaN, but needs about seven times the file's size.
MAX_WHOLE_BYTES = 20_000_000
MEDIA_PER_PART = 5000

_FILE_FIELDS = ("images.item.file", "predictions.item.filepath")
_LONG_LISTS = ("images", "predictions", "annotations", "instances")


@dataclass(frozen=True)
class ModelResults:
    """`parts` gives a medium for each of `files`, in their order, and may find a fault on the way.

    `times` are those that the results state, by file.
    """

    files: list[str]
    parts: Callable[[], Iterator[Collection]]
    times: Mapping[str, datetime | None] = field(default_factory=dict)

    def classes(self) -> Collection:
        """A collection with every class of the results, to ask what a name covers.

        That depends on what other classes there are, so no single part can tell.
        """
        every = Medium("")
        merged = Collection("", [every])
        for part in self.parts():
            every.class_scores |= dict.fromkeys(part.class_names(), 0.0)
            merged.taxa |= part.taxa
            merged.full_labels |= part.full_labels
        return merged


def open_model_results(path: Path) -> ModelResults:
    """MegaDetector's or SpeciesNet's JSON, or DeepFaune's table."""
    if path.suffix.lower() != ".json" or not path.is_file():
        if not deepfaune.is_deepfaune(path):
            raise FormatError(
                f"{path} is not a JSON file or DeepFaune's table; give MegaDetector's, "
                "SpeciesNet's or DeepFaune's output."
            )
        results = _whole(deepfaune.read(path))
    elif path.stat().st_size <= MAX_WHOLE_BYTES:
        document = parsed(path)
        check_kind(document, path, results=True)
        results = _whole(_read(document, path, 1))
    else:
        outline, files = long_json.read_outline(path, _LONG_LISTS, _FILE_FIELDS)
        check_kind(outline, path, results=True)
        files = [file.strip() for file in files]
        results = ModelResults(files, lambda: _parts(outline, files, path))
    if not results.files:
        raise FormatError(f"{path} lists no files; export it again.")
    return results


def read_model_results(path: Path) -> Collection:
    """All the parts of `open_model_results` as one."""
    parts = open_model_results(path).parts()
    whole = next(parts)
    for part in parts:
        whole.media += part.media
        whole.taxa |= part.taxa
        whole.full_labels |= part.full_labels
    return whole


def _whole(collection: Collection) -> ModelResults:
    files = [medium.file for medium in collection.media]
    times = {medium.file: medium.taken_at for medium in collection.media if medium.taken_at}
    return ModelResults(files, lambda: iter([collection]), times)


def _parts(outline: dict[str, Any], files: list[str], path: Path) -> Iterator[Collection]:
    name = "predictions" if "predictions" in outline else "images"
    items = long_json.read_items(path, name)
    for start in count(0, MEDIA_PER_PART):
        part = _read(outline | {name: list(islice(items, MEDIA_PER_PART))}, path, start + 1)
        if [medium.file for medium in part.media] != files[start : start + MEDIA_PER_PART]:
            raise FormatError(f"{path} repeats a key, or is being written; export it again.")
        if not part.media:
            return
        yield part


def _read(document: Mapping[str, Any], path: Path, first_number: int) -> Collection:
    read = speciesnet.read if "predictions" in document else megadetector.read
    faults, collection = Faults(), Collection("", [])
    with faults.at(str(path)):
        collection = read(document, path, faults, first_number)
    faults.check()
    return collection
