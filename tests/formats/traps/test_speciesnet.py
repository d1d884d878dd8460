import json

import pytest

from tests.sparrow_bundles import SPECIESNET_LABELS as LABELS
from tests.trap_cards import rows, scored_rows
from wildsift import project as api
from wildsift.errors import FormatError


def ranked(scores):
    return {"classes": [LABELS[name] for name in scores], "scores": list(scores.values())}


def box(category, conf, scores=None, final=None):
    found = {"category": category, "conf": conf, "bbox": [0.1, 0.1, 0.5, 0.5]}
    if scores:
        found["raw_classifications"] = ranked(scores)
    if final:
        found["processed_classification"] = {"class": LABELS[final[0]], "score": final[1]}
    return found


def by_box(category, conf, scores, final):
    return {"detections": [box(category, conf, scores, final)]}


def by_picture(category, conf, scores, final):
    item = {"detections": [box(category, conf)], "classifications": ranked(scores)}
    return item | ({"prediction": LABELS[final[0]], "prediction_score": final[1]} if final else {})


def saved(tmp_path, **items):
    predictions = [{"filepath": f"{name}.jpg", **item} for name, item in items.items()]
    (tmp_path / "a.json").write_text(json.dumps({"predictions": predictions}))
    return tmp_path / "a.json"


@pytest.mark.parametrize("layout", [by_box, by_picture])
def test_a_search_covers_the_genus_and_counts_nothing_twice(tmp_path, layout):
    path = saved(
        tmp_path,
        sure=layout("1", 0.9, {"eurasian lynx": 0.99, "red fox": 0.01}, ("eurasian lynx", 0.99)),
        rolled=layout("1", 0.9, {"eurasian lynx": 0.4, "bobcat": 0.3}, ("lynx species", 0.7)),
        hiker=layout("2", 0.9, {"bobcat": 0.9}, ("human", 0.9)),
        unjoined=layout("2", 0.9, {"bobcat": 0.9}, None),
    )
    api.import_results(path, tmp_path / "p", ["lynx"])
    found = rows(tmp_path / "p/results.csv", "file")
    assert {file: (row["label"], float(row["target_score"])) for file, row in found.items()} == {
        "sure.jpg": ("eurasian lynx", 0.99),
        "rolled.jpg": ("lynx species", 0.7),
        "hiker.jpg": ("human", 0),
        "unjoined.jpg": ("person", 0),
    }
    assert scored_rows(path, ["Felidae"])["rolled.jpg"].target_score == pytest.approx(0.7)


def test_an_animal_that_the_card_lacks_scores_nothing_but_a_slip_is_refused(tmp_path):
    path = saved(tmp_path, fox=by_box("1", 0.9, {"red fox": 0.99}, None))
    api.import_results(path, tmp_path / "p", ["lynx"])
    assert float(rows(tmp_path / "p/results.csv")[0]["target_score"]) == 0
    with pytest.raises(FormatError, match="no class 'linx'"):
        api.import_results(path, tmp_path / "p", ["linx"])


def test_every_box_counts_and_a_whole_picture_is_no_box(tmp_path):
    hiker = box("2", 0.95, {"human": 0.99}, ("human", 0.95))
    fox, lynx = box("1", 0.9, {"red fox": 0.9}), box("1", 0.5, {"bobcat": 0.8})
    path = saved(
        tmp_path,
        several={"detections": [hiker, fox, lynx]},
        blank={"detections": [box("0", 1, {"blank": 0.9}, ("blank", 0.9))]},
        undetected={"detections": [box("0", 1, {"blank": 0.9})]},
    )
    found = scored_rows(path, ["lynx"])
    assert (found["several.jpg"].label, found["several.jpg"].target_score) == ("red fox", 0.8)
    assert (found["blank.jpg"].verdict, found["undetected.jpg"].verdict) == ("empty", "unsure")


def test_megadetectors_format_has_the_taxonomy_and_no_species_on_people(tmp_path):
    bobcat = {"classifications": [["0", 0.9]]}
    document = {
        "classification_categories": {"0": "Bobcat", "1": "bay duiker"},
        "classification_category_descriptions": {"0": LABELS["bobcat"], "1": LABELS["bay duiker"]},
        "images": [
            {"file": "a", "detections": [box("1", 0.9) | {"classifications": [["1", 0.9]]}]},
            {"file": "b", "detections": [box("2", 0.9) | bobcat]},
        ],
    }
    (tmp_path / "a.json").write_text(json.dumps(document))
    found = scored_rows(tmp_path / "a.json", ["bovidae", "lynx"]).values()
    assert [(row.label, row.target_score) for row in found] == [("bay duiker", 0.9), ("person", 0)]
