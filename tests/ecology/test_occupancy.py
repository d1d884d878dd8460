import numpy as np
import pytest
from scipy import optimize, special, stats

from wildsift.ecology.covariates import UnusableCovariate, covariate
from wildsift.ecology.occupancy import Counts
from wildsift.ecology.occupancy_models import models
from wildsift.ecology.rate_intervals import station_rate, study_rate


def simulated(random, psi, p=0.4, occasions=6):
    occupied = random.random(len(psi)) < psi
    histories = (random.random((len(psi), occasions)) < p * occupied[:, None]).astype(float)
    return np.where(random.random(histories.shape) < 0.15, np.nan, histories)


def plain_loss(logits, histories, design):
    psi, p = special.expit(design @ logits[:-1]), special.expit(logits[-1])
    if_occupied = np.nanprod(p**histories * (1 - p) ** (1 - histories), axis=1)
    return -np.log(psi * if_occupied + (1 - psi) * (np.nansum(histories, axis=1) == 0)).sum()


def test_coefficients_errors_and_aic_are_those_of_the_plain_likelihood():
    random = np.random.default_rng(1)
    height, is_wood = random.normal(3, 2, 150), random.random(150) < 0.5
    histories = simulated(random, special.expit(0.5 * height - 2 + is_wood))
    covariates = [
        covariate("height", [str(each).replace(".", ",") for each in height]),
        covariate("habitat", ["Wood" if each else "fen" for each in is_wood]),
    ]
    constant, both = models(Counts.of(histories), [covariates])
    arguments = histories, np.column_stack([np.ones(150), height, is_wood])
    best = optimize.minimize(plain_loss, np.zeros(4), arguments)
    assert [each.estimate for each in both.coefficients] == pytest.approx(best.x, abs=1e-3)
    assert both.aic == pytest.approx(2 * best.fun + 8)
    assert both.aic_change == pytest.approx(both.aic - constant.aic)

    def gradient(logits):
        return optimize.approx_fprime(logits, plain_loss, 1e-5, *arguments)

    errors = np.diag(np.linalg.inv(optimize.approx_fprime(best.x, gradient, 1e-4))) ** 0.5
    assert [each.standard_error for each in both.coefficients] == pytest.approx(errors, rel=0.01)
    in_wood = special.expit(best.x[:3] @ [1, height.mean(), 1])
    assert both.psi["habitat = Wood"].estimate == pytest.approx(in_wood, abs=1e-3)
    assert constant.warnings == both.warnings == []


def test_intervals_of_psi_cover_the_truth():
    random = np.random.default_rng(2)
    fits = [models(Counts.of(simulated(random, np.full(50, 0.6))), [])[0] for _ in range(100)]
    assert sum(each.psi[""].low <= 0.6 <= each.psi[""].high for each in fits) >= 90


def test_a_species_seen_everywhere_has_a_profile_interval():
    (model,) = models(Counts(np.full(30, 10), np.full(30, 8)), [])
    assert model.psi[""] == pytest.approx((1, np.exp(-1.92073 / 30), 1), abs=1e-3)
    assert "every station" in model.warnings[0]


@pytest.mark.parametrize(
    ("occasions", "detections", "is_fitted", "words"),
    [
        ([5], [3], False, "several stations"),
        ([1] * 30, [1, 0] * 15, False, "no station has two occasions"),
        ([5] * 30, [1, 0] * 15, False, "no station has it on two"),
        ([5] * 6, [3, 0] * 3, True, "6 stations are too few"),
        ([5] * 30, [3, 2] + [0] * 28, True, "only 2 of the stations"),
        ([5] * 30, [5, 0] * 15, True, "p ran to 1"),
        ([5] * 30, [2] + [1] * 19 + [0] * 10, True, "psi ran to 1"),
        ([3] * 90, [2] + [1] * 9 + [0] * 80, True, "chance of any detection"),
    ],
)
def test_thin_data_are_named(occasions, detections, is_fitted, words):
    (model,) = models(Counts(np.array(occasions), np.array(detections)), [])
    assert bool(model.psi) == is_fitted and words in " ".join(model.warnings)


def test_a_covariate_with_gaps_is_compared_on_its_own_stations():
    histories = simulated(np.random.default_rng(3), np.full(60, 0.6))
    cells = ["NA"] * 10 + ["1", "0.0"] * 25
    _, model = models(Counts.of(histories), [[covariate("bait", cells)]])
    (constant,) = models(Counts.of(histories[10:]), [])
    assert (model.stations, list(model.psi)) == (50, ["bait = 0", "bait = 1"])
    assert model.aic_change == pytest.approx(model.aic - constant.aic)
    assert "left out (10)" in model.warnings[0]


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (["oak", "Oak ", ""], "does not differ"),
        (list("abcdef"), "6 categories"),
        ([*map(str, range(12)), "ca. 5"], "also 'ca. 5'"),
        (["850", "1,200", "990"], "thousands or decimals"),
    ],
)
def test_a_covariate_that_cannot_be_used_says_why(cells, words):
    with pytest.raises(UnusableCovariate, match=words):
        covariate("x", cells)


def test_any_histories_and_cells_give_ordered_intervals_or_a_reason():
    random = np.random.default_rng(4)
    words = ["", "NA", "1", "2", "2,5", "-3e2", "inf", "1e400", "1; 2", "oak", "_", "1_0"]
    for _ in range(60):
        stations = int(random.integers(1, 15))
        histories = simulated(random, np.full(stations, random.random()), random.random(), 4)
        try:
            sets = [[covariate("x", random.choice(random.choice(words, 3), stations).tolist())]]
        except UnusableCovariate:
            sets = []
        for model in models(Counts.of(histories), sets):
            assert model.psi or model.warnings
            for each in filter(None, [*model.psi.values(), model.p]):
                assert 0 <= each.low <= each.estimate <= each.high <= 1


def test_a_stations_rate_has_the_exact_poisson_interval():
    assert station_rate(10, 200) == pytest.approx((5, 4.7954 / 2, 18.3904 / 2), abs=1e-3)
    assert station_rate(0, 100) == pytest.approx((0, 0, 3.6889), abs=1e-3)
    assert station_rate(1, 0) is None


def test_the_studys_rate_allows_for_stations_that_differ():
    random, days = np.random.default_rng(5), np.linspace(20, 90, 40)
    seasons = stats.poisson.rvs(random.gamma(1, 0.1, (400, 40)) * days, random_state=random)
    rates = [study_rate(events, days) for events in seasons]
    assert np.mean([each.low <= 10 <= each.high for each in rates]) > 0.92


def test_the_rate_of_two_stations_has_the_exact_interval_of_their_events():
    rate = study_rate(np.array([10, 0]), np.array([50.0, 50.0]))
    assert rate == pytest.approx((10, 4.795, 18.390), abs=1e-3)  # as R's poisson.test(10)
