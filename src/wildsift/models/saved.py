"""A saved model: one safetensors file, with a JSON card in its header."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from wildsift.atomic import replacing
from wildsift.errors import ModelError
from wildsift.models import migrations

FORMAT_VERSION = len(migrations.STEPS) + 1


@dataclass(frozen=True)
class SavedModel:
    """`kind` says which code applies it; `card` is its JSON description; `tensors` its weights."""

    kind: str
    card: dict[str, Any]
    tensors: Mapping[str, NDArray[Any]] = field(default_factory=dict)

    def digest(self) -> str:
        """The model's version, under which projects store its results.

        It leaves out the card's `inputs`, so that naming them in a migration changes nothing: the
        weights were learnt from those, so two models never differ in them alone.
        """
        card = {name: value for name, value in self.card.items() if name != "inputs"}
        return replace(self, card=card).checksum()

    def checksum(self) -> str:
        state = xxhash.xxh3_128(json.dumps([self.kind, self.card]).encode())
        for name, tensor in sorted(self.tensors.items()):
            state.update(f"{name} {tensor.dtype} {tensor.shape}".encode())
            state.update(tensor.tobytes())
        return state.hexdigest()


def check_destination(path: Path) -> None:
    """Refuse a path where saving would destroy something other than an earlier model."""
    if path.exists() and not is_saved_model(path):
        raise ModelError(f"{path} exists and is not a wildsift model; choose another name.")


def is_saved_model(path: Path) -> bool:
    """Whether `path` starts like a saved model, whole or not."""
    if not path.is_file():
        return False
    with path.open("rb") as stored:
        return stored.read(36).endswith(b'{"__metadata__":{"wildsift":')


def save_model(model: SavedModel, path: Path) -> None:
    """Write `model`. An earlier model at `path` stays intact until the new one is whole."""
    check_destination(path)
    write_model(model, path)


def write_model(model: SavedModel, path: Path) -> None:
    """Write `model` in place of whatever is at `path`, which must be wildsift's own."""
    header = {
        "format_version": FORMAT_VERSION,
        "kind": model.kind,
        "checksum": model.checksum(),
        "card": model.card,
    }
    tensors = {name: np.asarray(tensor, order="C") for name, tensor in model.tensors.items()}
    with replacing(path) as scratch:  # the library's own writer hides a full disk's errno
        scratch.write_bytes(save(tensors, metadata={"wildsift": json.dumps(header)}))


def load_model(path: Path) -> SavedModel:
    """Read a saved model, refusing one that is damaged or from a newer wildsift.

    One of an earlier format is upgraded in memory, and its file is left as it is.
    """
    if not path.is_file():
        raise ModelError(f"There is no model file at {path}; check the path.")
    damaged = ModelError(f"{path} is damaged or is not a wildsift model; copy or train it again.")
    try:
        with safe_open(path, framework="numpy") as stored:
            header = json.loads(stored.metadata()["wildsift"])
            if header["format_version"] > FORMAT_VERSION:
                raise ModelError(f"{path} was saved by a newer wildsift; upgrade to use it.")
            tensors = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
        model = SavedModel(header["kind"], header["card"], tensors)
        if model.checksum() != header["checksum"]:
            raise damaged
        card = migrations.upgraded(model.kind, model.card, header["format_version"])
    except (SafetensorError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise damaged from error
    return replace(model, card=card)


def load_if_whole(path: Path) -> SavedModel | None:
    """None for a model that is absent, damaged or from a newer wildsift."""
    try:
        return load_model(path)
    except (ModelError, OSError):
        return None
