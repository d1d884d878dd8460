"""List the changes that people have made to a project's labels, and undo them."""

from dataclasses import dataclass
from sqlite3 import Row

from wildsift.catalog import applications, changes, settings
from wildsift.catalog.database import Catalog
from wildsift.errors import WildsiftError

MAX_CHANGE = 2**62


@dataclass(frozen=True)
class Change:
    """A key press, import, rename, use of a model or undo. It altered the labels of `files`."""

    number: int
    made_at: str | None
    summary: str
    files: int
    can_be_undone: bool
    undone_by: int | None


@dataclass(frozen=True)
class Undone:
    """`files_left` had been changed by someone else since, and stay as they are."""

    summary: str
    events: list[str]
    files_left: int
    notes: list[str]


def latest_changes(catalog: Catalog, most: int) -> list[Change]:
    return [
        Change(
            number=row["id"],
            made_at=row["made_at"],
            summary=row["summary"],
            files=row["files"],
            can_be_undone=bool(row["undoable"]),
            undone_by=row["undone_by"],
        )
        for row in changes.latest(catalog, min(most, MAX_CHANGE))
    ]


def undo_change(catalog: Catalog, tab: str | None, number: int | None = None) -> Undone | None:
    """Take back the change of that `number`, or else the last of a tab, or of any if it is None."""
    notes = []
    # Rescoring takes seconds, so it comes before the transaction, which keeps labels waiting.
    if applied := change_of_verdicts(catalog, tab, number):
        from wildsift.learn.probe.withdrawing import withdraw  # slow to import

        number, notes = applied, withdraw(catalog, applied)
    with catalog:
        catalog.execute("BEGIN IMMEDIATE")
        if (change := _to_undo(catalog, tab, number)) is None:
            return None
        summary = f"undo of change {change['id']}"
        undoing = changes.add(catalog, tab or changes.COMMAND_TAB, summary, undoable=False)
        left = changes.undo(catalog, change, undoing)
        events = changes.events_of(catalog, change["id"])
        return Undone(change["summary"], events, left, notes)


def cut_short(catalog: Catalog) -> Row | None:
    """The last change, if a command made it and was stopped before it had written the tables.

    The user runs that command again, and it must then finish this change, not make another.
    """
    last = changes.latest(catalog, 1)
    is_unwritten = last and last[0]["id"] > settings.RESULTS_WRITTEN.get(catalog)
    return last[0] if is_unwritten and last[0]["tab"] == changes.COMMAND_TAB else None


def undo_cut_short(catalog: Catalog, number: int | None) -> Undone | None:
    """What such a command has undone, if it is the change of that `number` or none is given."""
    undoing = cut_short(catalog)
    change = changes.undone_by(catalog, undoing["id"]) if undoing else None
    if change is None or number not in (None, change["id"]):
        return None
    events = changes.events_of(catalog, change["id"])
    return Undone(change["summary"], events, 0, ["This finished the undo that was interrupted."])


def change_of_verdicts(catalog: Catalog, tab: str | None, number: int | None) -> int | None:
    """The change that `undo_change` would take back, if that used a model for verdicts."""
    change = _to_undo(catalog, tab, number)
    applied = {each.change for each in applications.standing(catalog)}
    return change["id"] if change and change["id"] in applied else None


def _to_undo(catalog: Catalog, tab: str | None, number: int | None) -> Row | None:
    if number is None:
        return changes.last_undoable(catalog, tab)
    if not 0 < number < MAX_CHANGE or (change := changes.get(catalog, number)) is None:
        raise WildsiftError(f"There is no change {number}; `wildsift labels history` lists them.")
    if not change["undoable"]:
        raise WildsiftError(f"Change {number} is an undo, or has been undone already.")
    return change
