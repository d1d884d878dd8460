"""Sparrow bundles (manifest.toml, an ONNX file and labels): in a folder, in a zip, or by name."""

import hashlib
import json
import shutil
import tomllib
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.request import urlopen

from wildsift.errors import ModelError
from wildsift.media.header import hash_file
from wildsift.models.cache import cache_folder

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
    return is_path or (name.casefold() in _NAMES and not path.is_file())


def load_bundle(name: str) -> Bundle:
    """Read a bundle. One that is named or zipped is unpacked into the cache, once."""
    path = Path(name).expanduser()
    if path.is_file() and path.suffix.lower() == ".zip":
        folder = cache_folder() / "bundles" / hash_file(path)
        if not folder.is_dir():
            _unpack(path, folder)
    elif name.casefold() in _NAMES and not (path / MANIFEST_FILE).is_file():
        folder = _download(_NAMES[name.casefold()])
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
    if {"index_name_csv": True, "name_index_csv": False}[layout]:
        pairs = [line.split(",", 1) for line in lines]
    else:
        pairs = [line.rsplit(",", 1)[::-1] for line in lines]
    names = {int(index): name.strip() for index, name in pairs}
    if max(names) >= MAX_CLASSES:
        raise ValueError(f"it has over {MAX_CLASSES:,} classes")
    return [names.get(index, f"class {index}") for index in range(max(names) + 1)]


def _unpack(archive: Path, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent) as scratch, understood(archive.name):
        unpacked = Path(scratch, "unpacked")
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


def _download(name: str) -> Path:
    """Nothing is unpacked unless its MD5 is the one that the record publishes."""
    folder, file = cache_folder() / "bundles" / f"{RECORD}-{name}", f"{PUBLISHED[name]}__{name}.zip"
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    link = f"{ZENODO}/records/{RECORD}/files/{file}"
    with TemporaryDirectory(dir=folder.parent) as scratch, Path(scratch, file).open("w+b") as saved:
        try:
            with urlopen(f"{ZENODO}/api/records/{RECORD}", timeout=30) as response:
                listed = json.loads(response.read(MAX_TEXT_BYTES))["files"]
            checksum = {each["key"]: each["checksum"] for each in listed}[file]
            with urlopen(link, timeout=60) as response:
                shutil.copyfileobj(response, saved)
        except (OSError, HTTPException, ValueError, LookupError, TypeError) as error:
            raise ModelError(
                f"Could not download {name} ({type(error).__name__}); run again with a "
                f"connection, or fetch {link} and give the zip's path."
            ) from error
        saved.seek(0)
        if checksum != f"md5:{hashlib.file_digest(saved, 'md5').hexdigest()}":
            raise ModelError(f"The download of {name} fails its checksum; run again.")
        _unpack(Path(saved.name), folder)
    return folder
