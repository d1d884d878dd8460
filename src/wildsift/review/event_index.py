"""A project's events as columns in memory, so that any filter and order takes milliseconds."""

import threading
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, time
from itertools import product
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from wildsift.catalog import changes, events, resting, settings
from wildsift.catalog.database import Catalog, open_catalog
from wildsift.catalog.exports import gives_likenesses
from wildsift.catalog.species import SpeciesList
from wildsift.catalog.verdicts import final_verdict
from wildsift.names import class_name
from wildsift.records import EMPTY_LABEL, Flags, Verdict
from wildsift.results.table import shown_model
from wildsift.review.event_labels import event_labels
from wildsift.review.ordering import Order, Ordering, Rows, mixed
from wildsift.review.queue import labelled_events, load_queue
from wildsift.review.suggestions import Suggestions

_VERDICTS = [verdict.value for verdict in Verdict]
_OCCUPIED, _UNSURE, _EMPTY = (
    _VERDICTS.index(each) for each in (Verdict.OCCUPIED, Verdict.UNSURE, Verdict.EMPTY)
)
_NOT_SAID = len(_VERDICTS)
_TURN = threading.Lock()  # An index is made in another process, so it cannot bring its own.


def _final_verdicts() -> NDArray[np.int8]:
    """`final_verdict` as a table, by the model's verdict, the recall and the person's verdict."""
    cases = product(_VERDICTS, (False, True), [*_VERDICTS, None])
    rulings = [
        final_verdict(guess, recalled=recalled, said=said) for guess, recalled, said in cases
    ]
    places = [_VERDICTS.index(ruling.verdict) for ruling in rulings]
    return np.array(places, np.int8).reshape(len(_VERDICTS), 2, -1)


_FINAL_VERDICTS = _final_verdicts()


@dataclass(frozen=True)
class Search:
    """Which events to show, and in what order.

    `verdict` "kept" is occupied or unsure. A `label` is a person's, or else the guess on its tile.
    Dates and times of day include both ends, and the times may span midnight.
    `target` is by default what the run was asked to find.
    """

    order: Literal["target", "uncertain", "similar", "time"] = "target"
    target: str | None = None
    like_frame_id: int | None = None
    show: Literal["unlabelled", "labelled", "conflicts", "all"] = "unlabelled"
    verdict: Literal["kept", "occupied", "unsure", "empty", "all"] = "kept"
    camera: str | None = None
    label: str | None = None
    first_day: date | None = None
    last_day: date | None = None
    from_time: time | None = None
    to_time: time | None = None


class EventIndex:
    """The models' word is a snapshot, which takes seconds. People's follows `catch_up`.

    An event is labelled once any of its files has an animal, or all are labelled empty, and
    its observers agree on that.
    """

    def __init__(self, project: Path) -> None:
        with open_catalog(project) as catalog:
            self.version = events.results_version(catalog)
            self.find = [class_name(name) for name in settings.FIND.get(catalog)]
            self.likenesses = gives_likenesses(catalog, shown_model(catalog))
            self.queue = load_queue(project)
            catalog.execute("BEGIN")  # so that the queries agree, although a run may be writing
            rows = list(events.summaries(catalog, shown_model(catalog)))
            names, cameras, starts, ends, verdicts, frame_ids, *_ = zip(*rows, strict=True)
            self.names = np.array(names, object)
            self._rows = {name: row for row, name in enumerate(names)}
            self.cameras, self._cameras = np.unique(cameras, return_inverse=True)
            self._starts, self._ends = np.array([starts, ends], "datetime64[s]")
            self._verdicts = np.array([_VERDICTS.index(each) for each in verdicts], np.int8)
            of_files = {file: self._rows.get(event, 0) for file, event in events.of_files(catalog)}
            self._of_file = np.zeros(1 + max(*of_files, self.queue.file_ids.max()), np.intp)
            self._of_file[list(of_files)] = list(of_files.values())

            self._best_frames = np.array([each or 0 for each in frame_ids], np.intp)
            if self.queue.classes:
                telling = self.queue.by_target()
                self._best_frames[self._of_file[telling.file_ids]] = telling.frame_ids
            self._suggestions = Suggestions(
                rows, self._best_frames, self.queue, self.find, self.likenesses
            )

            self._position: changes.Position | None = None
            self._resting: tuple[int, ...] = ()
            self._present_names: list[list[str]] = []
            self._recalled, self._labelled, self._animal = np.zeros((3, len(names)), bool)
            self._disputed, self._conflict = np.zeros((2, len(names)), bool)
            self._with_label: dict[str, set[int]] = defaultdict(set)
            catalog.rollback()
            self.catch_up(catalog)

        uncertain = self._ranking(self.queue.by_uncertainty(labelled_events(project)))
        self._orders = {"uncertain": uncertain, "time": np.argsort(self._starts, kind="stable")}
        self._by_target: dict[str | None, Rows] = {}
        self._ordered(Search())

    @contextmanager
    def current(self, catalog: Catalog) -> Iterator["EventIndex"]:
        """This index with the latest labels, for one thread at a time."""
        with _TURN:
            self.catch_up(catalog)
            yield self

    def catch_up(self, catalog: Catalog) -> None:
        """Take in the labels given since the last call, by whoever gave them."""
        position = changes.position(catalog)
        if position == self._position:
            return
        changed = changes.events_changed(catalog, self._position) if self._position else None
        rows = [self._rows[name] for name in changed or () if name in self._rows]
        for flags in (self._labelled, self._animal, self._disputed, self._conflict):
            flags[rows] = False
        for labelled in self._with_label.values():
            labelled.difference_update(rows)
        for event, said in event_labels(catalog, changed).items():
            if (row := self._rows.get(event)) is not None:
                self._disputed[row] = bool(said.disputed_names)
                self._conflict[row] = said.has_conflict
                self._labelled[row] = bool(said.names) and not said.disputed_names
                self._animal[row] = bool(said.names - {EMPTY_LABEL})
                for name in said.names:
                    self._with_label[name].add(row)
        self._follow_names_and_flags(catalog)
        self._position = position

    def _follow_names_and_flags(self, catalog: Catalog) -> None:
        """Renames and resting animals alter the guesses on offer. Most changes are neither."""
        species, flagged = SpeciesList(catalog), resting.version(catalog)
        names = self._suggestions.present_names(
            species.guesses(), species.guesses(learnt_here=True)
        )
        if flagged != self._resting:
            self._recalled = self._flags(events.recalled(catalog))
        if (flagged, names) != (self._resting, self._present_names):
            is_set_aside = (self._verdicts == _EMPTY) & ~self._recalled
            self._offered = self._suggestions.offered(names, is_set_aside)
        self._resting, self._present_names = flagged, names

    def search(self, search: Search, skip: Collection[str], count: int) -> tuple[list[str], int]:
        """The first `count` events that are not in `skip`, and how many there are in all."""
        order, wanted = self._ordered(search), self._matching(search) & ~self._flags(skip)
        rows = order[wanted[order]]
        first = rows[:count]
        if self._mixes(search):
            teaching = self._orders["uncertain"]
            first = mixed(first.tolist(), teaching[wanted[teaching]][:count].tolist())
        return self.names[first].tolist(), len(rows)

    def _mixes(self, search: Search) -> bool:
        """Labels of the likeliest targets alone would teach a model that everything is one."""
        is_queue = (search.order, search.show, search.label) == ("target", "unlabelled", None)
        return is_queue and self._labelled.sum() < Ordering.mixed_until_events

    def unlabelled(self, names: Iterable[str]) -> list[str]:
        """Those of the events that no person has labelled, likeliest target first."""
        order, wanted = self._ordered(Search()), self._flags(names) & ~self._labelled
        return self.names[order[wanted[order]]].tolist()

    def best_frame(self, event: str) -> int | None:
        """The frame in which the model, retrained if it is, is surest of an animal."""
        return int(self._best_frames[self._rows[event]]) if event in self._rows else None

    def suggestion(self, event: str) -> tuple[str, float] | None:
        """The guess that an event's tile offers, and its score."""
        row, (names, codes) = self._rows.get(event), self._offered
        if row is None or not codes[row]:
            return None
        return names[codes[row]], float(self._suggestions.scores[row])

    def guessed_names(self) -> list[str]:
        """Those that are on offer for events with no label."""
        names, codes = self._offered
        return [names[code] for code in np.unique(codes[~self._labelled]) if code]

    def label_counts(self) -> Counter[str]:
        """How many events people have given each label."""
        return Counter({name: len(rows) for name, rows in self._with_label.items() if rows})

    def totals(self) -> dict[str, int]:
        """The events that are labelled, still to review, and set aside by the model alone."""
        labelled, waiting = int(self._labelled.sum()), int(self._matching(Search()).sum())
        aside = len(self.names) - labelled - waiting
        totals = {"labelled": labelled, "to_review": waiting, "set_aside": aside}
        return totals | {"conflicts": int(self._conflict.sum())}

    def _ordered(self, search: Search) -> Rows:
        if search.order == "similar":
            return self._ranking(self.queue.similar_to(search.like_frame_id or 0))
        if search.order != "target":
            return self._orders[search.order]
        queue = self.queue
        target = search.target if search.target and queue.has_learnt([search.target]) else None
        if target not in self._by_target:
            find = [target] if target else self.find
            if not queue.has_learnt(find):
                queue = replace(queue, classes=[])
            self._by_target[target] = self._ranking(queue.by_target(find))
        return self._by_target[target]

    def _ranking(self, order: Order) -> Rows:
        """Every event once: those that the order lacks come last."""
        rows, lacking = self._of_file[order.file_ids], np.ones(len(self.names), bool)
        lacking[rows] = False
        return np.concatenate([rows, np.flatnonzero(lacking)])

    def _matching(self, search: Search) -> Flags:
        said = np.select(
            [self._animal, self._disputed, self._labelled], [_OCCUPIED, _UNSURE, _EMPTY], _NOT_SAID
        )
        verdicts = _FINAL_VERDICTS[self._verdicts, self._recalled.astype(np.int8), said]
        wanted = np.ones(len(verdicts), bool)
        if search.verdict == "kept":
            wanted &= verdicts != _EMPTY
        elif search.verdict != "all":
            wanted &= verdicts == _VERDICTS.index(search.verdict)
        if search.show == "conflicts":
            wanted &= self._conflict
        elif search.show != "all":
            wanted &= self._labelled == (search.show == "labelled")
        if search.camera:
            wanted &= (self.cameras == search.camera)[self._cameras]
        if search.label:
            names, codes = self._offered
            has = (np.array(names) == search.label)[codes] & ~self._labelled & ~self._disputed
            has[list(self._with_label.get(search.label, ()))] = True
            wanted &= has
        if search.first_day:
            wanted &= self._ends >= np.datetime64(search.first_day)
        if search.last_day:
            wanted &= self._starts < np.datetime64(search.last_day) + np.timedelta64(1, "D")
        if search.from_time or search.to_time:
            wanted &= self._starts_between(search.from_time or time.min, search.to_time or time.max)
        return wanted

    def _starts_between(self, first: time, last: time) -> Flags:
        minutes = (self._starts - self._starts.astype("datetime64[D]")).astype("timedelta64[m]")
        after = minutes >= np.timedelta64(first.hour * 60 + first.minute, "m")
        before = minutes <= np.timedelta64(last.hour * 60 + last.minute, "m")
        return after & before if first <= last else after | before

    def _flags(self, names: Iterable[str]) -> Flags:
        flags = np.zeros(len(self.names), bool)
        flags[[self._rows[name] for name in names if name in self._rows]] = True
        return flags
