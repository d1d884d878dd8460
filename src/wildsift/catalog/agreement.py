"""What the people who labelled one picture agree on."""

from collections.abc import Sequence
from typing import NamedTuple

from wildsift.formats.details import joined, joined_values
from wildsift.records import EMPTY_LABEL, NO_DETAILS, Details, Observation, Verdict


class Agreement(NamedTuple):
    """`names` has all that anyone gave. If `names_differ`, there are no `observations`.

    If `details_differ`, the observations lack the count, sex or age that is in dispute.
    """

    names: tuple[str, ...]
    observations: tuple[Observation, ...]
    names_differ: bool = False
    details_differ: bool = False

    @property
    def is_conflict(self) -> bool:
        return self.names_differ or self.details_differ

    @property
    def verdict(self) -> Verdict:
        if self.names_differ:
            return Verdict.UNSURE
        return Verdict.EMPTY if self.names == (EMPTY_LABEL,) else Verdict.OCCUPIED

    @property
    def animal_count(self) -> int | None:
        """Of all the animals, if every one of them was counted."""
        counts = [each.count or 0 for each in self.observations]
        return sum(counts) if counts and all(counts) else None


def agree(observations: tuple[Observation, ...]) -> Agreement:
    """Leaving a detail out is no disagreement with someone who gave it."""
    by_observer: dict[str, list[Observation]] = {}
    for each in dict.fromkeys(observations):
        by_observer.setdefault(each.observer, []).append(each)
    accounts = list(by_observer.values())
    names = tuple(sorted({each.name for each in observations}))
    if len(accounts) == 1:
        return Agreement(names, tuple(accounts[0]))
    if any({each.name for each in account} != set(names) for account in accounts):
        return Agreement(names, (), names_differ=True)
    observers = joined_values(by_observer)
    agreed: list[Observation] = []
    details_differ = False
    for name in names:
        rows = [[each for each in account if each.name == name] for account in accounts]
        shared, differ = _shared(name, rows)
        agreed += [each._replace(observer=observers) for each in shared]
        details_differ |= differ
    return Agreement(names, tuple(agreed), details_differ=details_differ)


def as_one(observations: Sequence[Observation], count: int | None) -> Observation:
    """Observations of one species in one, which lists the values that they have, as `a; b`."""
    details = joined(each.details for each in observations)
    observer = joined_values(each.observer for each in observations)
    return Observation(observations[0].name, count, details, observer)


def _shared(name: str, accounts: list[list[Observation]]) -> tuple[list[Observation], bool]:
    """What several observers' rows for one species have in common, and whether they differ."""
    if all(len(rows) == 1 for rows in accounts):
        rows = [account[0] for account in accounts]
        counts = {each.count for each in rows if each.count}
        *columns, _ = zip(*(each.details for each in rows), strict=True)
        values = [set(filter(None, column)) for column in columns]
        sex, age, individual, flank = (min(each) if len(each) == 1 else "" for each in values)
        details = Details(sex, age, individual, flank, joined(each.details for each in rows).fields)
        count = min(counts) if len(counts) == 1 else None
        differ = len(counts) > 1 or any(len(each) > 1 for each in values)
        return [Observation(name, count, details)], differ
    # Someone split the species, say by sex. That stands unless another's account is unlike it.
    bare = frozenset([(None, NO_DETAILS)])
    detailed = {frozenset((e.count, e.details) for e in rows): rows for rows in accounts}
    detailed.pop(bare, None)
    if len(detailed) == 1:
        return detailed.popitem()[1], False
    return [Observation(name)], True
