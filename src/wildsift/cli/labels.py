"""`wildsift labels`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from wildsift.cli.console import DEFAULT_PROJECT, ProjectOption, names
from wildsift.cli.next_step import pasteable, say, say_next
from wildsift.cli.tables import print_json, print_table

if TYPE_CHECKING:
    from wildsift.review.named import Named

app = typer.Typer(help="See and correct a project's labels.", no_args_is_help=True)

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@app.command("list")
def list_(project: ProjectOption = DEFAULT_PROJECT, as_json: JsonOption = False) -> None:
    """List the species, with their synonyms and how many events have each.

    Example: wildsift labels list
    """
    from wildsift.project import list_species

    listed = list_species(project)
    if as_json:
        print_json([asdict(each) for each in listed])
        return
    if not listed:
        typer.echo("There are no labels yet; add some in review, or with `import labels`.")
        say_next(project)
        return
    rows = (
        [each.name, each.events, each.kind, each.scientific_name or "", ", ".join(each.synonyms)]
        for each in listed
    )
    print_table(["name", "events", "kind", "scientific name", "synonyms"], rows)
    earlier: set[str] = set()
    for each in listed:
        for commoner in earlier.intersection(each.near):
            typer.echo(
                f"'{each.name}' is near '{commoner}'. If they are one species: "
                + pasteable("labels", "rename", each.name, commoner, project=project)
            )
        earlier.add(each.name)
    say_next(project)


@app.command()
def history(
    project: ProjectOption = DEFAULT_PROJECT,
    count: Annotated[int, typer.Option(metavar="N", min=1, help="How many to show.")] = 50,
    as_json: JsonOption = False,
) -> None:
    """List the latest changes, newest first, with the numbers to undo them by.

    Example: wildsift labels history
    """
    from wildsift.project import label_history

    found = label_history(project, count)
    if as_json:
        print_json([asdict(each) for each in found])
        return
    rows = (
        [
            each.number,
            each.made_at or "",
            each.files,
            each.summary + (" (undone)" if each.undone_by else ""),
        ]
        for each in found
    )
    print_table(["change", "time (UTC)", "files", "what"], rows)
    say_next(project)


@app.command()
def conflicts(project: ProjectOption = DEFAULT_PROJECT, as_json: JsonOption = False) -> None:
    """List the files on which observers disagree.

    Example: wildsift labels conflicts
    """
    from wildsift.project import label_conflicts

    found = label_conflicts(project)
    if as_json:
        print_json([asdict(each) for each in found])
        return
    for each in found:
        typer.echo(f"{each.event}: {', '.join(each.files)}")
        for side in each.sides:
            typer.echo(f"  {side.observer or 'you'}: {', '.join(map(_text, side.labels))}")
    typer.echo(f"Observers disagree on {len(found):,} events.")
    if found:
        say("Settle them (under Show: conflicts)", "review", project=project)
    else:
        say_next(project)


@app.command()
def rename(
    old: Annotated[str, typer.Argument(help="The name to replace. It becomes a synonym.")],
    new: Annotated[str, typer.Argument(help="A new name, or the species to merge it into.")],
    project: ProjectOption = DEFAULT_PROJECT,
) -> None:
    """Rename a species, or merge two, in every label and guess.

    Example: wildsift labels rename "lynx?" lynx
    """
    from wildsift.project import rename_species

    done = rename_species(old, new, project)
    verb = f"Merged {done.old} into" if done.merged else f"Renamed {done.old} to"
    typer.echo(f"{verb} {done.new} in {done.files:,} files.")
    undoing = pasteable("labels", "undo", str(done.change), project=project)
    typer.echo(f"To take it back: {undoing}")
    say_next(project)


@app.command()
def define(
    name: Annotated[str, typer.Argument(help="A species, which may be new.")],
    project: ProjectOption = DEFAULT_PROJECT,
    scientific_name: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    synonyms: Annotated[
        str | None, typer.Option(metavar="NAME[,NAME...]", help="All its other names.")
    ] = None,
) -> None:
    """Give a species its scientific name and synonyms. A blank one removes them.

    Example: wildsift labels define puma --scientific-name "Puma concolor" --synonyms cougar
    """
    from wildsift.project import define_species

    others = None if synonyms is None else names(synonyms)
    define_species(name, project, scientific_name=scientific_name, synonyms=others)
    typer.echo(f"Stored the names of {name}.")
    say_next(project)


@app.command()
def undo(
    change: Annotated[
        int | None, typer.Argument(help="Its number in `labels history`.  [default: the last]")
    ] = None,
    project: ProjectOption = DEFAULT_PROJECT,
) -> None:
    """Take back an import, a rename, a key press in review, or Use for verdicts.

    Example: wildsift labels undo 12
    """
    from wildsift.project import undo_labels

    undone = undo_labels(change, project)
    typer.echo(f"Undid {undone.summary}." if undone else "There is nothing to undo.")
    if undone and undone.files_left:
        typer.echo(f"{undone.files_left:,} files have been labelled again since, and stay so.")
    for note in undone.notes if undone else ():
        typer.echo(f"Note: {note}", err=True)
    say_next(project)


def _text(label: "Named") -> str:
    details = [label.count, label.sex, label.age, label.individual, label.flank]
    given = ", ".join(str(each) for each in details if each)
    return f"{label.name} ({given})" if given else label.name
