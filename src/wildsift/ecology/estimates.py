"""Each species' true number of independent events, from people's labels and an audit's sample."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from wildsift.ecology.answers import Answers, per_100
from wildsift.ecology.records import Standing, decide
from wildsift.ecology.sample import Sample
from wildsift.ecology.stratified import Checks, further_checks, total
from wildsift.formats.traps.entry import UNVERIFIED_LABEL

USUAL_PRECISION = 0.2
# If more of the events than this lie where nothing has been checked, there is no estimate.
MOST_UNREACHED_SHARE = 0.02


@dataclass(frozen=True)
class Estimate:
    """`checked_events` are those that people named, in the audit or anywhere else.

    `low` to `high` is a 95% interval. What cannot be known yet is None. `checks_needed` is about
    how many more events would narrow it to the wanted precision.
    """

    species: str
    checked_events: int
    estimated_events: float | None
    low: int
    high: int | None
    trap_days: float
    checks_needed: int | None = None

    @property
    def per_100_trap_days(self) -> tuple[float | None, float | None, float | None]:
        """The rate, and its bounds."""
        estimate, low, high = (
            None if events is None else per_100(events, self.trap_days)
            for events in (self.estimated_events, self.low, self.high)
        )
        return estimate, low, high


def estimates(
    answers: Answers, also: Iterable[str] = (), precision: float = USUAL_PRECISION
) -> list[Estimate]:
    """For each species that people have named, and `also` those; the targets first.

    `answers` must hold at least the events that are labelled or drawn; all, if there is no audit.
    The wanted `precision` is half the interval's width, as a share of the estimate.
    """
    named = _named_events(answers)
    species = sorted({*named, *also})
    trap_days = sum(each.trap_days for each in answers.effort)
    if answers.sample is None:
        events = answers.evidence.values()
        is_census = bool(answers.seconds) and all(each.is_settled for each in events)
        found = [_unsampled(name, named[name].total(), is_census, trap_days) for name in species]
    else:
        survey = _Survey(answers, answers.sample)
        found = [survey.estimate(name, named[name], precision, trap_days) for name in species]
    found.sort(key=lambda each: -(each.estimated_events or each.checked_events))
    return sorted(found, key=lambda each: answers.targets.rank(each.species))


def most_of_unseen(answers: Answers) -> int | None:
    """The upper bound for any one species that nobody has named. None without an audit."""
    if answers.sample is None:
        return None
    return _Survey(answers, answers.sample).estimate("", Counter(), USUAL_PRECISION, 0).high


def _unsampled(species: str, known: int, is_census: bool, trap_days: float) -> Estimate:
    exact = known if is_census else None
    return Estimate(species, known, exact, known, exact, trap_days, 0 if is_census else None)


def _named_events(answers: Answers) -> dict[str, Counter[str]]:
    """By species, its independent events that people named, each under the first event so named."""
    named: dict[str, Counter[str]] = defaultdict(Counter)
    if answers.sample and answers.sample.is_undated:
        for event, evidence in answers.evidence.items():
            if (holding := decide(evidence, answers.trust)).standing is Standing.PERSON:
                for species in holding.records:
                    named[species][event] = 1
    for key in answers.seconds:
        if key[0] != UNVERIFIED_LABEL:
            events = answers.recorded_events(key)
            for start, end in pairwise([*answers.starts(key), len(events)]):
                if first := next((e for e in events[start:end] if answers.evidence[e].named), None):
                    named[key[0]][first] += 1
    return named


class _Survey:
    """The checks of an audit, and the events for which they cannot speak.

    Labels given since it was drawn do not shrink it: the queue takes the likeliest events, so the
    sample would not stand for those that are left. They only bound the result.
    """

    def __init__(self, answers: Answers, sample: Sample) -> None:
        counted = sample.counted_events(answers.why_left_out)
        settled = {name for name, evidence in answers.evidence.items() if evidence.is_settled}
        checked = {unit.number for unit in sample.checked(answers.evidence)}
        self._sizes: Counter[int] = Counter()
        self._checked: dict[int, list[list[str]]] = defaultdict(list)
        units = [unit for unit in sample.units if not counted.isdisjoint(unit.events)]
        for unit in units:
            self._sizes[unit.stratum] += 1
            if unit.number in checked:
                self._checked[unit.stratum].append(unit.events)
        self._reached = {e for unit in units if unit.stratum in self._checked for e in unit.events}
        self._unlabelled = len(counted - settled)
        self._unreached = len(counted - settled - self._reached)
        self._has_estimate = self._unreached <= MOST_UNREACHED_SHARE * len(counted)
        self._events_a_unit = sum(len(unit.events) for unit in units) / max(len(units), 1)

    def estimate(
        self, species: str, named: Counter[str], precision: float, trap_days: float
    ) -> Estimate:
        known = named.total()
        strata = [
            Checks.of(self._sizes[stratum], [_count(named, events) for events in units])
            for stratum, units in self._checked.items()
        ]
        apart = sum(count for event, count in named.items() if event not in self._reached)
        estimate, low, high = (apart + each for each in total(strata))
        most = known + self._unlabelled
        if high < known:  # the sample was unlucky, and all that it still tells is its spread
            high = known + high - estimate
        estimate = min(max(estimate, known), most)
        low = max(math.floor(min(low, estimate)), known)
        high = min(math.ceil(high) + self._unreached, most)
        if not self._has_estimate:
            return Estimate(species, known, None, low, high, trap_days)
        needed = None
        if high - low <= 2 * precision * estimate:
            needed = 0
        elif estimate:
            units = further_checks(strata, precision * estimate)
            needed = min(max(round(units * self._events_a_unit), 1), self._unlabelled)
        return Estimate(species, known, round(estimate, 1), low, high, trap_days, needed)


def _count(named: Counter[str], events: Sequence[str]) -> int:
    return sum(named[event] for event in events)
