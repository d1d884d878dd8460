"""Flying heights that a person gives, for frames whose photo and flight log have none."""

from collections.abc import Mapping
from dataclasses import replace
from sqlite3 import Row

from wildsift.catalog import settings, surveys
from wildsift.catalog.database import Catalog
from wildsift.errors import WildsiftError
from wildsift.media.pose import Pose

HEIGHTS_M = (1.0, 10_000.0)


def given(catalog: Catalog) -> dict[str, float]:
    """By picture."""
    stored = settings.SURVEY_HEIGHTS.get(catalog)
    return {picture: height_m for height_m, pictures in stored for picture in pictures}


def pose_of(photo: Row, heights_m: Mapping[str, float]) -> Pose:
    pose = surveys.pose(photo)
    if _has_height(pose) or photo["content_hash"] not in heights_m:
        return pose
    return replace(pose, height_m=heights_m[photo["content_hash"]])


def give(catalog: Catalog, height_m: float) -> None:
    """To the frames that have no height yet. If all have one, correct the one last given.

    So a flight that is added later does not silently take the height of an earlier one.
    """
    least, most = HEIGHTS_M
    if not least <= height_m <= most:
        raise WildsiftError(f"Give a flying height from {least:g} to {most:,.0f} metres.")
    stored = settings.SURVEY_HEIGHTS.get(catalog)
    pictures = sorted(_without_height(catalog) - given(catalog).keys())
    if not pictures and not stored:
        raise WildsiftError("Each frame has its own height, or no position; give a flight log.")
    pictures = pictures or stored.pop()[1]
    with catalog:
        settings.SURVEY_HEIGHTS.set(catalog, [*stored, (height_m, pictures)])


def notes(catalog: Catalog) -> list[str]:
    stored = settings.SURVEY_HEIGHTS.get(catalog)
    needing = _without_height(catalog) if stored else set()
    return [
        f"Frames taken to be {height_m:g} m above the ground, as you said: {count:,}."
        for height_m, pictures in stored
        if (count := len(needing.intersection(pictures)))
    ]


def _has_height(pose: Pose) -> bool:
    return (pose.height_m or 0) > 0


def _without_height(catalog: Catalog) -> set[str]:
    """Of the searched photos that have a position, without which a height is of no use."""
    photos = (row for row in surveys.photos(catalog) if row["recorded"] and not row["outline_px"])
    poses = {row["content_hash"]: surveys.pose(row) for row in photos if row["content_hash"]}
    return {
        picture
        for picture, pose in poses.items()
        if pose.latitude is not None and not _has_height(pose)
    }
