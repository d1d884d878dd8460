"""Train a patch model, and export the maps that it drew in a run."""

from dataclasses import dataclass, replace
from pathlib import Path

from wildsift.catalog import files
from wildsift.catalog import labels as stored_labels
from wildsift.catalog.database import CATALOG_FILE, open_catalog
from wildsift.errors import WildsiftError
from wildsift.extras import TRAIN
from wildsift.formats.label_sources import read_matched
from wildsift.learn.cards import caveats
from wildsift.learn.caution import DEFAULT_RECALL, check_recall
from wildsift.learn.patches.features import DEFAULT_BACKBONE, Cutting
from wildsift.learn.patches.gathering import gather, two_classes
from wildsift.learn.patches.groups import SizeRule
from wildsift.learn.patches.regions import Regions
from wildsift.learn.seasons import Sources, listed_sources
from wildsift.learn.sources import labelled
from wildsift.learn.trained import Trained, report_path
from wildsift.media.scan import scan
from wildsift.models.saved import check_destination, save_model
from wildsift.models.weights import full_name
from wildsift.progress import Progress, silent
from wildsift.records import EMPTY_LABEL, Found, Label

MIN_PATCH_PX = 32
_ANNOTATION_SUFFIXES = (".json", ".xml", ".yaml", ".yml")


@dataclass(frozen=True)
class PatchOptions:
    """The choices in training a patch model."""

    backbone: str = DEFAULT_BACKBONE
    regions: Path | None = None  # boxes, outlines or points, or a folder of masks
    patch_px: int | None = None  # cut patches of this size, and count them; the thesis used 300
    size_for: str = "f1"  # or "recall"
    min_size: float | None = None  # a share of the frame, or with `patch_px` a count
    epochs: int | None = None  # at most
    recall: float = DEFAULT_RECALL

    def rule(self) -> SizeRule:
        """How the size is set, or a `WildsiftError` if a choice is out of range."""
        check_recall(self.recall)
        if self.size_for not in ("f1", "recall"):
            raise WildsiftError(f"No size is chosen for '{self.size_for}'; give f1 or recall.")
        if self.epochs is not None and self.epochs < 1:
            raise WildsiftError(f"Cannot train for {self.epochs} epochs; give 1 or more.")
        if self.patch_px is not None and self.patch_px < MIN_PATCH_PX:
            raise WildsiftError(
                f"Patches of {self.patch_px} px are too small; give {MIN_PATCH_PX} or more."
            )
        if (size := self.min_size) is not None:
            if self.patch_px and not (size >= 1 and size % 1 == 0):
                raise WildsiftError("With --patch-px, --min-size counts patches; give 1 or more.")
            if not self.patch_px and not 0 < size < 1:
                raise WildsiftError(
                    "--min-size is a share of the frame, as in 0.01; give one between 0 and 1, "
                    "or add --patch-px to count patches."
                )
        return SizeRule(self.size_for, self.recall, self.min_size)


def train_patches(
    source: Sources,
    labels: Path | None,
    out: Path | str,
    options: PatchOptions | None = None,
    progress: Progress = silent,
) -> Trained:
    """Learn to tell occupied frames from empty ones, and save the model with a page beside it.

    Every label but `empty` counts as occupied. `labels` may itself be COCO, CVAT, Label Studio or
    YOLO annotations.
    """
    source, *others_given = listed_sources(source)
    if others_given:
        raise WildsiftError(
            "A patch model learns from one source; give one, or use --method probe or finetune."
        )
    TRAIN.require("Training on patches")
    options, out = options or PatchOptions(), Path(out)
    rule, marked = options.rule(), options.regions
    check_destination(out)
    if labels and not marked and labels.suffix.lower() in _ANNOTATION_SUFFIXES:
        labels, marked = None, labels
    regions, given = _with_regions(source, labels, marked) if marked else (None, labels)
    with labelled(source, given, progress) as (as_labelled, catalog):
        dataset = two_classes(as_labelled)

        from wildsift.learn.patches.page import files_with_people, write_patches_page
        from wildsift.learn.patches.training import learn
        from wildsift.models.timm_backbones import weights_of  # Slow, so after the checks.

        cutting = Cutting.new(full_name(options.backbone), options.patch_px)
        trunk = weights_of(cutting.trunk(pretrained=True))
        dataset, described = gather(dataset, catalog, cutting, cutting.engine(trunk), progress)
    learned = learn(dataset, described, regions, cutting, trunk, rule, options.epochs, progress)
    card = learned.model.card
    save_model(learned.model, out)
    dataset = replace(dataset, notes=[*dataset.notes, *caveats(dataset, card)])
    withheld = files_with_people(as_labelled)
    write_patches_page(card, report_path(out), dataset, learned.unseen_maps, withheld)
    return Trained(out, report_path(out), card, dataset.notes)


def _with_regions(source: Path, sheet: Path | None, marked: Path) -> tuple[Regions, list[Label]]:
    """Annotated photos are labelled by their shapes; the sheet, project or folders add others."""
    root, others = source, []
    if (source / CATALOG_FILE).is_file():
        with open_catalog(source) as catalog:
            root, others = files.root(catalog) or source, stored_labels.current(catalog)
    paths = [entry.path for entry in scan(root) if isinstance(entry, Found)]
    if sheet:
        others = read_matched(sheet, dict.fromkeys(paths), root.resolve().name).labels
    elif root == source:
        others = [Label(p, EMPTY_LABEL) for p in paths if EMPTY_LABEL in p.lower().split("/")[:-1]]
    regions = Regions.read(marked, root, paths)
    shown = [Label(file, name) for file, names in regions.labels().items() for name in names]
    return regions, shown + others
