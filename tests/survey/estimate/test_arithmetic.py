import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.survey_estimate import World, summary
from tests.survey.painted import survey
from wildsift.errors import FormatError, WildsiftError
from wildsift.formats.units import Stratum
from wildsift.project import estimate_survey
from wildsift.survey.estimate.correction import CheckedKind, Correction
from wildsift.survey.estimate.jolly import gamma_limits, stratified_total
from wildsift.survey.estimate.summary import Counts

HEADER = "stratum,unit,count,area,stratum_area,stratum_units\n"


@pytest.fixture
def estimate(tmp_path):
    def of(text, header=HEADER):
        (tmp_path / "units.csv").write_text(header + text)
        return estimate_survey(units=tmp_path / "units.csv")

    return of


def test_the_moose_survey_gives_its_published_figures(shared):
    result = json.loads(
        survey("estimate", "--units", shared / "reference/moose.csv", "--json").stdout
    )
    assert (result["total"], result["standard_error"]) == pytest.approx(
        (6919.68, 647.51), abs=0.005
    )


def test_jollys_formula_as_the_handbooks_write_it(estimate, tmp_path):
    y, z = np.array([12, 0, 30, 7]), np.array([2.0, 1.5, 3.0, 2.5])
    rows = "".join(f"a,{unit},{y[unit]},{z[unit]},90,40\n" for unit in range(4))
    result = estimate(rows + "b,1,5,1,2,2\nb,2,9,1,,\n")
    ratio, moments = y.sum() / z.sum(), np.cov(y, z)
    variance = 40 * 36 / 4 * (moments[0, 0] - 2 * ratio * moments[0, 1] + ratio**2 * moments[1, 1])
    assert (result.total, result.standard_error) == pytest.approx((490 + 14, variance**0.5))
    assert result.density == pytest.approx(504 / 92)
    assert 63 <= result.low < result.total < result.high
    whole = result.strata["b"]
    assert (whole.total, whole.standard_error, whole.low, whole.high) == (14, 0, 14, 14)
    assert "504" in survey("estimate", "--units", tmp_path / "units.csv").stdout


def test_a_class_that_a_unit_does_not_list_has_none_there(estimate):
    text = "a,1,4,1,10,10,Zebra\na,2,6,1,10,10,zebra\na,2,3,1,10,10,cow\n"
    result = estimate(text, HEADER.replace("\n", ",species\n"))
    assert {name: each.total for name, each in result.classes.items()} == {"Zebra": 50, "cow": 15}


def test_none_seen_is_not_none_there_and_one_unit_gives_no_interval(estimate):
    nothing = estimate("a,1,0,1,20,20\na,2,0,1,20,20\n")
    assert (nothing.low, nothing.high) == pytest.approx((0, 9 * 3.689), abs=0.01)
    single = estimate("a,1,3,1,20,20\n")
    assert (single.total, single.standard_error, single.high) == (60, None, None)
    assert "no interval for a" in single.notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,1,,1,20,20\n", "line 2: count '' is no count"),
        ("a,1,3,0,20,20\n", "area '0' must be a number above 0"),
        ("a,1,3,1,20,20\na,1,4,1,20,20\n", "line 3: unit '1' is listed twice"),
        ("a,1,3,1,20,20\na,2,4,1,21,20\n", "stratum_area '21' differs"),
        ("a,1,3,100,20,20\n", "give both in one measure"),
        ("a,1,3,1,20,1\na,2,3,1,20,1\n", "stratum_units is 1"),
        ("a,1,1.204,1,20,20\na,2,35,1,20,20\n", "thousands or decimals"),
        ("a,1,3,1,20,20\na,Subtotal,3,1,20,20\n", "adds up other rows"),
        ("", "lists no unit"),
    ],
)
def test_a_sheet_that_cannot_be_right_is_refused(estimate, text, message):
    with pytest.raises(FormatError, match=message):
        estimate(text)


def test_exactly_one_source_is_needed(tmp_path):
    for sources in {}, {"area": tmp_path, "units": tmp_path}:
        with pytest.raises(WildsiftError, match="either --area"):
            estimate_survey(tmp_path, **sources)


CELLS = st.sampled_from(["", "0", "1", "2", "3", "50", "50", "1e308", "1e-300", "-1", "x"])


@given(st.lists(st.tuples(CELLS, CELLS, CELLS, CELLS), min_size=1, max_size=3))
def test_any_sheet_gives_finite_figures_or_a_message(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "fuzzed.csv"
    path.write_text(HEADER + "".join(f"a,{n},{','.join(row)}\n" for n, row in enumerate(rows)))
    try:
        result = estimate_survey(units=path)
    except FormatError as error:
        assert "fuzzed.csv" in str(error)
    else:
        assert np.isfinite([result.total, result.low or 0, result.high or 0]).all()


def test_with_equal_weights_the_gamma_interval_is_poissons_exact_one():
    assert gamma_limits(10, 10, 1) == pytest.approx((4.795, 18.390), abs=1e-3)


def test_a_correction_moves_the_total_and_widens_its_interval():
    strata = [
        Stratum("a", 100, 100, list("wxyz"), np.ones(4), np.array([[20.0], [25], [30], [25]]))
    ]
    # Each sampled chip stands for five: three misses and a false alarm make ten more in a hundred.
    kind = CheckedKind(np.array([[2.0], [1], [-1], [0]]), 5, True)
    correction = Correction(np.array([100.0]), np.array([20.0]), np.array([100.0]), [kind])
    corrected = Counts(strata, strata, correction).stratified(np.ones(1))
    flight_alone = stratified_total(strata, np.array([1.1]))
    assert corrected.total == pytest.approx(2750)
    assert corrected.standard_error**2 == pytest.approx(flight_alone.variance + 25**2 * 5 * 6 * 6)
    assert corrected.low < 2750 - flight_alone.below and corrected.high > 2750 + flight_alone.above


def test_intervals_cover_simulated_herds_of_which_a_fifth_are_missed():
    figures = summary(World(), 100)
    assert figures["covered"] >= 0.93 > figures["uncorrected"]
    assert figures["mean / truth"] == pytest.approx(1, abs=0.05)
    assert figures["high / truth"] < 1.8
