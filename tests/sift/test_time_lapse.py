"""No animal passes unseen between the sampled frames of a video that is called empty."""

import numpy as np
import pytest

from tests.clips import frame_with_animal, shows_animal, write_frames, write_passing
from wildsift.catalog.files import File
from wildsift.media.videos import sample_video
from wildsift.media.watching import Watch
from wildsift.records import Prediction, Verdict
from wildsift.sift.deployment import Pass
from wildsift.sift.judge import Judge
from wildsift.sift.reading import Reader


class DarkJudge(Judge):
    targets = None

    def __init__(self, otherwise=Verdict.EMPTY, decides_later=False):
        self.otherwise, self.decides_later = otherwise, decides_later

    def __call__(self, burst):
        return [
            Prediction(Verdict.OCCUPIED if shows_animal(look.pixels) else self.otherwise)
            for look in burst
        ]


def blind_engine(squares):
    return np.zeros((len(squares), 1000), np.float32), np.zeros((len(squares), 4, 8, 8), np.float32)


def judged(path, judge=None, frames_per_second=2.0):
    """The numbers of the occupied frames, and the outcome."""
    work = Pass(
        Reader(path.parent, (64, 64), frames_per_second), blind_engine, judge or DarkJudge()
    )
    file = File(1, path.name, True, None, None, "cam", "event", 0, None, None, 192, 144)
    (outcome,) = work.judge_burst(work.learn([]), [file], {})
    assert outcome.problem is None
    return [n for n, _, each in outcome.predictions if each.verdict is Verdict.OCCUPIED], outcome


@pytest.mark.parametrize("present", [1, 14, 39])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", {"rate": 10, "codec": "libx264"}),
        ("a.mp4", {"rate": 30, "codec": "libx264"}),
        ("a.avi", {"rate": 30, "codec": "mjpeg", "sound": True}),
    ],
)
def test_an_animal_in_one_frame_is_found(tmp_path, name, options, present):
    assert judged(write_passing(tmp_path / name, [present], **options))[0] == [present]


def test_a_silent_video_that_is_unsure_is_watched_too(tmp_path):
    assert judged(write_passing(tmp_path / "a.mp4", [7]), DarkJudge(Verdict.UNSURE))[0] == [7]


@pytest.mark.parametrize(
    ("name", "options", "judge"),
    [
        ("a.mp4", {"rate": 10}, DarkJudge()),
        ("a.TLS", {"kind": "avi", "sound": True}, DarkJudge()),
        ("a.mp4", {}, DarkJudge(decides_later=True)),
    ],
)
def test_a_possible_time_lapse_shows_every_visit(tmp_path, name, options, judge):
    assert judged(write_passing(tmp_path / name, [0, 7, 22], **options), judge)[0] == [0, 7, 22]


def test_an_ordinary_video_with_an_animal_is_only_sampled(tmp_path):
    numbers, outcome = judged(write_passing(tmp_path / "a.mp4", range(40)))
    assert numbers == [0, 15, 30] and not outcome.is_watched


def test_a_still_scene_costs_no_more_frames(tmp_path):
    _, outcome = judged(write_passing(tmp_path / "a.avi", sound=True))
    assert outcome.is_watched and [each[0] for each in outcome.predictions] == [0, 15, 30]


def test_steady_movement_adds_few_frames(tmp_path):
    frames = [frame_with_animal(left=number, side=30) for number in range(45)]
    clip = sample_video(write_frames(tmp_path / "a.avi", frames, codec="mjpeg"), watch=Watch.ALL)
    assert {0, 1, 15, 16, 30, 31} <= {frame.number for frame in clip.frames}
    assert len(clip.frames) < 10


def test_a_long_time_lapse_loses_no_visit_between_its_pieces(tmp_path):
    present = list(range(2, 150, 3))
    assert judged(write_passing(tmp_path / "a.mp4", present, 150, rate=10))[0] == present
