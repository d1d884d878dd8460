"""What kind of subject a label names: people and vehicles are kept apart from animals."""

import functools
import re
from enum import StrEnum

from wildsift.records import EMPTY_LABEL


class Subject(StrEnum):
    ANIMAL = "animal"
    PERSON = "person"
    VEHICLE = "vehicle"
    EMPTY = "empty"
    UNKNOWN = "unknown"


_PEOPLE = re.compile(
    r"(?<!non.)\b(people|homo sapiens|staff|(wo)?m[ae]n|child(ren)?|(person|human|hiker|walker"
    r"|cyclist|rider|hunter|poacher|ranger|researcher|tourist|pedestrian)s?)\b(?! ?o.? ?war)"
)
_VEHICLES = re.compile(
    r"\b(vehicle|car|truck|bus|tractor|quad|atv|snowmobile|bicycle|bike|motorbike|motorcycle)s?\b"
)
_UNKNOWN = {"unknown", "unidentified", "unidentifiable", "unsure"}


@functools.cache
def subject(label: str) -> Subject:
    """A label is an animal's unless one of its words says otherwise, as in `person with dog`."""
    name = label.casefold().replace("_", " ")
    if name == EMPTY_LABEL:
        return Subject.EMPTY
    if _PEOPLE.search(name):
        return Subject.PERSON
    if _VEHICLES.search(name):
        return Subject.VEHICLE
    return Subject.UNKNOWN if name in _UNKNOWN else Subject.ANIMAL
