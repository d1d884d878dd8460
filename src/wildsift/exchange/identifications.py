"""A sheet that says who each animal is, but not of what species."""

from collections import defaultdict
from dataclasses import replace

from wildsift.catalog import files, labels, settings
from wildsift.catalog.database import Catalog
from wildsift.errors import FormatError
from wildsift.formats.labels import Matching
from wildsift.names import Subject
from wildsift.records import EMPTY_LABEL, Label, Observation


def with_species(catalog: Catalog, matching: Matching) -> Matching:
    """An `animal` with a name or flank adds those to what people have said of its file or event.

    Where they have said nothing, it is what the project finds, or else stays an `animal`.
    """
    bare = {label for label in matching.labels if _is_bare(label)}
    if not bare:
        return matching
    of_file: dict[str, list[Observation]] = {}
    of_event: dict[str, set[str]] = defaultdict(set)
    for file in labels.labelled_files(catalog):
        said = [mark.observation for mark in file.said.marks if mark.is_whole_file]
        agreed = file.said.agreement.observations or said
        of_file[file.path] = [each for each in agreed if each.name != EMPTY_LABEL]
        of_event[file.event] |= file.said.event_names
    events = {file.path: file.event for file in files.originals(catalog)}
    targets = settings.FIND.get(catalog)
    usual = Observation(targets[0] if len(targets) == 1 else Subject.ANIMAL.value)

    def completed(label: Label) -> Label:
        names = of_event[events.get(label.file, "")]
        said, *others = of_file.get(label.file) or [*map(Observation, names)] or [usual]
        if others:
            raise FormatError(f"{label.file} has several labels; give the sheet a species column.")
        given = {name: value for name, value in label.details._asdict().items() if value}
        given["fields"] = tuple(sorted(dict(said.details.fields + label.details.fields).items()))
        details = said.details._replace(**given)
        return replace(label, name=said.name, count=label.count or said.count, details=details)

    given = [completed(label) if label in bare else label for label in matching.labels]
    notes = list(matching.notes)
    if any(map(_is_bare, given)):
        notes.append("Animals with no species are `animal`; `wildsift labels rename` changes that.")
    return replace(matching, labels=given, notes=notes)


def _is_bare(label: Label) -> bool:
    is_noted = bool(label.details.individual or label.details.flank)
    return label.name == Subject.ANIMAL and is_noted and label.given_at is None
