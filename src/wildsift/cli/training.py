"""`wildsift train`, and the review order and audit that go with it."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wildsift.cli.console import DEFAULT_PROJECT, JsonOption, ProjectOption, names, progress_bar
from wildsift.cli.tables import print_json, print_table
from wildsift.errors import WildsiftError

if TYPE_CHECKING:
    from wildsift.project import Audit, Trained

app = typer.Typer()


class Method(StrEnum):
    PROBE = "probe"
    FINETUNE = "finetune"
    PATCHES = "patches"


class SizeFor(StrEnum):
    F1 = "f1"
    RECALL = "recall"


class By(StrEnum):
    TARGET = "target"
    UNCERTAINTY = "uncertainty"


_OPTIONS = {
    Method.PROBE: {"recall"},
    Method.FINETUNE: {"recall", "backbone", "epochs", "frozen_stages", "preset", "from_scratch"},
    Method.PATCHES: {"recall", "backbone", "epochs", "regions", "patch_px", "size_for", "min_size"},
}


def _option(methods: str, metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=f"For {methods}")


@app.command()
def train(
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="A project, or photos.")],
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
        **{"recall": recall, "backbone": backbone, "epochs": epochs, "preset": preset},
        **{"frozen_stages": frozen_stages, "from_scratch": from_scratch or None},
        **{"regions": regions, "patch_px": patch_px, "size_for": size_for, "min_size": min_size},
    }
    options = {name: value for name, value in options.items() if value is not None}
    for name in options.keys() - _OPTIONS[method]:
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


def _show(trained: "Trained") -> None:
    card, scores = trained.card, trained.card["validation"]
    columns = ("precision", "recall", "f1")
    print_table(
        ("class", "files", *columns),
        (
            [name, card["counts"][name], *map(row.get, columns)]
            for name, row in scores["classes"].items()
        ),
    )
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


@app.command()
def queue(
    by: Annotated[By, typer.Option(help="What comes first.")] = By.TARGET,
    find: Annotated[
        str | None, typer.Option(metavar="NAME[,NAME...]", help="Your labels that are targets.")
    ] = None,
    like: Annotated[
        str | None, typer.Option(metavar="FILE", help="Instead, rank by likeness to this file.")
    ] = None,
    count: Annotated[int, typer.Option(metavar="N", min=1, help="Events to list.")] = 20,
    project: ProjectOption = DEFAULT_PROJECT,
    json: JsonOption = False,
) -> None:
    """List the events to label next, having learnt from the labels so far.

    Example: wildsift queue --by uncertainty
    """
    from wildsift.project import next_events

    with progress_bar() as progress:
        rows = next_events(
            project,
            count,
            uncertain=by is By.UNCERTAINTY,
            find=names(find),
            like=like,
            progress=progress,
        )
    if json:
        print_json([row._asdict() for row in rows])
    else:
        print_table(("score", "guess", "file"), ((r.score, r.guess or "", r.file) for r in rows))


@app.command()
def audit(
    draw: Annotated[
        int | None,
        typer.Option(metavar="N", help="Start a new audit of N events; the first has 300."),
    ] = None,
    project: ProjectOption = DEFAULT_PROJECT,
    json: JsonOption = False,
) -> None:
    """Measure how many animals were called empty, from a random sample that you label.

    The first call draws the sample, and later ones report on it.

    Example: wildsift audit
    """
    from wildsift.project import draw_audit, read_audit
    from wildsift.project.auditing import SHEET_FILE

    found = read_audit(project) if draw is None else draw_audit(project, draw)
    found = found or draw_audit(project)
    if json:
        print_json(found.summary())
    else:
        _show_audit(found, project / SHEET_FILE)


def _show_audit(audit: "Audit", sheet: Path) -> None:
    done = sum(event.missed is not None for event in audit.events)
    typer.echo(
        f"{done:,} of {len(audit.events):,} sampled events are labelled, "
        f"out of {audit.population:,} called empty."
    )
    if misses := audit.misses:
        low, high = misses.rate_interval
        typer.echo(
            f"Animals in {misses.found:,} of the first {misses.sampled:,}: a miss rate of "
            f"{misses.rate:.1%} (95% interval {low:.1%} to {high:.1%}).\n"
            f"Animal events called empty: about {misses.events:,.0f} "
            f"({misses.fewest:,} to {misses.most:,})."
        )
    for event in audit.events:
        if event.missed:
            typer.echo(f"  missed: {event.event}")
    if not audit.current:
        typer.echo("The model or the cards have changed since; start anew with --draw N.")
    elif not audit.complete:
        typer.echo(
            f"Label the rest in `wildsift review`, or fill in {sheet} and `wildsift import labels`."
        )
