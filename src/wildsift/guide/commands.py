"""A step as a line that can be pasted into the user's shell."""

import os
import re
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from wildsift.guide.steps import Step, project_step

DEFAULT_PROJECT = Path("wildsift-project")

Shell = Literal["posix", "cmd", "powershell"]
_PLAIN_ON_WINDOWS = re.compile(r"[\w.:/\\-]+")
_SPECIAL_IN_POWERSHELL = re.compile('[$`"\u201c-\u201e]')  # even between double quotes


def users_shell() -> Shell:
    """Git Bash sets `MSYSTEM`, and the Command Prompt sets `PROMPT`."""
    if sys.platform != "win32" or "MSYSTEM" in os.environ:
        return "posix"
    return "cmd" if "PROMPT" in os.environ else "powershell"


def quoted(word: str, shell: Shell) -> str:
    """On Windows, a form that both shells read alike is used wherever there is one."""
    if shell == "posix":
        return shlex.quote(word)
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    if word.endswith("\\"):
        word += "."  # or the backslash would escape the closing quote
    if shell == "powershell" and _SPECIAL_IN_POWERSHELL.search(word):
        return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
    if shell == "cmd" and word.count("%") > 1:  # a pair names a variable, even between quotes
        parts = (re.sub(r"(\\+)$", r"\1\1", part) for part in word.split("%"))
        return "%".join(f'"{part}"' for part in parts)  # no variable has quotes in its name
    return f'"{word}"'


def command(
    arguments: Iterable[str | Path], project: Path | None = None, start: Path | None = None
) -> str:
    """The command as typed in the folder `start`, by default the current one."""
    start, words = start or Path.cwd(), list(arguments)
    if project is not None and (start / project) != start / DEFAULT_PROJECT:
        words += ["--project", project]
    texts = (_short(word, start) if isinstance(word, Path) else word for word in words)
    return " ".join(["wildsift", *(quoted(text, users_shell()) for text in texts)])


def _short(path: Path, start: Path) -> str:
    text = str(path.relative_to(start) if path.is_relative_to(start) else path)
    return f".{os.sep}{text}" if text.startswith(("-", "~")) else text


def lead_in(step: Step) -> str:
    return f"{step.words} ({step.hint})" if step.hint else step.words


class PageStep(NamedTuple):
    """`command` is to be typed in the folder that holds the one named `project`."""

    words: str
    command: str | None
    project: str


def page_step(project: Path) -> PageStep | None:
    """Pages are passed on, so they give no command that names a folder above the project's."""
    project = project.resolve()
    step = project_step(project)
    if step is None:
        return None
    paths = (each for each in step.arguments if isinstance(each, Path))
    if all(path.is_relative_to(project.parent) for path in paths):
        line = command(step.arguments, project if step.takes_project else None, project.parent)
        return PageStep(lead_in(step), line, project.name)
    return PageStep(step.words, None, project.name)
