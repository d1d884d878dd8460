"""A Sparrow classifier as the record that `run` and `compare` take."""

from dataclasses import replace

from wildsift.errors import ModelError
from wildsift.formats.traps.taxonomy import taxon
from wildsift.media.header import hash_file
from wildsift.models.bundles import NORMALISATIONS, load_bundle, understood
from wildsift.models.graphs import describe_graph
from wildsift.models.makers import maker_of
from wildsift.models.network import Network
from wildsift.models.preprocessing import Preprocessing

ORIGIN = "Sparrow bundle"


def describe_bundle(name: str) -> Network:
    """Each class goes by its common name, and by its scientific name if the labels give it."""
    bundle = load_bundle(name)
    if not bundle.is_classifier:
        raise ModelError(f"{name} is a detector; give it to `run` as --detector.")
    maker = maker_of(bundle.name, bundle.labels)
    with understood(name):
        given = bundle.manifest["preprocessing"]
        width, height = given["input_size"]
        unusual = {
            "sigmoid outputs": bundle.manifest["postprocessing"]["method"] != "softmax",
            "BGR input": given.get("channel_order", "rgb") != "rgb",
            "input that is not square": width != height,
            f"{given['method']} input": given["method"] not in ("resize", "resize_crop"),
        }
        if unsupported := [what for what, applies in unusual.items() if applies]:
            raise ModelError(
                f"Classifiers with {unsupported[0]} are not supported; choose another than {name}."
            )
        crops = given["method"] == "resize_crop"
        keeps_aspect = given.get("pre_crop_square") or given.get("resize_mode") == "shorter_side"
        scaled_px = given["resize_size"][0] if crops else width
        mean, std = NORMALISATIONS[given["normalization"]]
        preprocessing = Preprocessing(
            side_px=width,
            crop_pct=width / scaled_px - 1e-9,  # so that flooring gives the scaled side back
            crop_mode="center" if crops and keeps_aspect else "squash",
            interpolation=maker.interpolation or given.get("interpolation", "bilinear"),
            mean=mean,
            std=std,
        )
    network = describe_graph(bundle.graph, hash_file(bundle.graph), preprocessing, bundle.labels)
    return replace(
        network,
        name=bundle.name,
        origin=ORIGIN,
        licence=str(bundle.manifest["model"].get("license", "see its LICENSE.md")),
        classes=tuple(
            (each.name, each.scientific) if each.scientific else (each.name,)
            for each in map(taxon, bundle.labels)
        ),
        labels=tuple(bundle.labels),
        maker=maker.name,
    )
