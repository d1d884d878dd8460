"""Words for the model and options that made a project's results."""

from pathlib import Path

from wildsift.catalog import models, settings
from wildsift.catalog.database import Catalog
from wildsift.catalog.exports import IMPORTED_MODEL
from wildsift.catalog.settings import ChosenDetector, ChosenModel
from wildsift.progress import listed


def made_with(catalog: Catalog) -> dict[str, str]:
    """The model, and each option that is not at its default, under a heading.

    No folder is named, because reports are passed on.
    """
    if _is_imported(catalog, settings.RUN_MODEL.get(catalog)):
        return {"Model": "imported results"}
    choices = settings.RESULTS_CHOICES.get(catalog)
    words = {"Model": _model(choices["model"])}
    if choices["find"]:
        words["Find"] = ", ".join(choices["find"])
    if species := choices["species"]:
        words["Species"] = listed(species)  # a list for a whole region would fill the screen
    if _is_imported(catalog, settings.VETO_MODEL.get(catalog)):
        words["Detector"] = "imported results"
    elif choices["detection"]:
        words["Detector"] = _detector(choices["detection"])
    frames_per_second = settings.FRAMES_PER_SECOND.get(catalog)
    if frames_per_second != settings.FRAMES_PER_SECOND.default:
        words["Video frames a second"] = f"{frames_per_second:g}"
    return words


def _is_imported(catalog: Catalog, model: int | None) -> bool:
    return models.name_of(catalog, model) == IMPORTED_MODEL


def _model(chosen: ChosenModel | None) -> str:
    if chosen is None:
        return "the default"
    if chosen["source"] == "review":
        return f"{chosen['name']} (learnt in review)"
    return _without_folders(chosen["name"])


def _detector(chosen: ChosenDetector) -> str:
    words = _without_folders(chosen["detector"])
    if chosen["every_frame"]:
        words += ", on every frame"
    if chosen["side_px"]:
        words += f", at {chosen['side_px']} px"
    return words


def _without_folders(name: str) -> str:
    """The slash in a published name, such as `facebook/detr-resnet-50`, is not a folder's."""
    return Path(name).name if Path(name).anchor or "=" in name else name
