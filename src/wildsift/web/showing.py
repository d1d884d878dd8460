"""Show what was written in the system's file manager."""

from pathlib import Path

import typer

from wildsift.errors import WildsiftError


def show_in_folder(path: Path) -> None:
    """Open a folder, or the one that holds a file. The file itself is never opened."""
    if not path.exists():
        raise WildsiftError(f"{path} is no longer there; make it again.")
    typer.launch(str(path if path.is_dir() else path.parent))
