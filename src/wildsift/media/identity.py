"""The hashes that tell a picture from another, and from an edit of its own metadata.

Catalogs store them, so what they cover must never change.
"""

import hashlib
import io
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import xxhash

from wildsift.media.coded import Span, find_coded
from wildsift.media.scan import is_video

# Enough to reach past the strip of text that many cameras print along the top.
_IMAGE_HEAD_BYTES = 16 * 1024
_PIECE_BYTES = 2**18
_MAX_WHOLE_BYTES = 100_000_000


class Hashes(NamedTuple):
    """Of a whole file, and of its coded image data alone: XXH3-128, in hexadecimal."""

    byte_hash: str
    image_hash: str


def hashes_of(data: bytes) -> Hashes:
    coded = find_coded(io.BytesIO(data), len(data))
    image = xxhash.xxh3_128(coded.shape.encode())
    for start, end in coded.spans:
        image.update(memoryview(data)[start:end])
    return Hashes(xxhash.xxh3_128_hexdigest(data), image.hexdigest())


def read_hashes(path: Path) -> Hashes:
    """`hashes_of` a file. A video or an orthomosaic of any size takes little memory."""
    if not is_video(path.name):
        is_small = path.stat().st_size <= _MAX_WHOLE_BYTES
        return hashes_of(path.read_bytes()) if is_small else _hashes_of_large_still(path)
    with path.open("rb") as file:
        coded = find_coded(file, path.stat().st_size)
        whole, image = xxhash.xxh3_128(), xxhash.xxh3_128(coded.shape.encode())
        done = 0
        for span in sorted(coded.spans):
            for piece in _pieces(file, Span(done, span.start)):
                whole.update(piece)
            for piece in _pieces(file, Span(max(done, span.start), span.end)):
                whole.update(piece)
                image.update(piece)
            done = max(done, span.end)
        for piece in _pieces(file, Span(done, file.seek(0, io.SEEK_END))):
            whole.update(piece)
    return Hashes(whole.hexdigest(), image.hexdigest())


def _hashes_of_large_still(path: Path) -> Hashes:
    """In two passes, since a TIFF's tiles need not lie in the order that they are hashed in."""
    with path.open("rb") as file:
        whole = hashlib.file_digest(file, xxhash.xxh3_128)
        coded = find_coded(file, path.stat().st_size)
        image = xxhash.xxh3_128(coded.shape.encode())
        for span in coded.spans:
            for piece in _pieces(file, span):
                image.update(piece)
    return Hashes(whole.hexdigest(), image.hexdigest())


def image_head_hash(file: BinaryIO, size_bytes: int) -> str:
    """Of the start of the coded data: files that differ in it hold different pictures."""
    coded = find_coded(file, size_bytes, _IMAGE_HEAD_BYTES)
    head = xxhash.xxh3_64(coded.shape.encode())
    left = _IMAGE_HEAD_BYTES
    for start, end in coded.spans:
        count = min(end - start, left)
        file.seek(start)
        head.update(file.read(count))
        left -= count
        if not left:
            break
    return head.hexdigest()


def _pieces(file: BinaryIO, span: Span) -> Iterator[bytes]:
    file.seek(span.start)
    for start in range(span.start, span.end, _PIECE_BYTES):
        yield file.read(min(_PIECE_BYTES, span.end - start))
