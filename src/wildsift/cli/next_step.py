"""A command's last lines. They go to standard error, so that piped results stay clean."""

from pathlib import Path

import typer


def say_next(project: Path) -> None:
    """Print the step that follows from the project's state."""
    from wildsift.guide.commands import lead_in
    from wildsift.guide.steps import project_step

    if step := project_step(project):
        say(lead_in(step), *step.arguments, project=project if step.takes_project else None)


def say(words: str, *arguments: str | Path, project: Path | None = None) -> None:
    """The command has a line to itself, so that it is easy to copy."""
    typer.echo(f"\nNext: {words[0].lower()}{words[1:]}:", err=True)
    typer.echo(f"  {pasteable(*arguments, project=project)}", err=True)


def say_apply(model: Path, source: Path, project: Path | None = None) -> None:
    """Print how to apply a new model to the project, or the folder, that it learnt from."""
    from wildsift.catalog import files
    from wildsift.catalog.database import CATALOG_FILE, open_catalog

    if (source / CATALOG_FILE).exists():
        with open_catalog(source) as catalog:
            project, source = source, files.root(catalog) or source
    say("Sift with this model", "run", source, "--model", model, project=project)


def pasteable(*arguments: str | Path, project: Path | None = None) -> str:
    """A `wildsift` command, quoted for the user's shell."""
    from wildsift.guide.commands import command

    return command(arguments, project)
