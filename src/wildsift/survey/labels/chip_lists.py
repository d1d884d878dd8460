"""The lists of chips that a person can choose to go through."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

import numpy as np

from wildsift.catalog import chips, surveys
from wildsift.catalog.database import Catalog
from wildsift.survey.labels.chip_grid import ChipGrid
from wildsift.survey.labels.guesses import HINT_SHARE, chip_of_finding

Selection = Literal["detections", "weak", "findings", "sample", "checked", "all"]
_Place = tuple[int, int, str]
"""A frame's file id, the number of one of its chips, and the frame's content hash."""


@dataclass(frozen=True)
class Listed:
    file_id: int
    number: int
    checked: bool


def selected(catalog: Catalog, selection: Selection) -> list[Listed]:
    checked = chips.checked(catalog)
    if selection == "findings":
        rows = chips.findings(catalog)
        places = [(row["file_id"], chip_of_finding(row), row["content_hash"]) for row in rows]
    elif selection in ("all", "checked"):
        places = [
            (row["id"], number, row["content_hash"])
            for row in surveys.photos(catalog)
            for number in range(len(ChipGrid.of(row)))
            if selection == "all" or number in checked.get(row["content_hash"], ())
        ]
    else:
        places = _detected(catalog, weak=selection == "weak")
    return [
        Listed(file_id, number, number in checked.get(content, ()))
        for file_id, number, content in dict.fromkeys(places)
    ]


def _detected(catalog: Catalog, weak: bool) -> list[_Place]:
    """The chips whose best detection reaches its threshold or, if `weak`, falls short of it.

    A frame's chips stay together, and the frame with the strongest comes first.
    """
    strengths: dict[_Place, float] = {}
    for model, card in surveys.active(catalog).items():
        by_file = defaultdict(list)
        for row in chips.detections(catalog, model, HINT_SHARE * card["threshold"]):
            by_file[row["id"]].append(row)
        for file_id, rows in by_file.items():
            numbers = ChipGrid.of(rows[0]).numbers(np.array([row[-4:] for row in rows]))
            for row, number in zip(rows, numbers.tolist(), strict=True):
                place = file_id, number, row["content_hash"]
                strengths[place] = max(strengths.get(place, 0), row["score"] / card["threshold"])
    chosen = {place: strength for place, strength in strengths.items() if (strength < 1) == weak}
    best_in_file: dict[int, float] = {}
    for (file_id, _, _), strength in chosen.items():
        best_in_file[file_id] = max(best_in_file.get(file_id, 0), strength)
    return sorted(chosen, key=lambda place: (-best_in_file[place[0]], place))
