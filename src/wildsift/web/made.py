"""Hand the browser a page, plot or table that was written in the project."""

from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.responses import FileResponse

# Reports and plots carry their own styles and pictures. They run no script, and can ask nothing.
_SELF_CONTAINED = {
    "content-security-policy": "sandbox; default-src 'none'; img-src data:;"
    " style-src 'unsafe-inline'; frame-ancestors 'none'",
    "cache-control": "no-cache",
}
_SHOWN = ".html", ".png", ".svg"


def made_file(folder: Path, name: str) -> FileResponse:
    """Pages and pictures are shown, and the rest downloaded.

    The file is found by listing, so that no name leads out of the folder.
    """
    for path in folder.glob("*"):
        if path.name == name and path.is_file():
            saved_as = None if path.suffix in _SHOWN else name
            return FileResponse(path, filename=saved_as, headers=_SELF_CONTAINED)
    raise HTTPException(404, f"{name} is no longer there; make it again.")
