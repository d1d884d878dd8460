"""Fine-tune one backbone, or several to keep the best."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import xxhash

from wildsift.errors import WildsiftError
from wildsift.extras import TRAIN
from wildsift.learn.cards import Card, caveats
from wildsift.learn.caution import DEFAULT_RECALL, check_recall
from wildsift.learn.dataset import Dataset
from wildsift.learn.finetune import regimes
from wildsift.learn.seasons import Sources, labelled_together, listed_sources
from wildsift.learn.splits import hold_out
from wildsift.learn.trained import Trained, report_path
from wildsift.models.cache import cache_folder
from wildsift.models.saved import check_destination, save_model
from wildsift.models.weights import full_name
from wildsift.progress import Progress, silent

_COMPARED = (
    "backbone",
    "licence",
    "parameters",
    "input_px",
    "frozen_stages",
    "stages",
    "best_epoch",
    "validation_loss",
    "history",
)


@dataclass(frozen=True)
class FinetuneOptions:
    """The choices in fine-tuning. Those left out suit a few hundred to a few thousand labels."""

    backbones: Sequence[str] = ()  # timm names; of several, the one that validates best is saved
    frozen_stages: int | None = None  # by default all but the last
    preset: str | None = None
    from_scratch: bool = False
    epochs: int | None = None  # at most
    recall: float = DEFAULT_RECALL

    def regime(self, dataset: Dataset | None = None) -> regimes.Regime:
        """How to train, or a `WildsiftError` if the choices are out of range or clash."""
        check_recall(self.recall)
        if self.from_scratch and self.frozen_stages:
            raise WildsiftError("Random weights cannot stay frozen; leave out --frozen-stages.")
        if self.epochs is not None and self.epochs < 1:
            raise WildsiftError(f"Cannot train for {self.epochs} epochs; give 1 or more.")
        bursts = dataset is not None and 2 * len(set(dataset.events.tolist())) <= len(dataset)
        regime = regimes.BURSTS if bursts else regimes.Regime()
        regime = regimes.SCRATCH if self.from_scratch else regime
        if self.preset is not None:
            if self.preset not in regimes.PRESETS:
                known = ", ".join(regimes.PRESETS)
                raise WildsiftError(f"There is no preset '{self.preset}'; choose from {known}.")
            regime = regimes.PRESETS[self.preset]
        return replace(regime, epochs=self.epochs or regime.epochs)


def train_finetune(
    source: Sources,
    labels: Path | None,
    out: Path | str,
    options: FinetuneOptions | None = None,
    progress: Progress = silent,
) -> Trained:
    """Fine-tune on projects or folders of photos, and save the model with a page beside it.

    After an interruption the same call carries on from the last finished epoch.
    """
    TRAIN.require("Fine-tuning")
    options, out = options or FinetuneOptions(), Path(out)
    options.regime()  # refuses mistaken choices before any file is read
    check_destination(out)
    with labelled_together(listed_sources(source), labels, progress) as (dataset, _):
        pass  # The project is free for other jobs while this one trains.
    regime = options.regime(dataset)
    pretrained = not options.from_scratch

    from wildsift.learn.curves import write_finetune_page
    from wildsift.learn.finetune import training  # Slow, so after the checks.

    default = regimes.DEFAULT_BACKBONE if pretrained else regimes.SCRATCH_BACKBONE
    sides = {
        name: training.input_side(name, regime, dataset) for name in options.backbones or [default]
    }
    sides = {full_name(name) if pretrained else name: side for name, side in sides.items()}
    job = xxhash.xxh3_64_hexdigest(repr(str(out.resolve())).encode())
    checkpoints = cache_folder() / "checkpoints" / job
    best = None
    compared = []
    read_px = None
    # In order of size, so that backbones with the same input share one reading of the files.
    for name, side_px in sorted(sides.items(), key=lambda each: each[1]):
        if side_px != read_px:
            dataset, squares = training.read_squares(dataset, side_px, progress)
            read_px = side_px
        frozen = options.frozen_stages if pretrained else 0
        plan = training.Plan(name, side_px, frozen, pretrained, regime)
        model = training.finetune(
            dataset, squares, hold_out(dataset), plan, options.recall, checkpoints, progress
        )
        compared.append(_summary(model.card))
        if best is None or model.card["validation_loss"] < best.card["validation_loss"]:
            best = model
    assert best is not None
    compared.sort(key=lambda each: each["validation_loss"])
    best = replace(best, card=best.card | {"compared": compared})
    save_model(best, out)
    shutil.rmtree(checkpoints)
    notes = [*dataset.notes, *caveats(dataset, best.card)]
    write_finetune_page(best.card, report_path(out), notes)
    if len(compared) > 1:
        notes += [_comparison_line(each, saved=each is compared[0]) for each in compared]
    return Trained(out, report_path(out), best.card, notes)


def _comparison_line(run: Card, *, saved: bool) -> str:
    line = (
        f"{run['backbone']}: accuracy {run['accuracy']:.3f}, macro F1 {run['macro_f1']:.3f}, "
        f"loss {run['validation_loss']:.3f}, {run['history'][-1]['seconds']:,.0f} s"
    )
    return f"{line} (saved)" if saved else line


def _summary(card: Card) -> Card:
    scores = {name: card["validation"][name] for name in ("accuracy", "macro_f1")}
    return {name: card[name] for name in _COMPARED} | scores
