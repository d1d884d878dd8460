import numpy as np
import pytest

from tests.coats import Coats, features_by_colour, photo
from wildsift.errors import WildsiftError
from wildsift.identify import body, cutting
from wildsift.identify.gallery import Gallery, Searching
from wildsift.project import identify, label_history


def rows_of(study, file):
    return [row for row in study.table("matches.csv") if row["file"] == file]


def test_a_known_animal_is_found_at_another_camera_and_nothing_is_assigned(identified):
    best, *others = rows_of(identified, "hill/ann.jpg")
    assert list(best) == ["file", "rank", "individual", "matched_file", "score"]
    assert (best["rank"], best["individual"], best["matched_file"]) == ("1", "Ann", "east/ann.jpg")
    assert float(best["score"]) > 0.75
    assert {row["individual"] for row in others} == {"Bob", "Cat"}
    assert all(float(row["score"]) < 0.5 for row in others)
    assert len(label_history(identified.project)) == 1


@pytest.mark.parametrize(
    ("file", "offered"),
    [
        ("east/bob-burst.jpg", {"Ann", "Cat"}),
        ("west/cat-other-side.jpg", {"Ann", "Bob"}),
        ("hill/ann-as-right.jpg", {"Cat"}),
        ("east/nobody.jpg", set()),
        ("east/ann.jpg", set()),
    ],
    ids=["same event", "paired camera", "other flank", "no animal", "named"],
)
def test_what_is_never_matched(identified, file, offered):
    assert {row["individual"] for row in rows_of(identified, file)} == offered


def test_a_stranger_is_probably_new_and_grouped_with_itself(identified):
    rows = {row["file"]: row for row in identified.table("unnamed.csv")}
    new = [
        rows[file]["probably_new"] for file in ("east/dan.jpg", "hill/ann.jpg", "east/nobody.jpg")
    ]
    assert new == ["true", "false", ""]
    group = rows["east/dan.jpg"]["group"]
    assert {file for file in rows if rows[file]["group"] == group} == {
        "east/dan.jpg",
        "hill/dan.jpg",
    }


def test_a_second_run_cuts_nothing_again_and_follows_new_labels(study, monkeypatch):
    monkeypatch.setattr(body, "find_coat", None)
    study.label("east/dan.jpg,lynx,Dan,")
    assert study.matches()["hill/dan.jpg"][0]["individual"] == "Dan"


def test_ground_that_is_taken_for_body_matches_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(body, "locating_features", lambda: features_by_colour(spill_cells=2))
    shots = {f"one/{coat}.jpg": (coat, None) for coat in "abcde"} | {"two/e.jpg": ("e", None)}
    study = Coats.make(tmp_path, shots)
    study.label("one/a.jpg,lynx,A,", "one/b.jpg,lynx,B,", "two/e.jpg,lynx,E,")
    rows = [row for rows in study.matches().values() for row in rows]
    sure = [(row["file"], row["individual"]) for row in rows if float(row["score"]) >= 0.5]
    assert sure == [("one/e.jpg", "E")]


def test_the_shortlist_finds_a_coat_among_more_than_it_holds(monkeypatch):
    for name in ("shortlisted", "individuals", "further_known"):
        monkeypatch.setattr(Searching, name, 1)
    names = [*"abcdefghijkl", "h"]
    frames = [photo(name, "ground", pose) for pose, name in enumerate(names)]
    coats = [body.find_coat(frame, None, features_by_colour()) for frame in frames]
    gallery = Gallery(coats.__getitem__, [""] * 13, [*names[:-1], ""])
    (found,) = gallery.search(12, np.ones(13, bool))
    assert names[found.other] == "h"
    # A matched patch is the same piece of fur, so it has the same spots in both.
    for x, y, other_x, other_y in found.patches_px[:3]:
        own = coats[12].grey[y - 20 : y + 20, x - 20 : x + 20]
        other = coats[found.other].grey[other_y - 20 : other_y + 20, other_x - 20 : other_x + 20]
        assert np.corrcoef(own.ravel(), other.ravel())[0, 1] > 0.2


def test_a_named_network_gives_the_scores_and_no_word_on_new(study, monkeypatch):
    same_for_all = np.float32([0.6, 0.8])
    monkeypatch.setattr(cutting, "load_embedding", lambda name: lambda frame, coat: same_for_all)
    assert {row["score"] for row in study.matches(model="any")["hill/dan.jpg"]} == {"1.0"}
    assert {row["probably_new"] + row["group"] for row in study.table("unnamed.csv")} == {""}


def test_a_species_that_no_picture_shows_is_refused_and_the_matches_stay(study):
    before = study.table("matches.csv")
    with pytest.raises(WildsiftError, match="No picture is of lnyx"):
        identify(study.project, species="lnyx")
    assert study.table("matches.csv") == before
