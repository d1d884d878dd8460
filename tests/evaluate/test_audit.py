import cv2
import numpy as np

from tests.survey.herds import boxes
from wildsift.evaluate import audit

PAIR = [[100, 100, 140, 130], [130, 120, 170, 150]]


def test_degenerate_boxes_are_told_from_points_and_edge_boxes():
    rows = [[9, 9, 3, 30], [700, 0, 730, 30], [5, 5, 6, 40], [5, 5, 5, 5], [-9, 0, 20, 30]]
    assert list(audit.degenerate(boxes(rows), (640, 640))) == [0, 1, 2, 3]
    assert list(audit.degenerate(boxes(rows), (640, 640), ["seal"])) == [0, 1, 2]


def test_a_box_drawn_three_times_loses_two_and_its_neighbour_stays():
    labels = boxes([*PAIR, [101, 99, 141, 131], [100, 101, 139, 130]])
    assert [fault.rows for fault in audit.duplicates(labels, 35)] == [(0, 2), (0, 3)]


def test_close_neighbours_are_not_duplicates_if_the_detector_sees_both():
    huddle = boxes([[0, 0, 40, 30], [10, 0, 50, 30]])
    assert len(audit.duplicates(huddle, 35, huddle[:1])) == 1
    assert audit.duplicates(huddle, 35, huddle) == []


def test_a_point_clicked_twice_is_a_duplicate():
    points = boxes([[9, 9, 9, 9], [11, 10, 11, 10], [30, 9, 30, 9]])
    assert [fault.rows for fault in audit.duplicates(points, 48)] == [(0, 1)]


def test_the_detector_settles_duplicates_that_disagree_on_class():
    labels = boxes([PAIR[0]] * 2, ["cow", "buffalo"])
    (fault,) = audit.duplicates(labels, 35, boxes(PAIR[0], "buffalo"))
    assert labels.labels[fault.rows[-1]] == "cow"
    assert "both cow and buffalo" in fault.detail


def test_one_box_around_two_animals_is_a_crowd_and_not_two_missing_labels():
    found, crowd = boxes(PAIR, scores=0.8), boxes([100, 100, 170, 150])
    (fault,) = audit.crowds(crowd, found, 0.3)
    assert fault.proposed.xyxy_px.tolist() == PAIR
    assert audit.missing(crowd, found, 0.3, None) == []
    assert audit.crowds(boxes(PAIR), found, 0.3) == []


def test_only_a_confident_unlabelled_detection_is_a_missing_label():
    found = boxes([*PAIR, [300, 300, 340, 330]], scores=[0.9, 0.8, 0.1])
    (fault,) = audit.missing(boxes(PAIR[0]), found, 0.3, None)
    assert fault.proposed.xyxy_px.tolist() == [PAIR[1]]


def test_an_unlabelled_mother_does_not_take_the_label_of_her_pup():
    mother, pup = [0, 0, 60, 40], [20, 15, 65, 50]
    (fault,) = audit.missing(boxes(pup), boxes([mother, pup], scores=[0.9, 0.5]), 0.3, None)
    assert fault.proposed.xyxy_px.tolist() == [mother]


def test_a_weak_detection_counts_only_in_an_unlabelled_image_among_labelled_ones():
    weak = boxes([[300, 300, 340, 330], [400, 400, 440, 430]], scores=[0.3, 0.28])
    (fault,) = audit.missing(boxes([]), weak, 0.3, None, empty_share=0.02)
    assert fault.proposed.xyxy_px.tolist() == [[300, 300, 340, 330]]
    assert audit.missing(boxes([]), weak, 0.5, None, empty_share=0.02) == []
    assert audit.missing(boxes([]), weak, 0.3, None, empty_share=0.9) == []
    assert audit.missing(boxes(PAIR), weak, 0.3, None, empty_share=0.02) == []


def test_a_pup_mostly_inside_its_mothers_box_is_still_missed():
    mother, pup = [0, 0, 60, 60], [35, 10, 65, 40]
    (fault,) = audit.missing(boxes(mother), boxes([mother, pup], scores=0.8), 0.3, None)
    assert fault.proposed.xyxy_px.tolist() == [pup]


def test_defocus_and_motion_are_blur_but_darkness_and_a_black_border_are_not():
    noise = np.random.default_rng(0).integers(0, 255, (320, 320), np.uint8)
    sharp = cv2.GaussianBlur(noise, None, 0.8)
    bordered = np.pad(sharp[:, :70], [(0, 0), (0, 250)])
    images = [sharp, sharp, sharp // 4, bordered, cv2.GaussianBlur(sharp, None, 3)]
    images.append(cv2.blur(cv2.GaussianBlur(sharp, None, 0.8), (15, 1)))
    assert list(audit.blurry(np.float32([audit.sharpness(each) for each in images]))) == [4, 5]


def test_confused_and_rare_classes_merge_only_within_their_group():
    classes = ["buffalo", "cow", "hippo", "sack", "warthog", "zebra"]
    groups = ["wild", "stock", "wild", "human", "wild", "wild"]
    table = np.diag([200, 90, 30, 3, 4, 100, 0])
    table[2, 0], table[1, 0], table[4, 5] = 20, 40, 1
    merges = audit.suggest_merges(classes, groups, table)
    assert {m.name: m.into for m in merges} == {
        "hippo": "buffalo",
        "warthog": "zebra",
        "sack": None,
    }
