"""From `--model` to the model itself, now and whenever the project is run again."""

from pathlib import Path
from typing import NamedTuple

from wildsift.catalog.database import CATALOG_FILE
from wildsift.catalog.settings import ChosenModel
from wildsift.errors import ModelError
from wildsift.learn.probe.applying import APPLIED_FILE, COPY_FILE, PROBE_FILE
from wildsift.models.bundles import MANIFEST_FILE
from wildsift.models.saved import SavedModel, is_saved_model, load_if_whole, load_model, write_model

MAX_COPY_BYTES = 100_000_000  # a probe has under 1 MB, and the default fine-tuned network 17 MB

_REMEDY = "give it with --model, or go back to the default with --model none"


class LoadedModel(NamedTuple):
    """`model` is a saved model, a network's name, or None for the default."""

    chosen: ChosenModel | None = None
    model: SavedModel | str | None = None
    note: str | None = None


def given_model(model: Path | str, project: Path) -> LoadedModel:
    """The model that a user has just named."""
    path = Path(model)
    if not (is_saved_model(path) or path.suffix == ".wildsift"):
        name = anchored(str(model))
        return LoadedModel(ChosenModel(source="network", name=name, digest=None), name)
    saved = load_model(path)
    path, project = path.resolve(), project.resolve()
    name = path.relative_to(project).as_posix() if path.is_relative_to(project) else str(path)
    if name == APPLIED_FILE:
        return LoadedModel(ChosenModel(source="review", name=name, digest=saved.digest()), saved)
    return LoadedModel(ChosenModel(source="file", name=name, digest=saved.digest()), saved)


def remembered_model(chosen: ChosenModel | None, project: Path) -> LoadedModel:
    """The model of an earlier run. One that cannot be had is an error, never the default."""
    if chosen is None:
        return LoadedModel()
    if chosen["source"] == "network":
        return LoadedModel(chosen, chosen["name"])
    if chosen["source"] == "unknown":
        raise ModelError(
            f"This project's results came from {chosen['name']}, which the earlier wildsift did "
            f"not note well enough to apply it again; {_REMEDY}."
        )
    path = project / chosen["name"]
    original = load_if_whole(path)
    if original and original.digest() == chosen["digest"]:
        return LoadedModel(chosen, original)
    if original and not _changes_unasked(path):
        newer = chosen.copy()
        newer["digest"] = original.digest()
        note = f"{path} has changed since the last run, and is used as it now is."
        return LoadedModel(newer, original, note)
    copy = load_if_whole(project / COPY_FILE)
    if not copy or copy.digest() != chosen["digest"]:
        raise ModelError(f"The model that this project uses is no longer at {path}; {_REMEDY}.")
    if original:
        return LoadedModel(chosen, copy)
    return LoadedModel(chosen, copy, f"{path} is gone or damaged, so the project's copy is used.")


def keep_copy(model: SavedModel | str | None, project: Path) -> None:
    """Put a small saved model in the project, which then does not depend on its file."""
    if not isinstance(model, SavedModel):
        return
    if sum(tensor.nbytes for tensor in model.tensors.values()) > MAX_COPY_BYTES:
        return
    copy = load_if_whole(project / COPY_FILE)
    if not copy or copy.digest() != model.digest():
        write_model(model, project / COPY_FILE)


def anchored(name: str) -> str:
    """A network's or detector's name, such that it means the same in any working directory."""
    path = Path(name).expanduser()
    # Any folder may happen to share its name with a published model.
    if path.is_file() or any((path / file).is_file() for file in (MANIFEST_FILE, "config.json")):
        return str(path.resolve())
    network, equals, file = name.partition("=")
    return f"{network}={anchored(file.strip())}" if equals else name


def _changes_unasked(path: Path) -> bool:
    """Whether this is a file that a review replaces as it retrains."""
    return path.name == PROBE_FILE and path.with_name(CATALOG_FILE).exists()
