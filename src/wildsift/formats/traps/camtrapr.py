"""camtrapR's record table."""

import functools
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import xxhash

from wildsift.formats import label_columns
from wildsift.formats.details import details_of
from wildsift.formats.label_columns import COUNT_HEADINGS, DETAIL_COLUMNS, LabelColumns
from wildsift.formats.tables import Table, read_table, write_csv
from wildsift.formats.traps import dates
from wildsift.formats.traps.collection import Collection, Medium, require_cells
from wildsift.formats.traps.entry import UNSURE_LABEL, UNVERIFIED_LABEL
from wildsift.formats.traps.stations import Placement
from wildsift.names import NO_VALUE_WORDS, class_name
from wildsift.records import EMPTY_LABEL, NO_DETAILS, Details, Observation

CAMTRAPR_HEADER = (
    *("Station", "Camera", "Species", "DateTimeOriginal", "Date", "Time"),
    *("delta.time.secs", "delta.time.mins", "delta.time.hours", "delta.time.days"),
    *("Directory", "FileName", "n_images"),
)
HEADER = (
    *CAMTRAPR_HEADER,
    *("Count", "Source", "Score", "Individual", "Sex", "Age", "Flank"),
    *("Guess", "LabelledFile", "Check"),
)

_TAG_PREFIX = "metadata_"  # camtrapR puts it before the name of each group of digiKam's tags.
_REQUIRED = dict.fromkeys(("station", "species", "file name", "date time original"), ())
_OPTIONAL = {
    **dict.fromkeys(("directory", "camera", "date", "time"), ()),
    **dict.fromkeys(("source", "guess", "labelled file", "check"), ()),
    "count": (*COUNT_HEADINGS, f"{_TAG_PREFIX}count"),
    **{name: (*others, _TAG_PREFIX + name) for name, others in DETAIL_COLUMNS.items()},
}
_GUESSES = "are a model's guesses, and are left out"


class Record(NamedTuple):
    """An independent event, under its first file. `delta_seconds` is 0 for a species' first.

    `animals` is the most in any one file, which is the `labelled_file`. `score` is a model's best,
    and `guess` what it said, which is not the `species` of an unverified event.
    """

    station: str
    camera: str
    species: str
    captured_at: str
    delta_seconds: int
    file: str
    file_count: int
    animals: int | None = None
    by_person: bool = False
    score: float | None = None
    details: Details = NO_DETAILS
    labelled_file: str | None = None
    guess: str | None = None


def read(path: Path) -> Collection:
    """A row speaks for its whole event. A model's row is a label only once someone corrects it."""
    table, columns = _table(path)
    require_cells(table, "file name", "name the photo, or delete the row")
    split = "date" in table and "time" in table  # Excel drops the seconds of the joint column
    times, notes = dates.optional_moments(
        table, ("date", "time") if split else "date time original"
    )
    media: dict[tuple[str, datetime | None], Medium] = {}
    stations = {}
    for row, (time, count) in enumerate(zip(times, table.counts("count"), strict=True)):
        station, camera = columns.cell("station", row), columns.cell("camera", row)
        first = f"{columns.cell('directory', row) or station}/{columns.cell('file name', row)}"
        labelled = columns.cell("labelled file", row)
        file = first if labelled.casefold() in NO_VALUE_WORDS else labelled
        deployment = camera if camera.startswith(station) else f"{station}/{camera}".strip("/")
        stations[deployment] = station
        medium = media.setdefault((file, time), Medium(file, deployment, time, replaces_event=True))
        _label(medium, columns, row, count)
    uses = Counter(file for file, _ in media)
    collection = Collection("camtrapR", [], notes=notes + columns.notes())
    if "check" in table:
        # One file may stand for two species' records, which start at different times.
        collection.media = _merged(media.values())
        collection.is_from_wildsift = True
    else:
        collection.media = list(media.values())
        for (file, time), medium in media.items():
            if uses[file] > 1:
                medium.file = f"{file} ({time:%Y-%m-%d %H.%M.%S})" if time else file
        if reused := sum(count for count in uses.values() if count > 1):
            collection.notes.append(
                f"{reused:,} records share their path with a photo of another time, so cannot be"
                " matched to files; correct their Directory."
            )
    collection.placements = [Placement(name, station=each) for name, each in stations.items()]
    return collection


def _table(path: Path) -> tuple[Table, LabelColumns]:
    table = read_table(path, _REQUIRED, _OPTIONAL, keep_others=True)
    return table, LabelColumns(table, skipped=[f"{_TAG_PREFIX}species"])


def _label(medium: Medium, columns: LabelColumns, row: int, count: int | None) -> None:
    name = class_name(columns.name_cell("species", row))
    guess = class_name(columns.cell("guess", row))
    is_a_models = columns.cell("source", row).casefold() == "model"
    is_unedited = _is_unedited(columns, row, count)
    was_unverified = columns.cell("check", row) == _check(
        UNVERIFIED_LABEL, "model", None, NO_DETAILS
    )
    if was_unverified:
        if name == UNVERIFIED_LABEL and not is_a_models and guess not in NO_VALUE_WORDS:
            name = guess
        guess = UNVERIFIED_LABEL
    if is_a_models and (guess == name or guess in NO_VALUE_WORDS):
        columns.tally(row, _GUESSES)
    elif name in NO_VALUE_WORDS or name in (UNSURE_LABEL, UNVERIFIED_LABEL):
        columns.tally(row, label_columns.NO_LABEL)
    elif count == 0 and name != EMPTY_LABEL:
        columns.tally(row, label_columns.COUNT_OF_ZERO)
    elif is_unedited and columns.cell("labelled file", row).casefold() in NO_VALUE_WORDS:
        columns.tally(row, label_columns.NAMED_BY_EVENT)
    else:
        is_first = not medium.observations
        medium.is_unedited_export = is_unedited and (is_first or medium.is_unedited_export)
        details = columns.details(row)
        fields = {heading.removeprefix(_TAG_PREFIX): value for heading, value in details.fields}
        details = details._replace(fields=tuple(sorted(fields.items())))
        said = Observation(name, count, details, columns.observer(row))
        medium.add_label(*said)
        if is_a_models or was_unverified:
            medium.corrected_guesses[guess] = said


def _merged(media: Iterable[Medium]) -> list[Medium]:
    by_file: dict[str, Medium] = {}
    for medium in media:
        kept = by_file.setdefault(medium.file, medium)
        if not kept.observations:
            by_file[medium.file] = medium
        elif kept is not medium and medium.observations:
            kept.observations += medium.observations
            kept.corrected_guesses |= medium.corrected_guesses
            kept.is_unedited_export &= medium.is_unedited_export
    return list(by_file.values())


def _is_unedited(columns: LabelColumns, row: int, count: int | None) -> bool:
    species, source = columns.cell("species", row), columns.cell("source", row)
    return columns.cell("check", row) == _check(species, source, count, columns.details(row))


def is_unedited(path: Path) -> bool:
    """Whether every row of a table that wildsift wrote still says what it said."""
    table, columns = _table(path)
    counts = table.counts("count")
    return all(_is_unedited(columns, row, count) for row, count in enumerate(counts))


@functools.lru_cache(maxsize=4096)
def _check(species: str, source: str, count: int | None, details: Details) -> str:
    """A code for what a row says. Its first letter keeps a spreadsheet from seeing a number."""
    sex, age, individual, flank, fields = details
    as_read = details_of(sex, age, individual, flank, dict(fields))
    said = class_name(species), source.casefold(), count, *as_read
    return "w" + xxhash.xxh32_hexdigest(repr(said).encode())


def write(records: Iterable[Record], root: str, path: Path) -> None:
    """`root` is the folder that `Directory` starts with."""
    records = list(records)
    fields = sorted({heading for record in records for heading, _ in record.details.fields})
    header = [*HEADER, *map(label_columns.field_heading, fields)]
    write_csv(path, header, (_row(record, root, fields) for record in records))


def _row(record: Record, root: str, fields: Sequence[str]) -> list[object]:
    folder, _, name = f"{root}/{record.file}".rpartition("/")
    day, time = record.captured_at.split("T")
    seconds, details = record.delta_seconds, record.details
    source = "person" if record.by_person else "model"
    values = dict(details.fields)
    return [
        record.station,
        record.camera,
        record.species,
        f"{day} {time}",
        day,
        time,
        seconds,
        round(seconds / 60),
        round(seconds / 3600, 1),
        round(seconds / 86400, 1),
        folder,
        name,
        record.file_count,
        record.animals,
        source,
        None if record.score is None else round(record.score, 3),
        details.individual,
        details.sex,
        details.age,
        details.flank,
        record.guess,
        f"{root}/{record.labelled_file}" if record.labelled_file else None,
        _check(record.species, source, record.animals, details),
        *(values.get(heading) for heading in fields),
    ]
