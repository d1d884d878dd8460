"""A sheet of deployments, under our headings or those of camtrapR, Camtrap DP or WI."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta
from pathlib import Path

from wildsift.errors import CellError, FormatError
from wildsift.formats.tables import Table, heading_key, named_headings, read_table, typed_table
from wildsift.formats.traps import dates, positions
from wildsift.formats.traps.collection import require_cells
from wildsift.formats.traps.stations import Deployment, Placement
from wildsift.names import NO_VALUE_WORDS, class_name

MAX_PAUSES = 9
MAX_ROWS = 20_000
FOLDER_SEPARATOR = "|"  # Windows allows it in no name.
HEADER = ("folder", "station", "start", "end", "latitude", "longitude", "time zone", "clock shift")
"""How a sheet that wildsift wrote begins."""

_NAME = "camera or station"
_FROM_FILES = ("files", "first file", "last file")  # written for the reader's eye alone
_STATION = (
    *("station", "station id", "station name", "site", "site id", "site name"),
    *("location name", "placename", "location", "location id"),
)
_FOLDER = ("folder", "directory", "folder name")
_CAMERA = ("camera", "camera name", "camera id", "cam", "serial", "serial number")
_SET = ("setup", "set", "deployed", "installed", "placed", "start", "deployment", "deploy")
_FETCHED = ("retrieval", "retrieved", "collected", "removed", "pulled", "end", "pickup")
_MARKED_NUMBER = re.compile(r"-?\d+([, '\u2019.]\d+)*[, '\u2019]\d+(\.\d+)?")
_WHOLE_MINUTE = re.compile(r"(?<=-\d\d \d\d:\d\d):00$")
_LIKE_A_DATE = re.compile(r"\d{1,4}([./-])\d\d?\1\d{2,4}\b")


def _with_word(word: str, acts: tuple[str, ...]) -> tuple[str, ...]:
    """Headings such as `date set` and `set date`."""
    return tuple(heading for act in acts for heading in (f"{act} {word}", f"{word} {act}"))


def _pause_headings(number: int, side: str, other: str) -> tuple[str, ...]:
    counts = (f"{number}", "") if number == 1 else (f"{number}",)
    words = ("problem", "outage")
    return tuple(f"{word} {n} {end}" for word in words for n in counts for end in (side, other))


_COLUMNS = {
    "folder": _FOLDER,
    "camera": _CAMERA,
    "station": _STATION,
    **positions.COLUMNS,
    "start": ("start date", "deployment start", "starts at", *_with_word("date", _SET), *_SET[:5]),
    "start time": _with_word("time", _SET),
    "end": ("end date", "deployment end", "ends at", *_with_word("date", _FETCHED), *_FETCHED),
    "end time": _with_word("time", _FETCHED),
    "time zone": ("tz", "utc offset"),
    "clock shift": ("clock correction", "clock offset", "clock", "time shift"),
    "clock photo": ("photo", "reference photo", "reference file", "file", "image"),
    "camera time": ("clock time", "photo time", "displayed time"),
    "true time": ("actual time", "real time", "correct time", "photo true time"),
    "clock zone": ("camera time zone",),
    **{
        f"problem {n} {side}": _pause_headings(n, side, other)
        for n in range(1, MAX_PAUSES + 1)
        for side, other in (("from", "start"), ("to", "end"))
    },
}
# The columns of each start and each end in turn: first of the deployment, then of its pauses.
_PERIODS = [("start", "start time"), ("end", "end time")] + [
    (name,) for name in _COLUMNS if name.startswith("problem")
]
_NAMING = {_NAME: ("deployment", "deployment id", *_FOLDER, *_CAMERA, *_STATION)}
_NOT_COVARIATES = {heading_key(each) for each in (*_FROM_FILES, "location id", "location name")}


def read_deployments(path: Path) -> list[Placement]:
    """One placement a row. `camera` and `station` are blank where the sheet has no such column."""
    return read_deployments_with_notes(path)[0]


def read_deployments_with_notes(
    path: Path, time_zone: str | None = None, crs: str | None = None
) -> tuple[list[Placement], list[str]]:
    """As `read_deployments`, with notes. `time_zone` and `crs` are for rows that give none."""
    return _placements(_table(path), time_zone, crs)


def read_typed(
    header: Sequence[str], rows: Mapping[int, Mapping[str, str]]
) -> tuple[dict[int, Placement], list[str]]:
    """Read rows of cells by heading, as if they were a file's. Both are by the rows' numbers.

    A `CellError` has the row's number for its line, and the heading for its column.
    """
    cells = {at: [row.get(heading, "") for heading in header] for at, row in rows.items()}
    table = typed_table("The sheet", header, cells, _NAMING | _COLUMNS)
    try:
        placements, notes = _placements(_completed(table), None, None)
    except CellError as error:
        keys = ["station"] if error.column == _NAME else [error.column]
        keys += _COLUMNS.get(error.column, ())
        headings = {heading_key(heading): heading for heading in header}
        found = (headings[key] for key in map(heading_key, keys) if key in headings)
        if error.column == _NAME:
            error.problem = "This row needs a station or a folder."
        error.column = next(found, "station")
        raise
    return dict(zip(table.lines, placements, strict=True)), notes


def in_our_headings(cells: Sequence[str]) -> list[str] | None:
    """Another sheet's header as `cells_of` would have it. None if the cells are no header."""
    names = named_headings(cells, _COLUMNS)
    if not {"station", "folder", "camera", "start", "end", "latitude"} & set(names.values()):
        return None
    ours = {at: re.sub(r"problem (\d) ", r"Problem\1_", name) for at, name in names.items()}
    return [ours.get(at, cell) for at, cell in enumerate(cells)]


def _placements(
    table: Table, time_zone: str | None, crs: str | None
) -> tuple[list[Placement], list[str]]:
    places, notes = positions.read_positions(table, crs)
    covariates = {
        heading: _values(table, cells)
        for heading, cells in table.others.items()
        if heading_key(heading) not in _NOT_COVARIATES and any(map(_filled, cells))
    }
    if notes:  # They could not be converted, and a model can still use them.
        covariates |= {name: _values(table, table[name]) for name in ("easting", "northing")}
    moments = zip(*dates.moments(table, *_PERIODS, "camera time", "true time"), strict=True)
    placements = []
    # Each station as it is first spelt, so that a stray capital does not make a second one.
    stations: dict[str, str] = {}
    for row, (place, (*times, clock_time, true_time)) in enumerate(
        zip(places, moments, strict=True)
    ):
        cell = {name: cells[row] for name, cells in table.columns.items() if _filled(cells[row])}
        station = " ".join(cell.get("station", "").split())
        own_offset = times[0].strftime("%z") if times[0] else ""
        zone = _zone(table, row, "time zone") or time_zone or own_offset or None
        (starts_at, ends_at), *pauses = _spans(table, row, times, zone)
        _check_clock(table, row, cell)
        folders = cell.get("folder", "").split(FOLDER_SEPARATOR)
        placements.append(
            Placement(
                name=table[_NAME][row],
                camera=cell.get("camera", ""),
                station=stations.setdefault(class_name(station), station),
                starts_at=starts_at,
                ends_at=ends_at,
                time_zone=zone,
                latitude=place[0] if place else None,
                longitude=place[1] if place else None,
                pauses=[[a or "0001-01-01", b or "9999-01-01"] for a, b in pauses if a or b],
                folders=[each.strip() for each in folders if each.strip()],
                covariates={h: c[row] for h, c in covariates.items() if _filled(c[row])},
                clock_shift=_shift(table, cell),
                clock_photo=cell.get("clock photo") if true_time else None,
                clock_time=_exact(clock_time),
                true_time=_exact(true_time),
                clock_zone=_zone(table, row, "clock zone"),
            )
        )
    return placements, table.notes + notes + _covariate_notes(table, covariates)


def _table(path: Path) -> Table:
    table = read_table(path, _NAMING, _COLUMNS, keep_others=True)
    if not len(table):
        raise FormatError(f"{path} has no rows below its header; add one for each camera.")
    return _completed(table)


def _completed(table: Table) -> Table:
    if len(table) > MAX_ROWS:
        raise FormatError(f"{table.path} has over {MAX_ROWS:,} rows; give one for each deployment.")
    # A station without photos has no folder, and may have no camera.
    choices = zip(*(table[name] for name in (_NAME, "folder", "camera", "station")), strict=True)
    table.columns[_NAME] = [next(filter(_filled, cells), cells[0]) for cells in choices]
    require_cells(table, _NAME, "name the camera's folder")
    if "easting" in table and "utm zone" not in table:
        for heading in list(table.others):
            if heading_key(heading) == positions.LOOSE_ZONE:
                table.columns["utm zone"] = table.others.pop(heading)
    for side in ("start", "end"):  # A column such as `start time` may hold the date as well.
        if side not in table and f"{side} time" in table:
            table.columns[side] = table.columns.pop(f"{side} time")
    return table


def _filled(cell: str) -> bool:
    return cell.casefold() not in NO_VALUE_WORDS


def _values(table: Table, cells: list[str]) -> list[str]:
    """A covariate's cells. Numbers lose their decimal commas and the marks between thousands."""
    cells = [" ".join(cell.split()) for cell in cells]
    if not any(map(_MARKED_NUMBER.fullmatch, cells)):
        return cells
    try:
        numbers = Table(table.path, table.lines, {"": cells}).numbers("")
    except FormatError:
        return cells
    return ["" if number is None else f"{number:.15g}" for number in numbers]


def _exact(moment: datetime | None) -> str | None:
    return moment.replace(tzinfo=None).isoformat(timespec="seconds") if moment else None


def _spans(
    table: Table, row: int, times: Sequence[datetime | None], zone: str | None
) -> list[tuple[str | None, str | None]]:
    """The deployment's start and end, and then each pause's, in its zone."""
    if zone and (set_at := dates.iso(times[0])):
        clock = dates.clock_offset(zone, set_at)
        times = [each.astimezone(clock) if each and each.tzinfo else each for each in times]
    spans = list(zip(map(dates.iso, times[::2]), map(dates.iso, times[1::2]), strict=True))
    for (first, last), names in zip(spans, _PERIODS[1::2], strict=True):
        if first and last and first[: len(last)] > last:
            raise table.fault(row, names[0], "is before its start; correct one of them")
    return spans


def _zone(table: Table, row: int, column: str) -> str | None:
    if not _filled(text := table[column][row]):
        return None
    try:
        dates.zone(text)
    except ValueError as error:
        remedy = "write it like Europe/Zagreb or +01:00"
        raise table.fault(row, column, f"is unknown; {remedy}") from error
    return text


def _shift(table: Table, cell: Mapping[str, str]) -> str | None:
    has_column = "clock shift" in table or "true time" in table
    shift = cell.get("clock shift", "" if has_column else None)
    return "+0s" if shift == "0" else shift


def _check_clock(table: Table, row: int, cell: Mapping[str, str]) -> None:
    if "true time" not in cell:
        if "camera time" in cell:
            raise table.fault(row, "camera time", "needs a `true time` beside it")
    elif "clock shift" in cell:
        raise table.fault(row, "true time", "stands beside a clock shift; give only one of them")
    elif not cell.keys() & {"clock photo", "camera time"}:
        raise table.fault(row, "true time", "needs a `photo` or a `camera time` beside it")
    elif ":" not in cell["true time"]:
        raise table.fault(row, "true time", "has no time of day; write it like 2024-03-31 14:05")


def _covariate_notes(table: Table, covariates: Mapping[str, list[str]]) -> list[str]:
    notes = [f"Kept as covariates: {', '.join(covariates)}."] if covariates else []
    if "clock photo" in table and "true time" not in table:
        notes.append("The column of photos is left unread, as there is no `true time` beside it.")
    return notes + [
        f"Warning: the dates under '{heading}' do not count as effort; if they should, head them"
        " start, end, Problem1_from or Problem1_to."
        for heading, cells in covariates.items()
        if all(map(_LIKE_A_DATE.match, filter(_filled, cells)))
    ]


def sheet_of(deployments: Iterable[Deployment]) -> tuple[list[str], list[list[object]]]:
    """The header and rows of a sheet that `read_deployments` takes back."""
    rows = [_cells(rounded_out(each) if each.dates_assumed else each) for each in deployments]
    used = dict.fromkeys(name for row in rows for name, cell in row.items() if cell)
    first_pause = dict.fromkeys(("Problem1_from", "Problem1_to"))
    header = [
        name for name in dict.fromkeys(HEADER) | first_pause | used if name not in _FROM_FILES
    ]
    header += _FROM_FILES
    return header, [[row.get(name) for name in header] for row in rows]


def cells_of(row: Placement) -> dict[str, str]:
    """A stored row's filled cells by heading, which `read_typed` takes back."""
    cells = _cells(Deployment(**vars(row), id=0, camera_id=row.camera))
    if row.name not in (row.camera, row.station, cells["folder"]):
        cells["deployment"] = row.name
    return {
        heading: row.covariates.get(heading) or _WHOLE_MINUTE.sub("", str(cell))
        for heading, cell in cells.items()
        if cell not in (None, "") and heading not in _FROM_FILES
    }


def as_cell(value: str | None) -> str | float | None:
    """A covariate to write. As text, a negative number would be guarded like a formula."""
    if value and re.fullmatch(r"-\d{1,15}(\.\d+)?", value):
        return float(value) if "." in value else int(value)
    return value


def rounded_out(deployment: Deployment) -> Deployment:
    """To whole minutes, since a spreadsheet drops seconds, which would leave the last file out."""

    def rounded(text: str | None, of_file: str | None, minutes: int) -> str | None:
        if text is None or text != of_file:
            return text
        moment = datetime.fromisoformat(text).replace(second=0) + timedelta(minutes=minutes)
        if moment.time() == time():  # It would be read as a bare date.
            moment += timedelta(minutes=minutes or -1)
        return moment.isoformat()

    return replace(
        deployment,
        starts_at=rounded(deployment.starts_at, deployment.first_file_at, 0),
        ends_at=rounded(deployment.ends_at, deployment.last_file_at, 1),
    )


def _cells(each: Deployment) -> dict[str, object]:
    def shown(text: str | None) -> str | None:
        return text.replace("T", " ") if text and text[:4] not in ("0001", "9999") else None

    def zone(text: str | None) -> str | None:
        """A spreadsheet would take a bare offset for a formula."""
        return f"UTC{text}" if text and text[0] in "+-" else text

    cells: dict[str, object] = {
        "folder": f" {FOLDER_SEPARATOR} ".join(each.folders),
        "station": each.station,
        "start": shown(each.starts_at),
        "end": shown(each.ends_at),
        "latitude": each.latitude,
        "longitude": each.longitude,
        "time zone": zone(each.time_zone),
        "clock shift": None if each.true_time else each.clock_shift,
        "camera": each.camera_id,
        "deployment": each.name if each.details else None,
        "camera time": shown(each.clock_time),
        "true time": shown(each.true_time),
        "clock zone": zone(each.clock_zone),
    }
    for number, (start, end) in enumerate(each.pauses, 1):
        cells |= {f"Problem{number}_from": shown(start), f"Problem{number}_to": shown(end)}
    seen = each.file_count, shown(each.first_file_at), shown(each.last_file_at)
    cells |= {heading: as_cell(value) for heading, value in each.covariates.items()}
    return cells | dict(zip(_FROM_FILES, seen, strict=True))
