"""The names of species and classes: how they are spelt, and what kind of subject each is."""

import functools
import re
import unicodedata
from enum import StrEnum
from itertools import combinations

from wildsift.errors import WildsiftError
from wildsift.records import EMPTY_LABEL

SOMETHING_ELSE = "something else"
"""A probe's label for an animal that it was not taught, and cannot name."""

MAX_NAME_CHARACTERS = 100
MAX_NAMES_COMPARED = 500  # each is compared with every other
MIN_SLIP_LETTERS = 5  # `boar` is no slip for `bear`

_EMPTY_WORDS = {
    "blank",
    "nothing",
    "none",
    "no animal",
    "no animals",
    "false trigger",
    "false triggers",
    "misfire",
    "camera misfire",
}
NO_VALUE_WORDS = {"", "na", "n/a", "#n/a", "nan", "null", "-", "?"}
"""What people and spreadsheets write in a cell that has not been filled in."""


class Subject(StrEnum):
    ANIMAL = "animal"
    PERSON = "person"
    VEHICLE = "vehicle"
    EMPTY = "empty"
    UNKNOWN = "unknown"
    SET_UP = "set-up"


_PEOPLE = re.compile(
    r"(?<!non.)\b(people|homo sapiens|staff|(wo)?m[ae]n|child(ren)?|(person|human|hiker|walker"
    r"|cyclist|rider|hunter|poacher|ranger|researcher|tourist|pedestrian)s?)\b(?! ?o.? ?war)"
)
_VEHICLES = re.compile(
    r"\b(vehicle|car|truck|bus|tractor|quad|atv|snowmobile|bicycle|bike|motorbike|motorcycle)s?\b"
)
# Animals that are named after a person or a trade, as in Hunter's hartebeest and man-faced bug.
_NAMESAKES = re.compile(
    r"\b(hunter|walker|ranger)\W?s (hartebeest|antelope|duiker|sunbird|cisticola|\w*(frog|toad"
    r"|snake|gecko|skink|lizard|shrew|bat|mouse|squirrel))s?\b"
    r"|\bman (faced|eating)\b|\b(bee|fly|snake|honey|termite|spider) hunter\b"
    r"|\bchildren\W?s python"
)
_SET_UP = re.compile(
    r"\b(set ?up|take ?down|calibration|maintenance|servicing|(camera|cam) (check|test|service))\b"
)
_PLURALS = (
    *(("s", ""), ("es", ""), ("ves", "f"), ("ies", "y")),
    *(("mice", "mouse"), ("geese", "goose"), ("oxen", "ox")),
)
_UNKNOWN = {"unknown", "unidentified", "unidentifiable", "unsure", SOMETHING_ELSE}


@functools.cache
def subject(label: str) -> Subject:
    """A label is an animal's unless one of its words says otherwise, as in `person with dog`."""
    name = class_key(label)
    if name == EMPTY_LABEL:
        return Subject.EMPTY
    if _PEOPLE.search(_NAMESAKES.sub("", name)):
        return Subject.PERSON
    if _SET_UP.search(name):
        return Subject.SET_UP
    if _VEHICLES.search(name):
        return Subject.VEHICLE
    return Subject.UNKNOWN if name in _UNKNOWN else Subject.ANIMAL


def class_name(text: str) -> str:
    """A label as it is stored and compared: lower case, single spaces, one word for empty."""
    name = " ".join(unicodedata.normalize("NFC", text).lower().split())
    return EMPTY_LABEL if name.replace("_", " ") in _EMPTY_WORDS else name


def names_no_animal(text: str) -> bool:
    """Whether a label is a word for empty, or was left unfilled."""
    return class_name(text) in {EMPTY_LABEL, *NO_VALUE_WORDS}


def check_name(name: str) -> str:
    if not 0 < len(name) <= MAX_NAME_CHARACTERS or not name.isprintable():
        raise WildsiftError(f"Give a name of 1 to {MAX_NAME_CHARACTERS} ordinary characters.")
    return name


def observer_name(text: str) -> str:
    """A person's name as it is stored. It may be blank."""
    name = " ".join(unicodedata.normalize("NFC", text).split())
    return name and check_name(name)


def class_key(name: str) -> str:
    """What spellings of one class share, such as `Charcoal_Mound` and `charcoal mound`."""
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", name).casefold()).strip(" .")


def name_forms(name: str) -> list[str]:
    """The name as `class_key` has it, and then what it may be the plural of."""
    word = class_key(class_name(name))
    singulars = [word.removesuffix(end) + one for end, one in _PLURALS if word.endswith(end)]
    return list(filter(None, dict.fromkeys([word, *singulars])))


@functools.lru_cache(maxsize=20_000)
def species_key(name: str) -> str:
    """What no two names in a species list share: `Roe_Deer` and `roedeer` are `roe deer`."""
    return class_key(class_name(name)).replace(" ", "") or name


@functools.lru_cache(maxsize=4)
def near_misses(names: tuple[str, ...]) -> list[tuple[str, str]]:
    """The pairs of names that may be one species, such as `lynx` and `lynx?`."""
    return [pair for pair in combinations(names[:MAX_NAMES_COMPARED], 2) if are_near(*pair)]


def are_near(name: str, other: str) -> bool:
    """Whether two species' names differ only in punctuation, or by one slip of the hand."""
    short, long = sorted((re.sub(r"\W", "", species_key(each)) for each in (name, other)), key=len)
    if short == long or long == f"{short}s":
        return True
    if len(long) < MIN_SLIP_LETTERS or len(long) - len(short) > 1:
        return False
    while short and short[0] == long[0]:
        short, long = short[1:], long[1:]
    if short[:1].isdigit() or long[:1].isdigit():  # `bird 1` and `bird 2` are meant to differ
        return False
    is_swap = short[:2] == long[1::-1] and short[2:] == long[2:]
    return is_swap or long[1:] in (short, short[1:])
