"""Short videos of a still scene, with a dark animal in the frames that are asked for."""

import av
import numpy as np

SCENE = (
    np.random.default_rng(0).integers(110, 150, (12, 16, 3), np.uint8).repeat(12, 0).repeat(12, 1)
)


def frame_with_animal(left=60, side=9):
    """At 9 px, it covers 0.3% of the frame."""
    pixels = SCENE.copy()
    pixels[60 : 60 + side, left : left + side] = 20
    return pixels


def shows_animal(pixels):
    return bool(pixels.min() < 60)


def write_frames(path, frames, rate=30, codec="mpeg4", sound=False, kind=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w", format=kind) as container:
        stream = container.add_stream(codec, rate=rate, width=192, height=144, qmax=2)
        stream.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if sound:
            track = container.add_stream("pcm_s16le", rate=8000, layout="mono")
            silence = np.zeros((1, 8000 * len(frames) // rate), np.int16)
            samples = av.AudioFrame.from_ndarray(silence, format="s16", layout="mono")
            samples.sample_rate = 8000
            container.mux(track.encode(samples))
        for pixels in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(stream.encode())
    return path


def write_passing(path, present=(), count=40, **options):
    frames = [frame_with_animal() if number in present else SCENE for number in range(count)]
    return write_frames(path, frames, **options)
