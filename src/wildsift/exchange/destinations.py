"""An export replaces only what wildsift wrote, and nobody has worked on since."""

import re
import zipfile
import zlib
from pathlib import Path

from wildsift.catalog import settings
from wildsift.catalog.database import Catalog
from wildsift.errors import FormatError
from wildsift.formats import label_sheets
from wildsift.formats.traps import camtrapr, deployments
from wildsift.media.header import hash_file
from wildsift.results.table import COLUMNS

HEAD_BYTES = 8192

_RESULT_HEADERS = (COLUMNS, COLUMNS[: COLUMNS.index("camera_time") + 1])  # now, and in version 1
_JSON_START = re.compile(rb'\{"info": \{[^{}]*"(detector|description)": "wildsift [^\n]*\r?\n"im')


def check_destination(catalog: Catalog, out: Path, suffixes: tuple[str, ...], root: Path) -> None:
    """`suffixes` are those of the files that the format writes; a folder has none."""
    place = out.resolve()
    if place.is_relative_to(root) and not place.is_relative_to(catalog.project.resolve()):
        raise FormatError(f"{out} is among the source media, which are only read; write elsewhere.")
    if not suffixes:
        if out.is_file():
            raise FormatError(f"{out} is a file; give --out a folder.")
    elif out.is_dir() or (out.exists() and out.suffix.lower() not in suffixes):
        kinds = " or ".join(suffixes)
        raise FormatError(f"{out} exists, and is not a {kinds} file; give --out another name.")
    elif out.is_file() and out.stat().st_size:
        _check_is_ours(catalog, out)


def remember_sheet(catalog: Catalog, sheet: Path) -> None:
    """Let a later export replace this sheet, for as long as it stays unedited."""
    if catalog.is_read_only:
        return
    with catalog:
        settings.remember_hash(catalog, settings.LABEL_SHEETS, hash_file(sheet))


def _check_is_ours(catalog: Catalog, out: Path) -> None:
    with out.open("rb") as stream:
        head = stream.read(HEAD_BYTES)
    header = _workbook_header(out) if zipfile.is_zipfile(out) else _csv_header(head)
    if _JSON_START.match(head) or header in (*_RESULT_HEADERS, camtrapr.CAMTRAPR_HEADER):
        return
    if any(header[: len(ours)] == ours for ours in (label_sheets.HEADER, deployments.HEADER)):
        is_unedited = hash_file(out) in settings.LABEL_SHEETS.get(catalog)
    elif header[: len(camtrapr.HEADER)] == camtrapr.HEADER:
        is_unedited = camtrapr.is_unedited(out)
    else:
        raise FormatError(
            f"{out} exists, and is not as wildsift wrote it; give --out another name, or delete it."
        )
    if not is_unedited:
        raise FormatError(
            f"{out} exists, and holds rows that were edited or are another project's; import it"
            " and delete it, or give --out another name."
        )


def _csv_header(head: bytes) -> tuple[str, ...]:
    """The headings as `write_csv` writes them. Those that R has quoted will not match ours."""
    line, _, _ = head.partition(b"\r\n")
    return tuple(line.decode(errors="replace").split(","))


def _workbook_header(path: Path) -> tuple[str, ...]:
    """The headings as `write_xlsx` writes them; none once a spreadsheet has saved the file."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open("xl/worksheets/sheet1.xml") as sheet:
            xml = sheet.read(HEAD_BYTES).decode(errors="replace")
    except (KeyError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return ()
    if "<dimension" in xml:
        return ()
    return tuple(re.findall(r"<t>([^<]*)</t>", xml.partition("</row>")[0]))
