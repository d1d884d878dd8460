"""What the review page shows of camera-trap events."""

import threading
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from sqlite3 import Row

import numpy as np

from wildsift.catalog import changes, events, results
from wildsift.catalog.changes import Mark
from wildsift.catalog.database import Catalog, open_catalog
from wildsift.errors import WildsiftError
from wildsift.evaluate.overlap import iou
from wildsift.learn.patches.groups import PatchMap
from wildsift.learn.patches.judge import MAP_VECTOR
from wildsift.project.correcting import MAX_EVENTS_A_CHANGE, Named
from wildsift.project.embedding import run_model
from wildsift.project.event_files import EventFile, read_events, stamp
from wildsift.project.event_index import EventIndex, Search
from wildsift.records import EMPTY_LABEL, VERDICT_RANK, Verdict
from wildsift.sift.regions import Region

HISTORY_ROWS = 50
SUGGESTED_SCORE = 0.5  # a guess is offered for accepting only if it is likelier than not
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
    patches_xyxy: list[Region]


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


class Browser:
    """Reads a project for review. Threads may share one, and a new `index` may be put in."""

    def __init__(self, project: Path) -> None:
        self.project, self.index = project, EventIndex(project)
        self._turn = threading.Lock()

    def page(self, search: Search, skip: Collection[str] = (), count: int = 24) -> Page:
        """The first events of a search that are not in `skip`."""
        with open_catalog(self.project) as catalog:
            with self._turn:
                names, total = self._current(catalog).search(search, skip, 2 * count)
            tiles = self._tiles(catalog, names)
        return Page(tiles[:count], [tile.frame for tile in tiles[count:]], max(total - count, 0))

    def tiles(self, names: Sequence[str]) -> list[Tile]:
        with open_catalog(self.project) as catalog:
            return self._tiles(catalog, names)

    def event(self, name: str) -> Event:
        """Every frame of an event, with the positive patches if a patch model judged it."""
        with open_catalog(self.project) as catalog:
            model, files = run_model(catalog), _existing(catalog, name)
            frames = [_shown(catalog, model, f, row, True) for f in files for row in f.frames]
            history = [dict(row) for row in changes.history(catalog, name, HISTORY_ROWS)]
            return Event(self._tile(catalog, model, files), frames, history)

    def background(self, camera: str) -> list[Tile]:
        """The frames that a camera's others are compared with, in time order."""
        with open_catalog(self.project) as catalog:
            model = run_model(catalog)
            references = events.background(catalog, model, camera)
            found = read_events(catalog, [event for _, event in references])
            return [self._tile(catalog, model, found[event], file) for file, event in references]

    def repeats(self, name: str) -> list[Tile]:
        """The camera's unlabelled events in which nothing changed but where it did in this one."""
        with open_catalog(self.project) as catalog:
            model, files = run_model(catalog), _existing(catalog, name)
            region = self._tile(catalog, model, files).frame.region_xyxy
            if region is None:
                raise WildsiftError("No region changed in this event; choose one with a burst.")
            rows = events.triggers(catalog, model, files[0].frames[0]["deployment_id"])
            regions = np.array([row[2:] for row in rows], np.float32).reshape(-1, 4)
            there = iou(regions, np.array([region], np.float32))[:, 0] >= REPEAT_IOU
            alike = [
                event
                for event, frames in groupby(zip(rows, there, strict=True), lambda f: f[0][0])
                if all(same for at, (row, same) in enumerate(frames) if row[1] or at == 0)
            ]
            with self._turn:
                names = self._current(catalog).unlabelled(alike)
            return self._tiles(catalog, names[:MAX_EVENTS_A_CHANGE])

    def tally(self) -> tuple[dict[str, int], dict[str, int]]:
        """The events at each stage of review, and those with each label, commonest first."""
        with open_catalog(self.project) as catalog, self._turn:
            index = self._current(catalog)
            return index.totals(), dict(index.label_counts().most_common())

    def _current(self, catalog: Catalog) -> EventIndex:
        index = self.index
        index.catch_up(catalog)
        return index

    def _tiles(self, catalog: Catalog, names: Sequence[str]) -> list[Tile]:
        model = run_model(catalog)
        return [self._tile(catalog, model, files) for files in read_events(catalog, names).values()]

    def _tile(
        self, catalog: Catalog, model: int, files: list[EventFile], file_id: int | None = None
    ) -> Tile:
        """It shows the frame likeliest to hold an animal, of one file if that is given."""
        first = files[0].frames[0]
        surest = self.index.best_frame(first["event"])
        frames = [(file, row) for file in files for row in file.frames]

        def telling(frame: tuple[EventFile, Row]) -> tuple[object, ...]:
            file, row = frame
            score = (row["occupied_score"] or 0) + (row["target_score"] or 0)
            said = bool(file.animals), not file.marks
            return (
                file.id == file_id,
                *said,
                row["frame_id"] == surest,
                VERDICT_RANK[row["verdict"]],
                score,
            )

        file, best = max(frames, key=telling)
        verdict = max((row["verdict"] for _, row in frames), key=VERDICT_RANK.__getitem__)
        labels = _named(mark for each in files for mark in each.animals)
        if not labels and all(each.marks for each in files):
            labels = [Named(EMPTY_LABEL)]
        about = first["event"], first["camera"], _shown(catalog, model, file, best), len(frames)
        suggestion, score = self._suggestion(best)
        # An event is no more empty than the least empty of its files.
        doubted = verdict != Verdict.EMPTY and not self.index.queue.guess(best["frame_id"] or 0)
        if suggestion == EMPTY_LABEL and (doubted or any(row["problem"] for _, row in frames)):
            suggestion = None
        if suggestion is None or score < SUGGESTED_SCORE:
            return Tile(*about, verdict, labels, None, None, stamp(files))
        return Tile(*about, verdict, labels, suggestion, score, stamp(files))

    def _suggestion(self, frame: Row) -> tuple[str | None, float]:
        """The retrained model's guess, unless the frame resembles a target that it lacks."""
        index, target_score = self.index, frame["target_score"] or 0
        guess = index.queue.guess(frame["frame_id"] or 0)
        on_target = len(index.find) == 1 and target_score >= SUGGESTED_SCORE
        if on_target and not (guess and index.find[0] in index.queue.classes):
            return index.find[0], target_score
        nameless = index.likenesses and frame["label"] != EMPTY_LABEL
        return guess or (None if nameless else frame["label"], frame["label_score"] or 0)


def _existing(catalog: Catalog, name: str) -> list[EventFile]:
    if files := read_events(catalog, [name]).get(name):
        return files
    raise WildsiftError("The project no longer has that event; reload the page.")


def _named(marks: Iterable[Mark]) -> list[Named]:
    """Each name once, with the most animals counted in any one file."""
    counts: dict[str, int] = {}
    for mark in marks:
        counts[mark.name] = max(counts.get(mark.name, 0), mark.animals or 0)
    return [Named(name, count or None) for name, count in counts.items()]


def _shown(catalog: Catalog, model: int, file: EventFile, row: Row, patches: bool = False) -> Shown:
    frame = row["frame_id"]
    return Shown(
        *(file.id, row["number"], frame, row["content_hash"], row["path"], row["captured_at"]),
        row["offset_seconds"] if row["is_video"] else None,
        *(row["verdict"], row["reason"], row["problem"], _named(file.marks.values())),
        results.region(catalog, model, frame),
        _positive_patches(catalog, model, frame) if patches else [],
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
