"""What using a probe for verdicts would change, and how far its labels can be trusted for that."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from wildsift.catalog import applications, results, settings
from wildsift.catalog.database import Catalog
from wildsift.catalog.exports import gives_likenesses
from wildsift.catalog.species import SpeciesList
from wildsift.formats.traps.entry import species_of
from wildsift.learn.naming import target_columns
from wildsift.learn.probe.applying import give_verdicts
from wildsift.learn.probe.model import Probe
from wildsift.records import EMPTY_LABEL, PEOPLES_SOURCES, VERDICT_RANK, Verdict
from wildsift.results.table import run_model
from wildsift.review.event_labels import event_labels
from wildsift.review.suggestions import SUGGESTED_SCORE

NAMES_LISTED = 6
NOT_NAMED = "(not named)"


@dataclass(frozen=True)
class Enough:
    events: int = 100  # a share measured on fewer is uncertain by over ten points either way
    class_events: int = 10  # two to test on in each of five folds


@dataclass(frozen=True)
class Count:
    """Events, with people's labels in place of guesses as in `results.csv`."""

    name: str
    now: int
    afterwards: int


@dataclass(frozen=True)
class Proposal:
    """`digest` names the probe. `doubts` say where the evidence for it is thin.

    `set_aside` events would become empty, and `brought_back` ones stop being so. `target` counts
    the events that are named as a target or likelier than not to be one, and `targets_set_aside`
    those of the present ones that would become empty.
    """

    digest: str
    verdicts: list[Count]
    labels: list[Count]
    target: Count | None
    set_aside: int
    brought_back: int
    targets_set_aside: int
    doubts: list[str]


@dataclass(slots=True)
class _Event:
    camera: str
    verdict: str = Verdict.EMPTY
    names: set[str] = field(default_factory=set)
    is_target: bool = False


def propose(project: Path, probe: Probe) -> Proposal:
    """Apply the probe to a copy of the results, so that the figures are those that it will give."""
    with applications.rehearsal(project) as catalog:
        find, now = settings.FIND.get(catalog), _events(catalog)
        give_verdicts(catalog, probe)
        after = _events(catalog)
        ranked_by = settings.RESULTS_CHOICES.get(catalog)["find"]
        labelled = {name: said.names for name, said in event_labels(catalog).items() if said.names}
    was_empty, is_empty = _empty(now), _empty(after)
    set_aside = [now[name] for name in is_empty - was_empty if name in now]
    doubts = _few_labels(list(labelled.values()))
    doubts += _few_cameras(
        {event.camera for event in now.values()},
        {now[name].camera for name in labelled if name in now},
        set_aside,
    )
    if unranked := [name for name in find if name not in ranked_by]:
        doubts.append(
            f"The model has not learnt {_listed(unranked)}, so it could not rank events for that."
        )
    verdicts = [Counter(event.verdict for event in each.values()) for each in (now, after)]
    targets = [sum(event.is_target for event in each.values()) for each in (now, after)]
    before, later = _label_counts(now), _label_counts(after)
    return Proposal(
        digest=probe.saved().digest(),
        verdicts=[Count(name, verdicts[0][name], verdicts[1][name]) for name in Verdict],
        labels=[
            Count(name, before[name], later[name]) for name, _ in (before | later).most_common()
        ],
        target=Count(", ".join(find), targets[0], targets[1]) if find else None,
        set_aside=len(set_aside),
        brought_back=len(was_empty - is_empty),
        targets_set_aside=sum(event.is_target for event in set_aside),
        doubts=doubts,
    )


def _events(catalog: Catalog) -> dict[str, _Event]:
    model, find = run_model(catalog), settings.FIND.get(catalog)
    likenesses, aliases = gives_likenesses(catalog, model), SpeciesList(catalog).aliases()

    @cache
    def is_target(name: str) -> bool:
        return bool(target_columns([name], find, aliases, strict=False))

    events: dict[str, _Event] = {}
    for result in results.results(catalog, model):
        if not (result.event and result.verdict):  # a copy
            continue
        event = events.setdefault(result.event, _Event(result.camera))
        if result.verdict == Verdict.EMPTY:
            continue
        is_guess = result.label_source not in PEOPLES_SOURCES
        names = species_of(result.verdict, result.label, likenesses and is_guess)
        is_likely = is_guess and (result.target_score or 0) >= SUGGESTED_SCORE
        event.verdict = max(event.verdict, result.verdict, key=VERDICT_RANK.__getitem__)
        event.names.update(names)
        event.is_target |= is_likely or any(map(is_target, names))
    return events


def _empty(events: Mapping[str, _Event]) -> set[str]:
    return {name for name, event in events.items() if event.verdict == Verdict.EMPTY}


def _label_counts(events: Mapping[str, _Event]) -> Counter[str]:
    occupied = (event for event in events.values() if event.verdict == Verdict.OCCUPIED)
    return Counter(name for event in occupied for name in sorted(event.names) or [NOT_NAMED])


def _few_labels(labelled: Sequence[set[str]]) -> list[str]:
    """`labelled` has the names of each event that people have labelled."""
    doubts = []
    if len(labelled) < Enough.events:
        doubts.append(
            f"Only {len(labelled)} events are labelled. With fewer than {Enough.events}, the "
            "model's scores are rough, and it may not have met every species."
        )
    counts = Counter(name for names in labelled for name in sorted(names))
    if rare := [f"{name} ({n})" for name, n in counts.most_common() if n < Enough.class_events]:
        doubts.append(f"Fewer than {Enough.class_events} labelled events each: {_listed(rare)}.")
    if not counts[EMPTY_LABEL]:
        doubts.append("No whole event is labelled empty.")
    return doubts


def _few_cameras(cameras: set[str], taught: set[str], set_aside: Sequence[_Event]) -> list[str]:
    if not (untaught := cameras - taught):
        return []
    doubt = (
        f"The labels come from {len(taught):,} of {len(cameras):,} cameras, and none from "
        f"{_listed(sorted(untaught))}."
    )
    if blind := sum(event.camera in untaught for event in set_aside):
        doubt += f" Cameras without labels have {blind:,} of the events to be set aside."
    return [doubt]


def _listed(names: Sequence[str]) -> str:
    more = len(names) - NAMES_LISTED
    return ", ".join(names[:NAMES_LISTED]) + (f" and {more:,} more" if more > 0 else "")
