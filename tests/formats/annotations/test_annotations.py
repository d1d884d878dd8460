import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wildsift.errors import FormatError
from wildsift.formats.annotations.dataset import SUFFIXES, read_annotations, write_annotations
from wildsift.formats.annotations.matching import check_within, match_images, resized
from wildsift.formats.annotations.shapes import Annotated, Shape
from wildsift.survey.frames import image_sizes
from wildsift.survey.labels.labelled import join_labels

SIZE = (640, 480)


def read(path, *files):
    found = match_images(read_annotations(path)[0], Path("/survey"), files)
    return {file: resized(image, SIZE) for file, image in found.items()}


def saved(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


shapes = st.builds(
    lambda label, x, y, w, h: Shape(label, (x, y, x + w, y + h)),
    st.sampled_from(["zebra", "charcoal mound", "=é<b>&\"'"]),
    *[st.integers(0, 200)] * 4,
)


@pytest.mark.parametrize("format_name", SUFFIXES)
@settings(max_examples=12)
@given(st.lists(st.lists(shapes, max_size=4), min_size=3, max_size=3))
def test_what_is_written_reads_back(format_name, per_image):
    files = ["a/DJI_1.JPG", "b/DJI_1.JPG", "b/=ü #1.v2.png"]
    images = [Annotated(file, SIZE, each) for file, each in zip(files, per_image, strict=True)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"out{SUFFIXES[format_name]}"
        write_annotations(images, path, format_name)
        again = read(path, *files)
    for image in images:
        assert again[image.file].boxes.labels.tolist() == image.boxes.labels.tolist()
        assert np.allclose(again[image.file].boxes.xyxy_px, image.boxes.xyxy_px, atol=0.01)


@pytest.mark.parametrize("format_name", ["coco", "yolo", "cvat"])
def test_polygons_keep_their_outline(format_name, tmp_path):
    triangle = Shape.polygon("seal", [(10, 20), (50, 25), (30, 90)], "")
    path = tmp_path / f"out{SUFFIXES[format_name]}"
    write_annotations([Annotated("a.jpg", SIZE, [triangle])], path, format_name)
    assert np.allclose(read(path, "a.jpg")["a.jpg"].shapes[0].outline, triangle.outline, atol=0.01)
    with pytest.raises(FormatError, match="never overwritten"):
        write_annotations([], path, format_name)


@pytest.mark.parametrize(
    ("sample", "images", "file", "label", "xyxy"),
    [
        ("coco/coco_roboflow", 2, "train/a.jpg", "b", (2, 2, 5, 3)),
        ("coco/coco_instances", 2, "images/val/b.jpg", "a", (0, 0, 1, 2)),
        ("cvat/for_images/export_project", 6, "images/Train/img0.jpg", "label1", (0, 2, 4, 4)),
        ("cvat/for_images/export_task", 2, "images/img1.jpg", "unnamed", (1, 2, 6, 5)),
        ("voc/voc_dataset1", 1, "JPEGImages/2007_000001.jpg", "cat", (1, 2, 3, 4)),
        ("yolo/strict", 1, "obj_train_data/1.jpg", "label_2", (0, 2, 4, 4)),
        ("yolo/labels", 2, "images/val/1.jpg", "label_2", (0, 2, 4, 4)),
        ("yolo/annotations", 1, "Images/1.jpg", "label_2", (0, 2, 4, 4)),
    ],
)
def test_samples_from_other_tools_are_read(shared, sample, images, file, label, xyxy):
    folder = shared / "data/formats" / sample
    found = {each.file: each for each in join_labels(folder, image_sizes(folder), folder).images}
    assert len(found) == images
    assert found[file].shapes[0].label == label
    assert found[file].shapes[0].xyxy == pytest.approx(xyxy, abs=1e-3)


def test_label_studio_samples_give_one_annotation_a_task(shared):
    folder = shared / "data/formats/label-studio"
    counts = [
        [len(image.shapes) for image in read_annotations(folder / f"{name}.json")[0]]
        for name in ("data", "data_obb", "data_polygons")
    ]
    assert counts == [[2, 2], [23, 1, 1], [1]]


def test_a_label_studio_box_turns_about_its_corner_in_pixels(tmp_path):
    value = {"x": 50, "y": 50, "width": 10, "height": 5, "rotation": 90, "rectanglelabels": ["cow"]}
    result = {"type": "rectanglelabels", "original_width": 640, "original_height": 480}
    task = {"data": {"image": "/data/upload/3/0a1b2c3d-a%20b.jpg"}}
    task["annotations"] = [{"result": [result | {"value": value}]}]
    (shape,) = read(saved(tmp_path / "t.json", json.dumps([task])), "a b.jpg")["a b.jpg"].shapes
    assert shape.xyxy == pytest.approx((296, 240, 320, 304))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffSurvey 3\n\nFile;Species;XMin;YMin;XMax;YMax\nF1\\A.JPG;cow;64,0;48;128;96\n",
        "filename,width,height,class,xmin,ymin,xmax,ymax\na.jpg,1280,960,cow,128,96,256,192\n",
        "file,label,x_min,y_min,width,height\na,cow,64,48,64,48\n",
        "file,label,x1,y1,x2,y2\nD:/x/f1/a.jpg,cow,0.1,0.1,0.2,0.2\n",
    ],
)
def test_tables_as_people_save_them_give_the_same_box(text, tmp_path):
    (shape,) = read(saved(tmp_path / "b.csv", text), "f1/a.jpg")["f1/a.jpg"].shapes
    assert (shape.label, shape.xyxy) == ("cow", pytest.approx((64, 48, 128, 96)))


COCO = '{"images":[{"id":1,"file_name":"a.jpg"}],"categories":[{"id":1,"name":"a"}],"annotations":'


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "0 .5 .5 .1 .1\n0 .5 .5 .1\n\n0 x 1 1 1", r"a.txt, line 2: .*a.txt, line 4"),
        ("a.txt", "0 320 240 30 30", "line 1: .* not fractions"),
        ("a.txt", "0 nan .5 .1 .1", "line 1: .* not positions"),
        ("a.csv", "file,x,y\na.jpg,1,2\na.jpg,3,\n", "a.csv, line 3"),
        ("a.csv", "file,x,y,w,h\na.jpg,1,2,3,4\n", "corner or a centre"),
        ("a.json", COCO + '[{"image_id":2,"category_id":1}]}', "annotation 1: image 2"),
        ("a.json", COCO + '[{"image_id":1,"category_id":1}]}', "annotation 1: it lacks 'bbox'"),
        ("a.json", COCO, "cannot be parsed"),
        pytest.param("a.json", "[" * 100_000, "cannot be parsed", id="deep"),
        ("a.xml", "<annotation><object><name>a</name></object></annotation>", "object 1"),
        ("a.csv", "file;x;y\na.jpg;298;4.094\n", "line 2: coordinate '4.094' may be thousands"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><annotation/>', "cannot be parsed"),
        ("a.xml", '<annotations><image name="a"><box/></image></annotations>', "a, shape 1"),
    ],
)
def test_a_malformed_annotation_is_reported_by_file_and_row(name, text, message, tmp_path):
    with pytest.raises(FormatError, match=message):
        read_annotations(saved(tmp_path / name, text))


def test_yolo_names_come_from_yaml_and_an_empty_file_is_an_empty_image(tmp_path):
    saved(tmp_path / "data.yaml", "names:\n  0: cow\n  1: zebra\n")
    saved(tmp_path / "train/labels/a.txt", "1 .5 .5 .1 .1\r\n")
    saved(tmp_path / "train/labels/b.txt", "")
    found = read(tmp_path / "data.yaml", "train/images/a.jpg", "train/images/b.jpg", "c.jpg")
    assert [image.boxes.labels.tolist() for image in found.values()] == [["zebra"], []]


def test_files_of_one_name_in_two_flights_stay_apart():
    def match(names, root, *files):
        return list(match_images([Annotated(name, None, []) for name in names], Path(root), files))

    with pytest.raises(FormatError, match=r"both a/1\.jpg and b/1\.jpg"):
        match(["1.jpg"], "/survey", "a/1.jpg", "b/1.jpg")
    assert match(["a/1.jpg", "b/2.jpg"], "/survey/b", "1.jpg", "2.jpg") == ["2.jpg"]
    assert match(["a/1.jpg"], "/survey", "a/1.jpg", "b/1.jpg") == ["a/1.jpg"]


def test_boxes_drawn_on_a_sideways_image_are_refused():
    with pytest.raises(FormatError, match="upright"):
        resized(Annotated("a.jpg", (480, 640), []), SIZE)


def test_boxes_for_a_larger_copy_are_refused_and_a_stray_one_is_noted():
    inside, beyond = Shape("seal", (9, 9, 50, 50)), Shape("seal", (1000, 900, 1100, 990))
    with pytest.raises(FormatError, match=r"1 of 1 annotations lie outside.*a\.jpg is 400 by 300"):
        check_within([Annotated("a.jpg", (400, 300), [beyond])])
    (note,) = check_within([Annotated("a.jpg", (400, 300), [inside, inside, beyond])])
    assert note.startswith("Annotations that lie outside their images: 1,")
    assert check_within([Annotated("a.jpg", (400, 300), [Shape("seal", (390, -9, 450, 9))])]) == []
