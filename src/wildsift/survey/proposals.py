"""Propose animals across a flight from those that a reviewer has marked, while she works.

One thread describes the frames' blocks, once. Another fits a head to her answers and scores the
blocks, the most promising first, so that the next proposal does not wait for all of them.
"""

import threading
import time
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from sqlite3 import Row

import numpy as np

from wildsift.catalog import changes
from wildsift.catalog.database import open_catalog
from wildsift.errors import SourceError, WildsiftError
from wildsift.evaluate import overlap
from wildsift.models.patch_describer import PatchDescriber, patch_engine
from wildsift.parallel import ordered_map
from wildsift.records import Boxes
from wildsift.survey.detector import patch_features
from wildsift.survey.detector.examples import class_sides_px
from wildsift.survey.detector.patch_frames import Block, BlockReader, blocks_of, found_in, lesson_of
from wildsift.survey.detector.patch_head import THRESHOLD, Lesson, PatchHead, each_once, fit_head
from wildsift.survey.frames import scaled
from wildsift.survey.labels.answers import Answers
from wildsift.survey.labels.chip_grid import ChipGrid
from wildsift.survey.labels.chip_lists import Listed
from wildsift.survey.labels.guesses import HINT_SHARE


@dataclass(frozen=True)
class Pace:
    first_scoring_seconds: float = 0.7  # After an answer, before proposals are given again.
    longest_wait_seconds: float = 2.5  # Then the page gets the proposals that there are.
    poll_seconds: float = 0.5  # For changes that other programs make.
    listed: int = 200
    unchecked_blocks: int = 16  # Their ground stands in until chips have been checked.
    # Frames are described anew only when the animals' size leaves this, at the network's scale.
    animal_px_to_network: tuple[float, float] = (14.0, 42.0)


PACE = Pace()


@dataclass(frozen=True)
class Proposals:
    """The unchecked `chips` that are likeliest to hold an animal, best first.

    They are `current` once every answer has been learnt. Of the `frames`, so many are `described`,
    or have proved `damaged`.
    """

    chips: list[Listed]
    current: bool
    animals: int
    animal_px: float
    frames: int
    described: int
    damaged: int
    problem: str | None


@dataclass(eq=False)
class _Part:
    """A block, the key of its features, and what the head of `scored_at` found in it."""

    file_id: int
    block: Block
    key: str | None = None
    is_damaged: bool = False
    found: Boxes = field(default_factory=lambda: overlap.joined([]))
    best_by_chip: dict[int, float] = field(default_factory=dict)
    scored_at: int = 0


class Proposer:
    """Threads may share one. It starts work when first asked, unless it is not to `learn`.

    It reads no frames while it `must_wait` for a job, which needs the cores.
    """

    def __init__(
        self, project: Path, learn: bool = True, must_wait: Callable[[], bool] = lambda: False
    ) -> None:
        self._must_wait, self._may_have_moved = must_wait, False
        self._project, self._describer = project, PatchDescriber()
        self._problem = None if learn else "Proposals are off; start the review without --no-learn."
        self._news = threading.Condition()
        self._threads: list[threading.Thread] = []
        self._is_closed = False
        self._photos: dict[int, Row] = {}
        self._paths: dict[int, Path] = {}
        self._scale = 0.0
        self._parts: list[_Part] = []
        self._waiting: list[_Part] = []  # To be described, the next one last.
        self._answers = Answers()
        self._lessons: dict[_Part, tuple[bytes, Lesson]] = {}
        self._head: PatchHead | None = None
        self._classes: list[str] = []
        self._heads_fitted = 0
        self._published = self._answers.position
        self._settled_at: changes.Position | None = None

    def proposals(self) -> Proposals:
        """The best chips now, after a short wait for the latest answer to be learnt."""
        position = self._position()
        with self._news:
            if not (self._threads or self._problem):
                self._threads = [self._started(self._describe), self._started(self._learn)]
            self._news.notify_all()
            self._news.wait_for(
                lambda: self._published >= position or self._problem, PACE.longest_wait_seconds
            )
            current = self._published >= position
        parts, answers = self._parts, self._answers
        best: dict[tuple[int, int], float] = {}
        for part in parts if self._head else []:
            for number, score in part.best_by_chip.items():
                place = part.file_id, number
                best[place] = max(score, best.get(place, 0))
        ranked = sorted(best.keys() - answers.checked, key=lambda place: (-best[place], place))
        waiting = {part.file_id for part in parts if not (part.key or part.is_damaged)}
        return Proposals(
            chips=[Listed(file_id, number, False) for file_id, number in ranked[: PACE.listed]],
            current=current,
            animals=len(answers.boxes),
            animal_px=round(answers.animal_px),
            frames=len(self._photos),
            described=len({part.file_id for part in parts} - waiting),
            damaged=len({part.file_id for part in parts if part.is_damaged}),
            problem=self._problem,
        )

    def boxes(self, file_id: int) -> tuple[Boxes, Boxes]:
        """A frame's likely animals, and hints: the doubtful ones, or else each chip's best."""
        parts = [part for part in self._parts if part.file_id == file_id and self._head]
        found = each_once(overlap.joined([part.found for part in parts]))
        if not len(found):
            return found, found
        found = scaled(found, np.array(1 / parts[0].block.scale))
        is_hint = found.scores >= HINT_SHARE * THRESHOLD
        numbers = ChipGrid.of(self._photos[file_id]).numbers(found.xyxy_px)
        is_hint[np.unique(numbers, return_index=True)[1]] = True
        is_likely = found.scores >= THRESHOLD
        return found[is_likely], found[is_hint & ~is_likely]

    def follow_folder(self) -> None:
        """Frames may have been added, renamed or moved."""
        self._may_have_moved = True

    @property
    def is_settled(self) -> bool:
        """Whether every block is described, and scored by what all the answers teach."""
        return self._settled_at == self._position()

    def close(self) -> None:
        with self._news:
            self._is_closed = True
            self._news.notify_all()
        for thread in self._threads:
            thread.join(timeout=10)  # It may be downloading the network.

    def _started(self, step: Callable[[], Iterator[bool]]) -> threading.Thread:
        """Each turn of `step` says whether it had anything to do."""

        def work() -> None:
            try:
                for was_busy in step():
                    with self._news:
                        if was_busy:
                            self._news.notify_all()
                        elif not self._is_closed:
                            self._news.wait(PACE.poll_seconds)
                    if self._is_closed:
                        return
            except WildsiftError as error:
                self._problem = str(error)
            except Exception as error:  # labelling must outlive whatever goes wrong here
                traceback.print_exc()
                self._problem = f"Proposing failed ({error}); see the terminal."

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        return thread

    def _position(self) -> changes.Position:
        with open_catalog(self._project) as catalog:
            return changes.position(catalog)

    def _describe(self) -> Iterator[bool]:
        reader = BlockReader(self._describer, ordered_map)
        while True:
            with self._news:
                part = self._waiting.pop() if self._waiting and not self._must_wait() else None
            if part and not (part.key or part.is_damaged):
                patch_engine(self._describer)
                try:
                    key, _ = reader.read(part.block)
                    if not patch_features.path_of(key).exists():
                        raise WildsiftError(
                            f"There is no room in {patch_features.path_of('')}; free some space, "
                            "or set WILDSIFT_CACHE to another drive, and start the review again."
                        )
                    part.key = key
                except SourceError:
                    part.is_damaged = True
                except OSError:
                    if self._answers.root.is_dir():
                        part.is_damaged = True
                    else:  # Its drive may be plugged in again.
                        self._waiting.append(part)
                        part = None
            yield part is not None

    def _learn(self) -> Iterator[bool]:
        while True:
            is_news = self._may_have_moved or self._position() != self._answers.position
            if is_news:
                self._may_have_moved = False
                self._read_answers()
            is_described = all(part.key or part.is_damaged for part in self._parts)
            if self._gather_lessons() or (is_news and not self._lessons):
                self._fit()
            was_busy = self._score(PACE.first_scoring_seconds if is_news else 0.1, is_news)
            self._published = self._answers.position
            self._settled_at = self._published if is_described and not was_busy else None
            yield was_busy or is_news

    def _read_answers(self) -> None:
        with open_catalog(self._project) as catalog:
            self._answers = answers = Answers.read(catalog)
        least, most = PACE.animal_px_to_network
        paths = {file_id: answers.root / row["path"] for file_id, row in answers.photos.items()}
        fits = least <= answers.animal_px * self._scale <= most
        scale = self._scale if fits else patch_features.scale_for(answers.animal_px)
        if (paths, scale) != (self._paths, self._scale):
            self._paths = paths
            self._plan(scale)
        self._order_waiting()

    def _plan(self, scale: float) -> None:
        reader, answers = BlockReader(self._describer), self._answers
        self._photos, self._scale, self._head = answers.photos, scale, None
        self._parts = [
            _Part(file_id, block, reader.known_key(block))
            for file_id, path in self._paths.items()
            for block in blocks_of(path, answers.frame(file_id).size_wh, scale)
        ]

    def _order_waiting(self) -> None:
        """First what the answers need, then outwards from them: a herd spans several frames."""
        numbers = {file_id: number for number, file_id in enumerate(self._photos)}
        frames = self._answers.frames
        marked = np.array([numbers[each] for each in frames if len(frames[each].boxes)] or [0])
        away = {file_id: np.abs(marked - number).min() for file_id, number in numbers.items()}
        waiting = [part for part in self._parts if not part.key]
        waiting.sort(key=lambda part: (not self._is_answered(part), away[part.file_id]))
        with self._news:
            self._waiting = waiting[::-1]

    def _is_answered(self, part: _Part) -> bool:
        return self._answers.speak_of(part.file_id, part.block)

    def _gather_lessons(self) -> bool:
        """Bring the lessons up to date with the answers, and say whether they changed."""
        answers, described = self._answers, [part for part in self._parts if part.key]
        wanted = [part for part in described if self._is_answered(part)]
        # In steps that double, so that not every new block has the head fitted again.
        described = described[: 1 << max(len(described).bit_length() - 1, 0)]
        wanted += described[:: max(len(described) // PACE.unchecked_blocks, 1)]
        lessons = {}
        for part in wanted:
            version = answers.version(part.file_id, part.block)
            if part in self._lessons and self._lessons[part][0] == version:
                lessons[part] = self._lessons[part]
            elif (features := self._features(part)) is not None:
                lessons[part] = (
                    version,
                    lesson_of(part.block, features, answers.frame(part.file_id)),
                )
        before, self._lessons = self._lessons, lessons
        return {p: v for p, (v, _) in before.items()} != {p: v for p, (v, _) in lessons.items()}

    def _features(self, part: _Part) -> patch_features.Features | None:
        """None if they have had to make room for others. What was found there then stands."""
        features = patch_features.kept(part.key or "")
        if features is None and self._is_answered(part):
            part.key = None
            self._order_waiting()
        return features

    def _fit(self) -> None:
        sides_px = class_sides_px(self._answers.boxes)
        sides_px = {name: side * self._scale for name, side in sides_px.items()}
        self._classes = list(sides_px)
        self._head = fit_head([lesson for _, lesson in self._lessons.values()], sides_px)
        self._heads_fitted += 1

    def _score(self, seconds: float, best_first: bool) -> bool:
        """Score blocks for so long: the best, or those that have waited longest."""
        stale = [part for part in self._parts if part.key and part.scored_at < self._heads_fitted]
        if self._head is None or not stale:
            return False
        if best_first:
            stale.sort(key=lambda part: -max(part.best_by_chip.values(), default=1))
        else:
            stale.sort(key=lambda part: part.scored_at)
        deadline = time.monotonic() + seconds
        for part in stale:
            part.scored_at = self._heads_fitted
            if (features := self._features(part)) is not None:
                self._note(part, found_in(part.block, features, self._head, self._classes, 0))
            if time.monotonic() > deadline:
                break
        return True

    def _note(self, part: _Part, found: Boxes) -> None:
        found = found[np.argsort(-found.scores, kind="stable")]
        grid = ChipGrid.of(self._photos[part.file_id])
        numbers, firsts = np.unique(grid.numbers(found.xyxy_px / self._scale), return_index=True)
        is_kept = found.scores >= HINT_SHARE * THRESHOLD
        is_kept[firsts] = True
        part.found = found[is_kept]
        part.best_by_chip = dict(zip(numbers.tolist(), found.scores[firsts].tolist(), strict=True))
