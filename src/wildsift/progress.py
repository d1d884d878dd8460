"""How long jobs tell their caller where they are, and what they passed over."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence

Progress = Callable[[str, int, int], None]
"""Called with the stage's name, the items done and the items in all."""


def silent(stage: str, done: int, total: int) -> None:
    """The default `Progress`, which shows nothing."""


def listed(names: Iterable[str], most: int = 8) -> str:
    """The first few different names, and how many more there are."""
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def stand_in_for_terminal() -> None:
    """Under `pythonw` there is none, and a library's progress bar would fail for want of it."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115


def counted(things: Sequence[str], what: str) -> list[str]:
    """A note on how many `things` there are, with the first as an example; none if none."""
    return [f"{what}: {len(things):,}, such as {things[0]}."] if things else []
