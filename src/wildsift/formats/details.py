"""Sex, age, individual, flank and a study's own fields, as other tools and people write them."""

import functools
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping

from wildsift.formats.tables import heading_key
from wildsift.names import NO_VALUE_WORDS
from wildsift.records import NO_DETAILS, Details, Observation

DETAIL_HEADINGS = {
    "sex": ("gender", "animal sex"),
    "age": ("age class", "life stage", "age group", "animal age"),
    "individual": ("individual id", "individual name", "animal id", "animal name"),
    "flank": ("side", "body side", "viewpoint"),
}
OBSERVER_HEADINGS = (
    *("identified by", "classified by", "labelled by", "labeled by", "recorded by"),
    *("observer name", "annotator", "reviewer", "analyst", "labeller", "labeler"),
)

_SEXES = {"m": "male", "\N{MALE SIGN}": "male", "f": "female", "\N{FEMALE SIGN}": "female"}
_AGES = {
    **dict.fromkeys(("a", "ad"), "adult"),
    **dict.fromkeys(("sa", "subad", "sub-adult", "sub adult"), "subadult"),
    **dict.fromkeys(("j", "juv"), "juvenile"),
}
_FLANKS = {"l": "left", "r": "right"}
_UNKNOWN = dict.fromkeys(("u", "unk"), "unknown")
_NOBODY = {
    *("unknown", "unk", "unidentified", "unidentifiable", "unid", "not identified", "no id"),
    *("unsure", "uncertain", "undetermined", "indet", "unmarked", "none", "new"),
}


def details_of(
    sex: str = "",
    age: str = "",
    individual: str = "",
    flank: str = "",
    fields: Mapping[str, str] | None = None,
) -> Details:
    """Sex, age and flank become lower-case words. The rest stays as typed, unless unfilled."""
    own = {heading: value for heading, value in (fields or {}).items() if filled(value)}
    return Details(
        sex=_word(sex, _SEXES),
        age=_word(age, _AGES),
        individual=filled(individual),
        flank=_word(flank, _FLANKS),
        fields=tuple(sorted(own.items())),
    )


def details_in(values: Mapping[str, str]) -> Details:
    """The details among values that go by any heading. All others are custom fields."""
    named, fields = {}, {}
    for heading, value in values.items():
        name = detail_named(heading)
        if name and name not in named:
            named[name] = value
        else:
            fields[heading] = value
    return details_of(**named, fields=fields)


@functools.lru_cache(maxsize=1024)
def detail_named(heading: str) -> str | None:
    """Which of sex, age, individual and flank a heading means, if any."""
    return _DETAIL_OF_KEY.get(heading_key(heading))


_DETAIL_OF_KEY = {
    heading_key(heading): name
    for name, others in DETAIL_HEADINGS.items()
    for heading in (name, *others)
}


def filled(cell: str) -> str:
    """A cell's text, or nothing if it only says that there is no value."""
    return "" if cell.strip().casefold() in NO_VALUE_WORDS else cell.strip()


def _word(cell: str, abbreviations: Mapping[str, str]) -> str:
    plain = unicodedata.normalize("NFKC", filled(cell))
    word = " ".join(plain.lower().split()).removesuffix(".")
    return abbreviations.get(word) or _UNKNOWN.get(word) or word


def individuals_in(cell: str) -> list[str]:
    """The animals that a cell names. Words such as `unknown` name none, or all would be one."""
    names = (filled(part) for part in cell.split(";"))
    return [name for name in names if name and name.casefold() not in _NOBODY]


def total_count(observations: Iterable[Observation]) -> int | None:
    """The animals in one file. Groups add up, but two observers count the same animals."""
    by_observer: dict[str, int] = defaultdict(int)
    for each in observations:
        by_observer[each.observer] += each.count or 0
    return max(by_observer.values(), default=0) or None


def joined(several: Iterable[Details]) -> Details:
    """Several animals' details for one row, with `; ` between the values that differ."""
    distinct = list(dict.fromkeys(several))
    if distinct in ([], [NO_DETAILS]):  # as in most of a season's events
        return NO_DETAILS
    fields = defaultdict(list)
    for each in distinct:
        for heading, value in each.fields:
            fields[heading].append(value)
    return Details(
        sex=joined_values(each.sex for each in distinct),
        age=joined_values(each.age for each in distinct),
        individual=joined_values(each.individual for each in distinct),
        flank=joined_values(each.flank for each in distinct),
        fields=tuple((heading, joined_values(fields[heading])) for heading in sorted(fields)),
    )


def joined_values(values: Iterable[str]) -> str:
    """The different ones that are not blank, as `female; male`."""
    return "; ".join(sorted(set(values) - {""}))
