"""How far a project believes its model, from its audit and from sheets that label all kinds alike.

Labels from review are no test: its queue shows the likeliest events first, beside their guesses.
"""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Mapping

import numpy as np

from wildsift.catalog import audits, exports, models, results, settings, sheet_checks
from wildsift.catalog.database import Catalog
from wildsift.catalog.sheet_checks import Coverage
from wildsift.catalog.species import SpeciesList
from wildsift.ecology.precision import Proof, precision_of
from wildsift.ecology.records import (
    PEOPLE,
    VERIFIED,
    Evidence,
    Trust,
    evidence_of,
    is_a_name,
)
from wildsift.ecology.sample import Sample
from wildsift.models.animal_names import meaning
from wildsift.names import Subject, species_key, subject
from wildsift.records import EMPTY_LABEL

MOST_SHEET_EVENTS = 5000  # more would only take longer
LEAST_EVENNESS = 0.5  # other guesses must be labelled at least this often beside a species' own

Check = tuple[float, bool, float]
"""A guess's score, whether it was right, and how many events it stands for."""


def trust_of(
    catalog: Catalog, model: int | None, rule: str | float, sample: Sample | None
) -> Trust:
    """Precision is measured under every rule, so that it can be reported."""
    if model is None:
        return Trust(rule)
    trained, drawn = trained_model(catalog, model), set(sample.events_to_check if sample else ())
    from_sheets = set() if trained else set(sheet_checks.events(catalog, MOST_SHEET_EVENTS)) - drawn
    listed = settings.RESULTS_CHOICES.get(catalog)["species"]
    names = frozenset(map(species_key, [*listed, *SpeciesList(catalog).names]))
    if not sample and len(from_sheets) < Proof.fewest_checks:
        return Trust(rule, study_names=names)
    wanted, likenesses = drawn | from_sheets, exports.gives_likenesses(catalog, model)
    said = evidence_of(results.of_events(catalog, model, wanted), likenesses)
    guessed = evidence_of(results.of_events(catalog, model, wanted, labelled=False), likenesses)
    species = peoples_names(catalog, audits.guessed_names(catalog, model))
    checks: dict[str, list[Check]] = defaultdict(list)

    def check(event: str, weight: float, names: Container[str] | None = None) -> None:
        best: dict[str, float] = {}
        for guess, score in guessed[event].guesses.items():
            name = species.get(guess, guess)
            best[name] = max(best.get(name, 0), score)
        for name, score in best.items():
            if is_a_name(name) and (names is None or name in names):
                checks[name].append((score, name in said[event].named, weight))

    checked = sample.checked(said) if sample else []
    weights = sample.weights(checked) if sample else {}
    for unit in checked:
        if not trained or unit.unseen_by == trained:
            for event in unit.events:
                check(event, weights[unit.stratum])
    if settled := [event for event in sorted(from_sheets) if said[event].is_settled]:
        covered = sheet_checks.coverage(catalog, model)
        tested = _evenly_labelled(covered, species)
        usual_weight = float(np.mean([weights[unit.stratum] for unit in checked] or [1]))
        if _includes_empties(covered, said):
            for event in settled:
                check(event, usual_weight, tested)
    precisions = {
        name: precision_of(name, *map(np.array, zip(*rows, strict=True)))
        for name, rows in sorted(checks.items())
    }
    return Trust(rule, precisions, species, sum(len(unit.events) for unit in checked), names)


def _evenly_labelled(
    covered: Mapping[str | None, Coverage], species: Mapping[str, str]
) -> set[str]:
    """The species whose guesses a sheet tests. A list of lynx alone leaves out the wrong ones."""
    totals: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(2))
    for guess, counts in covered.items():
        if guess and guess != EMPTY_LABEL:
            totals[species.get(guess, guess)] += counts
    everything, tested = sum(totals.values(), np.zeros(2)), set()
    for name, own in totals.items():
        others = everything - own if len(totals) > 1 else covered.get(EMPTY_LABEL, (0, 0))
        if others[0] and others[1] / others[0] >= LEAST_EVENNESS * own[1] / own[0]:
            tested.add(name)
    return tested


def _includes_empties(covered: Mapping[str | None, Coverage], said: Mapping[str, Evidence]) -> bool:
    """A sheet of animals alone leaves out the guesses on empty frames, where there are any."""
    return EMPTY_LABEL not in covered or any(each.files_labelled_empty for each in said.values())


def trained_model(catalog: Catalog, model: int) -> str:
    """What names the results' model if a user trained it, and so perhaps on this project."""
    if models.name_of(catalog, model) == exports.IMPORTED_MODEL:
        return ""
    chosen = settings.RESULTS_CHOICES.get(catalog)["model"]
    if chosen is None or chosen["source"] == "network":
        return ""
    return chosen["digest"] or chosen["name"]


def peoples_names(catalog: Catalog, guesses: Iterable[str]) -> dict[str, str]:
    """For the guesses that people give another name, as they may call a mule deer `deer`."""
    in_use = SpeciesList(catalog).in_use
    found = {guess: covering(guess, in_use) for guess in guesses if guess not in in_use}
    return {guess: name for guess, name in found.items() if name}


def covering(guess: str, names: Collection[str]) -> str | None:
    """The narrowest of `names` that includes a guess. None is narrower than the guess itself."""
    if guess in names:
        return guess
    if subject(guess) is not Subject.ANIMAL:
        alike = [name for name in names if subject(name) is subject(guess)]
        return alike[0] if len(alike) == 1 else None
    wider = [name for name in names if is_a_name(name) and meaning(name).covers(meaning(guess))]
    return min(wider, key=lambda name: len(meaning(name).classes), default=None)


def methods_of(trust: Trust) -> list[str]:
    """Sentences for a methods paragraph: the rule, the checks, and the precision that they show."""
    said = [_rule_in_words(trust.rule)]
    shown = [each for each in trust.precisions.values() if each.least_score is not None]
    if trust.checked_events:
        said.append(
            f"A stratified random sample of {trust.checked_events:,} events was checked by people."
        )
    if trust.rule == VERIFIED and shown:
        listed = "; ".join(
            f"{each.species} from a score of {each.least_score:.2f} (precision"
            f" {each.precision:.1%} in {each.checked:,} checks)"
            for each in shown
        )
        said.append(f"The model's guesses counted for {listed}.")
    elif trust.rule == VERIFIED:
        said.append("No species was shown to be that precise, so every record is a person's.")
    return said


def notes_on_rule(rule: str | float) -> list[str]:
    """A fixed score is remembered, so every later table must say that it holds."""
    if isinstance(rule, str):
        return []
    return [
        f"The model's guesses count unchecked from a score of {rule:g}, until"
        " `wildsift answers --records verified`."
    ]


def _rule_in_words(rule: str | float) -> str:
    start = "An event was a record of a species if a person named it"
    if rule == PEOPLE:
        return f"{start}; no guess of a model was used."
    if rule != VERIFIED:
        return f"{start}, or if the model did with a score of at least {rule:g}."
    return (
        f"{start}, or if the model did at a score where people's checks showed its precision to be"
        f" at least {Proof.precision:.0%} (one-sided {Proof.confidence:.0%} bound)."
    )
