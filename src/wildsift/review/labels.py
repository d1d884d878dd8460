"""Labels given to events in review. Each call is one change, in one transaction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from wildsift.catalog import changes, events, labels, settings
from wildsift.catalog.agreement import as_one
from wildsift.catalog.database import Catalog
from wildsift.catalog.labels import Mark
from wildsift.catalog.species import SpeciesList
from wildsift.errors import WildsiftError
from wildsift.intake.ingest import ensure_hashed
from wildsift.names import check_name
from wildsift.records import EMPTY_LABEL, Observation, Scope
from wildsift.review.event_files import EventFile, read_events, species_of, stamp
from wildsift.review.named import Named

MAX_EVENTS_A_CHANGE = 1000
MAX_LABELS_AN_EVENT = 50


@dataclass(frozen=True)
class Labelling:
    """`labels` for an event, or with `only_file` for the file on view; none clears it.

    `stamp` is that of the tile that the person saw. The `action` is one of these:

    - `set` makes these all its species.
    - `rename` gives its main species another name, and keeps all else.
    - `add` adds species.
    - `detail` changes a species' count and details.

    A file that was labelled apart from its event, or as empty among animals, stays as it is.
    """

    event: str
    stamp: str
    file_id: int
    labels: list[Named]
    only_file: bool = False
    action: Literal["set", "rename", "add", "detail"] = "set"


class Saved(NamedTuple):
    """`stale` events were left alone, as they changed elsewhere. `change` is None if none did."""

    change: int | None
    stale: list[str]


def save_labellings(catalog: Catalog, labellings: Sequence[Labelling], tab: str) -> Saved:
    if not 0 < len(labellings) <= MAX_EVENTS_A_CHANGE:
        raise WildsiftError(f"Label from 1 to {MAX_EVENTS_A_CHANGE:,} events at once.")
    species = SpeciesList(catalog)
    labellings = [_checked(each, species) for each in labellings]
    names = list(dict.fromkeys(each.event for each in labellings))
    ensure_hashed(catalog, events.unhashed(catalog, names))
    observer = settings.OBSERVER.get(catalog)
    with catalog:
        change = changes.add(catalog, tab, _summary(labellings, len(names)))
        found = read_events(catalog, names)
        stamps = {name: stamp(members) for name, members in found.items()}
        stale = [each.event for each in labellings if stamps.get(each.event) != each.stamp]
        wanted: dict[str, list[Mark]] = {}
        for each in labellings:
            if each.event not in stale:
                wanted |= _marks_of_event(found[each.event], each, observer)
        if changes.set_marks(catalog, change, wanted):
            return Saved(change, stale)
        catalog.rollback()
    return Saved(None, stale)


def _checked(given: Labelling, species: SpeciesList) -> Labelling:
    """With names as the species list has them. An animal outranks `empty`."""
    if len(given.labels) > MAX_LABELS_AN_EVENT:
        raise WildsiftError(f"Give an event at most {MAX_LABELS_AN_EVENT} species.")
    named = {}
    for label in given.labels:
        label.check(least_count=0 if given.action == "detail" else 1)
        name = check_name(species.spelling(label.name))
        named[name] = replace(label, name=name)
    if animals := [label for name, label in named.items() if name != EMPTY_LABEL]:
        is_set = given.action == "rename" and len(animals) > 1
        return replace(given, labels=animals, action="set" if is_set else given.action)
    if given.action in ("add", "detail"):
        raise WildsiftError("Name an animal; `empty` has no count, and is no second species.")
    return replace(given, labels=[Named(name) for name in named], action="set")


def _summary(labellings: Sequence[Labelling], event_count: int) -> str:
    names = list(dict.fromkeys(label.name for each in labellings for label in each.labels))
    what = ", ".join(names[:5]) or "no label"
    if all(each.action == "detail" for each in labellings):
        what = f"details of {what}"
    return f"{what} for {event_count:,} {'events' if event_count > 1 else 'event'}"


def _marks_of_event(
    members: list[EventFile], given: Labelling, observer: str
) -> dict[str, list[Mark]]:
    """The new labels of each of an event's pictures that has any."""
    viewed = next((file for file in members if file.id == given.file_id), None)
    if viewed is None:
        raise WildsiftError("That file is not in that event; reload the page.")
    if not given.labels:
        return {file.content_hash: [] for file in ([viewed] if given.only_file else members)}
    reached = [viewed] if given.only_file else _reached(members, given)
    main = next(iter(species_of(reached)), None)
    reached_ids = {file.id for file in reached}
    wanted = {}
    for file in [viewed] if given.only_file else members:
        if file.id in reached_ids or _follows_event(file, given, main):
            said = _edited(file, given, main)
        elif file.said and file.said.is_conflict:
            said = list(file.said.observations)
        else:
            continue
        scope = _scope(file, given, is_viewed=file is viewed)
        wanted[file.content_hash] = _marks(file, said, scope, observer)
    return wanted


def _reached(members: list[EventFile], given: Labelling) -> list[EventFile]:
    """The files that a label of their event is a label of."""
    shared = [file for file in members if not file.has_own_label] or members
    if all(file.is_labelled_empty for file in shared):
        return shared
    return [file for file in shared if file.id == given.file_id or not file.is_labelled_empty]


def _follows_event(file: EventFile, given: Labelling, main: str | None) -> bool:
    """A file's own label still follows a correction of the name or details that it shares."""
    names = {each.name for each in file.animals}
    if given.action == "rename":
        return main in names
    return given.action == "detail" and any(label.name in names for label in given.labels)


def _edited(file: EventFile, given: Labelling, main: str | None) -> list[Observation]:
    """What is said of a file after a labelling. `main` is its event's main species."""
    names = [label.name for label in given.labels]
    said = file.animals or _side_of_dispute(file, names)
    if given.action == "set":
        said = [each for each in said if each.name in names]
    elif not said and main:
        said = [Observation(main)]
    if given.action == "rename":
        said = [each._replace(name=names[0]) if each.name == main else each for each in said]
    for label in given.labels:
        rows = [each for each in said if each.name == label.name]
        if not rows and (given.action in ("set", "add") or not said):
            said.append(label.onto(Observation(label.name)))
        elif len(rows) > 1 and label.count is not None:
            said[said.index(rows[0])] = label.onto(as_one(rows, None))
            said = [each for each in said if each not in rows[1:]]
        else:
            said = [label.onto(each) if each in rows else each for each in said]
    return said


def _side_of_dispute(file: EventFile, names: list[str]) -> list[Observation]:
    """Siding with an observer keeps the count and details that she gave."""
    marks = [mark for mark in file.marks.values() if mark.name in names and mark.is_whole_file]
    return [mark.observation for mark in marks if mark.observer == marks[0].observer]


def _scope(file: EventFile, given: Labelling, is_viewed: bool) -> str:
    """An animal has often left before its burst ends, so frames that look empty teach nothing."""
    if given.only_file or file.has_own_label:
        return Scope.FILE
    if is_viewed or given.labels[0].name == EMPTY_LABEL:
        return Scope.EVENT
    scopes = {mark.scope for mark in file.marks.values() if mark.name != EMPTY_LABEL}
    if scopes:
        return Scope.EVENT if Scope.EVENT in scopes else Scope.REST
    return Scope.REST if file.set_aside else Scope.EVENT


def _marks(file: EventFile, said: list[Observation], scope: str, observer: str) -> list[Mark]:
    """Whoever alters a file's labels answers for all of them. Confirming them alters nothing."""
    old = list(file.marks.values())
    new = labels.combined(Mark.of(each._replace(observer=observer), scope) for each in said)
    # Imported boxes stay as long as their species does.
    names = {each.name for each in said}
    new += [mark for mark in old if not mark.is_whole_file and mark.name in names]
    is_same = _unsigned(file.said.observations if file.said else ()) == _unsigned(said)
    if is_same and file.said and not file.said.is_conflict:
        return [mark._replace(scope=str(scope)) for mark in old]
    return new


def _unsigned(observations: Sequence[Observation]) -> set[Observation]:
    return {each._replace(observer="") for each in observations}
