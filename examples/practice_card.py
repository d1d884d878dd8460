"""Make a small synthetic camera card to practise on.

    python examples/practice_card.py practice-card
    wildsift run practice-card --find cat

The scenes and animals are composed from CC0 pictures that scikit-image ships. The true labels
are written beside the folder, as practice-card.csv.
"""

import argparse
import csv
import shutil
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageDraw, ImageFont
from skimage import data

Picture = NDArray[np.float32]

WIDTH_PX, HEIGHT_PX, BANNER_PX = 800, 600, 28
FIRST_DAY = datetime(2025, 5, 1)
DAYS = 49
CAMERAS = {"meadow/cam-01": "SYN0001", "old-wall/cam-02": "SYN0002"}
# What each camera's events hold, in turn.
VISITS = ["empty", "cat", "empty", "empty", "horse", "empty", "empty", "empty"]
NOTE = """SYNTHETIC practice card for wildsift. No camera took these pictures.
They are composed from CC0 pictures that scikit-image ships: a cat by Stefan van der Walt,
a horse by Andreas Preuss, and grass, gravel and brick textures.
"""
# The outline of the cat's head and chest in scikit-image's picture, as x, y.
CAT_OUTLINE = [
    *[(40, 0), (105, 0), (200, 0), (310, 0), (395, 0), (362, 62), (366, 130), (348, 190)],
    *[(330, 245), (310, 300), (20, 300), (12, 200), (32, 110)],
]


@dataclass(frozen=True)
class Animal:
    """A cut-out with opacity as its fourth channel, and the row on which it stands."""

    rgba: Picture
    foot_px: int


def make_card(
    folder: Path, events_per_camera: int = 24, seed: int = 0, video: bool = True
) -> dict[str, str]:
    """Write the card and its label sheet, and return the label of each photo and video.

    Each of two cameras takes bursts of three. There are also a truncated photo, a second copy of
    a photo, some system litter and, with `video`, a short clip.
    """
    rng = np.random.default_rng(seed)
    labels = {}
    for walled, (camera, serial) in enumerate(CAMERAS.items()):
        scene = _scene(rng, walled=bool(walled))
        for event in range(events_per_camera):
            label = VISITS[event % len(VISITS)]
            night = event % 3 == 2
            hour = rng.uniform(22, 28) if night else rng.uniform(7, 19)
            day = event * DAYS // events_per_camera
            start = FIRST_DAY + timedelta(days=day, seconds=int(hour * 3600))
            # Cameras start a new folder now and then.
            roll = f"{camera}/DCIM/{100 + 2 * event // events_per_camera}MEDIA"
            for shot, pixels in enumerate(_burst(rng, scene, label, night, frames=3)):
                file = f"{roll}/IMG_{3 * event + shot + 1:04}.JPG"
                time = start + timedelta(seconds=shot)
                _save_photo(folder / file, _with_banner(pixels, camera, time), time, serial)
                labels[file] = label

    if video:
        file, time = f"{roll}/VID_0001.MP4", FIRST_DAY + timedelta(days=DAYS + 1, hours=9)
        frames = _burst(rng, scene, "cat", night=False, frames=8)
        _save_video(folder / file, [_with_banner(pixels, camera, time) for pixels in frames], time)
        labels[file] = "cat"

    last_photo = f"{roll}/IMG_{3 * events_per_camera:04}.JPG"
    copy = f"{roll}/copy of IMG_{3 * events_per_camera:04}.JPG"
    shutil.copyfile(folder / last_photo, folder / copy)
    labels[copy] = labels[last_photo]

    file, time = f"{roll}/IMG_9999.JPG", FIRST_DAY + timedelta(days=DAYS + 2, hours=11)
    (pixels,) = _burst(rng, scene, "empty", night=False, frames=1)
    _save_photo(folder / file, _with_banner(pixels, camera, time), time, serial)
    whole = (folder / file).read_bytes()
    (folder / file).write_bytes(whole[: len(whole) // 2])
    labels[file] = "empty"

    (folder / roll / "._IMG_9999.JPG").write_bytes(b"\0\5\26\7")
    (folder / roll / "Thumbs.db").write_bytes(bytes(64))
    (folder / "SYNTHETIC.txt").write_text(NOTE, encoding="utf-8")
    sheet = folder.absolute().with_name(f"{folder.absolute().name}.csv")
    with sheet.open("w", newline="", encoding="utf-8") as out:
        csv.writer(out).writerows([("file", "label"), *sorted(labels.items())])
    return labels


def _blotches(rng: np.random.Generator, columns: int, rows: int) -> Picture:
    """Smooth random values around zero, over the whole frame."""
    coarse = rng.standard_normal((rows, columns), np.float32)
    return cv2.resize(coarse, (WIDTH_PX, HEIGHT_PX), interpolation=cv2.INTER_CUBIC)


def _texture(grey: NDArray[np.uint8], x: NDArray, y: NDArray, rgb: tuple[int, ...]) -> Picture:
    maps = x.astype(np.float32), y.astype(np.float32)
    levels = cv2.remap(grey, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return (levels[..., None] / grey.mean() * rgb).astype(np.float32)


def _over(below: Picture, above: Picture, opacity: NDArray) -> Picture:
    return (below + (above - below) * opacity.clip(0, 1)[..., None]).astype(np.float32)


def _scene(rng: np.random.Generator, walled: bool) -> Picture:
    """Grass and a gravel track in perspective, before a wall or the edge of a wood."""
    y, x = np.mgrid[:HEIGHT_PX, :WIDTH_PX].astype(np.float32)
    distance = 700 / (y + 60)
    across, along = (x - WIDTH_PX / 2) * distance, distance * 900
    grass = _texture(data.grass(), across * 1.3, along * 1.3, (104, 126, 62))
    grass[..., 0] *= 1 + 0.1 * _blotches(rng, 8, 12)
    gravel = _texture(data.gravel(), across * 1.8, along * 1.8, (158, 146, 124))
    off_track = np.abs(along - 1450 - (0.1 if walled else -0.45) * across)
    ground = _over(grass, gravel, (210 - off_track + 25 * _blotches(rng, 40, 50)) / 60)
    if walled:
        behind = _texture(data.brick(), y * 1.7, x * 0.9, (146, 98, 78))
    else:
        behind = _texture(data.gravel(), x * 2.6, y * 2.6, (50, 76, 42))
        behind *= 1 + 0.25 * _blotches(rng, 24, 18)[..., None]
        bark = _texture(data.grass(), x * 2, y * 0.25, (72, 58, 46))
        for trunk_x in np.arange(50, WIDTH_PX, 135) + rng.uniform(-40, 40, 6):
            across_trunk = (x - trunk_x - rng.normal(0, 0.05) * y) / rng.uniform(8, 19)
            lit = bark * (1 - 0.35 * across_trunk[..., None])
            behind = _over(behind, lit, (1 - np.abs(across_trunk)) * 8)
    scene = _over(behind, ground, (y - 215 + 3 * _blotches(rng, 120, 20)) / 10)
    return scene * (1 + 0.07 * _blotches(rng, 7, 7)[..., None])


def _animal(rng: np.random.Generator, label: str) -> Animal:
    if label == "cat":  # Its face comes close to the lens, as cats' faces do.
        rgb = data.chelsea().astype(np.float32)
        outline = cv2.fillPoly(np.zeros(rgb.shape[:2], np.float32), [np.array(CAT_OUTLINE)], 1)
        # The picture crops the ears and crown, so they are continued from its mirror image.
        rgb, outline = np.vstack([rgb[80:0:-1], rgb]), np.pad(outline, ((80, 0), (0, 0)))
        crown = [(40, 80), (34, 6), (125, 62), (210, 52), (295, 62), (408, 8), (395, 80)]
        cv2.fillPoly(outline, [np.array(crown)], 1)
        rgba = np.dstack([rgb * 1.08, cv2.GaussianBlur(outline, (0, 0), 3)])
        scale, foot_px = rng.uniform(0.85, 1.1), HEIGHT_PX - BANNER_PX
    else:
        outline = (~data.horse()).astype(np.float32)
        body = cv2.GaussianBlur(outline, (0, 0), 14)
        light = 0.4 + 0.6 * body + 22 * np.gradient(body, axis=0)
        coat = light * (0.85 + data.grass()[: body.shape[0], : body.shape[1]] / 800)
        rgba = np.dstack([coat[..., None] * (142, 78, 42), cv2.GaussianBlur(outline, (0, 0), 1)])
        scale, foot_px = rng.uniform(0.75, 1.0), int(rng.uniform(400, 470))
    return Animal(cv2.resize(rgba.astype(np.float32), None, fx=scale, fy=scale), foot_px)


def _burst(
    rng: np.random.Generator, scene: Picture, label: str, night: bool, frames: int
) -> list[NDArray[np.uint8]]:
    animal = None if label == "empty" else _animal(rng, label)
    exposure = float(rng.uniform(0.9, 1.1))
    start_px = rng.uniform(20, 120)
    y, x = np.ogrid[:HEIGHT_PX, :WIDTH_PX]
    flash = (0.2 + np.exp(-(((x - 400) / 380) ** 2) - ((y - 450) / 260) ** 2)).astype(np.float32)
    burst = []
    for left_px in np.linspace(start_px, start_px + 170, frames).astype(int):
        picture = scene * exposure
        if animal:
            height, width = animal.rgba.shape[:2]
            spot = np.s_[animal.foot_px - height : animal.foot_px, left_px : left_px + width]
            picture[spot] = _over(picture[spot], animal.rgba[..., :3], animal.rgba[..., 3])
        if night:
            grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) * flash
            picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
        noise = rng.standard_normal((HEIGHT_PX, WIDTH_PX), np.float32) * (4 if night else 2)
        picture += cv2.cvtColor(noise, cv2.COLOR_GRAY2RGB)
        burst.append(picture.clip(0, 255).astype(np.uint8))
    return burst


def _with_banner(pixels: NDArray[np.uint8], camera: str, time: datetime) -> Image.Image:
    image = Image.fromarray(pixels)
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, HEIGHT_PX - BANNER_PX, WIDTH_PX, HEIGHT_PX), fill="black")
    font, middle = ImageFont.load_default(18), HEIGHT_PX - BANNER_PX / 2
    draw.text((10, middle), camera.upper(), "white", font, anchor="lm")
    draw.text((WIDTH_PX / 2, middle), "SYNTHETIC", "yellow", font, anchor="mm")
    draw.text((WIDTH_PX - 10, middle), f"{time:%Y-%m-%d  %H:%M:%S}", "white", font, anchor="rm")
    return image


def _save_photo(path: Path, image: Image.Image, time: datetime, serial: str) -> None:
    exif = Image.Exif()
    exif[ExifTags.Base.Model] = "SYNTHETIC"
    exif[ExifTags.IFD.Exif] = {
        ExifTags.Base.DateTimeOriginal: f"{time:%Y:%m:%d %H:%M:%S}",
        ExifTags.Base.BodySerialNumber: serial,
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, quality=85, exif=exif)


def _save_video(path: Path, images: list[Image.Image], time: datetime) -> None:
    with path.open("wb") as file, av.open(file, "w", format="mp4") as container:
        container.metadata["creation_time"] = f"{time.isoformat()}Z"
        stream = container.add_stream("libx264", rate=4, options={"preset": "veryfast"})
        stream.codec_context.width, stream.codec_context.height = WIDTH_PX, HEIGHT_PX
        for image in images:
            container.mux(stream.encode(av.VideoFrame.from_image(image)))
        container.mux(stream.encode())


def main() -> None:
    parser = argparse.ArgumentParser(description="Make a small synthetic camera card.")
    parser.add_argument("folder", type=Path, help="a new folder, or an earlier practice card")
    folder = parser.parse_args().folder
    is_free = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
    if not is_free and not (folder / "SYNTHETIC.txt").exists():
        parser.error(f"{folder} already holds other files; name a new folder.")
    print(f"Wrote {len(make_card(folder))} synthetic photos and videos to {folder}")


if __name__ == "__main__":
    main()
