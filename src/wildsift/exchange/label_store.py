"""Merge imported labels into a project's, as one change that can be undone."""

import functools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from wildsift.catalog import changes, files, labels, settings
from wildsift.catalog.database import Catalog
from wildsift.catalog.labels import UNNAMED, Mark
from wildsift.catalog.species import SpeciesList
from wildsift.formats.labels import Matching
from wildsift.names import check_name, near_misses, observer_name
from wildsift.records import EMPTY_LABEL, NO_DETAILS, Details, Label, Observation, Scope

_OUTCOMES = "unchanged", "outdated", "added", "replaced"

# Most of a season's files have one of a few labels, so the same few merges come again and again.
_remembered = functools.lru_cache(maxsize=4096)


@dataclass(frozen=True)
class LabelImport(Matching):
    """What an import did, or as a preview would do. The counts are of files.

    `outdated` labels were exported before the project's own were given, which therefore stay.
    `change` is the number to undo it by; it is None for a preview, and if nothing changed.
    """

    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    outdated: int = 0
    conflicts: int = 0
    change: int | None = None


def store_labels(
    catalog: Catalog,
    matching: Matching,
    origin: str,
    observer: str | None = None,
    preview: bool = False,
    repeated: Collection[str] = (),
) -> LabelImport:
    """Give each file its labels in place of those that the same observer gave it before.

    `observer` is for the labels that name none. `repeated` files are known to have their labels
    already. The caller has hashed the files, and commits.
    """
    catalog.execute("SAVEPOINT labels")
    change = changes.add(catalog, changes.COMMAND_TAB, f"import of {origin}")
    species = SpeciesList(catalog)
    names = {name: check_name(species.spelling(name)) for name in _names_in(matching.labels)}
    given = [
        each if names[each.name] == each.name else replace(each, name=names[each.name])
        for each in matching.labels
    ]
    new = [each for each in given if each.file not in repeated]
    merge = _Merge(catalog, new, observer, species.synonyms)
    outcomes = Counter(merge.outcomes.values()) + Counter(unchanged=len(repeated))
    altered = changes.set_marks(catalog, change, merge.marks, origin)
    notes = matching.notes + _near_misses(species.in_use, given) + merge.notes()
    if preview or not altered:
        catalog.execute("ROLLBACK TO labels")
    catalog.execute("RELEASE labels")
    return LabelImport(
        given,
        matching.unmatched,
        matching.ambiguous,
        notes,
        matching.times,
        conflicts=merge.conflicts(),
        change=change if altered and not preview else None,
        **outcomes,
    )


def _names_in(given: Iterable[Label]) -> Iterable[str]:
    return dict.fromkeys(label.name for label in given)


def _near_misses(in_use: list[str], given: Sequence[Label]) -> list[str]:
    new = {label.name for label in given} - set(in_use)
    return [
        f"'{one}' and '{other}' may be one species; `wildsift labels rename` merges them."
        for one, other in near_misses(tuple(sorted({*in_use, *new})))
        if new & {one, other}
    ]


class _Merge:
    """`marks` are all the labels that each picture is to have, and `outcomes` what befell it."""

    def __init__(
        self,
        catalog: Catalog,
        given: Sequence[Label],
        observer: str | None,
        synonyms: Mapping[str, str],
    ) -> None:
        self._observer = None if observer is None else observer_name(observer)
        self._own_name = settings.OBSERVER.get(catalog)
        self._known = {name.casefold(): name for name in labels.observers(catalog)}
        self._files = {file.path: file for file in files.originals(catalog) if file.content_hash}
        self._pictures_of: dict[str, list[str]] = defaultdict(list)
        for file in self._files.values():
            self._pictures_of[file.event].append(str(file.content_hash))
        accounts = _accounts(label for label in given if label.file in self._files)
        self._events = {self._files[path].event for path, _ in accounts}
        self._named = {str(self._files[path].content_hash) for path, _ in accounts}
        pictures = [each for event in self._events for each in self._pictures_of[event]]
        self._before = _lists(labels.standing(catalog, pictures))
        is_dated = any(label.given_at for label in given)
        self._history = _lists(labels.ever_given(catalog, self._named)) if is_dated else {}
        self.marks: dict[str, list[Mark]] = {}
        self.outcomes: dict[str, str] = {}
        self._synonyms = synonyms
        self._merged: set[tuple[str, str]] = set()
        for (path, _), account in accounts.items():
            self._take(self._files[path], account)

    def conflicts(self) -> int:
        """How many of the imported files have observers who disagree."""
        return sum(labels.agreement(self._now(each)).is_conflict for each in self._named)

    def notes(self) -> list[str]:
        """A correction of one file leaves its event's other files as they were labelled."""
        split = sorted(event for event in self._events if self._is_split(event))
        if not split:
            return []
        return [
            f"{len(split):,} events, such as {split[0]}, keep the earlier species on the files "
            "that this does not name; to correct a whole event, name all its files, or use review."
        ]

    def _is_split(self, event: str) -> bool:
        pictures = self._pictures_of[event]
        lost = set()
        for each in pictures:
            if each in self.marks and (names := _animals(self.marks[each])):
                lost |= _animals(self._before[each]) - names
        others = (each for each in pictures if each not in self._named)
        return bool(lost) and any(lost & _animals(self._now(each)) for each in others)

    def _now(self, picture: str) -> list[Mark]:
        return self.marks.get(picture, self._before[picture])

    def _take(self, file: files.File, account: list[Label]) -> None:
        """Merge what one observer says of one file."""
        picture = str(file.content_hash)
        new = _marks(account)
        times = {mark.given_at for mark in new if mark.given_at}
        source = self._exported_from(picture, times)
        if source and _said(new) == _said(source):  # whatever the project has now is no earlier
            is_standing = _said(new) <= _said(self._now(picture))
            self._note(picture, "unchanged" if is_standing else "outdated")
            return
        may_repeat = not source and self._observer is None
        if may_repeat and _only_repeats(tuple(self._now(picture)), account[0].observer, tuple(new)):
            self._note(picture, "unchanged")
            return
        observer = self._whose(account[0].observer, source[0].observer if source else None)
        new = [_signed(mark, observer) for mark in new]
        old = [m for m in self._now(picture) if m.observer == observer and m.is_whole_file]
        if (picture, observer) in self._merged:  # her name is spelt two ways in the sheet
            new = labels.combined(old + new)
        elif times and _said(new) != _said(old) and self._is_outdated(picture, new, old, source):
            self._note(picture, "outdated")
            return
        elif source:
            new = [mark.undated for mark in new]
        elif not times:
            new = list(_with_known_details(tuple(new), tuple(old)))
        if account[0].replaces_event:
            new = self._for_event(file, new, old)
        self._merged.add((picture, observer))
        if {mark.undated for mark in new} == {mark.undated for mark in old}:
            self._note(picture, "unchanged")
        else:
            self._note(picture, "replaced" if old else "added")
            self.marks[picture] = [mark for mark in self._now(picture) if mark not in old] + new

    def _exported_from(self, picture: str, times: set[str]) -> list[Mark]:
        """The labels, here, that rows with these times were exported from and perhaps edit."""
        source = [mark for mark in self._history.get(picture, []) if mark.given_at in times]
        if not times or {mark.given_at for mark in source} != times:
            return []
        theirs = [mark for mark in source if mark.observer == source[0].observer]
        return [mark._replace(name=self._synonyms.get(mark.name, mark.name)) for mark in theirs]

    def _is_outdated(
        self, picture: str, new: list[Mark], old: list[Mark], source: list[Mark]
    ) -> bool:
        """Whether an observer's exported rows were overtaken by what the project has of her."""
        given_at = max(mark.given_at or "" for mark in new)
        if not source:
            return any((mark.given_at or "") > given_at for mark in old)
        # They were edited in a spreadsheet. That edit may have been imported and corrected since.
        later: dict[str | None, list[Mark]] = defaultdict(list)
        for mark in self._history[picture]:
            if (mark.given_at or "") > given_at:
                later[mark.given_at].append(mark)
        return _said(new) in map(_said, later.values())

    def _whose(self, named: str, editor: str | None) -> str:
        """The observer, from the row, the option, or the label that the row is an edit of."""
        name = observer_name(named)
        if not name or name.startswith(UNNAMED):
            if self._observer is not None:
                name = self._observer
            elif editor is not None:
                name = editor
            elif not name:
                name = self._own_name
        return self._known.setdefault(name.casefold(), name)

    def _for_event(self, file: files.File, new: list[Mark], old: list[Mark]) -> list[Mark]:
        """The file's labels, from a table of events. A correction reaches the event's other files.

        Such a table leaves out records that are not independent, and counts over several files.
        """
        observer, names = new[0].observer, {mark.name for mark in new}
        lost, gained = _animals(old) - names, names - _animals(old)
        if not gained:
            return new + [mark for mark in old if mark.name in lost]
        for picture in self._pictures_of[file.event]:
            marks = self._now(picture)
            wrong = [m for m in marks if m.observer == observer and m.name in lost]
            if wrong and picture not in self._named:
                kept = [mark for mark in marks if mark not in wrong]
                if len(gained) == 1:
                    kept += [m._replace(name=min(gained), given_at=None) for m in wrong]
                self.marks[picture] = labels.combined(kept)
                self._note(picture, "replaced")
        return new

    def _note(self, picture: str, outcome: str) -> None:
        """A file that several observers labelled counts once, by the most that befell it."""
        earlier = self.outcomes.get(picture)
        self.outcomes[picture] = max(earlier, outcome, key=_OUTCOMES.index) if earlier else outcome


def _accounts(given: Iterable[Label]) -> dict[tuple[str, str], list[Label]]:
    """Labels by file and observer. A row typed into an export joins its file's one observer."""
    accounts: dict[tuple[str, str], list[Label]] = defaultdict(list)
    exported: dict[str, set[str]] = defaultdict(set)
    for label in given:
        accounts[label.file, label.observer].append(label)
        if label.given_at and label.observer:
            exported[label.file].add(label.observer)
    for file, observers in exported.items():
        if len(observers) == 1:
            accounts[file, observers.pop()] += accounts.pop((file, ""), [])
    return accounts


@_remembered
def _mark(
    name: str, count: int | None, details: Details, scope: Scope, given_at: str | None
) -> Mark:
    return Mark.of(Observation(name, count, details), scope, given_at)


def _marks(account: Sequence[Label]) -> list[Mark]:
    """An animal outranks `empty`, and rows that are alike add up."""
    marks = [_mark(e.name, e.count, e.details, e.scope, e.given_at) for e in account]
    animals = [mark for mark in marks if mark.name != EMPTY_LABEL]
    return labels.combined(animals) or [marks[0]._replace(animals=None)]


@_remembered
def _only_repeats(marks: tuple[Mark, ...], named: str, new: tuple[Mark, ...]) -> bool:
    """Whether `new` rows by the observer `named` say what `marks` agree on, as an export does."""
    if not marks:
        return False
    agreed = labels.agreement(marks)
    said = agreed.observations
    is_learnt_from = all(mark.scope != Scope.REST for mark in marks)
    if not said or named not in ("", said[0].observer) or not is_learnt_from:
        return False
    in_full = {each._replace(observer="") for each in said}
    summed = {Observation(name, agreed.animal_count) for name in agreed.names}
    bare = {Observation(name) for name in agreed.names}
    return {mark.observation for mark in new} in (in_full, summed, bare)


@_remembered
def _signed(mark: Mark, observer: str) -> Mark:
    return mark._replace(observer=observer)


@_remembered
def _with_known_details(new: tuple[Mark, ...], old: tuple[Mark, ...]) -> Sequence[Mark]:
    """A row that only repeats a species takes nothing away from what is known of it."""
    marks = []
    for mark in new:
        known = [each for each in old if each.name == mark.name]
        is_bare = mark.animals is None and mark.observation.details == NO_DETAILS
        scope = Scope.FILE.value if any(each.scope == Scope.FILE for each in known) else mark.scope
        rows = known if known and is_bare else [mark]
        marks += [each._replace(scope=scope, given_at=None) for each in rows]
    return marks


def _said(marks: Iterable[Mark]) -> set[Mark]:
    """Marks apart from who gave them, and when."""
    return {mark._replace(observer="", given_at=None) for mark in marks}


def _animals(marks: Iterable[Mark]) -> set[str]:
    return {mark.name for mark in marks} - {EMPTY_LABEL}


def _lists(marks: Mapping[str, Mapping[int, Mark]]) -> dict[str, list[Mark]]:
    return {picture: list(by_id.values()) for picture, by_id in marks.items()}
