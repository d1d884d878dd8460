"""Which frames were taken along one straight line. All lengths are metres."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from wildsift.survey.geo.ground import Places

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class LineRules:
    """Widths are those of a frame's ground."""

    turn_deg: float = 40.0  # More than an aircraft wanders, and less than a zigzag turns.
    least_step_widths: float = 0.1  # A shorter step is hovering, and its direction is noise.
    sidestep_share: float = 0.25  # Of the usual step: further aside than this is another line.
    same_line_deg: float = 15.0
    same_line_widths: float = 0.5  # Runs closer than this show mostly the same ground.
    turn_share: float = 0.5  # Of the lines on either side: a crosswise run this short links them.
    runs_a_turn: int = 4  # A half circle falls into about this many.
    least_frames: int = 3  # Any two frames lie on a line.
    touching_widths: float = 2.0  # Unless they are this close, as a short line's are.


RULES = LineRules()


def flight_lines(places_m: Places, series: NDArray[np.str_], width_m: float) -> Rows | None:
    """Number each frame's line, or return None if most frames lie on none.

    Frames are in the order taken, and each `series`, such as a camera's folder, is followed on its
    own. A line that was flown in parts, or twice, is one. Frames in turns join the nearest line.
    """
    runs = []
    for name in np.unique(series):
        rows = np.flatnonzero(series == name)
        straight = [rows[run] for run in _straight_runs(places_m[rows], width_m)]
        runs += _without_turns(
            [run for run in straight if _is_line(places_m[run], width_m)], places_m
        )
    if 2 * sum(map(len, runs)) < len(places_m):
        return None
    runs.sort(key=lambda run: -_length_m(places_m[run]))
    lines = np.full(len(places_m), -1, np.intp)
    starts_m, directions = np.zeros((2, 0, 2))
    for run in runs:
        direction = _direction(places_m[run])
        aside_m = np.abs(_cross(directions, places_m[run].mean(0) - starts_m))
        is_same = _are_parallel(directions, direction) & (
            aside_m < RULES.same_line_widths * width_m
        )
        if is_same.any():
            lines[run] = np.where(is_same, aside_m, np.inf).argmin()
        else:
            lines[run] = len(directions)
            starts_m = np.vstack([starts_m, places_m[run].mean(0)])
            directions = np.vstack([directions, direction])
    on_line = lines >= 0
    nearest = KDTree(places_m[on_line]).query(places_m[~on_line])[1]
    lines[~on_line] = lines[on_line][nearest]
    return lines


def _straight_runs(places_m: Places, width_m: float) -> list[Rows]:
    breaks = []
    start = last = 0  # The run's first frame, and the latest that moved it on.
    steps = 0
    for row in range(1, len(places_m)):
        step_m, run_m = places_m[row] - places_m[last], places_m[last] - places_m[start]
        if np.hypot(*step_m) < RULES.least_step_widths * width_m:
            continue
        if steps and not _carries_on(run_m, steps, step_m, width_m):
            # A run of one step led to this line, unless it is a short line itself.
            is_approach = steps == 1 and _leads_on(places_m[last : row + 2], width_m)
            start, steps = (last, 1) if is_approach else (row, 0)
            breaks.append(start)
        else:
            steps += 1
        last = row
    return np.split(np.arange(len(places_m)), breaks)


def _carries_on(run_m: Places, steps: int, step_m: Places, width_m: float) -> bool:
    length_m = np.hypot(*run_m)
    ahead_m, aside_m = run_m @ step_m / length_m, abs(_cross(run_m, step_m)) / length_m
    most_aside_m = max(RULES.same_line_widths * width_m, RULES.sidestep_share * length_m / steps)
    return bool(aside_m < min(ahead_m * np.tan(np.radians(RULES.turn_deg)), most_aside_m))


def _leads_on(three_m: Places, width_m: float) -> bool:
    steps_m = np.diff(three_m, axis=0)
    return len(steps_m) == 2 and _carries_on(steps_m[0], 1, steps_m[1], width_m)


def _is_line(run_m: Places, width_m: float) -> bool:
    length_widths = _length_m(run_m) / width_m
    is_long_enough = len(run_m) >= RULES.least_frames or length_widths < RULES.touching_widths
    return bool(length_widths >= RULES.least_step_widths and is_long_enough)


def _without_turns(runs: list[Rows], places_m: Places) -> list[Rows]:
    """Leave out the short, crosswise runs between two lines."""
    lengths_m = np.array([_length_m(places_m[run]) for run in runs])
    kept = []
    for number, run in enumerate(runs):
        first = max(number - RULES.runs_a_turn, 0)
        before_m, after_m = lengths_m[first:number], lengths_m[number + 1 :][: RULES.runs_a_turn]
        if lengths_m[number] < RULES.turn_share * min(
            before_m.max(initial=0), after_m.max(initial=0)
        ):
            line_before = runs[first + int(before_m.argmax())]
            if not _are_parallel(_direction(places_m[line_before]), _direction(places_m[run])):
                continue
        kept.append(run)
    return kept


def _length_m(run_m: Places) -> float:
    return float(np.hypot(*(run_m[-1] - run_m[0])))


def _are_parallel(first: Places, second: Places) -> NDArray[np.bool_]:
    return np.abs(_cross(first, second)) < np.sin(np.radians(RULES.same_line_deg))


def _direction(run_m: Places) -> Places:
    """Of the line that fits best, which one stray frame at an end barely turns."""
    return np.linalg.svd(run_m - run_m.mean(0), full_matrices=False)[2][0]


def _cross(first: Places, second: Places) -> NDArray[np.float64]:
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]
