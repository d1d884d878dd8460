"""A pretrained classifier as data."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

import xxhash

from wildsift.errors import ModelError
from wildsift.formats.traps.taxonomy import covered, taxon
from wildsift.models import imagenet
from wildsift.models.preprocessing import Preprocessing
from wildsift.names import class_key


class Source(StrEnum):
    TIMM = "timm"
    TORCHVISION = "torchvision"
    TIMM_FOLDER = "timm folder"
    GRAPH = "file"
    RESULTS = "results"


@dataclass(frozen=True)
class Network:
    """`name` is what the user called it; `weights` its name at `source`, or its path.

    `revision` identifies the weights. `classes` has the names that each output goes by, the usual
    one first, and is empty for ImageNet's 1,000. `flops` counts a multiply-add as two. A graph
    file is described by `channels_first`, `gives_logits` and the `output` that has the classes. A
    model made for camera traps has `labels`, as it writes them, and may name its `maker`.
    """

    name: str
    source: Source
    weights: str
    revision: str
    preprocessing: Preprocessing
    parameters: int
    flops: int
    licence: str = "unknown"
    origin: str = ""
    classes: tuple[tuple[str, ...], ...] = ()
    channels_first: bool = True
    output: int = 0
    gives_logits: bool = True
    labels: tuple[str, ...] = ()
    maker: str = ""

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Network":
        """The inverse of `dataclasses.asdict` and a trip through JSON."""
        typed = {
            "source": Source(stored["source"]),
            "preprocessing": Preprocessing(1).updated(stored["preprocessing"]),
            "classes": tuple(map(tuple, stored["classes"])),
            "labels": tuple(stored.get("labels", ())),
        }
        return cls(**{**stored, **typed})

    @property
    def is_local(self) -> bool:
        return self.source in (Source.TIMM_FOLDER, Source.GRAPH, Source.RESULTS)

    @property
    def version(self) -> str:
        """The same for two records just when they give the same outputs, whatever their names."""
        facts = ["" if self.is_local else self.weights, self.revision, asdict(self.preprocessing)]
        return xxhash.xxh3_64_hexdigest(json.dumps(facts).encode())

    def class_names(self) -> list[str]:
        """The usual name of each output."""
        return [names[0] for names in self.classes] or imagenet.class_names()

    def targets(self, find: Iterable[str]) -> list[int]:
        """The outputs that common names or WordNet ids stand for, and any `labels` below them."""
        if not self.classes:
            return imagenet.class_indices(find)
        folded = [set(map(class_key, names)) for names in self.classes]
        taxa = list(map(taxon, self.labels))
        found: set[int] = set()
        for name in find:
            meant = {class_key(name), *_wordnet_ids(name)}
            matches = {index for index, names in enumerate(folded) if names & meant}
            matches |= covered(taxa, name)
            if not matches:
                raise ModelError(
                    f"{self.name} has no class '{name}'; give --find one that it has, such as "
                    f"{', '.join(self.class_names()[:8])}."
                )
            found |= matches
        return sorted(found)


def _wordnet_ids(name: str) -> list[str]:
    try:
        return [imagenet.classes()[index].wordnet_id for index in imagenet.class_indices([name])]
    except ModelError:
        return []
