"""Keep a review's model, queue and `results.csv` in step with its labels, in other processes."""

import threading
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from wildsift.catalog import changes, events, settings
from wildsift.catalog.changes import Position
from wildsift.catalog.database import open_catalog
from wildsift.errors import WildsiftError
from wildsift.learn.cards import Card
from wildsift.learn.probe.model import Probe
from wildsift.learn.probe.store import embed
from wildsift.results.table import refresh_results
from wildsift.review.audit import Audit, Drawing, draw_audit
from wildsift.review.event_index import EventIndex
from wildsift.review.history import Undone, change_of_verdicts, undo_change
from wildsift.review.proposal import Proposal
from wildsift.review.queue import (
    NOT_EMBEDDED,
    apply_probe,
    is_embedded,
    retrain,
    retrain_to_propose,
)
from wildsift.review.worker import GRACE_SECONDS, Worker


@dataclass(frozen=True)
class Pace:
    poll_seconds: float = 0.25
    pause_seconds: float = 2.0  # without a label: the person is looking, or has left
    longest_wait_seconds: float = 20.0  # about a page of steady labelling
    retrain_rest: float = 1.0  # times as long as it took, which leaves embedding half the time
    results_rest: float = 10.0  # the same, as a season's results take many seconds to write
    beside_job_rest: float = 10.0  # the same, for any work while a run needs the cores
    reload_seconds: float = 120.0  # while embedding, so that its frames join the queue
    retry_seconds: float = 30.0  # for a drive to be plugged in, or another job to end


@dataclass(frozen=True)
class LearningStatus:
    """`activities` are stage, done and total."""

    busy: bool = False
    card: Card | None = None
    notes: list[str] = field(default_factory=list)
    activities: dict[str, tuple[str, int, int]] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)


class Indexed(Protocol):
    """What shows a project, and is given a new index whenever the models' word changes."""

    project: Path
    index: EventIndex


@dataclass
class _Chore:
    """Work that follows the labels, and then rests for `rest` times as long as it took."""

    work: Callable[[], object]
    rest: float
    done_at: Position = field(default_factory=Position)
    rested_at: float = 0.0

    def do(self, position: Position, least_rest: float = 0) -> None:
        if position != self.done_at and time.monotonic() >= self.rested_at:
            self.done_at, started = position, time.monotonic()
            self.work()
            self.rested_at = time.monotonic() + max(self.rest, least_rest) * (
                time.monotonic() - started
            )


def _undo(project: Path, tab: str, number: int) -> Undone | None:
    with open_catalog(project) as catalog:
        return undo_change(catalog, tab, number)


class Scheduler:
    """Decides when to embed, retrain and write the results, and has other processes do so."""

    def __init__(self, browser: Indexed, automatic: bool, pace: Pace, paused: bool = False) -> None:
        self._browser, self._project, self._pace = browser, browser.project, pace
        self._automatic, self._status = automatic, LearningStatus()
        self._trainer, self._embedder = Worker(), Worker()
        self._stopped, self._asked, self._embedded = (threading.Event() for _ in range(3))
        self._applying, self._telling, self._writing = False, threading.Lock(), threading.Lock()
        self._paused, self._reload_seconds = paused, 0.0
        self._proposed: dict[str, Probe] = {}
        self._retraining = _Chore(self._retrain, pace.retrain_rest)
        for loop in [self._follow_labels] + [self._embed_all] * automatic:
            threading.Thread(target=loop, daemon=True).start()

    @property
    def status(self) -> LearningStatus:
        return replace(self._status, busy=self._status.busy or self._asked.is_set())

    def ask(self, apply: bool = False) -> None:
        self._applying |= apply
        self._asked.set()

    def propose(self, tab: str) -> Proposal:
        if not self._automatic and not is_embedded(self._project):  # nothing else would start it
            embedding = partial(self._attempt, "embed", self._embed_once)
            threading.Thread(target=embedding, daemon=True).start()
            raise WildsiftError(NOT_EMBEDDED)
        self._proposed[tab], proposal = self._trainer(partial(retrain_to_propose, self._project))
        return proposal

    def accept(self, tab: str, digest: str) -> int:
        probe = self._proposed.pop(tab, None)
        if probe is None or probe.saved().digest() != digest:
            raise WildsiftError("That model is no longer on offer; press Use for verdicts again.")
        with self._writing:
            change = self._trainer(partial(apply_probe, self._project, probe, tab))
        self._attempt("queue", self._reload)
        return change

    def undo(self, tab: str, number: int | None) -> Undone | None:
        with open_catalog(self._project) as catalog:
            if (applied := change_of_verdicts(catalog, tab, number)) is None:
                return undo_change(catalog, tab, number)
        with self._writing:
            undone = self._trainer(partial(_undo, self._project, tab, applied))
        self._write()
        self._attempt("queue", self._reload)
        return undone

    def draw_audit(self, wanted: Drawing) -> Audit:
        with self._writing:
            return draw_audit(self._project, **vars(wanted))

    def pause(self) -> None:
        self._paused = True
        self._embedder.close(GRACE_SECONDS)

    def resume(self) -> None:
        self._embedder, self._paused, self._reload_seconds = Worker(), False, 0.0

    def close(self) -> None:
        self._stopped.set()
        self._embedder.close()
        with self._writing:
            self._trainer.close()
            if self._has_results():
                refresh_results(self._project)

    def _has_results(self) -> bool:
        """Until a first run has ended there are no tables to write, and it is too soon to embed."""
        with open_catalog(self._project) as catalog:
            return settings.RUN_MODEL.get(catalog) is not None

    def _follow_labels(self) -> None:
        pace, results = self._pace, _Chore(self._write, self._pace.results_rest)
        seen, moved_at, took = Position(), 0.0, 0.0
        served_at = loaded_at = time.monotonic()
        while not self._stopped.wait(pace.poll_seconds):
            with suppress(WildsiftError):  # the page meets the same fault, and shows it
                with open_catalog(self._project) as catalog:
                    position, version = changes.position(catalog), events.results_version(catalog)
                now = time.monotonic()
                if position != seen:
                    seen, moved_at = position, now
                growing = "embed" in self._status.activities
                outdated = version != self._browser.index.version
                rest_seconds = max(pace.pause_seconds, pace.beside_job_rest * self._reload_seconds)
                if self._asked.is_set():
                    self._retraining.done_at = position
                    self._retrain()
                elif (
                    self._embedded.is_set()
                    or (outdated and now - loaded_at > rest_seconds)
                    or (growing and now - loaded_at > pace.reload_seconds)
                ):
                    self._embedded.clear()
                    self._attempt("queue", self._reload)
                    loaded_at = time.monotonic()
                    # The quicker of two, as the first also waits for its process to start.
                    took_before, took = took, loaded_at - now if outdated else 0.0
                    self._reload_seconds = min(took_before, took)
                if (
                    now - moved_at > pace.pause_seconds
                    or now - served_at > pace.longest_wait_seconds
                ):
                    if self._automatic:
                        self._retraining.do(position, pace.beside_job_rest if self._paused else 0)
                    if not self._paused and self._has_results():
                        results.do(position)
                    served_at = time.monotonic()

    def _retrain(self) -> None:
        self._tell(busy=True)
        self._asked.clear()
        apply, self._applying = self._applying, False
        self._attempt("train", partial(self._fit, apply))
        self._tell(busy=False)

    def _fit(self, apply: bool) -> None:
        job, progress = partial(retrain, self._project, apply=apply), partial(self._at, "train")
        with self._writing if apply else nullcontext():
            trained = self._trainer(job, progress)
        self._reload()
        self._tell(card=trained.card, notes=trained.notes)
        if apply and not trained.applied:
            raise WildsiftError(NOT_EMBEDDED)

    def _reload(self) -> None:
        self._browser.index = self._trainer(partial(EventIndex, self._project))

    def _write(self) -> None:
        with self._writing:
            self._attempt("results", lambda: self._trainer(partial(refresh_results, self._project)))

    def _embed_once(self) -> None:
        if self._has_results() and self._embedder(
            partial(embed, self._project), partial(self._at, "embed")
        ):
            self._embedded.set()

    def _embed_all(self) -> None:
        embedded_version = None
        while not self._stopped.is_set():
            version = self._browser.index.version
            is_due = version != embedded_version and not self._paused
            if is_due and self._attempt("embed", self._embed_once):
                embedded_version = version
            self._stopped.wait(
                self._pace.poll_seconds if self._paused else self._pace.retry_seconds
            )

    def _attempt(self, task: str, work: Callable[[], object]) -> bool:
        """Whether `work` succeeded. If not, the status says why until the next attempt ends."""
        problem = {}
        try:
            work()
        except WildsiftError as error:
            problem = {task: str(error)}
        succeeded = not problem
        if task == "embed" and self._paused:
            problem = {}
        with self._telling:
            status = self._status
            activities = {name: at for name, at in status.activities.items() if name != task}
            problems = {name: why for name, why in status.problems.items() if name != task}
            self._status = replace(status, activities=activities, problems=problems | problem)
        return succeeded

    def _at(self, task: str, stage: str, done: int, total: int) -> None:
        with self._telling:
            activities = self._status.activities | {task: (stage, done, total)}
            self._status = replace(self._status, activities=activities)

    def _tell(self, **news: Any) -> None:
        with self._telling:
            self._status = replace(self._status, **news)
