"""Sparrow bundles (manifest.toml, an ONNX file and labels): in a folder, in a zip, or by name."""

import hashlib
import tomllib
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wildsift.atomic import scratch_folder
from wildsift.errors import NO_ROOM, ModelError, remedy
from wildsift.media.header import hash_file
from wildsift.models.cache import cache_folder
from wildsift.progress import Progress, silent

MANIFEST_FILE = "manifest.toml"
ZENODO, RECORD = "https://zenodo.org", "22018132"
PUBLISHED = {
    "MDV6-apa-rtdetr-c": "camera_trap__detector",
    "MDV6-apa-rtdetr-e": "camera_trap__detector",
    "SpeciesNet-Crop": "camera_trap__classifier",
    "Deepfaune-Europe": "camera_trap__classifier",
    "OWL": "overhead__detector",
}
"""The prefix of each model's file in the Zenodo record."""

NORMALISATIONS = {
    "unit": ((0.0,) * 3, (1.0,) * 3),
    "imagenet": ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
    "none": ((0.0,) * 3, (1 / 255,) * 3),
}
"""Mean and deviation, on the scale 0 to 1."""

MAX_BUNDLE_BYTES = 8_000_000_000
MAX_TEXT_BYTES = 10_000_000
MAX_CLASSES = 100_000

_NAMES = {name.casefold(): name for name in PUBLISHED} | {
    "megadetector": "MDV6-apa-rtdetr-c",
    "speciesnet": "SpeciesNet-Crop",
    "deepfaune": "Deepfaune-Europe",
}


@dataclass(frozen=True)
class Bundle:
    name: str
    graph: Path
    manifest: dict[str, Any]
    labels: list[str]

    @property
    def is_classifier(self) -> bool:
        return self.manifest.get("postprocessing", {}).get("method") in ("softmax", "sigmoid")


def is_bundle(name: str) -> bool:
    """Whether `name` is a published bundle's, or the path of a bundle."""
    path = Path(name).expanduser()
    is_path = path.suffix.lower() in (".zip", ".toml") or (path / MANIFEST_FILE).is_file()
    return is_path or is_published(name)


def is_published(name: str) -> bool:
    """Whether `name` stands for a bundle to download, and not for something on disk."""
    path = Path(name).expanduser()
    on_disk = path.is_file() or (path / MANIFEST_FILE).is_file()
    return name.casefold() in _NAMES and not on_disk


def download_named(names: Iterable[object], progress: Progress) -> None:
    """Fetch those of a job's models that are published bundles, so that it can show progress."""
    for name in names:
        if isinstance(name, str) and is_published(name):
            download(name, progress)


def load_bundle(name: str) -> Bundle:
    """Read a bundle. One that is named or zipped is unpacked into the cache, once."""
    path = Path(name).expanduser()
    if path.is_file() and path.suffix.lower() == ".zip":
        folder = cache_folder() / "bundles" / hash_file(path)
        if not folder.is_dir():
            _unpack(path, folder)
    elif is_published(name):
        folder = download(name)
    elif not path.exists():
        raise ModelError(f"There is no bundle at {name}; give the path of its folder or zip.")
    else:
        folder = path.parent if path.suffix.lower() == ".toml" else path
    with understood(name):
        manifest = tomllib.loads(_text(folder, MANIFEST_FILE))
        model, given = manifest["model"], manifest.get("labels")
        if model["format"] != "onnx" or "input_size" not in manifest["preprocessing"]:
            raise ValueError("it is not an ONNX model of images")
        labels = _labels(_text(folder, given["file"]), given["format"]) if given else ["animal"]
        return Bundle(str(model["id"]), _member(folder, model["file"]), manifest, labels)


@contextmanager
def understood(name: str) -> Iterator[None]:
    """Turn what goes wrong in reading a manifest into a message."""
    try:
        yield
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            raise  # the disk is at fault, not the bundle
        cause = f"it lacks or does not support {error}" if isinstance(error, KeyError) else error
        raise ModelError(f"The bundle {name} cannot be used ({cause}); fetch it again.") from error


def _member(folder: Path, name: str) -> Path:
    if Path(name).is_absolute() or ".." in Path(name).parts or not (folder / name).is_file():
        raise ValueError(f"{name} is not in it")
    return (folder / name).absolute()


def _text(folder: Path, name: str) -> str:
    if (path := _member(folder, name)).stat().st_size > MAX_TEXT_BYTES:
        raise ValueError(f"{name} is over {MAX_TEXT_BYTES // 10**6} MB")
    return path.read_text("utf-8-sig")


def _labels(text: str, layout: str) -> list[str]:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if layout == "one_per_line":
        return lines
    if layout == "index_name_csv":
        pairs = [line.split(",", 1) for line in lines]
    elif layout == "name_index_csv":
        pairs = [line.rsplit(",", 1)[::-1] for line in lines]
    else:
        raise KeyError(layout)
    names = {int(index): name.strip() for index, name in pairs}
    if max(names) >= MAX_CLASSES:
        raise ValueError(f"it has over {MAX_CLASSES:,} classes")
    return [names.get(index, f"class {index}") for index in range(max(names) + 1)]


def _unpack(archive: Path, folder: Path) -> None:
    with scratch_folder(folder) as scratch, understood(archive.name):
        unpacked = scratch / "unpacked"
        try:
            with zipfile.ZipFile(archive) as members:
                if sum(member.file_size for member in members.infolist()) > MAX_BUNDLE_BYTES:
                    raise ValueError(f"it unpacks to over {MAX_BUNDLE_BYTES // 10**9} GB")
                members.extractall(unpacked)
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
            raise ValueError(error) from error
        if len(manifests := list(unpacked.rglob(MANIFEST_FILE))) != 1:
            raise ValueError(f"it holds {len(manifests)} of {MANIFEST_FILE}, not one")
        manifests[0].parent.rename(folder)


def download(name: str, progress: Progress = silent) -> Path:
    """The folder of a published bundle, which is fetched if the cache lacks it.

    Nothing is unpacked unless its MD5 is the one that the record publishes.
    """
    name = _NAMES[name.casefold()]
    folder = cache_folder() / "bundles" / f"{RECORD}-{name}"
    if folder.is_dir():
        return folder
    from filelock import FileLock

    part = folder.with_name(f"{folder.name}.part")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f"{folder.name}.lock")):  # a cluster's workers all ask
            if not folder.is_dir():
                _fetch(name, part, progress)
                _unpack(part, folder)
                part.unlink()
    except OSError as error:
        raise ModelError(
            f"Could not store {name} in {folder.parent} ({error.strerror}); {remedy(error)}."
        ) from error
    return folder


def _fetch(name: str, part: Path, progress: Progress) -> None:
    import httpx2

    from wildsift.models import downloads

    file = f"{PUBLISHED[name]}__{name}.zip"
    link = f"{ZENODO}/records/{RECORD}/files/{file}"

    def failure(cause: str) -> ModelError:
        return ModelError(
            f"Could not download {name} ({cause}); run again with a connection to carry on, "
            f"or fetch {link} and give the zip's path."
        )

    def report(done_bytes: int) -> None:
        progress(f"Downloading {name}, MB", done_bytes // 10**6, size_bytes // 10**6)

    try:
        with downloads.connected() as client:
            try:
                record = downloads.fetch_json(client, f"{ZENODO}/api/records/{RECORD}")
                (listed,) = [each for each in record["files"] if each["key"] == file]
                size_bytes, checksum = int(listed["size"]), listed["checksum"]
            except (ValueError, LookupError, TypeError) as error:
                raise failure("the server's answer does not list it") from error
            if size_bytes > MAX_BUNDLE_BYTES:
                raise failure(f"it is over {MAX_BUNDLE_BYTES // 10**9} GB")
            downloads.fetch_file(client, link, part, size_bytes, report)
    except httpx2.HTTPError as error:
        raise failure(downloads.cause_of(error)) from error
    with part.open("rb") as saved:
        found = f"md5:{hashlib.file_digest(saved, 'md5').hexdigest()}"
    if found != checksum:
        part.unlink()
        raise ModelError(f"The download of {name} fails its checksum; run again.")
