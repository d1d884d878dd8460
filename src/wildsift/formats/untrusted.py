"""JSON, XML and zip files from outside, where a few bytes can ask for any amount of memory."""

import json
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml.ElementTree import DefusedXMLParser

from wildsift.errors import FormatError

MAX_XML_DEPTH = 100  # Annotations and tags need about 10.
MAX_PACKING = 200  # Real tables pack 5 to 50 times, and repeated bytes 1,000 times.
ALWAYS_UNPACKED_BYTES = 10_000_000


def parse_json(content: bytes) -> Any:
    """Raises `ValueError` for malformed JSON and deep nesting. Half a character becomes `?`."""
    try:
        document = json.loads(content)
        if re.search(rb"\\u[dD][89a-fA-F]", content):  # as Python writes a name that is not Unicode
            return json.loads(json.dumps(document, ensure_ascii=False).encode(errors="replace"))
    except RecursionError as error:
        raise ValueError("it nests too deeply") from error
    return document


def parse_xml(content: bytes) -> Element:
    """Raises `ParseError` or `ValueError` for malformed XML, entities and deep nesting."""
    parser = DefusedXMLParser(target=_ShallowTree())
    parser.feed(content)
    return parser.close()


class _ShallowTree(TreeBuilder):
    _depth = 0

    def start(self, tag: Any, attrs: Any, /) -> Any:
        self._depth += 1
        if self._depth > MAX_XML_DEPTH:
            raise ParseError(f"it nests deeper than {MAX_XML_DEPTH} levels")
        return super().start(tag, attrs)

    def end(self, tag: Any, /) -> Any:
        self._depth -= 1
        return super().end(tag)


def check_unpacked(path: Path, entries: Iterable[zipfile.ZipInfo], max_bytes: int) -> None:
    """Refuse the entries of the zip at `path` by their stated size, which unpacking enforces."""
    size_bytes = sum(entry.file_size for entry in entries)
    if size_bytes > max_bytes:
        raise FormatError(f"{path} unpacks to over {max_bytes // 10**6:,} MB; split it into parts.")
    if size_bytes > max(ALWAYS_UNPACKED_BYTES, MAX_PACKING * path.stat().st_size):
        raise FormatError(
            f"{path} unpacks to over {MAX_PACKING} times its size, which no real table does; "
            "export it again."
        )
