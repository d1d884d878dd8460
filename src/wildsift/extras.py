"""The optional parts of an installation, and what to say when a job needs one that is absent."""

import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from wildsift.errors import ClusterError, ModelError, SourceError, WildsiftError

UV_INSTALL = "uv tool install --python 3.12 --no-build --no-binary-package wildsift"


@dataclass(frozen=True)
class Extra:
    """`name` is as in `pyproject.toml`, and `library` what a user knows it by."""

    name: str
    library: str
    modules: tuple[str, ...]
    error: type[WildsiftError] = ModelError

    def is_installed(self) -> bool:
        """Imports nothing, so it costs no time."""
        return all(find_spec(module) is not None for module in self.modules)

    def require(self, job: str) -> None:
        """Refuse `job`, which starts the sentence, unless this extra is installed."""
        if refusal := self.refusal(job):
            raise self.error(refusal)

    def refusal(self, job: str) -> str | None:
        """What `require` would say."""
        if self.is_installed():
            return None
        return f"{job} needs {self.library}; in wildsift's folder, add it with `{self._line()}`."

    def _line(self) -> str:
        """uv's tools have no pip, and keep only the extras that are named again."""
        if not Path(sys.prefix, "uv-receipt.toml").exists():
            return f'pip install ".[{self.name}]"'
        names = (each.name for each in _ALL if each is self or each.is_installed())
        return f'{UV_INSTALL} ".[{",".join(names)}]"'


TRAIN = Extra("train", "PyTorch", ("torch", "torchvision", "timm"))
DETECTORS = Extra("detectors", "PyTorch and Transformers", (*TRAIN.modules, "transformers"))
MOSAICS = Extra("mosaics", "rasterio", ("rasterio",), SourceError)
CLUSTER = Extra("cluster", "Dask", ("distributed",), ClusterError)
_ALL = TRAIN, DETECTORS, MOSAICS, CLUSTER
