import json
import zipfile
from collections import Counter

import pytest

from tests.trap_cards import ANIMAL, PERSON, save_photo
from wildsift.errors import FormatError
from wildsift.formats.traps import tags
from wildsift.formats.traps.model_results import read_model_results
from wildsift.formats.traps.reading import read_collection
from wildsift.names import subject

XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description
 xmlns:digiKam="http://www.digikam.org/ns/1.0/" xmlns:lr="http://ns.adobe.com/lightroom/1.0/"
 xmlns:dc="http://purl.org/dc/elements/1.1/"><{0}><rdf:Bag><rdf:li>{1}</rdf:li>
<rdf:li>Sex{2}Male</rdf:li></rdf:Bag></{0}></rdf:Description></rdf:RDF></x:xmpmeta>"""
BLANK = "f1856211;;;;;;blank"


def saved(path, content):
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return path


def labels_of(collection):
    return {medium.file: medium.labels for medium in collection.media}


@pytest.mark.parametrize(
    ("sample", "files", "labels", "empty"),
    [
        ("camtrap-dp/example", 423, 493, 112),
        ("camtrapR/recordTable.csv", 45, 45, 0),
        ("coco-camera-traps/cis_val_annotations.json", 3484, 3484, 995),
        ("wildlife-insights/cajambre.zip", 5253, 5253, 893),
    ],
)
def test_real_labels_have_their_counts(shared, sample, files, labels, empty):
    collection = read_collection(shared / "data/formats" / sample)
    names = Counter(label.name for label in collection.labels())
    assert (len(collection.media), names.total(), names["empty"]) == (files, labels, empty)


@pytest.mark.parametrize(
    ("sample", "verdicts"),
    [
        ("megadetector/md_gt.json", {"occupied": 1}),
        ("megadetector/megadetector_output.json", {"occupied": 2, "empty": 1, "unsure": 2}),
        ("megadetector/test_output.json", {"occupied": 7, "unsure": 3, "empty": 2}),
        ("speciesnet/output_classifier.json", {"occupied": 2}),
        ("speciesnet/output_detector.json", {"occupied": 2}),
        ("speciesnet/output_ensemble.json", {"occupied": 2}),
    ],
)
def test_real_results_have_their_verdicts(shared, sample, verdicts):
    media = read_model_results(shared / "data/formats" / sample).media
    assert Counter(medium.predictions[0].verdict for medium in media) == verdicts


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"instances": []}, "SpeciesNet's input"),
        ({"images": [], "categories": []}, "import labels"),
        ([1], "is not MegaDetector"),
        ("[" * 100_000, "cannot be parsed"),
        ({"images": []}, "lists no files"),
        ({"images": [{"file": "a", "detections": [{"conf": 1}]}]}, "image 1: it lacks 'category'"),
        ({"images": [{"file": "a", "detections": [ANIMAL | {"bbox": [9] * 4}]}]}, "from 0 to 1"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_not_results_is_refused_with_the_cause(tmp_path, content, cause):
    with pytest.raises(FormatError, match=cause):
        read_model_results(saved(tmp_path / "a.json", content))


@pytest.mark.parametrize(("conf", "flag"), [(0.2, True), (0.1, None), (0.01, False)])
def test_a_faint_person_is_neither_flagged_nor_cleared(tmp_path, conf, flag):
    document = {"images": [{"file": "a", "detections": [PERSON | {"conf": conf}]}]}
    (medium,) = read_model_results(saved(tmp_path / "a.json", document)).media
    assert medium.predictions[0].has_person is flag


@pytest.mark.parametrize(
    ("item", "verdict"),
    [
        ({"prediction": BLANK, "prediction_score": 0.9, "detections": []}, "empty"),
        ({"prediction": BLANK, "prediction_score": 0.9, "detections": [ANIMAL]}, "unsure"),
        ({"classifications": {"classes": [BLANK], "scores": [0.7]}}, "unsure"),
        ({"prediction": ";".join(["id"] + ["no cv result"] * 6), "detections": []}, "unsure"),
        ({"failures": ["DETECTOR"]}, "unsure"),
    ],
)
def test_speciesnet_is_empty_only_without_doubt(tmp_path, item, verdict):
    path = saved(tmp_path / "a.json", {"predictions": [{"filepath": "a", **item}]})
    assert read_model_results(path).media[0].predictions[0].verdict == verdict


def test_coco_labels_may_lack_boxes_or_cover_a_sequence(tmp_path):
    document = {
        "categories": [{"id": 0, "name": "empty"}, {"id": 1, "name": "Deer"}],
        "images": [{"id": n, "file_name": f"{n}.jpg", "seq_id": n // 2} for n in range(5)],
        "annotations": [
            {"seq_id": 0, "category_id": 1, "sequence_level_annotation": True},
            *[{"image_id": 2, "category_id": 1, "bbox": [1, 1, 2, 2]}] * 2,
            {"image_id": 3, "category_id": 0},
        ],
    }
    labels = labels_of(read_collection(saved(tmp_path / "a.json", document)))
    assert list(labels.values()) == [{"deer": None}] * 2 + [{"deer": 2}, {"empty": None}, {}]


def test_a_models_results_converted_to_coco_are_no_labels(tmp_path):
    document = {
        "images": [{"id": name, "file_name": f"{name}.jpg"} for name in "abc"],
        "categories": [{"id": 1, "name": "fox"}],
        "annotations": [
            {"image_id": "a", "category_id": 1, "score": 0.83},
            {"image_id": "b", "category_id": 1, "score": 1.0},
            {"image_id": "c", "category_id": 1},
        ],
    }
    collection = read_collection(saved(tmp_path / "coco.json", document))
    assert [list(medium.labels) for medium in collection.media] == [[], ["fox"], ["fox"]]
    assert collection.notes[0] == "1 annotations have a score, as a model's do, and are left out."


def test_timelapse_rows_nobody_filled_in_are_not_empty(tmp_path):
    sheet = """File,RelativePath,DateTime,Species,Count,Empty,Person
a.jpg,S1\\C1,2024-03-01 10:00:00,Dog,2,false,true
b.jpg,S1\\C1,2024-03-01 10:00:01,,0,true,false
c.jpg,S1\\C1,2024-03-01 10:00:02,,0,false,false
"""
    assert labels_of(read_collection(saved(tmp_path / "t.csv", sheet))) == {
        "S1/C1/a.jpg": {"dog": 2, "person": None},
        "S1/C1/b.jpg": {"empty": None},
        "S1/C1/c.jpg": {},
    }


def test_timelapse_labels_outlive_unreadable_times_but_need_their_file(tmp_path):
    sheet = "File,RelativePath,DateTime,Species\na.jpg,S1,45365.4,fox\n"
    collection = read_collection(saved(tmp_path / "t.csv", sheet))
    assert labels_of(collection) == {"S1/a.jpg": {"fox": None}}
    assert "line 2: date time '45365.4'" in collection.notes[0]
    with pytest.raises(FormatError, match="line 3: file '' is blank"):
        read_collection(saved(tmp_path / "t.csv", sheet + ",S1,,hare"))


def test_a_camtrap_dp_count_saved_by_pandas_is_kept(tmp_path):
    saved(tmp_path / "deployments.csv", "deploymentID\nd")
    media = "mediaID,deploymentID,timestamp,filePath\nm,d,2024-03-01T10:00:00Z,a.jpg"
    saved(tmp_path / "media.csv", media)
    header = "observationID,deploymentID,mediaID,observationLevel,observationType,count"
    saved(tmp_path / "observations.csv", f"{header}\no,d,m,media,animal,3.0")
    (medium,) = read_collection(saved(tmp_path / "datapackage.json", {"resources": []})).media
    assert (medium.labels, medium.rows["own"][0]["count"]) == ({"animal": 3}, "3")


def test_wildlife_insights_rows_join_by_image_and_guesses_are_not_labels(tmp_path):
    sheet = """deployment_id,image_id,filename,is_blank,identified_by,wi_taxon_id,common_name
d,1,a.jpg,0,Observer,x,Human
d,1,a.jpg,0,Observer,x,Domestic Dog
d,2,b.jpg,1,Observer,x,No CV Result
d,3,c.jpg,1,Computer vision,x,Blank
"""
    with zipfile.ZipFile(tmp_path / "wi.zip", "w") as archive:
        archive.writestr("study/images_12.csv", sheet)
        archive.writestr("study/deployments.csv", "deployment_id,placename\nd,p\n")
    collection = read_collection(tmp_path / "wi.zip")
    assert [list(m.labels) for m in collection.media] == [["human", "domestic dog"], [], []]
    assert [note[:20] for note in collection.notes] == [
        "1 rows have no ident",
        "1 rows were identifi",
        "Columns left unread:",
    ]


def test_a_models_box_on_a_file_does_not_hide_what_a_person_said_of_its_event(tmp_path):
    start, end, later = (f"2024-03-01T10:0{minute}:00Z" for minute in (0, 1, 9))
    saved(tmp_path / "deployments.csv", "deploymentID\nd")
    media = f"mediaID,deploymentID,timestamp,filePath\nm,d,{start},a.jpg\nn,d,{later},b.jpg"
    saved(tmp_path / "media.csv", media)
    saved(
        tmp_path / "observations.csv",
        f"""observationID,deploymentID,mediaID,eventStart,eventEnd,observationLevel,\
observationType,scientificName,classificationMethod
1,d,m,,,media,animal,,machine
2,d,,{start},{end},event,animal,Lynx lynx,human
3,d,n,,,Media,Animal,Meles meles,Machine
4,d,deleted,,,media,animal,Sus scrofa,human""",
    )
    collection = read_collection(saved(tmp_path / "datapackage.json", {"resources": []}))
    assert [list(medium.labels) for medium in collection.media] == [["lynx lynx"], []]
    assert "1 observations have no file among the media, and are left out." in collection.notes


def test_wildlife_insights_saved_by_r_with_projects_of_images_and_of_sequences(tmp_path):
    saved(tmp_path / "deployments.csv", "deployment_id,placename\nd,p\n")
    saved(tmp_path / "sequences.csv", "sequence_id,common_name,group_size\ns,Red Fox,2\n")
    images = """deployment_id,image_id,sequence_id,filename,is_blank,genus,species,common_name
d,1,s,a.jpg,0,NA,NA,Red Fox
d,2,NA,b.jpg,0,Lynx,NA,NA
d,3,NA,c.jpg,1,NA,NA,NA
d,NA,NA,d.jpg,0,NA,NA,Human
d,NA,NA,e.jpg,0,NA,NA,NA
"""
    saved(tmp_path / "images.csv", images)
    labels = [medium.labels for medium in read_collection(tmp_path).media]
    assert labels == [{"red fox": 2}, {"lynx": None}, {"empty": None}, {"human": None}, {}]


def test_tags_come_from_digikam_lightroom_and_sidecars(tmp_path):
    save_photo(tmp_path / "a.jpg", xmp=XMP.format("digiKam:TagsList", "Species/Lynx", "/").encode())
    lightroom = XMP.format("lr:hierarchicalSubject", "Species|Dogs|Fox", "|")
    save_photo(tmp_path / "b.jpg", xmp=lightroom.encode())
    save_photo(tmp_path / "c.jpg", xmp=XMP.format("dc:subject", "Hare", " ").encode())
    save_photo(tmp_path / "d.jpg")
    saved(tmp_path / "d.jpg.xmp", lightroom)
    found = {file: list(names) for file, names in labels_of(tags.read(tmp_path)[0]).items()}
    assert found == {"a.jpg": ["lynx"], "b.jpg": ["fox"], "d.jpg": ["fox"]}
    assert "hare" in labels_of(tags.read(tmp_path, "keywords")[0])["c.jpg"]


@pytest.mark.parametrize(
    ("label", "kind"),
    [
        ("Homo sapiens", "person"),
        ("hiker_with_dog", "person"),
        ("non-human primate", "animal"),
        ("caribou", "animal"),
        ("mandrill", "animal"),
        ("pickup truck", "vehicle"),
    ],
)
def test_people_and_vehicles_are_told_by_whole_words(label, kind):
    assert subject(label) == kind
