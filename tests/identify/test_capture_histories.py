import csv
import json
import shlex

import numpy as np
import pytest

from wildsift.errors import FormatError
from wildsift.formats.traps.positions import in_metres
from wildsift.formats.traps.secr import words
from wildsift.project import (
    Description,
    Publication,
    export,
    import_deployments,
    name_individual,
    rename_individual,
    write_answers,
)


def as_r_reads(path):
    """`read.table` splits at spaces, keeps quoted words whole, and stops at `#`."""
    lines = (shlex.split(line, comments=True) for line in path.read_text("utf-8").splitlines())
    return [line for line in lines if line]


def test_secr_gets_each_capture_once_a_day_with_effort_and_metres(study, tmp_path):
    name_individual("hill/ann.jpg", "east/ann.jpg", study.project)
    name_individual("west/cat-other-side.jpg", "east/cat.jpg", study.project, flank="right")
    rename_individual("Bob", "Bob's #2", study.project)
    done = export("secr", tmp_path / "secr", study.project)
    assert as_r_reads(tmp_path / "secr/captures.txt") == [
        ["lynx", "Ann", "1", "Old_Mill"],
        ["lynx", "Ann", "6", "Hill"],
        ["lynx", "Bob_s_2", "2", "Old_Mill"],
        ["lynx", "Cat", "3", "Old_Mill"],
    ]
    traps = {name: list(map(float, row)) for name, *row in as_r_reads(tmp_path / "secr/traps.txt")}
    assert traps["Old_Mill"][2:] == [0.75, 1, 1, 1, 1, 0.5, 0, 0, 0]
    assert traps["Hill"][2:] == [0, 0, 0.5, 1, 1, 1, 1, 1, 0.5]
    assert traps["Hill"][0] == traps["Old_Mill"][0] == 500_000  # 9 degrees east is mid-zone
    assert traps["Hill"][1] - traps["Old_Mill"][1] == pytest.approx(1111, abs=1)
    assert "noccasions = 9" in (tmp_path / "secr/read.R").read_text()
    assert "2 are known by the left flank only and 1 by the right" in " ".join(done.notes)


def test_secr_keeps_a_sensitive_place_hidden_and_anothers_file_whole(study, tmp_path):
    export("secr", tmp_path / "secr", study.project, publication=Publication(sensitive=["lynx"]))
    assert [row[1] for row in as_r_reads(tmp_path / "secr/traps.txt")] == ["0.0", "0.0"]
    (tmp_path / "secr/captures.txt").write_text("mine")
    with pytest.raises(FormatError, match="not wildsift's"):
        export("secr", tmp_path / "secr", study.project)


def test_secr_needs_every_working_stations_position(study, tmp_path):
    rows = "camera,start,end", "hill,2024-03-03,2024-03-09", "bog,2024-03-01,2024-03-04"
    import_deployments(study.sheet(*rows), study.project)
    with pytest.raises(FormatError, match="positions of 1 stations such as bog"):
        export("secr", tmp_path / "secr", study.project)
    assert not (tmp_path / "secr").exists()


def test_any_names_become_different_words_that_r_reads_whole():
    random = np.random.default_rng(0)
    names = {"".join(random.choice(list("aN A_#'\"/\n,č"), size)) for size in [1, 2, 3] * 200}
    found = words(names | {"NA", "NONE"})
    assert len({*found.values()} - {"NA", "NONE"}) == len(found)
    assert all(shlex.split(word, comments=True) == [word] for word in found.values())


def test_distances_hold_across_the_date_line():
    xy_m, _ = in_metres(np.array([[-16.8, 179.99], [-16.8, -179.99]]))
    assert np.linalg.norm(xy_m[0] - xy_m[1]) == pytest.approx(2132, rel=0.002)


def test_individuals_reach_the_events_camtrapr_and_camtrap_dp(study, tmp_path):
    study.label("east/bob-burst.jpg,lynx,Kit,")
    write_answers(study.project)
    export("camtrapr", tmp_path / "records.csv", study.project)
    described = Description(contributors=["A"], sampling_design="targeted")
    export("camtrap-dp", tmp_path / "dp", study.project, description=described)
    for path, column in [
        (study.project / "answers/events.csv", "Individual"),
        (tmp_path / "records.csv", "Individual"),
        (tmp_path / "dp/observations.csv", "individualID"),
    ]:
        with path.open(encoding="utf-8") as table:
            names = {name for row in csv.DictReader(table) for name in row[column].split("; ")}
        assert names >= {"Ann", "Bob", "Cat", "Kit"}, path
    package = json.loads((tmp_path / "dp/datapackage.json").read_text("utf-8"))
    assert package["project"]["individualAnimals"] is True
