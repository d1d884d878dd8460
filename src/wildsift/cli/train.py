"""`wildsift train`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wildsift.cli.console import JsonOption, names, progress_bar
from wildsift.cli.next_step import say_apply
from wildsift.cli.tables import print_json, print_table
from wildsift.errors import WildsiftError

if TYPE_CHECKING:
    from wildsift.project import Trained

app = typer.Typer()


class Method(StrEnum):
    PROBE = "probe"
    FINETUNE = "finetune"
    PATCHES = "patches"


class SizeFor(StrEnum):
    F1 = "f1"
    RECALL = "recall"


_OPTIONS = {
    Method.PROBE: {"recall"},
    Method.FINETUNE: {"recall", "backbone", "epochs", "frozen_stages", "preset", "from_scratch"},
    Method.PATCHES: {"recall", "backbone", "epochs", "regions", "patch_px", "size_for", "min_size"},
}


def _option(methods: str, metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=f"For {methods}")


@app.command()
def train(
    source: Annotated[
        list[Path],
        typer.Argument(metavar="SOURCE...", help="A project, or photos; several add up."),
    ],
    out: Annotated[Path, typer.Option(metavar="MODEL", help="Where to save the model.")],
    labels: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A sheet of file and label; else the project's labels, or subfolder names.",
        ),
    ] = None,
    method: Annotated[Method, typer.Option(help="How to learn.")] = Method.PROBE,
    recall: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="Of occupied frames to keep; 0.98 by default."),
    ] = None,
    backbone: Annotated[
        str | None,
        _option(
            "finetune and patches", "NAME[,NAME...]", "A timm network; finetune compares several."
        ),
    ] = None,
    epochs: Annotated[
        int | None, _option("finetune and patches", "N", "The most to train.")
    ] = None,
    frozen_stages: Annotated[
        int | None, _option("finetune", "N", "Lower stages left as they are.")
    ] = None,
    preset: Annotated[
        str | None, _option("finetune", "NAME", "A published recipe: transfer-study.")
    ] = None,
    from_scratch: Annotated[
        bool,
        typer.Option(
            "--from-scratch", help="Use no pretrained weights.", rich_help_panel="For finetune"
        ),
    ] = False,
    regions: Annotated[
        Path | None, _option("patches", "PATH", "Boxes, or a folder of masks.")
    ] = None,
    patch_px: Annotated[
        int | None, _option("patches", "N", "Cut patches of this side; 300 in the seal thesis.")
    ] = None,
    size_for: Annotated[
        SizeFor | None, _option("patches", "f1|recall", "What the group size is chosen for.")
    ] = None,
    min_size: Annotated[
        float | None, _option("patches", "X", "Set the group size yourself.")
    ] = None,
    json: JsonOption = False,
) -> None:
    """Learn your own species and empties from labels.

    Example: wildsift train wildsift-project --out lynx.wildsift
    """
    options: dict[str, Any] = {
        "recall": recall,
        "backbone": backbone,
        "epochs": epochs,
        "preset": preset,
        "frozen_stages": frozen_stages,
        "from_scratch": from_scratch or None,
        "regions": regions,
        "patch_px": patch_px,
        "size_for": size_for,
        "min_size": min_size,
    }
    options = {name: value for name, value in options.items() if value is not None}
    if misplaced := options.keys() - _OPTIONS[method]:
        name = min(misplaced)
        fitting = " or ".join(each for each, known in _OPTIONS.items() if name in known)
        raise WildsiftError(
            f"--{name.replace('_', '-')} does not apply to {method}; "
            f"leave it out, or give --method {fitting}."
        )
    with progress_bar() as progress:
        if method is Method.FINETUNE:
            from wildsift.project import FinetuneOptions, train_finetune

            options["backbones"] = names(options.pop("backbone", None))
            trained = train_finetune(source, labels, out, FinetuneOptions(**options), progress)
        elif method is Method.PATCHES:
            from wildsift.project import PatchOptions, train_patches

            trained = train_patches(source, labels, out, PatchOptions(**options), progress)
        else:
            from wildsift.project import train

            trained = train(source, out, labels, **options, progress=progress)
    for note in trained.notes:
        typer.echo(f"Note: {note}", err=True)
    if json:
        print_json(trained.card)
    else:
        _show(trained)
        say_apply(trained.model, source[-1])


def _show(trained: "Trained") -> None:
    card, scores = trained.card, trained.card["validation"]
    rows = [
        [name, card["counts"][name], row.get("precision"), row.get("recall"), row.get("f1")]
        for name, row in scores["classes"].items()
    ]
    print_table(("class", "files", "precision", "recall", "f1"), rows)
    typer.echo(
        f"Validated on {scores['examples']:,} files, split by {card['split']}: "
        f"accuracy {scores['accuracy']:.3f}, macro F1 {scores['macro_f1']:.3f}."
    )
    if (threshold := scores["threshold"]) and threshold["score"]:
        typer.echo(
            f"It keeps {threshold['recall']:.1%} of occupied frames (at least "
            f"{threshold['recall_lower_bound']:.1%}, with 95% confidence over "
            f"{threshold['events']:,} events) and sets aside up to "
            f"{threshold['set_aside']:.1%} of empty ones."
        )
    typer.echo(f"Model:  {trained.model}\nReport: {trained.report_html}")
