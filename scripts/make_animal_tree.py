"""Make the tree of the default network's animals, and the lists of its people and vehicles.

    python -m scripts.make_animal_tree WORDNET

WORDNET is the folder of WordNet 3.0's `data.noun` (Princeton University), such as Debian's
`/usr/share/wordnet`. `animal_outline.txt` puts its animals in today's order, with today's names.
"""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import timm.data

from wildsift.models.animal_tree import SUBJECTS_FILE, TREE_FILE
from wildsift.names import species_key

OUTLINE = Path(__file__).with_name("animal_outline.txt")
ANIMAL = "00015388"
# Extinct or bred in zoos. The network takes many a blurred animal for a thylacine.
NOT_IN_THE_WILD = (
    "01884476 02130545 02129991 02130086 02504770 02405101 02391617 02392555 02074726 02332954 "
    "01516212 01517389 01522450 01523105"
)
SUBJECTS = {
    "person": "00007846 03051540 03380867 05220461 02769748",  # with what people wear and carry
    "vehicle": "04170037 02834778 03790512 04574999",  # with their wheels
}


class Synset(NamedTuple):
    names: list[str]
    kinds: list[str]
    members: list[str]


@dataclass
class Row:
    name: str
    parent: int | None
    role: str  # "label", "kind", both, or blank for a name that is only looked up
    names: list[str]
    scientific: str = ""
    synsets: list[str] = field(default_factory=list)


def read_wordnet(folder: Path) -> dict[str, Synset]:
    synsets = {}
    for line in (folder / "data.noun").read_text("latin-1").splitlines():
        if not line.startswith(" "):
            words = line.partition("|")[0].split()
            end = 4 + 2 * int(words[3], 16)
            pointers = list(zip(words[end + 1 :: 4], words[end + 2 :: 4], strict=True))
            synsets[words[0]] = Synset(
                names=[name.replace("_", " ") for name in words[4:end:2]],
                kinds=[target for sign, target in pointers if sign == "~"],
                members=[target for sign, target in pointers if sign == "%m"],
            )
    return synsets


def read_outline() -> list[Row]:
    rows: list[Row] = []
    last_at_depth: dict[int, int] = {}
    for line in OUTLINE.read_text("utf-8").splitlines():
        if line.startswith("#"):
            continue
        depth = len(line) - len(line.lstrip())
        name, synsets, others = (part.strip() for part in f"{line}||".split("|")[:3])
        role = ("" if name.endswith(")") else "label") + (" kind" if name.startswith("*") else "")
        name = name.strip("*()")
        names = others.split(", ") if others else []
        scientific = names[0] if names and names[0][0].isupper() else ""
        parent, last_at_depth[depth] = last_at_depth.get(depth - 1), len(rows)
        rows.append(Row(name, parent, role.strip(), [name, *names], scientific, synsets.split()))
    return rows


def grown(rows: list[Row], wordnet: dict[str, Synset]) -> dict[str, int]:
    """Add WordNet's other animals to the outline's rows. Returns the row of each synset."""
    row_of = {synset: number for number, row in enumerate(rows) for synset in row.synsets}
    waiting, left_out = list(row_of), NOT_IN_THE_WILD.split()
    while waiting:
        synset = waiting.pop(0)
        for kind in wordnet[synset].kinds:
            if kind not in row_of and kind not in left_out:
                row_of[kind] = len(rows)
                rows.append(Row(wordnet[kind].names[0], row_of[synset], "", []))
                waiting.append(kind)
    return row_of


def below(wordnet: dict[str, Synset], synset: str, pointer: str) -> Iterator[str]:
    yield synset
    for other in getattr(wordnet[synset], pointer):
        yield from below(wordnet, other, pointer)


def add_names(rows: list[Row], row_of: dict[str, int], wordnet: dict[str, Synset]) -> None:
    """WordNet's names, genera and families, unless the outline gives the name a meaning."""
    taken = {species_key(name) for row in rows for name in row.names}
    named = [(name, row) for synset, row in row_of.items() for name in wordnet[synset].names]
    for synset, each in wordnet.items():
        for name in each.names:
            rank, _, taxon = name.partition(" ")
            if rank in ("genus", "family", "subfamily", "order"):
                members = below(wordnet, synset, "members")
                named += [(taxon, row_of[member]) for member in members if member in row_of]
    for name, row in named:
        if species_key(name) not in taken and name not in rows[row].names:
            rows[row].names.append(name)


def main(folder: Path) -> None:
    wordnet, rows = read_wordnet(folder), read_outline()
    row_of = grown(rows, wordnet)
    add_names(rows, row_of, wordnet)
    ids = [each.removeprefix("n") for each in timm.data.ImageNetInfo("imagenet-22k").label_names()]
    classes: list[list[str]] = [[] for _ in rows]
    for number, synset in enumerate(ids):
        if synset in row_of:
            classes[row_of[synset]].append(f"{number}:n{synset}")
    with TREE_FILE.open("w", encoding="utf-8", newline="\n") as tree:
        for row, own in zip(rows, classes, strict=True):
            parent = "" if row.parent is None else row.parent
            others = ";".join(name for name in row.names if name != row.name or not row.role)
            print(
                parent,
                row.role,
                row.name,
                row.scientific,
                " ".join(own),
                others,
                sep="\t",
                file=tree,
            )
    subjects = {}
    for name, roots in {"animal": ANIMAL, **SUBJECTS}.items():
        members = {each for root in roots.split() for each in below(wordnet, root, "kinds")}
        subjects[name] = [number for number, synset in enumerate(ids) if synset in members]
    SUBJECTS_FILE.write_text(json.dumps(subjects, separators=(",", ":")) + "\n", "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
