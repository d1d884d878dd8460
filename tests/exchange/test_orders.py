"""Exports that choose their own place."""

import pytest

from tests.study import Study
from wildsift.errors import FormatError
from wildsift.exchange.orders import Order, export_as_ordered, remembered


@pytest.fixture
def study(tmp_path):
    return Study.make(tmp_path)


def test_an_export_never_replaces_another_nor_goes_among_the_photos(study):
    first, second = (export_as_ordered(study.project, Order("csv")).out for _ in range(2))
    assert first.parent == study.project / "exports"
    assert second.name == first.name.replace(".csv", "-2.csv")
    with pytest.raises(FormatError, match="among the source media"):
        export_as_ordered(study.project, Order("csv", study.card / "north"))


def test_a_stopped_copy_is_finished_unless_the_labels_have_changed(study):
    out = export_as_ordered(study.project, Order("folders")).out
    (lost := next(out.rglob("01a.jpg"))).unlink()
    assert export_as_ordered(study.project, Order("folders")).out == out
    assert lost.exists()
    study.label(1, "lynx")
    assert export_as_ordered(study.project, Order("folders")).out != out


def test_the_hidden_species_are_just_those_that_were_last_ticked(study):
    study.label(1, "lynx")
    for ticked, hidden in [
        (("lynx", "bobcat"), ["lynx", "bobcat"]),
        (None, ["lynx", "bobcat"]),
        (("bobcat",), ["bobcat"]),
        (("*",), ["*"]),
        ((), []),
    ]:
        export_as_ordered(study.project, Order("deployments", sensitive=ticked, grid_degrees=0.5))
        assert remembered(study.project).sensitive == hidden
