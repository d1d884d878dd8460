"""Detection rates, in events per 100 trap-days, with 95% intervals."""

from typing import NamedTuple

import numpy as np
import scipy  # which loads its parts on first use, so that review starts sooner
from numpy.typing import NDArray

# From two stations, the variation among stations gives bounds up to 300,000 times the rate. From
# five, they stay within 16 times, even if one station has every event.
FEWEST_STATIONS_FOR_AREA = 5


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


def station_rate(events: int, trap_days: float) -> Interval | None:
    """With Garwood's exact interval for a Poisson count. None without effort."""
    if trap_days <= 0:
        return None
    low = float(scipy.special.gammaincinv(events, 0.025)) if events else 0.0
    high = float(scipy.special.gammaincinv(events + 1, 0.975))
    return Interval(100 * events / trap_days, 100 * low / trap_days, 100 * high / trap_days)


def stands_for_area(trap_days: NDArray[np.float64]) -> bool:
    """Whether enough stations worked to measure how much stations differ."""
    return int(np.count_nonzero(trap_days)) >= FEWEST_STATIONS_FOR_AREA


def study_rate(events: NDArray[np.int64], trap_days: NDArray[np.float64]) -> Interval | None:
    """All stations' events over all their effort, for a study area of which they are a sample.

    Stations differ far more than chance would have it, so the interval is that of a ratio over
    stations, on the log scale. It is never narrower than the Poisson one. Unless the effort
    `stands_for_area`, it is the Poisson one, which holds for these stations alone.
    """
    total, stations = int(events.sum()), np.count_nonzero(trap_days)
    poisson = station_rate(total, float(trap_days.sum()))
    if poisson is None or total == 0 or not stands_for_area(trap_days):
        return poisson
    residuals = events - total * trap_days / trap_days.sum()
    relative_error = np.sqrt(stations / (stations - 1) * (residuals**2).sum()) / total
    factor = float(np.exp(scipy.special.stdtrit(stations - 1, 0.975) * relative_error))
    rate = poisson.estimate
    return Interval(rate, min(rate / factor, poisson.low), max(rate * factor, poisson.high))
