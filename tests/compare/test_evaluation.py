import csv
import json

import pytest

from wildsift.compare.evaluation import evaluate, evaluate_counts
from wildsift.errors import FormatError

RESULTS = """file,event,status,verdict,occupied_score,target_score,label,label_source
a.jpg,1,ok,occupied,0.9,0.8,lynx,model
b.jpg,1,ok,empty,0.1,0.2,empty,model
c.jpg,2,ok,occupied,0.8,0.6,hyena,model
d.jpg,3,ok,unsure,0.5,0.1,fox,model
e.jpg,4,ok,empty,0.0,0.0,empty,model
unlabelled.jpg,5,ok,occupied,0.9,0.9,lynx,model
copy.jpg,,duplicate,,,,,
broken.jpg,6,damaged,unsure,,,,
"""
TRUTH = "file,label\na.jpg,fox;Lynx\nb.jpg,lynx\nc.jpg,fox\nd.jpg,empty\ne.jpg,empty\n" + "".join(
    f"{name}.jpg,lynx\n" for name in ("copy", "broken", "gone")
)


@pytest.fixture
def tables(tmp_path):
    (tmp_path / "results.csv").write_text(RESULTS)
    (tmp_path / "truth.csv").write_text(TRUTH)
    return tmp_path / "results.csv", tmp_path / "truth.csv"


def counts(row):
    return [row[name] for name in ("tp", "tn", "fp", "fn")]


def test_every_row_of_the_lynx_study_follows_from_its_counts(wildsift, shared):
    path = shared / "reference" / "lynx-study-metrics.csv"
    with path.open() as table:
        published = list(csv.DictReader(table))
    rows = json.loads(wildsift("evaluate", "--counts", path, "--json").stdout)
    assert len(rows) == len(published) == 39
    for row, expected in zip(rows, published, strict=True):
        assert list(row) == list(expected) and row["model"] == expected.pop("model")
        for name, value in expected.items():
            assert row[name] == pytest.approx(float(value), abs=1e-3 if name == "dp" else 1.1e-5)


def test_counts_must_be_whole_and_present(tmp_path):
    (tmp_path / "c.csv").write_text("model,tp,tn,fp,fn\nnone,0,9,0,1\n")
    assert evaluate_counts(tmp_path / "c.csv")[0]["ppv"] is None
    (tmp_path / "c.csv").write_text("model,tp,tn,fp,fn\nnone,0,9,,1\n")
    with pytest.raises(FormatError, match="line 2: fp"):
        evaluate_counts(tmp_path / "c.csv")


def test_both_of_two_species_in_a_models_label_count(tables):
    tables[0].write_text(RESULTS.replace("0.8,lynx,", "0.8,Fox; lynx,"))
    evaluation = evaluate(*tables, ["lynx"], by_label=True)
    assert counts(evaluation.scores) == [1, 3, 0, 1]
    assert [evaluation.classes[name]["tp"] for name in ("fox", "lynx")] == [1, 1]
    at = evaluation.confusion["labels"].index("fox")
    assert evaluation.confusion["matrix"][at][at] == 1


def test_only_labelled_and_judged_files_count(tables):
    evaluation = evaluate(*tables, ["LYNX"])
    assert counts(evaluation.scores) == [1, 2, 1, 1]
    assert counts(evaluation.scores["by_event"]) == [1, 2, 1, 0]
    assert evaluation.scores["average_precision"] == pytest.approx((1 + 2 / 3) / 2)
    assert evaluation.matching.unmatched == ["gone.jpg"]


def test_hits_can_go_by_another_threshold_or_by_label(tables):
    assert counts(evaluate(*tables, ["lynx"], threshold=0.2).scores) == [2, 2, 1, 0]
    assert counts(evaluate(*tables, ["lynx"], by_label=True).scores) == [1, 3, 0, 1]


def test_by_default_anything_not_called_empty_is_a_hit(tables):
    evaluation = evaluate(*tables)
    assert counts(evaluation.scores) == [2, 1, 1, 1]
    assert counts(evaluation.classes["fox"]) == [0, 2, 1, 2]
    assert evaluation.confusion == {
        "labels": ["(other)", "empty", "fox", "lynx"],
        "matrix": [[0, 0, 0, 0], [0, 1, 1, 0], [1, 0, 0, 0], [0, 1, 0, 1]],
    }


def test_a_persons_label_earns_the_model_nothing(tables):
    tables[0].write_text(
        RESULTS.replace("empty,0.1,0.2,empty,model", "occupied,0.1,0.2,lynx,person")
    )
    assert counts(evaluate(*tables).scores) == [2, 1, 1, 0]
    assert counts(evaluate(*tables, ["lynx"]).scores) == [1, 2, 1, 1]


def test_command_prints_undefined_values_and_names_mistakes(wildsift, tables):
    tables[0].write_text("File;Prediction\nA.JPG;fox\nd.jpg;fox\n")
    printed = wildsift("evaluate", tables[0], "--truth", tables[1], "--positive", "lynx").stdout
    assert "Precision (PPV) undefined undefined" in " ".join(printed.split())
    refused = wildsift("evaluate", tables[0])
    assert refused.returncode == 2 and "--truth" in refused.stderr


def test_another_cards_labels_do_not_score_this_cards_namesakes(tmp_path):
    results, truth = tmp_path / "results.csv", tmp_path / "timelapse.csv"
    results.write_text("file,verdict,camera_time\nridge/IMG_1.JPG,empty,2024-03-01T10:00:00\n")
    heading = "File,RelativePath,DateTime,Species\n"
    truth.write_text(f"{heading}IMG_1.JPG,valley,2024-03-01 10:00:00,wolf\n")
    assert counts(evaluate(results, truth).scores) == [0, 0, 0, 1]
    truth.write_text(f"{heading}IMG_1.JPG,valley,2024-05-09 17:23:00,wolf\n")
    with pytest.raises(FormatError, match=r"has the name of ridge/IMG_1\.JPG"):
        evaluate(results, truth)
    truth.write_text(f"{heading}IMG_1.JPG,ridge,2024-03-01 10:00:00,\n")
    with pytest.raises(FormatError, match="holds no labels"):
        evaluate(results, truth)
