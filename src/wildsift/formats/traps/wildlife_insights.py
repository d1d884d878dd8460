"""A download from Wildlife Insights."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from wildsift.formats.details import details_of, filled
from wildsift.formats.label_columns import unread_note
from wildsift.formats.tables import Table, read_table
from wildsift.formats.traps import dates
from wildsift.formats.traps.collection import Collection, Medium, left_out
from wildsift.formats.traps.deployments import read_deployments
from wildsift.formats.traps.taxonomy import scientific_name
from wildsift.names import class_name
from wildsift.records import EMPTY_LABEL, Details

_RANKS = ("class", "order", "family", "genus", "species")
_FIELDS = ("behavior", "markings", "individual animal notes")
_IDENTIFICATION = {
    **dict.fromkeys(("sex", "age", "individual id", *_FIELDS), ()),
    **dict.fromkeys((*_RANKS, "common name", "is blank", "identified by", "sequence id"), ()),
    "count": ("number of objects", "group size"),
}
_IMAGE = dict.fromkeys(("deployment id", "image id", "filename"), ())


def read(images: list[Path]) -> Collection:
    """`images` are its tables of images; those of deployments and sequences lie beside them."""
    collection = Collection("Wildlife Insights", [])
    media: dict[str, Medium] = {}
    sequences: dict[str, list[Medium]] = {}
    skipped = Counter[str]()
    unread: list[str] = []
    identified: set[str] = set()  # the sequences that have rows of their own
    by_sequence = None
    if (path := images[0].with_name("sequences.csv")).is_file():
        by_sequence = read_table(path, {"sequence id": ()}, _IDENTIFICATION)
        identified = set(filter(filled, by_sequence["sequence id"]))
    for path in images:
        table = read_table(path, _IMAGE, {"timestamp": (), **_IDENTIFICATION})
        unread += table.unread
        (times,) = dates.moments(table, "timestamp")
        rows = zip(
            table["deployment id"],
            _image_keys(table),
            table["filename"],
            table["sequence id"],
            times,
            strict=True,
        )
        members = []
        for deployment, key, name, sequence, time in rows:
            if key not in media:  # an image has a row for each of its species
                media[key] = Medium(f"{deployment}/{filled(name) or key}", deployment, time)
                if sequence in identified:
                    sequences.setdefault(sequence, []).append(media[key])
            # One download may hold projects of sequences and projects of single images.
            members.append([] if sequence in identified else [media[key]])
        _identify(table, members, collection, skipped)
    if by_sequence:
        unread += by_sequence.unread
        members = [sequences.get(key, []) for key in by_sequence["sequence id"]]
        skipped["rows are of sequences that have no image"] = members.count([])
        _identify(by_sequence, members, collection, skipped)
    uses = Counter(medium.file for medium in media.values())
    for key, medium in media.items():
        medium.join_observers()
        if uses[medium.file] > 1:  # two cards of one deployment, which only the keys tell apart
            medium.file = f"{medium.deployment}/{key}.{medium.file.rpartition('.')[2]}"
    if (sheet := images[0].with_name("deployments.csv")).is_file():
        collection.placements = read_deployments(sheet)
    notes = left_out(skipped) + unread_note(unread)
    return replace(collection, media=list(media.values()), notes=notes)


def _image_keys(table: Table) -> list[str]:
    """What tells each row's image from the others. A public download gives people's no id."""
    keys = []
    rows = zip(*(map(filled, table[name]) for name in (*_IMAGE, "timestamp")), strict=True)
    for row, (deployment, image_id, name, time) in enumerate(rows):
        if not (image_id or name):
            raise table.fault(row, "image id", "is blank; download the table again")
        keys.append(image_id or re.sub(r"\W", "_", f"{deployment} {name} {time}"))
    return keys


def _details(table: Table) -> Iterator[Details]:
    columns = [table[name] for name in ("sex", "age", "individual id", *_FIELDS)]
    for sex, age, individual, *values in zip(*columns, strict=True):
        yield details_of(sex, age, individual, fields=dict(zip(_FIELDS, values, strict=True)))


def _identify(
    table: Table, members: list[list[Medium]], collection: Collection, skipped: Counter[str]
) -> None:
    """`members` has the images that each row speaks of."""
    names = "common name", "is blank", "identified by", *_RANKS
    columns = [map(filled, table[name]) for name in names]  # R writes NA in every blank cell
    rows = zip(members, table.counts("count"), _details(table), *columns, strict=True)
    for media, count, details, common, blank, identifier, *ranks in rows:
        if not media:
            continue
        scientific = scientific_name(*ranks)
        name = class_name(common or scientific)
        name = name or (EMPTY_LABEL if blank.casefold() in ("1", "true") else "no cv result")
        if name == "no cv result":
            skipped["rows have no identification"] += 1
        elif identifier.casefold() == "computer vision":
            skipped["rows were identified by a model and not checked"] += 1
        else:
            if scientific:
                collection.taxa[name] = scientific
            for medium in media:
                animals = None if name == EMPTY_LABEL else count
                medium.add_label(name, animals, details, identifier)
