import io
from dataclasses import astuple

import pytest
from PIL import ExifTags, Image

from wildsift.media.pose import Pose, read_pose


def jpeg(tags=None, xmp=b""):
    exif, stream = Image.Exif(), io.BytesIO()
    exif[ExifTags.IFD.Exif] = tags or {}
    Image.new("RGB", (60, 40)).save(stream, "JPEG", exif=exif, xmp=xmp)
    return stream.getvalue()


def test_a_dji_frame_gives_position_height_angles_and_lens(shared):
    pose = read_pose((shared / "data/aerial/gps/DJI_0019.JPG").read_bytes())
    assert astuple(pose) == pytest.approx((46.842691, -91.994427, 40.1, 42.8, -89.9, 0, 20))


def test_the_lens_of_a_resized_frame_follows_from_its_sensor():
    names = ExifTags.Base
    tags = {
        names.FocalLength: 50.0,
        names.FocalPlaneXResolution: 6350.0,
        names.ExifImageWidth: 6000,
    }
    assert read_pose(jpeg(tags)).focal_35mm == pytest.approx(75)


def test_unset_angles_and_bad_content_are_unknown():
    zeros = " ".join(f'drone-dji:Gimbal{axis}Degree="+0.00"' for axis in ("Yaw", "Pitch", "Roll"))
    assert read_pose(jpeg(xmp=zeros.encode())) == read_pose(b"text") == Pose()
