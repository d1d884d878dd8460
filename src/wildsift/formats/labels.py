"""The files that people's labels mean."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from wildsift.errors import FormatError
from wildsift.names import class_name
from wildsift.records import Label, Scope

FILE_HEADINGS = ("file path", "path", "file name", "image path", "image name", "image", "photo")

COUNTED_NAME = re.compile(r"\D{0,8}\d{1,8}")
"""A name that a camera gives, without its extension."""

_LISTED = 10

_Parts = tuple[str, ...]


@dataclass(frozen=True)
class Matching:
    """Labels under the paths of the files that they mean, and the rows that were left out.

    `ambiguous` gives, for each such row, the files that it could mean. `times` are the capture
    times that a plain sheet gives, by file.
    """

    labels: list[Label]
    unmatched: list[str]
    ambiguous: dict[str, list[str]]
    notes: list[str] = field(default_factory=list)
    times: dict[str, datetime] = field(default_factory=dict)

    def by_file(self) -> dict[str, list[Label]]:
        """Each labelled file's labels. A file that is not here is unknown, not a negative."""
        grouped = defaultdict(list)
        for label in self.labels:
            grouped[label.file].append(label)
        return dict(grouped)

    def as_truth(self) -> "Matching":
        """Without labels that observers dispute, or that are of an animal seen in another file."""
        labels = []
        for own in self.by_file().values():
            names = defaultdict(set)
            for label in own:
                names[label.observer].add(label.name)
            if len(set(map(frozenset, names.values()))) == 1:
                labels += [label for label in own if label.scope != Scope.REST]
        return replace(self, labels=labels)

    def problems(self, limit: int | None = _LISTED) -> list[str]:
        """A line for each row left out, up to `limit` of each kind."""
        ambiguous = [
            f"{row} is ambiguous ({', '.join(files[:3])}): give its folder too"
            for row, files in self.ambiguous.items()
        ]
        unmatched = [f"{row} matches no file" for row in self.unmatched]
        lines = []
        for kind in (ambiguous, unmatched):
            lines += kind[:limit]
            if limit is not None and len(kind) > limit:
                lines.append(f"... and {len(kind) - limit:,} more like it")
        return lines


def positive_names(positive: Iterable[str], labels: Iterable[Label]) -> set[str]:
    """The labels that count as a hit, each of which some file must have."""
    wanted = set(map(class_name, positive))
    known = {label.name for label in labels}
    if missing := wanted - known:
        raise FormatError(
            f"No file is labelled {', '.join(map(repr, sorted(missing)))};"
            f" choose --positive from {', '.join(sorted(known)[:40])}."
        )
    return wanted


def match_files(
    labels: Sequence[Label],
    files: Iterable[str],
    *,
    root_name: str = "",
    copies: Mapping[str, str] | None = None,
    may_be_none: bool = False,
) -> Matching:
    """Find the one file among `files` that each label means. Unless `may_be_none`, some must.

    Letter case and the kind of slash do not matter. A row may give only the end of a path, with
    or without its extension, or a longer path from another drive. `root_name`, the name of the
    folder that holds `files`, tells which of such longer paths lead into it. `copies` maps
    further paths to the file that they duplicate, which takes their labels.
    """
    original = {file: file for file in files}
    original.update(copies or {})
    rows = list(dict.fromkeys(label.file for label in labels))
    meant = {row: [row] for row in rows if row in original}
    if len(meant) < len(rows):
        meant |= _search([row for row in rows if row not in meant], original, root_name, set(meant))
    found, ambiguous = {}, {}
    for row, candidates in meant.items():
        if len({original.get(each, each) for each in candidates}) == 1:
            found[row] = original[candidates[0]]
        else:
            ambiguous[row] = candidates
    kept: dict[tuple[object, ...], Label] = {}
    recounted = []
    for label in labels:
        if label.file in found:
            file = found[label.file]
            said = file, label.name, label.details, label.observer, label.scope
            matched = label if label.file == file else replace(label, file=file)
            first = kept.setdefault(said, matched)
            if (label.count or 0) > (first.count or 0):
                kept[said] = matched
            if first.count and label.count and first.count != label.count:
                recounted.append(file)
    matching = Matching(list(kept.values()), [row for row in rows if row not in meant], ambiguous)
    if recounted:
        matching.notes.append(
            f"{len(recounted):,} rows repeat a label with another count, as for {recounted[0]};"
            " the highest is kept."
        )
    if not (kept or may_be_none):
        example = f", such as {next(iter(original))}" if original else ""
        raise FormatError(
            f"No label could be matched to a file ({'; '.join(matching.problems(1))});"
            f" name files by their paths below the folder{example}."
        )
    return matching


def bare_name(path: str) -> str:
    """What a row and every file that it could mean have in common."""
    return "".join(_parts(path)[-1:]).partition(".")[0]


def _parts(path: str) -> _Parts:
    folded = unicodedata.normalize("NFC", path).casefold().replace("\\", "/")
    return tuple(part for part in map(str.strip, folded.split("/")) if part not in ("", "."))


def _search(
    rows: list[str], files: Iterable[str], root_name: str, taken: set[str]
) -> dict[str, list[str]]:
    """The candidates for each row that has any. `taken` files are named exactly by other rows."""
    whole: dict[_Parts, list[str]] = defaultdict(list)
    endings: dict[_Parts, list[str]] = defaultdict(list)
    # Only what a row could ask for is listed, since there may be millions of files.
    asked = {parts[start:] for parts in map(_parts, rows) for start in range(len(parts))}
    for file in files:
        parts = _parts(file)
        without_suffix = (*parts[:-1], parts[-1].rpartition(".")[0])
        for form in (parts, without_suffix):
            for start in range(len(form)):
                if form[start:] in asked:
                    (endings if start else whole)[form[start:]].append(file)
    meant: dict[str, list[str]] = {}
    # Rows that end in the whole path of some files: the folders before that path, and those files.
    longer: dict[str, tuple[_Parts, list[str]]] = {}
    for row in rows:
        parts = _parts(row)
        if candidates := whole.get(parts) or endings.get(parts):
            meant[row] = candidates
        elif cut := next((at for at in range(1, len(parts)) if parts[at:] in whole), None):
            longer[row] = parts[:cut], whole[parts[cut:]]

    # A sheet may cover other cards too, whose files have the same names as these.
    # So if any row leads through the root's own name, only such rows count.
    root = _parts(root_name)
    inside = {
        row: (prefix, candidates)
        for row, (prefix, candidates) in longer.items()
        if prefix[-1:] == root
    }
    taken = taken.union(*(each for each in meant.values() if len(each) == 1))
    claims: dict[str, dict[_Parts, str]] = defaultdict(dict)
    for row, (prefix, candidates) in (inside or longer).items():
        claims[candidates[0]][prefix] = row
    for row, (_, candidates) in (inside or longer).items():
        rivals = list(claims[candidates[0]].values())
        if len(rivals) > 1:
            meant[row] = rivals
        elif inside or candidates[0] not in taken:
            meant[row] = candidates
    return meant
