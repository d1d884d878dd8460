"""Count a run's results in one pass, keeping only what the report shows."""

import heapq
from collections import Counter, defaultdict
from copy import deepcopy
from dataclasses import dataclass, field

from wildsift.catalog.results import Result
from wildsift.records import EMPTY_LABEL, PEOPLES_SOURCES, VERDICT_RANK, Status, Verdict
from wildsift.report.people import names_people

MOST_SHOWN = 100
"""Events in any one list of the report."""
_UNDATED_AT_ONCE = 20_000


@dataclass(slots=True)
class TalliedEvent:
    """An event, with its most cautious verdict and the file that shows it best."""

    best: Result
    verdict: str
    starts_at: str | None
    file_count: int = 0
    doubtful_empty: Result | None = None
    files_labelled_empty: int = 0
    has_named_animal: bool = False
    is_disputed: bool = False
    is_kept_by_model: bool = False
    shows_people: bool = False
    _best_interest: tuple[float, float] = (-1, -1)

    def add(self, result: Result, verdict: str) -> None:
        """Take in one of its files."""
        self.file_count += 1
        if (interest := _interest(result)) > self._best_interest:
            self.best, self._best_interest = result, interest
        if VERDICT_RANK[verdict] > VERDICT_RANK[self.verdict]:
            self.verdict = verdict
        if self.starts_at and (result.captured_at or "") < self.starts_at:
            self.starts_at = result.captured_at
        if result.has_person or (result.label and names_people(result.label)):
            self.shows_people = True
        if result.label_source in PEOPLES_SOURCES:
            self._add_label(result)
        elif verdict == Verdict.EMPTY and (
            self.doubtful_empty is None or _occupancy(result) > _occupancy(self.doubtful_empty)
        ):
            self.doubtful_empty = result

    def _add_label(self, result: Result) -> None:
        """Take in what a person said of one of its files."""
        if result.label == EMPTY_LABEL:
            self.files_labelled_empty += 1
        elif result.label_source == "person" and result.verdict == Verdict.UNSURE:
            self.is_disputed = True
        else:
            self.has_named_animal = True

    @property
    def is_labelled(self) -> bool:
        """Whether people named an animal in it, or called all its files empty, and agree."""
        all_empty = self.files_labelled_empty == self.file_count
        return (self.has_named_animal or all_empty) and not self.is_disputed

    @property
    def is_to_review(self) -> bool:
        """Whether it is neither labelled nor set aside, as the review page counts."""
        is_set_aside = self.verdict == Verdict.EMPTY and not self.is_kept_by_model
        return not (self.is_labelled or is_set_aside)


@dataclass
class Camera:
    """`events` lacks those that were `only_counted`, which are here by verdict."""

    files: Counter[str] = field(default_factory=Counter)
    events: dict[str, TalliedEvent] = field(default_factory=dict)
    only_counted: Counter[str] = field(default_factory=Counter)

    @property
    def event_verdicts(self) -> Counter[str]:
        return self.only_counted + Counter(event.verdict for event in self.events.values())

    @property
    def by_hour(self) -> list[Counter[str]]:
        """The verdicts of the events that start in each hour of the day."""
        hours: list[Counter[str]] = [Counter() for _ in range(24)]
        for event in self.events.values():
            if event.starts_at:
                hours[int(event.starts_at[11:13])][event.verdict] += 1
        return hours

    @property
    def busiest_hour(self) -> int:
        """The most events that start in one hour of the day."""
        return max(hour.total() for hour in self.by_hour)


@dataclass
class EventCounts:
    """`guesses` are the labels of the occupied events that are still to review."""

    total: int = 0
    labelled: int = 0
    to_review: int = 0
    guesses: Counter[str] = field(default_factory=Counter)

    def add(self, event: TalliedEvent) -> None:
        self.total += 1
        self.labelled += event.is_labelled
        self.to_review += event.is_to_review
        if event.is_to_review and event.verdict == Verdict.OCCUPIED and event.best.label:
            self.guesses[event.best.label] += 1


@dataclass
class Tally:
    """Each undated file is an event, so of very many only those that could be shown are kept."""

    statuses: Counter[str] = field(default_factory=Counter)
    cameras: defaultdict[str, Camera] = field(default_factory=lambda: defaultdict(Camera))
    damaged: list[Result] = field(default_factory=list)
    undated_count: int = 0
    _only_counted: EventCounts = field(default_factory=EventCounts)

    def add(self, result: Result) -> Result:
        """Count `result`, and hand it on."""
        self.statuses[result.status] += 1
        verdict, name = result.verdict, result.event
        if verdict is None or name is None:
            return result
        camera = self.cameras[result.camera]
        camera.files[verdict] += 1
        event = camera.events.get(name)
        if event is None:
            event = camera.events[name] = TalliedEvent(result, verdict, result.captured_at)
        event.add(result, verdict)
        if result.status == Status.DAMAGED:
            self.damaged.append(result)
        if result.captured_at is None:
            self.undated_count += 1
            if self.undated_count % _UNDATED_AT_ONCE == 0:
                self._forget_undated()
        return result

    @property
    def verdicts(self) -> Counter[str]:
        """Of the files that count."""
        return sum((camera.files for camera in self.cameras.values()), Counter())

    def _forget_undated(self) -> None:
        undated = [event for event in self.events if event.starts_at is None]
        shown = {event.best.event for event in _top(undated, MOST_SHOWN)}
        shown |= {result.event for result in _doubtful(undated, MOST_SHOWN)}
        for event in undated:
            if event.best.event and event.best.event not in shown:
                camera = self.cameras[event.best.camera]
                del camera.events[event.best.event]
                camera.only_counted[event.verdict] += 1
                self._only_counted.add(event)

    @property
    def event_counts(self) -> EventCounts:
        counts = deepcopy(self._only_counted)
        for event in self.events:
            counts.add(event)
        return counts

    @property
    def events(self) -> list[TalliedEvent]:
        return [event for camera in self.cameras.values() for event in camera.events.values()]

    def emptied_in_part(self) -> dict[str, TalliedEvent]:
        """By name, the events that are empty, with only some of their files labelled so.

        Those labels hide whether the model had kept the event, in which case it is still to review.
        """
        return {
            name: event
            for camera in self.cameras.values()
            for name, event in camera.events.items()
            if event.verdict == Verdict.EMPTY and 0 < event.files_labelled_empty < event.file_count
        }

    def top_events(self, count: int) -> list[TalliedEvent]:
        """The events still to review that most likely hold the target, or else any animal."""
        return _top(self.events, count)

    def doubtful_empties(self, count: int) -> list[Result]:
        """The files called empty that came closest to being kept, one from an event at most."""
        return _doubtful(self.events, count)


def _top(events: list[TalliedEvent], count: int) -> list[TalliedEvent]:
    to_review = (event for event in events if event.is_to_review)
    return heapq.nlargest(count, to_review, key=_event_interest)


def _doubtful(events: list[TalliedEvent], count: int) -> list[Result]:
    empties = (event.doubtful_empty for event in events if event.doubtful_empty)
    return heapq.nlargest(count, empties, key=_occupancy)


def _occupancy(result: Result) -> float:
    return result.occupied_score or 0


def _event_interest(event: TalliedEvent) -> tuple[float, bool, float]:
    target_score, clearness = _interest(event.best)
    return target_score, not event.shows_people, clearness


def _interest(result: Result) -> tuple[float, float]:
    return result.target_score or 0, (result.occupied_score or 0) * (1 + (result.label_score or 0))
