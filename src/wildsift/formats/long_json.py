"""JSON whose lists are too long to hold in memory."""

import codecs
import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import ijson

from wildsift.errors import FormatError

MAX_KEY_PATH_CHARACTERS = 2000  # It grows with each level of nesting; real files need about 60.


def read_outline(
    path: Path, lists: Collection[str], fields: Collection[str]
) -> tuple[Any, list[str]]:
    """The document with its top-level `lists` left empty, and the texts at `fields` inside them.

    A field is written as ijson writes it, such as `images.item.file`.
    """
    inside = tuple(f"{name}.item" for name in lists)
    texts: list[str] = []

    def outer_events(events: Iterator[tuple[str, str, Any]]) -> Iterator[tuple[str, str, Any]]:
        for event in events:
            place = event[0]
            if len(place) > MAX_KEY_PATH_CHARACTERS:
                raise ValueError("it nests too deeply")
            if not place.startswith(inside):
                yield event
            elif place in fields and event[1] == "string":
                texts.append(event[2])

    with _parsing(path) as stream:
        (document,) = ijson.items(outer_events(ijson.parse(stream, use_float=True)), "")
    return document, texts


def read_items(path: Path, name: str) -> Iterator[Any]:
    """The items of one top-level list, of a file that `read_outline` has accepted."""
    with _parsing(path) as stream:
        yield from ijson.items(stream, f"{name}.item", use_float=True)


@contextmanager
def _parsing(path: Path) -> Iterator[Any]:
    """The file as UTF-8 with no byte-order mark."""
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))
        file.seek(0)
        try:
            # ijson would call the recoder's `readinto`, which gives the file's own bytes.
            recoded = SimpleNamespace(read=codecs.EncodedFile(file, "utf-8", encoding).read)
            yield file if encoding == "utf-8" else recoded
        except (ijson.JSONError, ValueError) as error:
            text = (
                error.args[0].decode("ascii", "replace")
                if isinstance(error.args[0], bytes)
                else str(error)
            )
            cause = text.partition("\n")[0].rstrip(".")[:100]
            raise FormatError(f"{path} cannot be parsed ({cause}); export it again.") from error
