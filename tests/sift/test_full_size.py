from types import SimpleNamespace

import av
import numpy as np
import pytest

from wildsift.sift.reading import Reader, Reading


def test_a_videos_frame_at_full_size_is_the_one_that_was_sampled(tmp_path):
    with av.open(tmp_path / "a.mp4", "w") as video:
        stream = video.add_stream("mpeg4", rate=7, width=1280, height=720, bit_rate=10**7)
        for number in range(20):
            pixels = np.full((720, 1280, 3), 20 + 10 * number, np.uint8)
            video.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        video.mux(stream.encode())
    file = SimpleNamespace(
        path="a.mp4", is_video=True, content_hash="a", width_px=1280, height_px=720
    )
    reader = Reader(tmp_path, (64, 64))
    (frames,) = reader.video(file, Reading(), most=6)
    assert [frame.pixels.shape[1] for frame in frames] == [640] * 6
    for frame in frames:
        whole = reader.larger(file, frame)
        assert whole.shape == (720, 1280, 3)
        assert whole.mean() == pytest.approx(20 + 10 * frame.number, abs=4)
