"""Draw an audit's sample, or add to it."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from wildsift.catalog import audits, embeddings, exports, milestones, models, settings
from wildsift.catalog.database import Catalog
from wildsift.catalog.milestones import Milestone
from wildsift.ecology.answers import Answers
from wildsift.ecology.drawing import Glance, Kind, draws, stratify
from wildsift.ecology.records import Evidence, is_a_name
from wildsift.ecology.sample import Sample, Unit
from wildsift.ecology.trust import covering, trained_model
from wildsift.errors import ProjectError
from wildsift.results.answers import gather


def results_version(catalog: Catalog) -> str | None:
    """Names the model and cards behind the results; None while those are unfinished."""
    if models.name_of(catalog, settings.RUN_MODEL.get(catalog)) == exports.IMPORTED_MODEL:
        return exports.IMPORTED_MODEL
    return embeddings.verdicts_version(catalog)


def draw_sample(
    catalog: Catalog,
    size: int,
    chance: random.Random,
    targets: Collection[str],
    *,
    more: bool,
    empties: bool,
) -> None:
    """Draw about `size` events that have no label, for a new audit or as `more` of the last."""
    model, version = settings.RUN_MODEL.get(catalog), results_version(catalog)
    answers = None if model is None or version is None else gather(catalog, model)
    if not (answers and model and version) or version != results_version(catalog):
        raise ProjectError(f"{catalog.project} has no finished results; let `wildsift run` finish.")
    guesses = {guess for each in answers.evidence.values() for guess in each.guesses}
    wanted = {guess for guess in guesses | set(targets) if covering(guess, targets)}
    with catalog:
        audit = answers.sample.audit if more and answers.sample else audits.add(catalog)
        audits.set_version(catalog, audit, version)
        sample = Sample.of(catalog, audit, answers.stations, answers.rules.gap_minutes)
        _take_in_new_events(catalog, answers, sample, wanted, size)
        trained, place, count = trained_model(catalog, model), audits.next_place(catalog, audit), 0
        for unit in _in_order(sample, wanted, empties, chance):
            if count >= size:
                break
            evidence = [answers.evidence[event] for event in unit.events]
            is_unseen = not any(each.has_label for each in evidence)
            audits.set_drawn(catalog, audit, unit.number, place, trained if is_unseen else None)
            place, count = place + 1, count + sum(not each.is_settled for each in evidence)
        if not count:
            what = "that was called empty " if empties else ""
            raise ProjectError(
                f"Every event {what}is labelled or drawn already, so there is nothing to audit."
            )
        milestones.note(catalog, Milestone.SAMPLE)


def unreached_runs(answers: Answers, sample: Sample) -> list[list[str]]:
    """The runs with an unlabelled event that the audit has not taken in. Undated ones count."""
    counted = sample.counted_events(answers.why_left_out)
    runs = sample.outside(lambda event: event in counted or not sample.spans[event].starts_at)
    settled = {event for event, evidence in answers.evidence.items() if evidence.is_settled}
    return [run for run in runs if not settled.issuperset(run)]


def _take_in_new_events(
    catalog: Catalog, answers: Answers, sample: Sample, targets: Collection[str], size: int
) -> None:
    """They get strata of their own, since the earlier draws could not have hit them."""
    if not (runs := unreached_runs(answers, sample)):
        return
    glances = [_glance([answers.evidence[event] for event in run], targets) for run in runs]
    share_checked = min(size / sum(map(len, runs)), 1)
    files = audits.file_ids(catalog)
    for stratum, members in stratify(glances, targets, share_checked):
        file_ids = [[each for event in runs[at] for each in files[event]] for at in members]
        number, units = audits.add_stratum(catalog, sample.audit, stratum, file_ids)
        sample.strata[number] = stratum
        sample.units += (
            Unit(unit, number, None, None, runs[at])
            for unit, at in zip(units, members, strict=True)
        )


def _glance(run: Sequence[Evidence], targets: Collection[str]) -> Glance:
    """A guess of a target comes before any other. What people have named in it is sure."""
    scores = [(name, 1.0) for evidence in run for name in sorted(evidence.named)]
    scores += [each for evidence in run for each in sorted(evidence.guesses.items())]
    guess, score = max(
        scores, key=lambda each: (each[0] in targets, is_a_name(each[0]), each[1]), default=("", 0)
    )
    return Glance(
        is_kept=any(each.is_kept or each.named for each in run),
        guess=guess if guess and is_a_name(guess) else None,
        score=score,
        target_score=max(each.target_score for each in run),
    )


def _in_order(
    sample: Sample, targets: Collection[str], empties: bool, chance: random.Random
) -> list[Unit]:
    waiting: Mapping[int, list[int]] = defaultdict(list)
    for at, unit in enumerate(sample.units):
        if unit.place is None:
            waiting[unit.stratum].append(at)
    drawn = Counter(unit.stratum for unit in sample.drawn)
    order = (sample.units[at] for at in draws(sample.strata, waiting, drawn, targets, chance))
    return [each for each in order if not empties or sample.strata[each.stratum].kind == Kind.EMPTY]
