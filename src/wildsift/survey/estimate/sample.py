"""The random sample of chips that a person checks, so that an estimate allows for the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import shapely
import xxhash
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter

from wildsift.catalog import settings
from wildsift.catalog.database import Catalog
from wildsift.records import Boxes
from wildsift.survey.estimate.correction import CheckedKind, Correction
from wildsift.survey.geo.detections import Survey, SurveyFrame
from wildsift.survey.labels.chip_grid import ChipGrid
from wildsift.survey.labels.chip_lists import Listed
from wildsift.survey.labels.guesses import HINT_SHARE

CHIPS_A_KIND = 60  # In one round, which a person can check at one sitting.
LEAST_CHIPS_A_KIND = 10  # Fewer say too little of thousands.
WHERE_TO_CHECK = 'in review, under "Random sample"'


class Kind(IntEnum):
    """Chips are sampled kind by kind, since most misses lie near an animal that was found."""

    BLANK = -1  # The border of an orthomosaic, which is never drawn.
    DETECTIONS = 0
    LIKELY = 1  # With a weak detection, or next to a chip with a detection.
    OTHER = 2


_DRAWN_KINDS = Kind.DETECTIONS, Kind.LIKELY, Kind.OTHER


@dataclass(frozen=True)
class _Chips:
    """Every chip of the `frames` that were searched whole. A frame's rows begin at its `starts`."""

    frames: list[SurveyFrame]
    starts: NDArray[np.intp]
    kinds: NDArray[np.int8]
    checked: NDArray[np.bool_]
    key: str  # Changes with the frames and their detections, and so voids a sample of others.

    def places(
        self, boxes: Sequence[Boxes], classes: list[str]
    ) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The row of each box's chip, and its class's number. `boxes` go with `frames`."""
        rows = [
            start + _grid(frame).numbers(each.xyxy_px)
            for start, frame, each in zip(self.starts[:-1], self.frames, boxes, strict=True)
        ]
        numbers = [classes.index(name) for each in boxes for name in each.labels.tolist()]
        return np.concatenate(rows), np.array(numbers, np.intp)

    def drawn(self, catalog: Catalog) -> NDArray[np.intp]:
        key, rows = settings.SURVEY_SAMPLE.get(catalog)
        return np.array(rows if key == self.key else [], np.intp)


@dataclass(frozen=True)
class SampleState:
    """So many chips of those `drawn` are `checked`. It `is_enough` to correct an estimate.

    With no chip left unchecked it `is_census`. One that `was_voided` is of other detections.
    """

    drawn: int
    checked: int
    is_enough: bool
    is_census: bool
    was_voided: bool


def sample_state(catalog: Catalog, survey: Survey, frames: Sequence[SurveyFrame]) -> SampleState:
    """How far the sample has got. Nothing is drawn."""
    return _state(catalog, _all_chips(survey, frames))


def _state(catalog: Catalog, chips: _Chips) -> SampleState:
    drawn = chips.drawn(catalog)
    sampled_kinds = chips.kinds[drawn[chips.checked[drawn]]]
    waiting = {kind: np.sum((chips.kinds == kind) & ~chips.checked) for kind in _DRAWN_KINDS}
    return SampleState(
        drawn=len(drawn),
        checked=len(sampled_kinds),
        is_enough=all(
            np.sum(sampled_kinds == kind) >= min(LEAST_CHIPS_A_KIND, count)
            for kind, count in waiting.items()
        ),
        is_census=not any(waiting.values()),
        was_voided=not len(drawn) and bool(settings.SURVEY_SAMPLE.get(catalog)[1]),
    )


def offered(catalog: Catalog, survey: Survey) -> list[Listed]:
    """The sample, in the order in which to check it. When all of it is checked, more is drawn.

    The kinds take turns, so that whatever has been checked is itself a random sample.
    """
    chips = _all_chips(survey, list(survey.frames()))
    drawn = chips.drawn(catalog)
    if chips.checked[drawn].all():
        random = np.random.default_rng([int(chips.key, 16), len(drawn)])
        rounds = [
            random.permutation(np.flatnonzero((chips.kinds == kind) & ~chips.checked))[
                :CHIPS_A_KIND
            ]
            for kind in _DRAWN_KINDS
        ]
        turns = np.concatenate([np.arange(len(each)) + random.random(len(each)) for each in rounds])
        drawn = np.concatenate([drawn, np.concatenate(rounds)[np.argsort(turns)]])
        with catalog:
            settings.SURVEY_SAMPLE.set(catalog, (chips.key, drawn.tolist()))
    numbers = np.searchsorted(chips.starts, drawn, side="right") - 1
    _note_least(catalog, chips, drawn, numbers)
    return [
        Listed(
            chips.frames[number].file_id, int(row - chips.starts[number]), bool(chips.checked[row])
        )
        for number, row in zip(numbers, drawn, strict=True)
    ]


def _note_least(
    catalog: Catalog, chips: _Chips, drawn: NDArray[np.intp], frame_numbers: NDArray[np.intp]
) -> None:
    """So that whether enough has been checked can be told without reading every frame."""
    least = []
    for kind in _DRAWN_KINDS:
        for turn in np.flatnonzero(chips.kinds[drawn] == kind)[:LEAST_CHIPS_A_KIND]:
            number = frame_numbers[turn]
            picture = chips.frames[number].content_hash or ""
            least.append((picture, int(drawn[turn] - chips.starts[number])))
    if not catalog.is_read_only:
        with catalog:
            detections = settings.SURVEY_OUTPUTS.get(catalog)["detections"]
            settings.SURVEY_SAMPLE_LEAST.set(catalog, (detections, least))


def read_correction(
    catalog: Catalog, survey: Survey, frames: Sequence[SurveyFrame]
) -> tuple[Correction | None, int, list[str]]:
    """The correction for `survey.groups`' classes, how many chips it rests on, and notes.

    There is none while too little of the sample is checked, nor once every chip is.
    """
    chips = _all_chips(survey, frames)
    drawn = chips.drawn(catalog)
    sampled = drawn[chips.checked[drawn]]
    waiting = [(chips.kinds == kind) & ~chips.checked for kind in _DRAWN_KINDS]
    state = _state(catalog, chips)
    if state.is_census:
        return None, 0, []
    if not len(sampled):
        changed = "The frames or detections have changed since the last sample. "
        why = changed if state.was_voided else ""
        note = "Not corrected for the detector's misses and false alarms"
        return None, 0, [f"{note}. {why}Check the chips {WHERE_TO_CHECK}."]
    if not state.is_enough:
        note = f"Not corrected: the {len(sampled):,} chips checked at random are too few"
        return None, 0, [f"{note}; carry on {WHERE_TO_CHECK}."]

    classes = list(survey.groups)
    rows, columns = chips.places([frame.boxes for frame in chips.frames], classes)
    found_rows, found_columns = chips.places([frame.detected for frame in chips.frames], classes)
    is_checked = np.concatenate([frame.checked for frame in chips.frames])

    def by_class(chosen: NDArray[np.intp]) -> NDArray[np.float64]:
        return np.bincount(chosen, minlength=len(classes)).astype(float)

    errors = np.array(
        [
            by_class(columns[rows == row]) - by_class(found_columns[found_rows == row])
            for row in sampled
        ]
    )
    # A chip with a herd holds more errors than one with a lone animal.
    sizes = np.bincount(found_rows, minlength=len(chips.kinds)).clip(1)
    kinds = []
    for kind, unchecked in zip(_DRAWN_KINDS, waiting, strict=True):
        own = chips.kinds[sampled] == kind
        if not unchecked.any():
            continue
        expansion = sizes[unchecked].sum() / sizes[sampled[own]].sum()
        kinds.append(CheckedKind(errors[own], float(expansion), kind == Kind.DETECTIONS))
    last = np.flatnonzero(chips.checked[drawn])[-1]
    skipped = int(np.sum(~chips.checked[drawn[:last]]))
    notes = [f"Chips of the random sample that were skipped, which can bias it: {skipped:,}."]
    correction = Correction(
        present=by_class(columns),
        checked=by_class(columns[is_checked]),
        baseline=by_class(columns[chips.checked[rows]])
        + by_class(found_columns[~chips.checked[found_rows]]),
        kinds=kinds,
    )
    return correction, len(sampled), notes if skipped else []


def _grid(frame: SurveyFrame) -> ChipGrid:
    assert frame.size_wh
    return ChipGrid(*frame.size_wh)


def _all_chips(survey: Survey, frames: Sequence[SurveyFrame]) -> _Chips:
    """In order of content, so that renaming a folder moves no chip."""
    whole = [frame for frame in frames if frame.size_wh and not frame.problem]
    whole.sort(key=lambda frame: frame.content_hash or "")
    weakest = HINT_SHARE * min(card.threshold for card in survey.cards.values())
    weak_chips = {
        frame.file: _grid(frame).numbers(frame.detected.xyxy_px)
        for frame in survey.frames(weakest)
        if frame.size_wh
    }
    starts = np.cumsum([0, *(len(_grid(frame)) for frame in whole)])
    kinds, checked = np.zeros(starts[-1], np.int8), np.zeros(starts[-1], bool)
    key = xxhash.xxh3_64()
    for frame, start, end in zip(whole, starts[:-1], starts[1:], strict=True):
        kinds[start:end] = _kinds(frame, weak_chips[frame.file])
        checked[start + np.array(list(frame.checked_chips), np.intp)] = True
        key.update(f"{frame.content_hash} {len(frame.detected)}".encode())
    key.update(kinds.tobytes())
    return _Chips(whole, starts, kinds, checked, key.hexdigest())


def _kinds(frame: SurveyFrame, weak_chips: NDArray[np.intp]) -> NDArray[np.int8]:
    grid = _grid(frame)
    kinds = np.full(len(grid), Kind.OTHER, np.int8)
    detected = np.isin(np.arange(len(grid)), grid.numbers(frame.detected.xyxy_px))
    kinds[maximum_filter(detected.reshape(grid.down, grid.across), 3).ravel()] = Kind.LIKELY
    kinds[weak_chips] = Kind.LIKELY
    if frame.outline_px is not None:
        windows = np.array([grid.window(number) for number in range(len(grid))])
        shapely.prepare(frame.outline_px)
        insides = shapely.box(*(windows + np.array([1, 1, -1, -1])).T)
        kinds[~shapely.intersects(frame.outline_px, insides)] = Kind.BLANK
    kinds[detected] = Kind.DETECTIONS
    return kinds
