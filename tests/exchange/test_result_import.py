import json

import pytest

from tests.trap_cards import ANIMAL, LYNX, SHOTS, make_project
from wildsift.errors import FormatError
from wildsift.exchange import result_import
from wildsift.formats.traps import model_results
from wildsift.project import evaluate, import_labels, import_results, read_results
from wildsift.results import tally

DEEPFAUNE = """filename,date,seqnum,predictionbase,scorebase,prediction,score,top1,humancount
A/0.JPG,2024:03:01 10:00:00,0,lynx,0.9,lynx,0.9,lynx,0
A/1.JPG,2024:03:02 10:00:00,1,vide,1.0,vide,1.0,vide,0
A/2.JPG,2024:03:03 10:00:00,2,renard,0.98,renard,0.98,renard,1
A/3.JPG,NA,3,indéfini,0.4,indéfini,0.4,lynx,0
A/4.JPG,NA,4,humain,1.0,vide,1.0,vide,0
"""


def in_parts(monkeypatch):
    monkeypatch.setattr(model_results, "MAX_WHOLE_BYTES", 0)
    monkeypatch.setattr(model_results, "MEDIA_PER_PART", 2)
    monkeypatch.setattr(result_import, "FILES_MATCHED_AT_ONCE", 3)


def document(prefix=""):
    images = [{"file": prefix + file, "detections": seen} for file, (_, seen) in SHOTS.items()]
    images[0]["detections"] = []
    images.append({"file": f"{prefix}elsewhere/č.jpg", "detections": [LYNX]})
    return {"images": images, "classification_categories": {"0": "Lynx", "1": "fox"}}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_streamed_file_gives_what_a_whole_one_does(tmp_path, monkeypatch, encoding):
    source, truth = tmp_path / "md.json", tmp_path / "truth.csv"
    source.write_text(json.dumps(document("D:\\card\\"), ensure_ascii=False), encoding)
    truth.write_text("file,label\neast/IMG_1.JPG,lynx\neast/IMG_2.JPG,lynx\nIMG_3.JPG,empty\n")

    def outcomes(folder):
        found = [evaluate(source, truth, ["lynx"]).as_json()]
        for project in (projects[folder], tmp_path / folder / "listed"):
            found += [import_results(source, project, ["lynx"]), list(read_results(project))]
        return found

    projects = {name: make_project(tmp_path / name)[1] for name in ("whole", "parts")}
    whole = outcomes("whole")
    in_parts(monkeypatch)
    parts = outcomes("parts")
    assert (whole[0]["tp"], whole[0]["fn"], whole[0]["tn"]) == (1, 1, 1)
    assert whole[1].notes[:2] == [
        "9 of 10 results matched a file.",
        "č.jpg matches no file",
    ]
    assert (parts[:3], parts[4]) == (whole[:3], whole[4])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:-40], "cannot be parsed"),
        (lambda text: text.replace('"conf": 0.1', '"conf": 7'), "image 8"),
        (lambda text: text.replace('"file": "creek/walker.jpg"', '"file": 3'), "image 6"),
        (lambda text: text.replace('{"file"', '{"file": "a", "file"', 1), "repeats a key"),
        (lambda text: '{"images": ' + "[" * 9000, "nests too deeply"),
        (lambda text: text.replace('"file": "', '"file": "x').replace("/", "_"), "No label could"),
    ],
)
def test_a_fault_late_in_a_streamed_file_changes_nothing(tmp_path, monkeypatch, spoil, message):
    _, project = make_project(tmp_path)
    before = list(read_results(project))
    (tmp_path / "md.json").write_text(spoil(json.dumps(document())))
    in_parts(monkeypatch)
    with pytest.raises(FormatError, match=message):
        import_results(tmp_path / "md.json", project)
    assert list(read_results(project)) == before


def test_forgetting_undated_events_leaves_the_report_as_it_was(tmp_path, monkeypatch):
    images = [
        {"file": f"{n % 3}/{n}.jpg", "detections": [ANIMAL | {"conf": (n * 37 % 400) / 1000}]}
        for n in range(400)
    ]
    (tmp_path / "md.json").write_text(json.dumps({"images": images}))
    import_results(tmp_path / "md.json", tmp_path / "kept/project")
    monkeypatch.setattr(tally, "_UNDATED_AT_ONCE", 50)
    import_results(tmp_path / "md.json", tmp_path / "forgotten/project")
    kept, forgotten = (
        (tmp_path / name / "project/report.html").read_text("utf-8")
        for name in ("kept", "forgotten")
    )
    assert kept == forgotten and "<b>350</b> of 400" in kept


def test_deepfaunes_table_is_results_and_never_labels(tmp_path):
    source, project = tmp_path / "deepfaune.csv", tmp_path / "project"
    source.write_text(DEEPFAUNE, "utf-8")
    import_results(source, project, ["lynx"])
    rows = [(r.verdict, r.label, r.target_score, r.has_person) for r in read_results(project)]
    assert rows == [
        ("occupied", "lynx", 0.9, None),
        ("empty", "empty", 0, None),
        ("occupied", "renard", 0, True),
        ("occupied", "animal", 0, None),
        ("unsure", "empty", 0, True),
    ]
    with pytest.raises(FormatError, match="import results"):
        import_labels(source, project)


@pytest.mark.parametrize(
    "table",
    [
        DEEPFAUNE,
        "file,prediction,score\nA/0.JPG,lynx,0.99\nA/1.JPG,empty,0.9\nA/2.JPG,fox,0.8\n",
        "file,label,score\nA/0.JPG,lynx,0.7\nA/1.JPG,empty,0.1\nA/2.JPG,fox,0.2\n",
    ],
    ids=["DeepFaune", "score of its own label", "score of the target"],
)
def test_confidence_in_another_class_is_not_a_hit(tmp_path, table):
    (tmp_path / "results.csv").write_text(table, "utf-8")
    (tmp_path / "truth.csv").write_text("file,label\nA/0.JPG,lynx\nA/1.JPG,empty\nA/2.JPG,fox\n")
    scores = evaluate(tmp_path / "results.csv", tmp_path / "truth.csv", ["lynx"]).scores
    assert (scores["tp"], scores["fp"], scores["tn"]) == (1, 0, 2)
