import io
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import av
import numpy as np
import psutil
import pytest
from PIL import Image

from wildsift.media import videos
from wildsift.media.header import read_header
from wildsift.media.videos import describe_video, sample_video

KINDS = [
    *[("mp4", "libx264"), ("mov", "mjpeg"), ("avi", "mjpeg")],
    *[("avi", "mpeg4"), ("avi", "libx264"), ("asf", "wmv2")],
]
NOISE = np.random.default_rng(0).integers(0, 255, (24, 96, 3), np.uint8)


def write_clip(path, codec="libx264", ticks=range(60), rotation=0, tags=None, coding=None):
    """Ten ticks a second. The top of each frame is grey at four levels for each frame before it."""
    options = {"movflags": "faststart"} if path.suffix in (".mp4", ".mov") else {}
    with av.open(path, "w", options=options) as container:
        container.metadata.update(tags or {})
        stream = container.add_stream(codec, rate=10, width=96, height=48, gop_size=12, qmax=2)
        stream.codec_context.options = coding or {}
        stream.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if rotation:
            if not hasattr(av.VideoStream, "set_display_rotation"):
                pytest.skip("this PyAV cannot write a rotation")
            stream.set_display_rotation(rotation)
        container.start_encoding()
        for index, tick in enumerate(ticks):
            pixels = np.vstack([np.full_like(NOISE, 4 * index), np.roll(NOISE, 7 * index)])
            frame = av.VideoFrame.from_ndarray(pixels)
            frame.pts = tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def test_a_tag_in_another_encoding_costs_nothing(tmp_path):
    path = write_clip(tmp_path / "a.mkv", "mpeg4", tags={"model": "CamQra"})
    path.write_bytes(path.read_bytes().replace(b"CamQra", "Caméra".encode("latin-1")))
    assert describe_video(path).camera_model == "Cam\N{REPLACEMENT CHARACTER}ra"
    assert sample_video(path).problem is None


def shown_indexes(clip):
    return [round(frame.pixels[:8].mean() / 4) for frame in clip.frames]


def in_pieces(path, max_frames):
    pieces = [sample_video(path, max_frames=max_frames)]
    while pieces[-1].next_seconds is not None:
        start = pieces[-1].next_seconds
        pieces.append(sample_video(path, start_seconds=start, max_frames=max_frames))
    return pieces


def assert_pieces_equal_one_pass(path, max_frames):
    pieces, whole = in_pieces(path, max_frames), sample_video(path).frames
    frames = [frame for piece in pieces for frame in piece.frames]
    assert all(0 < len(piece.frames) <= max_frames and not piece.problem for piece in pieces)
    assert [frame.number for frame in frames] == [frame.number for frame in whole]
    assert all(np.array_equal(a.pixels, b.pixels) for a, b in zip(frames, whole, strict=True))


@pytest.fixture(scope="module", params=KINDS, ids="-".join)
def clip_path(request, tmp_path_factory):
    suffix, codec = request.param
    if request.param == ("avi", "libx264") and not hasattr(av.VideoCodecContext, "reorder_depth"):
        pytest.skip("this PyAV times such clips a frame late")
    return write_clip(tmp_path_factory.mktemp("clips") / f"é #1 %d.{suffix}", codec)


def test_two_frames_a_second_are_sampled(clip_path):
    clip = sample_video(clip_path)
    assert (clip.width_px, clip.height_px, clip.frame_rate, clip.problem) == (96, 48, 10, None)
    assert clip.duration_seconds == pytest.approx(6, abs=0.2)
    assert [frame.number for frame in clip.frames] == shown_indexes(clip) == list(range(0, 60, 5))
    assert [frame.offset_seconds for frame in clip.frames] == pytest.approx(np.arange(12) / 2)


@pytest.mark.parametrize("max_frames", [1, 5, 12])
def test_pieces_give_the_frames_of_one_pass(clip_path, max_frames):
    assert_pieces_equal_one_pass(clip_path, max_frames)


@pytest.mark.parametrize(
    ("name", "codec", "coding"),
    [
        ("open.mp4", "libx264", {"x264-params": "open-gop=1:keyint=7:scenecut=0:b-adapt=0"}),
        ("closed.mp4", "libx264", {"x264-params": "keyint=7:scenecut=0:b-adapt=0"}),
        ("plain.avi", "libx264", {"x264-params": "keyint=4:bframes=0"}),
        ("open.mov", "mpeg4", {"g": "7", "bf": "2"}),
        ("open.avi", "mpeg4", {"g": "7", "bf": "2"}),
        ("plain.asf", "wmv2", {"g": "4"}),
    ],
)
def test_skipping_to_key_frames_changes_no_pixel(tmp_path, name, codec, coding):
    path = write_clip(tmp_path / name, codec, coding=coding)
    every = {frame.number: frame.pixels for frame in sample_video(path, 10).frames}
    for step in (3, 5, 13, 20):
        clip = sample_video(path, 10 / step)
        assert shown_indexes(clip) == list(range(0, 60, step)) and clip.problem is None
        assert all(np.array_equal(frame.pixels, every[frame.number]) for frame in clip.frames)


def test_a_cut_off_clip_gives_its_start_and_a_problem(clip_path, tmp_path):
    cut = tmp_path / clip_path.name
    cut.write_bytes(clip_path.read_bytes()[: clip_path.stat().st_size * 2 // 3])
    clip = sample_video(cut)
    assert "ends before" in clip.problem and shown_indexes(clip)[:3] == [0, 5, 10]
    assert "ends before" in in_pieces(cut, 2)[-1].problem


def test_an_uneven_frame_rate_is_sampled_by_timestamp(tmp_path):
    path = write_clip(tmp_path / "a.mp4", ticks=[0, 1, 2, 3, 20, 21, 26, 70, 71, 72])
    clip = sample_video(path)
    assert [frame.offset_seconds for frame in clip.frames] == pytest.approx([0, 2, 2.6, 7])
    assert shown_indexes(clip) == [0, 4, 6, 7] and clip.problem is None


def test_a_clip_without_a_frame_rate_is_sampled(tmp_path):
    data = bytearray(write_clip(tmp_path / "a.avi", "mjpeg").read_bytes())
    main, stream = data.index(b"avih") + 8, data.index(b"strh") + 8
    data[main : main + 4], data[stream + 20 : stream + 28] = bytes(4), bytes(8)
    (tmp_path / "a.avi").write_bytes(data)
    indexes = shown_indexes(sample_video(tmp_path / "a.avi"))
    assert indexes[0] == 0 and indexes[-1] >= 45 and len(indexes) >= 4


def test_frames_are_reduced_and_upright(tmp_path):
    path = write_clip(tmp_path / "a.mp4", ticks=range(3), rotation=90)
    clip, header = sample_video(path, max_side_px=48), read_header(path)
    assert (clip.width_px, clip.height_px) == (header.width_px, header.height_px) == (48, 96)
    pixels = clip.frames[0].pixels
    assert pixels.shape == (48, 24, 3) and pixels[:, :8].mean() < 10 < pixels[:, -8:].mean()


def test_colours_survive_a_change_of_pixel_format(tmp_path):
    with av.open(tmp_path / "a.avi", "w") as container:
        stream = container.add_stream("mjpeg", rate=2, width=96, height=48, pix_fmt="yuvj422p")
        for tick, subsampling in enumerate(["4:2:2", "4:2:0", "4:4:4", "4:2:0"]):
            jpeg = io.BytesIO()
            Image.new("RGB", (96, 48), (230, 90, 20)).save(jpeg, "JPEG", subsampling=subsampling)
            packet = av.Packet(jpeg.getvalue())
            packet.stream, packet.pts, packet.dts = stream, tick, tick
            container.mux(packet)
    clip = sample_video(tmp_path / "a.avi")
    assert len(clip.frames) == 4 and clip.problem is None
    assert all(np.allclose(frame.pixels, (230, 90, 20), atol=4) for frame in clip.frames)


def test_a_file_without_frames_gives_a_problem_and_no_frames(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.avi").write_text("not a video")
    write_clip(tmp_path / "none.avi", "mjpeg", ticks=[])
    for path in tmp_path.iterdir():
        clip = sample_video(path)
        assert clip.frames == [] and clip.problem and "crash" not in clip.problem
        assert read_header(path).width_px is None


def test_a_playlist_does_not_open_the_file_that_it_names(tmp_path):
    write_clip(tmp_path / "other.avi", "mjpeg")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.avi\n")
    clip = sample_video(tmp_path / "list.mp4")
    assert clip.frames == [] and "readable video" in clip.problem


def test_a_file_that_is_gone_raises(tmp_path):
    with pytest.raises(FileNotFoundError):
        sample_video(tmp_path / "gone.mp4")


@pytest.mark.parametrize(
    ("text", "time"),
    [("2021-03-24T17:05:09Z", datetime(2021, 3, 24, 17, 5, 9)), ("1970-01-01T00:00:00Z", None)],
)
def test_the_creation_time_is_read_unless_it_is_zero(tmp_path, text, time):
    path = write_clip(tmp_path / "a.mp4", ticks=range(3), tags={"creation_time": text})
    assert read_header(path).camera_time == time


def test_threads_get_their_own_answers(tmp_path):
    paths = [write_clip(tmp_path / f"{n}.avi", "mjpeg", range(5 * n)) for n in (1, 2, 3)]
    with ThreadPoolExecutor(3) as pool:
        assert [len(clip.frames) for clip in pool.map(sample_video, paths * 4)] == [1, 2, 3] * 4


@pytest.mark.parametrize("fault", ["os._exit(139)", "time.sleep(60)"])
def test_a_crash_or_hang_costs_one_file_and_keeps_its_frames(tmp_path, monkeypatch, fault):
    child = f"""
import os, time
from wildsift.media import video_child, video_decoding
sample = video_decoding.sample
def faulty(progress, path, *arguments):
    for answer in sample(progress, path, *arguments):
        yield answer
        if path.stem == "bad":
            {fault}
video_decoding.sample = faulty
video_child.serve()
"""
    bad, good = (write_clip(tmp_path / name, "mjpeg") for name in ("bad.avi", "good.avi"))
    monkeypatch.setattr(videos, "_idle_children", [])
    with monkeypatch.context() as patch:
        patch.setattr(videos, "_CHILD_COMMAND", [sys.executable, "-c", child])
        patch.setattr(videos, "STALL_SECONDS", 1.0)
        clip = sample_video(bad)
    assert "crash or hang" in clip.problem and len(clip.frames) == 1
    assert len(sample_video(good).frames) == 12
    videos.stop_children()


def test_an_unguarded_script_works_and_its_decoder_dies_with_it(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import pathlib, sys\n"
        "from wildsift.media import header, videos\n"
        "assert not videos._idle_children\n"
        "clip = videos.sample_video(pathlib.Path(sys.argv[1]))\n"
        "print(len(clip.frames), 'av' in sys.modules, flush=True)\n"
        "input()\n"
    )
    command = [sys.executable, script, write_clip(tmp_path / "a.mp4")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline().split() == [b"12", b"False"]
        children = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
    _, alive = psutil.wait_procs(children, timeout=10)
    assert children and all(child.status() == psutil.STATUS_ZOMBIE for child in alive)


@pytest.mark.skipif(os.name == "nt", reason="counts POSIX file descriptors")
def test_no_file_handles_leak(tmp_path):
    path = write_clip(tmp_path / "a.avi", "mjpeg", range(5))
    sample_video(path)
    processes = [psutil.Process(), psutil.Process(videos._idle_children[-1].pid)]
    before = sum(process.num_fds() for process in processes)
    for _ in range(20):
        sample_video(path), read_header(path)
    assert sum(process.num_fds() for process in processes) <= before + 1


@pytest.mark.parametrize("name", ["PICT0021.ASF", "PICT0026.AVI", "09100029_Eland.MP4"])
def test_real_clips_are_sound_in_pieces(shared, name):
    assert_pieces_equal_one_pass(shared / "data/trap/videos" / name, 25)


def test_one_frame_is_the_one_that_was_sampled_at_its_time(clip_path):
    for frame in sample_video(clip_path).frames[::5]:
        (again,) = videos.sample_frame(clip_path, frame.offset_seconds, 640).frames
        assert again.offset_seconds == frame.offset_seconds
        assert np.array_equal(again.pixels, frame.pixels)
