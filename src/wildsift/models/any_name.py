"""The larger network, SigLIP 2 (Apache-2.0), which compares a picture with any name."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from safetensors import safe_open

from wildsift.models import cache, weights
from wildsift.models.batching import Engine
from wildsift.models.engine import Recipe, load_engine
from wildsift.models.weightless import Weightless, Weights
from wildsift.parallel import once, ordered_map
from wildsift.progress import Progress
from wildsift.records import Floats

if TYPE_CHECKING:
    import torch

REPOSITORY = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
TOKENIZER_FILE = "tokenizer.json"
DOWNLOAD_SIZE = "1.5 GB"
SIDE_PX, WIDTH, TOKEN_COUNT = 224, 768, 64

_TOKEN_TABLE = "text_model.embeddings.token_embedding.weight"


@dataclass(frozen=True)
class Tower:
    """`name` begins the names of its weights."""

    name: str
    item_shape: tuple[int, ...]
    dtype: str

    @property
    def graph_name(self) -> str:
        return f"siglip2-base-{self.name}"

    def engine(self) -> Engine:
        weightless = Weightless(self.graph_name, self._weights)
        module = partial(self.module, pretrained=True)
        key = f"{REPOSITORY} {REVISION} {self.name}"
        return load_engine(Recipe(key, module, self.item_shape, self.dtype, weightless=weightless))

    def module(self, pretrained: bool = False) -> "torch.nn.Module":
        import torch

        from wildsift.models.any_name_network import PictureTower, TextTower

        module = PictureTower(SIDE_PX) if self is PICTURES else TextTower(TOKEN_COUNT)
        if pretrained:
            module.load_state_dict({name: torch.tensor(w) for name, w in self._weights().items()})
        return module

    def _weights(self) -> Weights:
        path = _file(weights.WEIGHTS_FILE)
        weights.check_whole(path)
        with safe_open(path, "numpy") as stored:
            names = [name for name in stored.keys() if name != _TOKEN_TABLE]  # noqa: SIM118
            return {
                name.removeprefix(f"{self.name}."): stored.get_tensor(name)
                for name in names
                if name.startswith(self.name)
            }


PICTURES = Tower("vision_model", (SIDE_PX, SIDE_PX, 3), "uint8")
TEXTS = Tower("text_model", (TOKEN_COUNT, WIDTH), "float32")


def fetch(progress: Progress, needed_for: Sequence[str] = ()) -> None:
    """Download the network unless it is on disk, saying so first."""
    files = (TOKENIZER_FILE, weights.WEIGHTS_FILE)
    if all(weights.cached(REPOSITORY, file, REVISION) for file in files):
        return
    purpose = f", for {', '.join(needed_for[:3])}" if needed_for else ""
    stage = f"Fetching a larger network ({DOWNLOAD_SIZE}){purpose}"
    for done, file in enumerate(files):
        progress(stage, done, len(files))
        _file(file)
    progress(stage, len(files), len(files))


def text_vectors(texts: Sequence[str]) -> Floats:
    """A row for each text, whose product with a picture's unit vector is a logit."""
    from tokenizers import Tokenizer

    engine = once(TEXTS.engine)

    @once
    def tokenizer() -> Tokenizer:
        loaded = Tokenizer.from_file(str(_file(TOKENIZER_FILE)))
        loaded.enable_truncation(TOKEN_COUNT)
        return loaded

    def vector(text: str) -> Floats:
        key = f"text {REPOSITORY} {text}"
        if known := cache.fetch(key, REVISION):
            return np.frombuffer(known, "<f4")
        with safe_open(_file(weights.WEIGHTS_FILE), "numpy") as stored:
            table, scale = stored.get_slice(_TOKEN_TABLE), np.exp(stored.get_tensor("logit_scale"))
            tokens = [table[token : token + 1] for token in tokenizer().encode(text.lower()).ids]
        ((made,),) = engine()(np.concatenate(tokens)[None])
        made = (made * scale / np.linalg.norm(made)).astype("<f4")
        cache.store(key, made.tobytes(), REVISION)
        return made

    return np.array(list(ordered_map(vector, texts)))


def _file(name: str) -> Path:
    return weights.cached(REPOSITORY, name, REVISION) or weights.download(
        REPOSITORY, name, REVISION
    )
