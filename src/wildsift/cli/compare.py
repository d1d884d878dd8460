"""`wildsift compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wildsift.cli.console import (
    DEFAULT_PROJECT,
    TRUTH_HELP,
    JsonOption,
    PositiveOption,
    ProjectOption,
    SchedulerOption,
    names,
    progress_bar,
    warn,
)
from wildsift.cli.next_step import say_apply, say_next
from wildsift.cli.tables import print_json, print_table, with_interval

if TYPE_CHECKING:
    from wildsift.compare.summary import Comparison

app = typer.Typer()


@app.command()
def compare(
    folder: Annotated[Path, typer.Argument(help="The photos and videos.")],
    truth: Annotated[Path, typer.Option(metavar="FILE", help=TRUTH_HELP)],
    find: Annotated[str, typer.Option(metavar="NAMES", help="The models' classes to look for.")],
    models: Annotated[
        str, typer.Option(metavar="A,B,...", help="Names from `wildsift models`, timm, or files.")
    ],
    positive: PositiveOption = None,
    top_k: Annotated[
        int | None, typer.Option(help="A hit is a target class this high.  [default: 5]")
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(help="Instead, a hit is a target probability this high.")
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Save the best ensemble for `run --model`.")
    ] = None,
    choose: Annotated[
        str | None, typer.Option(metavar="ROW", help="Save this one instead: 'Best vote of 3'.")
    ] = None,
    full_precision: Annotated[
        bool, typer.Option("--full-precision", help="Compute in 32 bits on any hardware.")
    ] = False,
    project: ProjectOption = DEFAULT_PROJECT,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Compare networks and their ensembles on your labelled images.

    Example: wildsift compare cards --truth labels.csv --find lynx,cougar --models
    Inc_Res_v2,Rs_v1_50,Mob_v2_1.0 --save lynx.model
    """
    from wildsift.compare.page import PAGE_FILE
    from wildsift.project import compare

    with progress_bar() as progress:
        comparison = compare(
            folder,
            truth,
            find=names(find),
            models=names(models),
            project=project,
            positive=names(positive),
            top_k=top_k,
            threshold=threshold,
            save=save,
            choose=choose,
            full_precision=full_precision,
            scheduler=scheduler,
            progress=progress,
        )
    warn(comparison.matching.problems() + comparison.notes)
    if as_json:
        print_json(comparison.as_json())
    else:
        _print_comparison(comparison)
        typer.echo(f"Report: {project / PAGE_FILE}")
        if save:
            typer.echo(f"Saved: {save}")
            say_apply(save, folder, project)
        else:
            say_next(project)


def _print_comparison(comparison: "Comparison") -> None:
    typer.echo(
        f"{comparison.positives:,} of {comparison.frames:,} labelled files are "
        f"{' or '.join(comparison.positive)}. A hit is {comparison.hit}.\n"
    )
    rows = [
        [
            row["model"],
            with_interval(row, "f1"),
            row["tpr"],
            row["ppv"],
            row["kappa"],
            row["average_precision"],
            row["frames_per_second"] and f"{row['frames_per_second']:.1f}",
        ]
        for row in sorted(comparison.models, key=lambda row: -row["f1"])
    ]
    print_table(["model", "F1", "recall", "precision", "kappa", "AP", "frames/s"], rows)
    how = f"cross-validated by {comparison.grouped_by}" if comparison.grouped_by else "in sample"
    rows = [
        [
            row["model"],
            with_interval(row, "f1"),
            row["tpr"],
            row["ppv"],
            row["kappa"],
            row["in_sample"]["f1"],
        ]
        for row in comparison.ensembles + comparison.baselines
    ]
    typer.echo()
    print_table([how, "F1", "recall", "precision", "kappa", "F1 in sample"], rows)
    best = comparison.headline
    typer.echo(f"\n{best['model']}: {', '.join(best['members'])}, with {best['rule']}.")
