"""What the review page shows of camera-trap events."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from sqlite3 import Row

import numpy as np

from wildsift.catalog import boxes, events, labels, results
from wildsift.catalog.boxes import Box
from wildsift.catalog.database import Catalog
from wildsift.errors import WildsiftError
from wildsift.evaluate.overlap import iou
from wildsift.learn.patches.groups import PatchMap
from wildsift.learn.patches.judge import MAP_VECTOR
from wildsift.records import VERDICT_RANK, Scope
from wildsift.results.table import shown_model
from wildsift.review.event_files import EventFile, read_events, species_of, stamp
from wildsift.review.event_index import EventIndex, Search
from wildsift.review.event_labels import Side, sides
from wildsift.review.labels import MAX_EVENTS_A_CHANGE
from wildsift.review.named import Named, summed_up
from wildsift.review.pictures import subject_region
from wildsift.sift.regions import Region

HISTORY_ROWS = 50
REPEAT_IOU = 0.4  # a branch's changed region varies with the wind, but stays in one place


@dataclass(frozen=True)
class Shown:
    """A frame. Its `verdict` and `reason` are the model's; its `labels` a person's, of its file."""

    file_id: int
    number: int
    frame_id: int | None
    content_hash: str | None
    file: str
    captured_at: str | None
    offset_seconds: float | None
    verdict: str
    reason: str | None
    problem: str | None
    labels: list[Named]
    region_xyxy: Region | None
    boxes: list[Box]
    subject_xyxy: Region | None
    patches_xyxy: list[Region]
    own_label: bool
    resting: bool


@dataclass(frozen=True)
class Tile:
    """An event in the grid. `stamp` stands for its labels when they are changed."""

    event: str
    camera: str
    frame: Shown
    frame_count: int
    verdict: str
    labels: list[Named]
    suggestion: str | None
    suggestion_score: float | None
    stamp: str
    conflict: list[Side]
    has_video: bool


@dataclass(frozen=True)
class Page:
    """`upcoming` would be the next page, and `remaining` counts the events after this one."""

    tiles: list[Tile]
    upcoming: list[Shown]
    remaining: int


@dataclass(frozen=True)
class Event:
    tile: Tile
    frames: list[Shown]
    history: list[dict[str, object]]


@dataclass(frozen=True)
class Viewer:
    """Turns a project's events into tiles, for the time of one request."""

    catalog: Catalog
    index: EventIndex

    @cached_property
    def _model(self) -> int:
        return shown_model(self.catalog)

    def page(self, search: Search, skip: Collection[str], count: int) -> Page:
        with self.index.current(self.catalog) as index:
            names, total = index.search(search, skip, 2 * count)
        tiles = self.tiles(names)  # fewer, while the index has yet to hear of renamed events
        shown, upcoming = tiles[:count], tiles[count:]
        return Page(shown, [tile.frame for tile in upcoming], total - len(shown))

    def tiles(self, names: Sequence[str]) -> list[Tile]:
        with self.index.current(self.catalog):
            return [self._tile(files) for files in read_events(self.catalog, names).values()]

    def event(self, name: str) -> Event:
        files = _existing(self.catalog, name)
        frames = [
            _shown(self.catalog, self._model, file, row, patches=True)
            for file in files
            for row in file.frames
        ]
        history = [dict(row) for row in labels.history(self.catalog, name, HISTORY_ROWS)]
        return Event(self._tile(files), frames, history)

    def background(self, camera: str) -> list[Tile]:
        references = events.background(self.catalog, self._model, camera)
        found = read_events(self.catalog, [event for _, event in references])
        return [self._tile(found[event], file_id) for file_id, event in references]

    def repeats(self, name: str) -> list[Tile]:
        files = _existing(self.catalog, name)
        region = self._tile(files).frame.region_xyxy
        if region is None:
            raise WildsiftError("No region changed in this event; choose one with a burst.")
        rows = events.triggers(self.catalog, self._model, files[0].frames[0]["deployment_id"])
        regions = np.array([row[2:] for row in rows], np.float32).reshape(-1, 4)
        is_there = iou(regions, np.array([region], np.float32))[:, 0] >= REPEAT_IOU
        alike = []
        for event, places in groupby(range(len(rows)), lambda at: rows[at]["event"]):
            first, *others = places
            if is_there[first] and all(is_there[at] for at in others if rows[at]["is_occupied"]):
                alike.append(event)
        with self.index.current(self.catalog) as index:
            names = index.unlabelled(alike)
        return self.tiles(names[:MAX_EVENTS_A_CHANGE])

    def tally(self) -> tuple[dict[str, int], dict[str, int]]:
        with self.index.current(self.catalog) as index:
            return index.totals(), dict(index.label_counts().most_common())

    def _tile(self, files: list[EventFile], file_id: int | None = None) -> Tile:
        """It shows the frame likeliest to hold an animal, of one file if that is given."""
        first = files[0].frames[0]
        surest = self.index.best_frame(first["event"])
        frames = [(file, row) for file in files for row in file.frames]

        def telling(frame: tuple[EventFile, Row]) -> tuple[object, ...]:
            file, row = frame
            return (
                file.id == file_id,
                bool(file.said and file.said.is_conflict),
                bool(file.animals) and not file.has_own_label,
                bool(file.animals),
                not file.marks,
                Scope.REST not in (mark.scope for mark in file.marks.values()),
                row["frame_id"] == surest,
                VERDICT_RANK[row["verdict"]],
                (row["occupied_score"] or 0) + (row["target_score"] or 0),
            )

        file, best = max(frames, key=telling)
        verdict = max((row["verdict"] for _, row in frames), key=VERDICT_RANK.__getitem__)
        named = summed_up(each.animals for each in files)
        # First comes the species that another name for the event would replace.
        order = species_of([each for each in files if not each.has_own_label]) + species_of(files)
        named.sort(key=lambda each: order.index(each.name))
        if all(each.is_labelled_empty for each in files):
            named = summed_up(each.said.observations for each in files if each.said)
        disputed = [each for each in files if each.said and each.said.is_conflict]
        suggestion, score = self.index.suggestion(first["event"]) or (None, None)
        return Tile(
            event=first["event"],
            camera=first["camera"],
            frame=_shown(self.catalog, self._model, file, best),
            frame_count=len(frames),
            verdict=verdict,
            labels=named,
            suggestion=suggestion,
            suggestion_score=score,
            stamp=stamp(files),
            conflict=sides(each.marks.values() for each in disputed),
            has_video=any(row["is_video"] for _, row in frames),
        )


def _existing(catalog: Catalog, name: str) -> list[EventFile]:
    if files := read_events(catalog, [name]).get(name):
        return files
    raise WildsiftError("The project no longer has that event; reload the page.")


def _shown(catalog: Catalog, model: int, file: EventFile, row: Row, patches: bool = False) -> Shown:
    frame = row["frame_id"]
    region, found = results.region(catalog, model, frame), boxes.of_frame(catalog, model, frame)
    return Shown(
        file_id=file.id,
        number=row["number"],
        frame_id=frame,
        content_hash=row["content_hash"],
        file=row["path"],
        captured_at=row["captured_at"],
        offset_seconds=row["offset_seconds"] if row["is_video"] else None,
        verdict=row["verdict"],
        reason=row["reason"],
        problem=row["problem"],
        labels=summed_up([file.said.observations if file.said else ()]),
        region_xyxy=region,
        boxes=found,
        subject_xyxy=subject_region(found, region),
        patches_xyxy=_positive_patches(catalog, model, frame) if patches else [],
        own_label=file.has_own_label,
        resting=bool(row["resting"]),
    )


def _positive_patches(catalog: Catalog, model: int, frame: int) -> list[Region]:
    if (stored := events.vector(catalog, model, frame, MAP_VECTOR)) is None:
        return []
    found = PatchMap.from_vector(stored)
    across, down = found.cell_wh
    return [
        (x * across, y * down, min((x + 1) * across, 1), min((y + 1) * down, 1))
        for y, x in np.argwhere(found.logits >= 0).tolist()
    ]
