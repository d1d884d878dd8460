"""The table that DeepFaune exports, in any of its languages."""

from pathlib import Path

from wildsift.errors import FormatError
from wildsift.formats.labels import FILE_HEADINGS
from wildsift.formats.tables import read_headings, read_table
from wildsift.formats.traps import dates
from wildsift.formats.traps.collection import Collection, Medium, require_cells
from wildsift.formats.traps.megadetector import failed
from wildsift.names import NO_VALUE_WORDS, Subject, class_name, subject
from wildsift.records import EMPTY_LABEL, Prediction, Verdict

_REQUIRED = {"file": FILE_HEADINGS, "seqnum": (), "prediction": (), "score": ()}
_OPTIONAL = {"predictionbase": (), "date": ("dates",), "humancount": ("humanpresence",)}
_WORDS = {
    **dict.fromkeys(("vide", "vuoto", "leer", "vacío", "vacio"), EMPTY_LABEL),
    **dict.fromkeys(("humain", "umano", "mensch", "humano"), "human"),
    **dict.fromkeys(("vehicule", "véhicule", "veicolo", "fahrzeug", "vehículo"), "vehicle"),
    # Its detector saw an animal, and no species reached the user's threshold.
    **dict.fromkeys(
        ("undefined", "indéfini", "indeterminato", "undefiniert", "indefinido"), "animal"
    ),
}
_NOBODY = {"0", "0.0", "0,0", "false", "faux", "falso", "falsch", *NO_VALUE_WORDS}


def is_deepfaune(path: Path) -> bool:
    try:
        read_headings(path, _REQUIRED)
    except FormatError:
        return False
    return True


def read(path: Path) -> Collection:
    """`prediction` is for the file's sequence, and `score` the confidence in it, whatever it is."""
    table = read_table(path, _REQUIRED, _OPTIONAL)
    require_cells(table, "file", "name the photo, or delete the row")
    times, _ = dates.optional_moments(table, "date")
    media = []
    for row, (score, alone, people) in enumerate(
        zip(table.numbers("score"), table["predictionbase"], table["humancount"], strict=True)
    ):
        medium = Medium(table["file"][row], taken_at=times[row])
        media.append(medium)
        name = _name(table["prediction"][row])
        if name in NO_VALUE_WORDS:
            medium.predictions[0] = failed(None)
            continue
        if score is None or not 0 <= score <= 1:
            raise table.fault(row, "score", "is not from 0 to 1; correct it")
        medium.class_scores[name] = score
        medium.predictions[0] = _prediction(
            name, score, _name(alone), people.casefold() not in _NOBODY
        )
    return Collection("DeepFaune", media, notes=table.notes)


def _name(cell: str) -> str:
    name = class_name(cell)
    return _WORDS.get(name, name)


def _prediction(name: str, score: float, name_alone: str, has_people: bool) -> Prediction:
    """`name_alone` is for the file without its sequence. Empty needs both to agree."""
    kinds = {subject(each) for each in (name, name_alone) if each not in NO_VALUE_WORDS}
    if name != EMPTY_LABEL:
        verdict, occupied_score = Verdict.OCCUPIED, (1 + score) / 2
    elif has_people or kinds != {Subject.EMPTY}:
        verdict, occupied_score = Verdict.UNSURE, 0.5
    else:
        verdict, occupied_score = Verdict.EMPTY, (1 - score) / 2
    return Prediction(
        verdict,
        f"DeepFaune says {name}",
        occupied_score,
        label=name,
        label_score=score,
        # It names one class for a sequence, so its silence clears nobody.
        has_person=has_people or Subject.PERSON in kinds or None,
        has_vehicle=Subject.VEHICLE in kinds or None,
    )
