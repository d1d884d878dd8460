"""Species tags that digiKam or Lightroom wrote into photos, or into XMP files beside them."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import ParseError

from wildsift.errors import FormatError
from wildsift.formats.details import detail_named, details_in, joined
from wildsift.formats.traps.collection import Collection, Medium, left_out
from wildsift.formats.untrusted import parse_xml
from wildsift.media.scan import scan
from wildsift.names import class_name
from wildsift.parallel import ordered_map
from wildsift.records import NO_DETAILS, Details, Found

DEFAULT_GROUP = "Species"  # the tree that camtrapR's guide has people make
KEYWORDS = "keywords"
HEAD_BYTES = 256 * 1024  # in a JPEG, only EXIF and a colour profile come before the XMP
MAX_SIDECAR_BYTES = 2_000_000

_ITEM = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}li"
_TREES = {
    "{http://www.digikam.org/ns/1.0/}TagsList": "/",
    "{http://ns.adobe.com/lightroom/1.0/}hierarchicalSubject": "|",
}
_FLAT = "{http://purl.org/dc/elements/1.1/}subject"


def read(folder: Path, group: str = DEFAULT_GROUP) -> tuple[Collection, list[str]]:
    """The files under `folder` that have tags below `group`, or for `keywords` any keyword.

    With them come the other groups that the files have tags in, the commonest first.
    """
    files = [entry.path for entry in scan(folder) if isinstance(entry, Found)]
    wanted = class_name(group)
    media, others = [], Counter[str]()
    tags_by_file = ordered_map(lambda file: list(_tags(folder / file)), files)
    for file, tags in zip(files, tags_by_file, strict=True):
        medium = Medium(file)
        names = dict.fromkeys(class_name(tag[-1]) for tag in tags if _is_below(tag, wanted))
        trees = [tag for tag in tags if tag[0] != KEYWORDS]
        details = _details(trees) if len(names) == 1 else NO_DETAILS
        for name in names:
            medium.add_label(name, None, details)
        if names:
            media.append(medium)
        unread = [tag for tag in trees or tags if not _is_below(tag, wanted)]
        others.update({tag[0] for tag in unread if not (names and detail_named(tag[0]))})
    groups = [name for name, _ in others.most_common()]
    notes = left_out({"files have no such tag": len(files) - len(media)})
    if groups:
        notes.append(f"Tag groups left unread: {', '.join(groups)}.")
    return Collection("embedded tags", media, notes=notes), groups


def _is_below(tag: list[str], group: str) -> bool:
    return group in map(class_name, tag[:-1])


def _details(tags: list[list[str]]) -> Details:
    """Those in groups such as `Sex`. Where a group has several tags, they are listed."""
    noted = [details_in({tag[-2]: tag[-1]}) for tag in tags if detail_named(tag[-2])]
    return joined(noted)


def _tags(path: Path) -> Iterator[list[str]]:
    """Each tag as its groups and then its name. One in no group is in the group `keywords`."""
    sources = [path.with_name(f"{path.name}.xmp"), *map(path.with_suffix, (".xmp", ".XMP"))]
    source = next(filter(Path.is_file, sources), path)
    with source.open("rb") as stream:
        head = stream.read(HEAD_BYTES if source == path else MAX_SIDECAR_BYTES)
    start = head.find(b"<rdf:RDF")
    end = head.find(b"</rdf:RDF>", start)
    if start < 0 or end < 0:
        return
    try:
        root = parse_xml(head[start:end] + b"</rdf:RDF>")
    except (ParseError, ValueError) as error:
        # This fits both `subject` and `hierarchicalSubject`.
        if source == path and b"ubject" not in head[start:end]:
            return  # some cameras write malformed XMP, which holds no tags
        raise FormatError(f"The tags in {source} are malformed; write them again.") from error
    for element, separator in {**_TREES, _FLAT: "|"}.items():
        items = [item for bag in root.iter(element) for item in bag.iter(_ITEM)]
        for item in items:
            *parents, name = map(str.strip, (item.text or "").split(separator))
            if name and element == _FLAT:
                yield [KEYWORDS, name]
            elif name and parents:
                yield [*parents, name]
