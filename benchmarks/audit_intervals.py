"""Simulate seasons, audit a tenth of each, and see how the intervals do.

python -m benchmarks.audit_intervals [SEASONS]
"""

import sys

import numpy as np

from tests.simulated_audits import SPECIES, audited, hard_season, simple_width, target_season


def main(seasons: int = 1000) -> None:
    covered, widths, totals = (np.zeros((seasons, len(SPECIES))) for _ in range(3))
    for seed in range(seasons):
        season = hard_season(seed)
        for column, (true, found) in enumerate(audited(season, seed, SPECIES).values()):
            covered[seed, column] = found.low <= true <= found.high
            widths[seed, column], totals[seed, column] = found.high - found.low, true
    print("species  mean events  covered  mean width")
    for row in zip(SPECIES, totals.mean(0), covered.mean(0), widths.mean(0), strict=True):
        print("{:8} {:11.1f} {:8.1%} {:11.1f}".format(*row))

    print(
        f"\nA target in 5% of 5,000 events; a simple random sample's width is {simple_width():.0f}."
    )
    for scores in (True, False):
        for is_named in (True, False):
            rows = []
            for seed in range(seasons // 5):
                season = target_season(seed, scores)
                ((true, found),) = audited(season, seed, ["lynx"], ["lynx"] * is_named).values()
                rows.append((found.high - found.low, found.low <= true <= found.high))
            width, share = np.mean(rows, axis=0)
            print(
                f"telling scores {scores!s:5}  --find {is_named!s:5}  mean width {width:.0f}"
                f" ({width / simple_width():.2f})  covered {share:.1%}"
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
