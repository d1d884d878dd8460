"""Another tool's results, standing in for the network that made them."""

from pathlib import Path

from wildsift.formats.traps.model_results import read_model_results
from wildsift.media.header import hash_file
from wildsift.models.network import Network, Source
from wildsift.models.preprocessing import Preprocessing


def describe_results(name: str) -> Network:
    """A record whose classes are those that the results mention. Its size is unknown."""
    path = Path(name).expanduser().absolute()
    collection = read_model_results(path)
    names = collection.class_names()
    return Network(
        name,
        Source.RESULTS,
        str(path),
        hash_file(path),
        Preprocessing(1),
        parameters=0,
        flops=0,
        origin=f"{collection.format} results",
        classes=tuple((each, collection.taxa.get(each, each)) for each in names) or (("empty",),),
        labels=tuple(collection.full_labels.get(each, each) for each in names),
    )
