"""Published timm weights: fetched by name on first use, and read from disk ever after."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wildsift import __version__
from wildsift.errors import NO_ROOM, ModelError, remedy
from wildsift.models.roles import revision
from wildsift.models.weightless import Weights
from wildsift.progress import Progress

if TYPE_CHECKING:
    import torch

WEIGHTS_FILE = "model.safetensors"


def cached_weights(name: str, at_revision: str | None = None) -> Path | None:
    """Where the weights of a full timm name are on disk, if they are. Never uses the network."""
    return cached(f"timm/{name}", WEIGHTS_FILE, at_revision or revision(name))


def cached(repository: str, file: str, at_revision: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(repository, file, revision=at_revision)
    return Path(path) if isinstance(path, str) else None


def weights_file(name: str, at_revision: str | None = None) -> Path:
    """The checked weights of a full timm name, which are fetched if they are not on disk."""
    at_revision = at_revision or revision(name)
    path = cached_weights(name, at_revision) or download(f"timm/{name}", WEIGHTS_FILE, at_revision)
    check_whole(path)
    return path


def fetch_missing(wanted: Sequence[tuple[str, str]], progress: Progress) -> None:
    """Download the weights of each full timm name and revision that are not on disk."""
    missing = [each for each in wanted if not cached_weights(*each)]
    for done, each in enumerate(missing):
        progress("Downloading networks", done, len(missing))
        weights_file(*each)
        progress("Downloading networks", done + 1, len(missing))


def published_weights(name: str, at_revision: str) -> Weights:
    """The weights of a full timm name, named as in a module that holds it as its `network`."""
    from safetensors.numpy import load_file

    stored = load_file(weights_file(name, at_revision))
    return {f"network.{key}": each for key, each in stored.items()}


def load_timm(name: str, at_revision: str | None = None, **options: Any) -> "torch.nn.Module":
    """The timm network `name` with its published weights. `options` go to `timm.create_model`."""
    import timm

    name = full_name(name)
    overlay = {"file": str(weights_file(name, at_revision)), "custom_load": False}
    return timm.create_model(name, pretrained=True, pretrained_cfg_overlay=overlay, **options)


def check_whole(path: Path) -> None:
    """Refuse downloaded weights that have been damaged since, which might otherwise still load."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, framework="numpy"), path.open("rb") as stored:
            # The cache names a file by its SHA-256, wherever the system has links.
            named = re.fullmatch("[0-9a-f]{64}", path.resolve().name)
            whole = not named or hashlib.file_digest(stored, "sha256").hexdigest() == named[0]
    except SafetensorError:
        whole = False
    if not whole:
        raise ModelError(
            f"The downloaded weights in {path.parents[2]} are damaged; "
            "delete that folder, and run again with a connection."
        )


def full_name(name: str) -> str:
    """A timm name with the tag of its weights, which is timm's default where none is given."""
    import timm

    try:
        config = timm.get_pretrained_cfg(name)
    except RuntimeError:
        config = None
    if config is None or not config.has_weights:
        raise ModelError(f"timm has no weights named '{name}'; see `wildsift models` for names.")
    return f"{config.architecture}.{config.tag}"


def download(repository: str, file: str, at_revision: str) -> Path:
    """Fetch one file from Hugging Face into its cache."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError

    from wildsift.models.downloads import cause_of

    agent: dict[str, Any] = {"library_name": "wildsift", "library_version": __version__}
    try:
        # With no network this fails at once, where the download would retry for half a minute.
        with suppress(HfHubHTTPError):
            get_hf_file_metadata(hf_hub_url(repository, file, revision=at_revision), **agent)
        return Path(hf_hub_download(repository, file, revision=at_revision, **agent))
    except Exception as error:  # the client's errors, and its HTTP library's, share no base
        if isinstance(error, OSError) and (error.filename or error.errno in NO_ROOM):
            raise ModelError(
                f"Could not store {repository} in {constants.HF_HUB_CACHE} ({error.strerror}); "
                f"{remedy(error)}."
            ) from error
        raise ModelError(
            f"Could not download {repository} from huggingface.co ({cause_of(error)}); "
            "check the name and run again with a connection, which only the first use needs."
        ) from error
