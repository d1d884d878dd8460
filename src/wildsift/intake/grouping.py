"""Put the catalog's files into cameras, deployments, events and bursts, and set copies apart."""

import sqlite3
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import cast

import numpy as np

from wildsift.catalog import files, placements, settings
from wildsift.catalog.database import Catalog
from wildsift.catalog.species import SpeciesList
from wildsift.errors import WildsiftError
from wildsift.formats.traps.stations import Placement
from wildsift.intake.cards import Card, FileRow, read_cards
from wildsift.intake.clocks import clock_warning
from wildsift.intake.events import Grouping, group
from wildsift.intake.mismatches import mismatches
from wildsift.intake.naming import Named, Naming
from wildsift.intake.stays import Study, reconcile
from wildsift.intake.undated import with_photos_times
from wildsift.media.cameras import camera_folder
from wildsift.names import species_key


@dataclass(frozen=True)
class Layout:
    """What a project remembers about grouping.

    `clock_shifts` are by folder. `top` is the path of the folder that was first run, if the source
    folder now lies above it. `renames` has the old and new name of each folder that was renamed.
    """

    camera_level: int | None = None
    event_gap_seconds: float = Grouping.event_gap_seconds
    clock_shifts: dict[str, str] = field(default_factory=dict)
    top: str = ""
    renames: list[list[str]] = field(default_factory=list)

    def updated(self, camera_level: int | None, event_gap_seconds: float | None) -> "Layout":
        """This layout with the given changes. A negative level goes back to automatic."""
        if event_gap_seconds is not None and not event_gap_seconds >= 0:
            raise WildsiftError("The gap between events cannot be negative; give 0 or more.")
        level = self.camera_level if camera_level is None else camera_level
        gap = self.event_gap_seconds if event_gap_seconds is None else event_gap_seconds
        is_automatic = level is None or level < 0
        return replace(self, camera_level=None if is_automatic else level, event_gap_seconds=gap)

    def with_shifts(self, shifts: Mapping[str, str]) -> "Layout":
        """They go last, since of two names for one folder the later holds."""
        earlier = {name: shift for name, shift in self.clock_shifts.items() if name not in shifts}
        return replace(self, clock_shifts=earlier | dict(shifts))

    def top_name(self, root_name: str) -> str:
        """What the camera of loose files is called."""
        return self.top.rpartition("/")[2] or root_name


def stored_layout(catalog: Catalog) -> Layout:
    return Layout(**settings.LAYOUT.get(catalog))


def store_layout(catalog: Catalog, layout: Layout) -> None:
    settings.LAYOUT.set(catalog, cast(settings.StoredLayout, asdict(layout)))


def naming_of(catalog: Catalog, root_name: str, layout: Layout) -> Naming:
    """The project's cards, and the names that they go by."""
    cards = read_cards(with_photos_times(files.to_group(catalog)), layout.top)
    return Naming(cards, layout.top_name(root_name), layout.renames)


def regroup(catalog: Catalog, root_name: str, layout: Layout) -> None:
    """Place every file. The result depends on the folder's content, not the order it came in."""
    naming = naming_of(catalog, root_name, layout)
    study, original_of = lay_out(catalog, naming, placements.stored(catalog), layout)
    placements.set_stays(catalog, study.stays)
    settings.MISMATCHES.set(catalog, mismatches(study, original_of))
    cameras = defaultdict(list)
    for card in naming.cards:
        cameras[study.cameras.names[card]].append(card)
    rule = Grouping(event_gap_seconds=layout.event_gap_seconds)
    writer = _Writer(catalog, study, original_of, rule)
    for camera, cards in cameras.items():
        writer.place(camera, cards, layout.camera_level is None)
    settings.EVENTS_CHECKSUM.set(catalog, writer.events_checksum)


def lay_out(
    catalog: Catalog, naming: Naming, sheet: Sequence[Placement], layout: Layout
) -> tuple[Study, dict[int, int]]:
    """The study that a sheet makes of the files, and each copy's original. It stores nothing."""
    named = naming.of(sheet)
    original_of = _originals_of_copies(files.sharing_a_picture(catalog), named, layout.top)
    study = reconcile(
        sheet,
        naming,
        named,
        layout.camera_level,
        layout.clock_shifts,
        placements.packaged(catalog),
        set(map(species_key, SpeciesList(catalog).names)),
        original_of,
    )
    return study, original_of


class _Writer:
    def __init__(
        self, catalog: Catalog, study: Study, original_of: Mapping[int, int], rule: Grouping
    ) -> None:
        self._catalog, self._study = catalog, study
        self._original_of, self._rule = original_of, rule
        self._times = study.periods.times
        self._cameras = set(study.cameras.names.values())
        self._names = files.deployment_names(catalog)
        self.events_checksum = 0

    def place(self, camera: str, cards: list[Card], by_serial: bool) -> None:
        times, stay_of = self._times, self._study.stay_of
        members = [row for card in cards for row in card.files]
        counted = [row for row in members if row["id"] not in self._original_of]
        counted.sort(key=lambda row: (times[row["id"]] or datetime.max, row["path"]))
        dated = [(row["path"], time) for row in counted if (time := times[row["id"]])]
        warning = clock_warning(dated, datetime.now())
        is_loose = camera.startswith(self._study.naming.root_name) and not cards[0].plain
        site = self._study.naming.root_name if is_loose else cards[0].plain.partition("/")[0]
        views = self._views(camera, counted, by_serial) or {camera: []}
        events: set[str] = set()
        for name, rows in views.items():
            self._follow_rename(name, rows)
            own = files.set_deployment(self._catalog, name, site or camera, camera, warning)
            files.place(self._catalog, self._placings(camera, own, rows, events))
        self.events_checksum += sum(zlib.crc32(ascii(name).encode()) for name in events)
        copies = [row["id"] for row in members if row["id"] in self._original_of]
        files.place(
            self._catalog,
            (
                files.Grouped(
                    copy, own, stay_of[copy], times[copy], None, None, self._original_of[copy]
                )
                for copy in copies
            ),
        )

    def _views(self, camera: str, rows: list[FileRow], by_serial: bool) -> dict[str, list[FileRow]]:
        """A camera's files by name of their background: another place or lens has its own."""
        study = self._study
        serial = next((row["serial"] for row in rows if row["serial"]), None)
        names: dict[tuple[str, str | None], str] = {}
        views: dict[str, list[FileRow]] = {}
        for row in rows:
            stay = study.stays[study.stay_of[row["id"]]]
            serial = row["serial"] or serial  # Clips record none.
            key = stay.station, serial if by_serial else None
            if key not in names:
                start = None if stay.row is None else study.rows[stay.row].starts_at
                choices = camera, f"{camera} from {start}" if start else camera
                last_resort = f"{camera} from {row['path']}"
                names[key] = next((name for name in choices if name not in views), last_resort)
            views.setdefault(names[key], []).append(row)
        return views

    def _follow_rename(self, name: str, rows: list[FileRow]) -> None:
        """A camera that only has a new name keeps what was computed for it."""
        earlier = {row["deployment_id"] for row in rows} - {None}
        if len(earlier) == 1 and name not in self._names.values():
            (deployment,) = earlier
            if self._names[deployment].partition(" from ")[0] not in self._cameras:
                files.rename_deployment(self._catalog, deployment, name)
                self._names[deployment] = name

    def _placings(
        self, camera: str, deployment: int, rows: list[FileRow], taken: set[str]
    ) -> Iterator[files.Grouped]:
        """An event is named by its camera and start, so it keeps its name as cards are added."""
        moments = [self._times[row["id"]] for row in rows]
        seconds = np.array(
            [(moment - datetime.min).total_seconds() if moment else np.nan for moment in moments]
        )
        is_video = np.array([row["is_video"] for row in rows], bool)
        events, bursts = group(seconds, is_video, self._rule)
        names: dict[int, str] = {}
        for row, moment, event, burst in zip(rows, moments, events, bursts.tolist(), strict=True):
            if event not in names:
                name = f"{camera} {moment.isoformat() if moment else row['path']}"
                names[event] = f"{name} {row['path']}" if name in taken else name
                taken.add(names[event])
            stay = self._study.stay_of[row["id"]]
            yield files.Grouped(row["id"], deployment, stay, moment, names[event], burst)


def _originals_of_copies(candidates: list[sqlite3.Row], named: Named, top: str) -> dict[int, int]:
    """Map each copy's id to its original's.

    The original is the one in the folder that was first run, then one that the sheet has a row
    for, then the one in the fullest folder, so that a backup or a folder of favourites takes no
    frames from a camera, and then the first by path.
    """
    if not candidates:
        return {}
    sizes = Counter(camera_folder(row["path"]) for card in named.rows for row in card.files)
    listed = {row["id"] for card, found in named.rows.items() if found for row in card.files}
    candidates.sort(
        key=lambda row: (
            not row["path"].startswith(f"{top}/"),
            row["id"] not in listed,
            -sizes[camera_folder(row["path"])],
            row["path"].rpartition(".")[0].split("/"),
        )
    )
    first_with_content: dict[str, int] = {}
    original_of = {}
    for file_id, _, content_hash in candidates:
        original = first_with_content.setdefault(content_hash, file_id)
        if original != file_id:
            original_of[file_id] = original
    return original_of
