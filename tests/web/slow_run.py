"""Takes the place of `run` in a job's process, where a test must be able to stop it halfway."""

import shutil
import time


def run_in_two_goes(finished, folder, find, *, species, project, progress):
    """Wait to be stopped. Called again, become the project `finished`, and wait once more."""
    asked = project / "asked"
    if asked.exists():
        shutil.copy(finished / "catalog.sqlite", project / "copy")
        (project / "copy").rename(project / "catalog.sqlite")
    asked.write_text(f"{folder.name} {find} {species}")
    progress("Sifting", 30, 120)
    time.sleep(600)
