"""How far a project believes its model, from the random checks of its audit alone.

Other labels are no test: the review queue shows the likeliest events first, beside their guesses.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

import numpy as np

from wildsift.catalog import audits, exports, models, results, settings
from wildsift.catalog.database import Catalog
from wildsift.catalog.species import SpeciesList
from wildsift.ecology.precision import Proof, precision_of
from wildsift.ecology.records import (
    PEOPLE,
    VERIFIED,
    Trust,
    evidence_of,
    is_a_name,
)
from wildsift.ecology.sample import Sample
from wildsift.models.animal_names import meaning
from wildsift.names import Subject, subject


def trust_of(
    catalog: Catalog, model: int | None, rule: str | float, sample: Sample | None
) -> Trust:
    """Precision is measured under every rule, so that it can be reported."""
    if model is None or sample is None:
        return Trust(rule)
    wanted, likenesses = sample.events_to_check, exports.gives_likenesses(catalog, model)
    said = evidence_of(results.of_events(catalog, model, wanted), likenesses)
    guessed = evidence_of(results.of_events(catalog, model, wanted, labelled=False), likenesses)
    species = peoples_names(catalog, audits.guessed_names(catalog, model))
    checked, trained = sample.checked(said), trained_model(catalog, model)
    weights = sample.weights(checked)
    checks = defaultdict(list)
    for unit in checked:
        if trained and unit.unseen_by != trained:
            continue
        for event in unit.events:
            best: dict[str, float] = {}
            for guess, score in guessed[event].guesses.items():
                name = species.get(guess, guess)
                best[name] = max(best.get(name, 0), score)
            for name, score in best.items():
                checks[name].append((score, name in said[event].named, weights[unit.stratum]))
    precisions = {
        name: precision_of(name, *map(np.array, zip(*rows, strict=True)))
        for name, rows in sorted(checks.items())
        if is_a_name(name)
    }
    return Trust(rule, precisions, species, sum(len(unit.events) for unit in checked))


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


def _rule_in_words(rule: str | float) -> str:
    start = "An event was a record of a species if a person named it"
    if rule == PEOPLE:
        return f"{start}; no guess of a model was used."
    if rule != VERIFIED:
        return f"{start}, or if the model did with a score of at least {rule:g}."
    return (
        f"{start}, or if the model did at a score where random checks showed its precision to be at"
        f" least {Proof.precision:.0%} (one-sided {Proof.confidence:.0%} bound)."
    )
