"""A desktop shortcut that opens the app."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs

from wildsift.atomic import replacing
from wildsift.errors import OutputError

ICONS = Path(__file__).parents[1] / "web" / "static"
DESCRIPTION = "Sift camera-trap and aerial wildlife imagery"
ARGUMENTS = "-P -m wildsift"  # -P: no file in the working folder is taken for a library

# What the Desktop Entry Specification has escaped in any value, and within a quoted argument.
_IN_VALUE = str.maketrans({"\\": r"\\", "\n": r"\n", "\r": r"\r", "\t": r"\t"})
_IN_ARGUMENT = str.maketrans({"%": "%%"} | {each: f"\\{each}" for each in '"`$\\'})


def add_shortcut(folder: Path | str | None = None) -> list[Path]:
    """Put a shortcut to the app in `folder`, by default on the desktop. Returns what was written.

    On Linux the default is also the applications menu, since some desktops show no icons.
    """
    places = [Path(folder).absolute()] if folder else _default_places()
    written = []
    for place in places:
        if not place.is_dir():
            raise OutputError(f"There is no folder {place}; name another with --folder.")
        if sys.platform == "win32":
            written.append(_write_link(place / "wildsift.lnk"))
        elif sys.platform == "darwin":
            written.append(_write_program(place / "wildsift.command", terminal_script()))
        else:
            written.append(_write_program(place / "wildsift.desktop", desktop_entry()))
            _trust(written[-1])
    return written


def _default_places() -> list[Path]:
    """The system is asked where the desktop is: OneDrive moves it, and Linux translates it."""
    desktop = platformdirs.user_desktop_path()
    if sys.platform in ("win32", "darwin"):
        return [desktop]
    menu = platformdirs.user_data_path("applications", ensure_exists=True)
    return [desktop, menu] if desktop.is_dir() and desktop != Path.home() else [menu]


def terminal_script() -> str:
    """The Finder opens a `.command` file in Terminal."""
    return f"#!/bin/sh\ncd\nexec {shlex.quote(sys.executable)} {ARGUMENTS}\n"


def desktop_entry() -> str:
    """Python is named as an argument, because a program's own path may hold no `=` or `%`."""
    words = "sh", "-c", f'cd; exec "$0" {ARGUMENTS}', sys.executable
    values = {
        "Type": "Application",
        "Name": "wildsift",
        "Comment": DESCRIPTION,
        "Exec": " ".join(f'"{word.translate(_IN_ARGUMENT)}"' for word in words),
        "Icon": str(ICONS / "icon.svg"),
        "Terminal": "true",
        "Categories": "Science;",
    }
    lines = (f"{key}={value.translate(_IN_VALUE)}\n" for key, value in values.items())
    return "[Desktop Entry]\n" + "".join(lines)


def _write_program(path: Path, text: str) -> Path:
    with replacing(path) as scratch:
        scratch.write_text(text, "utf-8", errors="surrogateescape")
        scratch.chmod(0o755)
    return path


def _trust(path: Path) -> None:
    """GNOME's desktop starts no launcher without this mark. Where it fails, GNOME asks the user."""
    if gio := shutil.which("gio"):
        subprocess.run([gio, "set", path, "metadata::trusted", "true"], capture_output=True)


def _write_link(path: Path) -> Path:
    """Windows' own shell writes it, through the interface that takes any letter."""
    import comtypes
    from comtypes.persist import IPersistFile
    from comtypes.shelllink import IShellLinkW, ShellLink

    comtypes.CoInitializeEx()  # for this thread, which need not be the one that imported it
    link = comtypes.CoCreateInstance(ShellLink._reg_clsid_, IShellLinkW)
    link.SetPath(sys.executable)
    link.SetArguments(ARGUMENTS)
    link.SetWorkingDirectory(str(Path.home()))
    link.SetDescription(DESCRIPTION)
    link.ShowCmd = 1  # SW_SHOWNORMAL
    link.SetIconLocation(str(ICONS / "icon.ico"), 0)
    with replacing(path) as scratch:
        try:
            link.QueryInterface(IPersistFile).Save(str(scratch), False)
        except comtypes.COMError as error:
            raise OutputError(
                f"Cannot write {path} ({error.text}); name another folder with --folder."
            ) from error
    return path
