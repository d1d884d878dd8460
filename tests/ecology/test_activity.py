import numpy as np
import pytest
from scipy import optimize, special, stats

from wildsift.ecology.activity import Activity, overlap
from wildsift.ecology.sun import sun_hours


def around(random, hour, kappa, size):
    return (hour + random.vonmises(0, kappa, size) * 12 / np.pi) % 24


def plain_density(hours, at_hours, smoothing=1.0):
    """Ridout and Linkie's estimator, a kernel at a time, per radian."""
    angles, at = hours * np.pi / 12, at_hours * np.pi / 12

    def misfit(kappa, k):
        return special.iv(k, kappa) / special.i0(kappa) - abs(np.exp(1j * k * angles).mean())

    kappa = max(optimize.brentq(misfit, 1e-4, 345, args=(k,)) for k in (1, 2, 3))
    top = 3 * len(hours) * kappa**2 * special.iv(2, 2 * kappa)
    width = (top / (4 * np.sqrt(np.pi) * special.i0(kappa) ** 2)) ** 0.4
    return stats.vonmises.pdf(at[:, None] - angles, width / smoothing).mean(axis=1)


@pytest.mark.parametrize(("size", "estimator"), [(50, "Dhat1"), (51, "Dhat4")])
def test_density_and_overlap_are_the_published_estimators(size, estimator):
    random = np.random.default_rng(size)
    night = around(random, 23, 2, size)
    twilight = np.append(around(random, 6, 6, 60), around(random, 19, 4, 70))
    if estimator == "Dhat1":
        grid = np.arange(0, 24, 0.05)
        shared = np.minimum(plain_density(night, grid, 0.8), plain_density(twilight, grid, 0.8))
        expected = shared.mean() * 2 * np.pi
    else:
        pairs = (night, twilight), (twilight, night)
        ratios = [plain_density(other, own) / plain_density(own, own) for own, other in pairs]
        expected = np.mean([each.clip(max=1).mean() for each in ratios])
    found = overlap(Activity(night, 1), Activity(twilight, 2))
    assert (found.estimator, found.overlap) == (estimator, pytest.approx(expected, abs=2e-4))
    curve = Activity(night).curve
    assert curve.density == pytest.approx(plain_density(night, curve.hours) * np.pi / 12, abs=1e-4)
    assert (curve.low <= curve.density).all() and (curve.density <= curve.high).all()


def test_the_interval_of_an_overlap_covers_the_truth():
    random, angles = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 2000, endpoint=False)
    densities = stats.vonmises.pdf(angles, 2), stats.vonmises.pdf(angles - np.pi / 2, 1)
    truth = np.minimum(*densities).mean() * 2 * np.pi
    found = [
        overlap(Activity(around(random, 0, 2, 90), 1), Activity(around(random, 6, 1, 70), 2))
        for _ in range(20)
    ]
    assert sum(each.low <= truth <= each.high for each in found) >= 17
    assert max(each.high - each.low for each in found) < 0.3


def test_events_all_at_one_time_of_day_overlap_wholly_or_not_at_all():
    noon, midnight = np.full(60, 12.0), np.full(60, 23.9999)
    assert overlap(Activity(noon, 1), Activity(noon, 2)).overlap == pytest.approx(1)
    assert overlap(Activity(noon, 1), Activity(midnight, 2))[1:] == pytest.approx([0, 0, 0])


@pytest.mark.parametrize(
    ("utc", "latitude", "longitude", "hour"),
    [
        ("2024-06-21T03:43", 51.507, -0.128, 6),  # London's almanac
        ("2024-06-21T20:21", 51.507, -0.128, 18),
        ("2024-12-21T08:04", 51.507, -0.128, 6),
        ("2024-06-20T21:00", -33.868, 151.209, 6),  # Sydney, where it is 07:00 on the 21st
        ("2024-06-21T06:54", -33.868, 151.209, 18),
        ("2024-11-03T11:43:30", 0, 0, 12),  # the sun is furthest ahead of the clock
        ("2024-06-21T12:00", 78.2, 15.6, np.nan),  # Svalbard's midnight sun
    ],
)
def test_the_sun_rises_at_six_and_sets_at_eighteen(utc, latitude, longitude, hour):
    seconds = np.array([utc], "datetime64[s]").astype(float)
    found = sun_hours(seconds, np.array([latitude]), np.array([longitude]))
    assert found[0] == pytest.approx(hour, abs=0.03, nan_ok=True)
