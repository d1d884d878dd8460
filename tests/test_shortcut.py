"""Each kind of shortcut is opened by a real reader of its format."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from wildsift.errors import OutputError
from wildsift.project import add_shortcut

ODD = 'Ana\'s "čagalj" $HOME `x` 100%f a=b \\n'
posix = pytest.mark.skipif(os.name != "posix", reason="it needs a POSIX shell")


def program(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Its Python has an odd path, and prints where it stands and what it was given."""
    for name in [name for name in os.environ if name.startswith("XDG_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", "disabled:")
    monkeypatch.setattr(sys, "executable", str(program(tmp_path / ODD / "py", 'echo "$PWD" "$@"')))
    return tmp_path


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("gio"), reason="it needs GLib")
def test_glib_launches_the_entry_on_a_translated_desktop(home, monkeypatch):
    (home / ".config").mkdir()
    (home / ".config/user-dirs.dirs").write_text('XDG_DESKTOP_DIR="$HOME/Radna površina"\n')
    (home / "Radna površina").mkdir()
    on_desktop, in_menu = add_shortcut()
    assert on_desktop == home / "Radna površina/wildsift.desktop" and os.access(on_desktop, os.X_OK)
    assert in_menu == home / ".local/share/applications/wildsift.desktop"
    program(home / "bin/gnome-terminal", 'shift; exec "$@"')
    program(home / "bin/xdg-terminal-exec", 'exec "$@"')
    monkeypatch.setenv("PATH", f"{home / 'bin'}:{os.environ['PATH']}")
    started = subprocess.check_output(["gio", "launch", on_desktop], text=True)
    assert started == f"{home} -P -m wildsift\n"


@posix
def test_the_macs_script_starts_the_app(home, monkeypatch):
    (home / "Desktop").mkdir()
    monkeypatch.setattr(sys, "platform", "darwin")
    (script,) = add_shortcut()
    assert script == home / "Desktop/wildsift.command"
    assert subprocess.check_output([script], text=True) == f"{home} -P -m wildsift\n"


@pytest.mark.skipif(sys.platform != "win32", reason="it needs Windows' shell")
def test_windows_reads_the_link_back(tmp_path, monkeypatch):
    import comtypes
    from comtypes.persist import IPersistFile
    from comtypes.shelllink import IShellLinkW, ShellLink

    home = tmp_path / "Ana's рысь & co"
    home.mkdir()
    monkeypatch.setenv("USERPROFILE", str(home))
    (path,) = add_shortcut(home)
    link = comtypes.CoCreateInstance(ShellLink._reg_clsid_, IShellLinkW)
    link.QueryInterface(IPersistFile).Load(str(path), 0)
    assert Path(link.GetPath(0)) == Path(sys.executable)
    assert (link.GetArguments(), link.GetWorkingDirectory()) == ("-P -m wildsift", str(home))
    assert Image.open(link.GetIconLocation()[0]).format == "ICO"


def test_a_mistyped_folder_is_not_made(tmp_path):
    with pytest.raises(OutputError, match="no folder"):
        add_shortcut(tmp_path / "Desktpo")
    assert not list(tmp_path.iterdir())
