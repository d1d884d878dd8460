"""Describe the patches of a coat by where its stripes and spots lie, and which way they run."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from wildsift.models.vectors import unit_rows
from wildsift.records import Flags, Floats, Pixels

COAT_WH = (420, 280)


@dataclass(frozen=True)
class Patching:
    """Chosen on half of the nyala. Lengths are in pixels of a coat's picture."""

    marking_px: tuple[float, float] = (1.2, 3.5)  # finer is noise, and coarser is shading
    surround_px: float = 12.0  # contrast is judged against this much around, so shade is no matter
    pooling_px: float = 3.0
    samples: int = 8  # along each side of a patch
    sample_step_px: int = 6
    stored_step_px: int = 7
    asked_step_px: int = 14
    width: int = 56  # the numbers that are kept of each patch
    whitening: float = 0.25  # full whitening, at 0.5, raises noise as much as markings


POSES = np.array(
    [
        [[1, 0], [0, 1]],
        [[0.8, 0], [0, 1]],
        [[1.25, 0], [0, 1]],
        [[1, 0], [0.25, 1]],
        [[1, 0], [-0.25, 1]],
    ]
)
"""As it is, foreshortened, stretched and leaning either way: a flank bends as an animal walks."""

_PADDING_PX = 48


class Patches(NamedTuple):
    """`vectors` are of length 1, as (poses, patches, width). `xy_px` are the patches' middles."""

    xy_px: NDArray[np.int16]
    vectors: Floats


def blurred(plane: Floats, sigma_px: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(plane, (0, 0), sigma_px), np.float32)


def markings(grey: Pixels) -> Floats:
    """The detail of the size of stripes and spots, as a ratio to the light that falls there."""
    levels = np.log(grey.astype(np.float32) + 10)
    fine, coarse = Patching.marking_px
    return blurred(levels, fine) - blurred(levels, coarse)


def edges(grey: Pixels, is_coat: Flags) -> Floats:
    """Three planes for the strength and direction of the markings' edges, zero off the coat."""
    weight = is_coat.astype(np.float32)
    levels = np.log(grey.astype(np.float32) + 10) * weight
    # Dividing by the blurred mask keeps every pixel that is not coat out of the result.
    fine, coarse = (
        blurred(levels, sigma) / (blurred(weight, sigma) + 1e-6) for sigma in Patching.marking_px
    )
    detail = (fine - coarse) * weight
    detail /= np.sqrt(_surround(detail * detail)) + 0.005
    across, down = cv2.Sobel(detail, cv2.CV_32F, 1, 0), cv2.Sobel(detail, cv2.CV_32F, 0, 1)
    strength = np.sqrt(across**2 + down**2) + 1e-6
    planes = np.dstack([strength, (across**2 - down**2) / strength, 2 * across * down / strength])
    planes = blurred(planes, Patching.pooling_px)
    return planes - _surround(planes)


def _surround(planes: Floats) -> Floats:
    """A wide blur, made at a quarter of the size for speed."""
    small = cv2.resize(planes, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    wide = blurred(np.asarray(small, np.float32), Patching.surround_px / 4)
    return np.asarray(cv2.resize(wide, planes.shape[1::-1]), np.float32)


def sampled(planes: Floats, where: Flags, step_px: int, poses: int = 1) -> Patches:
    """The patches on a grid whose middles lie `where`, in full and in the first `poses`."""
    grid = where[step_px // 2 :: step_px, step_px // 2 :: step_px]
    xy_px = np.argwhere(grid)[:, ::-1] * step_px + step_px // 2
    line = np.arange(Patching.samples) - (Patching.samples - 1) / 2
    steps = np.stack(np.meshgrid(line, line), axis=-1).reshape(-1, 2)
    weights = np.exp(-0.5 * (steps**2).sum(axis=1) / (0.4 * Patching.samples) ** 2)
    offsets = np.round(Patching.sample_step_px * steps @ POSES[:poses]).astype(int)
    padded = np.pad(planes, [(_PADDING_PX, _PADDING_PX)] * 2 + [(0, 0)])
    strides = np.array([1, padded.shape[1]])
    places = ((xy_px + _PADDING_PX) @ strides)[None, :, None] + (offsets @ strides)[:, None]
    values = padded.reshape(-1, 3).take(places, axis=0) * weights.astype(np.float32)[:, None]
    vectors = unit_rows(values.reshape(poses, len(xy_px), 3 * len(steps)))
    return Patches(xy_px.astype(np.int16), vectors)


def fit_basis(examples: Iterable[Patches]) -> Floats:
    """The directions in which a study's patches differ most, to shorten them with."""
    vectors = np.concatenate([each.vectors[0] for each in examples])
    variances, directions = np.linalg.eigh(vectors.T @ vectors)
    kept = np.s_[-Patching.width :]
    scales = np.maximum(variances[kept], 1e-3) ** Patching.whitening
    return (directions[:, kept] / scales).astype(np.float32)


def shortened(patches: Patches, basis: Floats) -> Patches:
    return Patches(patches.xy_px, unit_rows(patches.vectors @ basis))
