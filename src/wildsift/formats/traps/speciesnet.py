"""SpeciesNet's predictions: of its detector, its classifier or their ensemble.

Its files hold either one classification for a picture or, from format 20261015, one for each box.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from wildsift.formats.annotations.shapes import Faults
from wildsift.formats.traps.collection import Collection, Medium
from wildsift.formats.traps.detections import Confidence, judged, read_boxes, rules_out_animals
from wildsift.formats.traps.megadetector import CATEGORIES, failed
from wildsift.formats.traps.taxonomy import NO_RESULT
from wildsift.names import Subject, subject
from wildsift.records import EMPTY_LABEL, Prediction, Verdict

SURE_BLANK = 0.99  # what SpeciesNet's own ensemble asks of a blank that no detector backs
SURE_SPECIES = 0.5

_WHOLE_IMAGE = "0"  # the category of a box that only carries the whole picture's classes


class _Answer(NamedTuple):
    """What SpeciesNet made of one box. `scores` are its classifier's, before any roll-up."""

    name: str
    score: float
    scores: dict[str, float]
    box_score: float


def read(
    document: Mapping[str, Any], path: Path, faults: Faults, first_number: int = 1
) -> Collection:
    collection = Collection("SpeciesNet", [])
    for number, item in enumerate(document["predictions"], first_number):
        with faults.at(f"{path}, prediction {number}"):
            medium = Medium(item["filepath"].strip())
            answers = list(_answers(item, collection))
            medium.score_sets = tuple(
                scores for each in answers for scores in ({each.name: each.score}, each.scores)
            )
            for scores in medium.score_sets:
                for name, score in scores.items():
                    medium.class_scores[name] = max(score, medium.class_scores.get(name, 0))
            medium.predictions[0] = _prediction(item, answers, medium.class_scores)
            collection.media.append(medium)
    return collection


def _answers(item: Mapping[str, Any], collection: Collection) -> Iterator[_Answer]:
    best_box = max(_boxes(item) or (), key=lambda box: box["conf"], default=None)
    if item.get("prediction") or item.get("classifications"):
        final = {"class": item.get("prediction"), "score": item.get("prediction_score")}
        yield from _answer(item.get("classifications"), final, best_box, collection)
    for box in item.get("detections") or ():
        raw, final = box.get("raw_classifications"), box.get("processed_classification") or {}
        is_whole = str(box["category"]) == _WHOLE_IMAGE
        yield from _answer(raw, final, best_box if is_whole else box, collection)


def _answer(
    raw: Mapping[str, Any] | None,
    final: Mapping[str, Any],
    box: Mapping[str, Any] | None,
    collection: Collection,
) -> Iterator[_Answer]:
    """The ensemble's `final` word, or without one the classifier's first."""
    scores: dict[str, float] = {}
    for label, score in zip(raw["classes"], raw["scores"], strict=True) if raw else ():
        scores.setdefault(collection.add_class(label), _checked(score))
    box_score = float(box["conf"]) if box else 0.0
    if final.get("class"):
        name, score = collection.add_class(final["class"]), _checked(final.get("score") or 0)
    elif not scores:
        return
    elif box and rules_out_animals(category := CATEGORIES[str(box["category"])], box_score):
        name, score = category, box_score
    else:
        name, score = next(iter(scores.items()))
    if subject(name) in (Subject.PERSON, Subject.VEHICLE):  # a hiker's likeness to a bear is none
        scores = {each: scores[each] for each in scores if subject(each) is not Subject.ANIMAL}
    yield _Answer(name, score, scores, box_score)


def _checked(score: float) -> float:
    if not 0 <= score <= 1:
        raise ValueError("a score must be from 0 to 1")
    return float(score)


def _boxes(item: Mapping[str, Any]) -> list[Mapping[str, Any]] | None:
    """The detector's boxes, or None if it did not run."""
    listed = item.get("detections")
    if listed is None:
        return None
    boxes = [box for box in listed if str(box["category"]) != _WHOLE_IMAGE]
    only_classified = listed and not boxes and "processed_classification" not in listed[0]
    return None if only_classified else boxes


def _precedence(answer: _Answer) -> tuple[bool, bool, bool, float]:
    """A walker's dog names the picture, since people have their flag."""
    is_something = answer.name not in (*NO_RESULT, EMPTY_LABEL)
    is_animal = is_something and subject(answer.name) is Subject.ANIMAL
    is_sure_animal = is_animal and answer.box_score >= Confidence.sure
    return is_sure_animal, is_something, answer.name != EMPTY_LABEL, answer.box_score


def _prediction(
    item: Mapping[str, Any], answers: Sequence[_Answer], scores: Mapping[str, float]
) -> Prediction:
    """Empty needs every part of SpeciesNet that spoke to agree."""
    seen = None
    if (boxes := _boxes(item)) is not None:
        seen = judged(read_boxes(boxes, CATEGORIES), Confidence())
    name, score, *_ = max(answers, key=_precedence, default=_Answer(NO_RESULT[0], 0, {}, 0))
    if name in NO_RESULT:
        if seen and not (seen.verdict is Verdict.EMPTY and (answers or item.get("failures"))):
            return seen
        return failed(", ".join(item.get("failures") or [name]))
    if name == EMPTY_LABEL:
        sure = seen.verdict is Verdict.EMPTY if seen else score >= SURE_BLANK
        verdict = Verdict.EMPTY if sure and not item.get("failures") else Verdict.UNSURE
    else:
        sure = score >= SURE_SPECIES or bool(seen and seen.verdict is Verdict.OCCUPIED)
        verdict = Verdict.OCCUPIED if sure else Verdict.UNSURE
    prediction = seen or Prediction(occupied_score=1 - scores.get(EMPTY_LABEL, 0.0))
    subjects = {subject(each.name) for each in answers}
    return replace(
        prediction,
        verdict=verdict,
        reason=f"SpeciesNet says {name}",
        label=name,
        label_score=score,
        has_person=Subject.PERSON in subjects or prediction.has_person,
        has_vehicle=Subject.VEHICLE in subjects or prediction.has_vehicle,
    )
