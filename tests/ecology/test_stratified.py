import numpy as np
import pytest
from scipy.stats import hypergeom

from tests.simulated_audits import SPECIES, audited, hard_season, simple_width, target_season
from wildsift.ecology.precision import precision_of
from wildsift.ecology.stratified import Checks, further_checks, total


def test_a_census_is_exact():
    assert total([Checks.of(3, [1, 0, 2]), Checks.of(2, [0, 0])]) == (3, 3, 3)


def test_a_large_sample_gives_the_textbook_interval():
    found = total(
        [Checks.of(20_000, [1] * 600 + [0] * 1400), Checks.of(5000, [1] * 800 + [0] * 200)]
    )
    error = np.sqrt(20_000**2 * 0.9 * 0.21 / 2000 + 5000**2 * 0.8 * 0.16 / 1000)
    assert found.estimate == pytest.approx(10_000)
    assert found.high - found.low == pytest.approx(2 * 1.96 * error, rel=0.03)


@pytest.mark.parametrize(("size", "checked"), [(2000, 200), (600, 20), (100, 60)])
def test_any_true_number_in_one_stratum_is_covered(size, checked):
    drawn = np.arange(checked + 1)
    found = [total([Checks.of(size, [1] * x + [0] * (checked - x))]) for x in drawn.tolist()]
    for true in np.unique(np.linspace(0, size**0.5, 150) ** 2 // 1):
        covers = [each.low <= true <= each.high for each in found]
        assert hypergeom.pmf(drawn, size, true, checked) @ covers >= 0.93


def test_intervals_cover_rare_species_under_a_model_whose_errors_cluster():
    seasons = [audited(hard_season(seed), seed, SPECIES) for seed in range(100)]
    for name in SPECIES:
        assert (
            np.mean([each[name][1].low <= each[name][0] <= each[name][1].high for each in seasons])
            >= 0.9
        )


def test_a_good_model_halves_the_interval():
    found = [audited(target_season(s, False), s, ["lynx"], ["lynx"])["lynx"][1] for s in range(30)]
    assert np.mean([each.high - each.low for each in found]) <= simple_width() / 2


def test_halving_an_interval_takes_about_four_times_the_checks():
    strata = [Checks.of(10**7, [1] * 300 + [0] * 700)]
    _, low, high = total(strata)
    assert further_checks(strata, (high - low) / 4) == pytest.approx(3000, rel=0.15)


def shown(is_right, scores=None, weights=None):
    count = len(is_right)
    scores = np.linspace(1, 0.5, count) if scores is None else np.array(scores)
    weights = np.ones(count) if weights is None else np.array(weights)
    return precision_of("fox", scores, np.array(is_right), weights)


def test_precision_is_shown_by_32_right_guesses_and_not_by_31():
    assert shown([True] * 31).least_score is None
    assert shown([True] * 32).least_score == 0.5
    assert shown([True] * 32).low == pytest.approx(0.2 ** (1 / 32))


def test_the_threshold_stops_above_the_mistakes_and_never_parts_equal_scores():
    assert shown([True] * 200 + [False] * 40).checked == 200
    assert shown([True] * 70 + [False] * 10, [0.9] * 80).least_score is None


def test_a_seldom_drawn_mistake_counts_for_all_that_it_stands_for():
    is_right = [True] * 100 + [False] + [True] * 100
    assert shown(is_right, [0.9] * 201).least_score == 0.9
    assert shown(is_right, [0.9] * 201, [1] * 100 + [30] + [1] * 100).least_score is None
