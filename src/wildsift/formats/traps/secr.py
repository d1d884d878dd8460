"""The capture and trap files that `read.capthist` of R's secr package reads."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import NamedTuple

from wildsift.atomic import replacing
from wildsift.errors import FormatError
from wildsift.records import Values

FIRST_LINE = "# Written by wildsift, for R's secr package."
TRAPS_FILE, SCRIPT_FILE = "traps.txt", "read.R"


class Capture(NamedTuple):
    """`occasion` counts days from 1."""

    individual: str
    occasion: int
    station: str


@dataclass(frozen=True)
class Traps:
    """`xy_m` and `effort_days` have a row for each station; the latter a column for each day."""

    stations: Sequence[str]
    xy_m: Values
    grid: str
    effort_days: Values
    first_day: date


def write(captures: dict[str, set[Capture]], traps: Traps, folder: Path) -> None:
    """One capture file for each species, as secr would take several for sessions of one."""
    sessions, stations = words(captures), words(traps.stations)
    files = {TRAPS_FILE: _trap_lines(traps, stations), SCRIPT_FILE: ["library(secr)"]}
    for species, own in captures.items():
        name = "captures.txt" if len(captures) == 1 else f"captures_{sessions[species]}.txt"
        animals = words(each.individual for each in own)
        files[name] = [*_renamings(animals), "# Session ID Occasion Detector"]
        files[name] += [
            f"{sessions[species]} {animals[individual]} {occasion} {stations[station]}"
            for individual, occasion, station in sorted(own)
        ]
        files[SCRIPT_FILE].append(
            f'`{name.removesuffix(".txt")}` <- read.capthist("{name}", "{TRAPS_FILE}",'
            f' detector = "proximity", binary.usage = FALSE,'
            f" noccasions = {traps.effort_days.shape[1]})"
        )
    for name in files:
        if (folder / name).exists() and not _is_ours(folder / name):
            raise FormatError(f"{folder / name} exists, and is not wildsift's; give another --out.")
    for name, lines in files.items():
        with replacing(folder / name) as scratch:
            scratch.write_text("\n".join([FIRST_LINE, *lines, ""]), "utf-8")
    for earlier in folder.glob("captures*.txt"):  # its days would no longer be those of the traps
        if earlier.name not in files and _is_ours(earlier):
            earlier.unlink()


def _is_ours(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(len(FIRST_LINE)) == FIRST_LINE.encode()


def _trap_lines(traps: Traps, stations: dict[str, str]) -> list[str]:
    lines = [
        f"# x and y are metres in {traps.grid}. An occasion is a day, and 1 is {traps.first_day}.",
        "# Effort is the share of each day that a station worked: give binary.usage = FALSE.",
        *_renamings(stations),
        "# Detector x y effort",
    ]
    for station, (x, y), days in zip(traps.stations, traps.xy_m, traps.effort_days, strict=True):
        lines.append(f"{stations[station]} {x:.1f} {y:.1f} {' '.join(f'{d:g}' for d in days)}")
    return lines


def words(names: Iterable[str]) -> dict[str, str]:
    """A different word for each name, which R reads whole: it splits at spaces, quotes and `#`."""
    plain = {name: re.sub(r"[^\w.-]+", "_", name) for name in sorted(set(names))}
    taken, found = {"", "NA", "NONE"}, {}  # secr takes an animal called NONE for no capture
    for name in sorted(plain, key=lambda name: plain[name] != name):
        word = plain[name]
        while word in taken:
            word += "_"
        taken.add(word)
        found[name] = word
    return found


def _renamings(words: dict[str, str]) -> list[str]:
    return [f"# {word} is {' '.join(name.split())}" for name, word in words.items() if word != name]
