"""One result for each file, joining a model's predictions with people's labels."""

import functools
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from wildsift.catalog import labels, verdicts
from wildsift.catalog.agreement import Agreement
from wildsift.catalog.database import Catalog, plain_rows
from wildsift.catalog.predictions import CHANGED_REGION
from wildsift.catalog.species import SpeciesList
from wildsift.names import Subject, subject
from wildsift.records import Observation, Prediction, Status, Verdict


class Result(NamedTuple):
    """A row of `results.csv`, then what leads back to the frame that decided it.

    `label_source` is `event` where a person named the event through another of its files.
    `observations` are what people agree on for this file. `deployment_id` is for `Stations`.
    """

    file: str
    camera: str
    event: str | None
    captured_at: str | None
    status: str
    verdict: str | None
    occupied_score: float | None
    target_score: float | None
    label: str | None
    label_score: float | None
    label_source: str | None
    has_person: bool | None
    has_vehicle: bool | None
    site: str
    reason: str | None
    camera_time: str | None
    count: int | None  # type: ignore[assignment]
    scientific_name: str | None
    model: str | None
    is_video: bool
    frame_id: int | None
    offset_seconds: float | None
    deployment_id: int
    observations: tuple[Observation, ...] = ()


_FRAME = verdicts.columns("files", recalls=False)
_FINAL = verdicts.columns("files")

QUERY_COLUMNS = (*Result._fields[:-1], "file_id")

_VIDEOS_FRAMES = "frames JOIN predictions ON frames.id = frame_id WHERE file_id = files.id"

# A video takes the verdict and label of its most telling frame. A photo has only one.
_TELLING_FRAME = f"""CASE
    WHEN original.id NOTNULL THEN NULL
    WHEN files.is_video THEN (SELECT frame_id FROM (
        SELECT frame_id, max(coalesce(target_score, label_score, 0)
            + CASE {_FRAME.verdict} WHEN 'occupied' THEN 4 WHEN 'unsure' THEN 2 ELSE 0 END)
        FROM {_VIDEOS_FRAMES} AND model_id = :model))
    ELSE (SELECT id FROM frames WHERE file_id = files.id) END"""


def _highest(score: str) -> str:
    """An expression for a file's score: that of a video's highest frame."""
    return f"""CASE WHEN files.is_video AND original.id ISNULL
        THEN (SELECT max({score}) FROM {_VIDEOS_FRAMES} AND model_id = :model) ELSE {score} END"""


def _flag(flag: str) -> str:
    """Any model can flag a file, but only one that saw all its frames can clear it."""
    return f"""CASE WHEN files.is_video AND original.id ISNULL
        THEN (SELECT max(word) FROM (
            SELECT CASE WHEN max({flag}) THEN 1 WHEN min({flag} NOTNULL) THEN 0 END AS word
            FROM {_VIDEOS_FRAMES} GROUP BY model_id))
        ELSE (SELECT max({flag}) FROM predictions WHERE frame_id = frames.id) END"""


QUERY = f"""
SELECT files.path, camera, files.event, files.captured_at, files.status,
    CASE WHEN original.id IS NULL THEN {_FINAL.verdict} END,
    {_highest("occupied_score")}, {_highest("target_score")} AS target,
    {_FINAL.label}, {_FINAL.label_score}, CASE WHEN {_FINAL.label} NOTNULL THEN 'model' END,
    {_flag("has_person")}, {_flag("has_vehicle")}, site,
    coalesce('a copy of ' || original.path, files.problem, {_FINAL.reason}, 'not judged yet'),
    files.camera_time, NULL, NULL,
    CASE WHEN frame_id NOTNULL THEN (SELECT name FROM models WHERE id = :model) END,
    files.is_video, frame_id, CASE WHEN frame_id NOTNULL THEN offset_seconds END,
    files.stay_id, files.id
FROM files CROSS JOIN deployments ON deployments.id = files.deployment_id
LEFT JOIN files AS original ON original.id = files.duplicate_of
LEFT JOIN frames ON frames.id = {_TELLING_FRAME}
LEFT JOIN predictions ON frame_id = frames.id AND model_id = :model
WHERE (NOT files.missing OR files.away)
"""


def telling(prediction: Prediction) -> tuple[bool, bool, float]:
    """Of a video's frames, `QUERY` takes the one for which this is highest."""
    score = prediction.label_score if prediction.target_score is None else prediction.target_score
    return prediction.verdict is Verdict.OCCUPIED, prediction.verdict is Verdict.UNSURE, score or 0


_Cells = list[tuple[int, Any]]
"""Values by their places in a `Result`. Setting these is much quicker than `_replace`."""

_EVENT, _VERDICT, _LABEL = map(Result._fields.index, ("event", "verdict", "label"))
_FACTS = itemgetter(*map(Result._fields.index, ("verdict", "status", "has_person", "has_vehicle")))


class Corrector:
    """Turns a row of `QUERY`, which is the model's word, into a result with people's in it."""

    def __init__(self, catalog: Catalog, events: Collection[str] | None = None) -> None:
        """It knows people's word on all events, or on those given."""
        self._species = SpeciesList(catalog)
        self._guesses = self._species.guesses()
        self._of_files: dict[int, Agreement] = {}
        self._of_events: dict[str, frozenset[str]] = {}
        for file in labels.labelled_files(catalog, events, with_away=True):
            self._of_files[file.id] = file.said.agreement
            if names := file.said.event_names:
                earlier = self._of_events.get(file.event, names)
                self._of_events[file.event] = earlier if names <= earlier else earlier | names
        self._word = functools.cache(self._word_for)
        self._guess = functools.cache(self._guess_for)

    def __call__(self, row: Sequence[Any]) -> Result:
        *cells, file_id = row
        cells.append(())  # no observations, unless people's word has some
        for at, value in self._corrections(cells, file_id):
            cells[at] = value
        return Result._make(cells)

    def _corrections(self, cells: Sequence[Any], file_id: int) -> _Cells:
        if said := self._of_files.get(file_id):
            return self._word(said, "person", *_FACTS(cells))
        names = self._of_events.get(cells[_EVENT])
        if names and cells[_VERDICT] != Verdict.EMPTY:
            return self._word(Agreement(tuple(sorted(names)), ()), "event", *_FACTS(cells))
        return self._guess(cells[_LABEL])

    def _guess_for(self, label: str | None) -> _Cells:
        """A model's label as the species list has it now, which may withdraw it."""
        if name := self._guesses[label]:
            return _placed({"label": name, "scientific_name": self._scientific_name_of(name)})
        return _placed({"label": None, "label_score": None, "label_source": None}) if label else []

    def _scientific_name_of(self, label: str) -> str | None:
        names = [self._species.scientific_name(name) for name in label.split("; ")]
        return "; ".join(names) if any(names) else None

    def _word_for(
        self,
        said: Agreement,
        source: str,
        verdict: str | None,
        status: str,
        has_person: bool | None,
        has_vehicle: bool | None,
    ) -> _Cells:
        """The fields that people's word replaces, in a result with those of the model."""
        is_damaged = status == Status.DAMAGED
        ruling = verdicts.final_verdict(verdict, damaged=is_damaged, said=said.verdict)
        kinds = set(map(subject, said.names))

        def flag(kind: Subject, guessed: bool | None) -> bool | None:
            if kind in kinds:
                return True
            return False if guessed and said.verdict is Verdict.EMPTY else guessed

        word = {
            "verdict": ruling.verdict.value,
            "label": "; ".join(said.names),
            "label_score": None if said.names_differ else 1.0,
            "label_source": source,
            "has_person": flag(Subject.PERSON, has_person),
            "has_vehicle": flag(Subject.VEHICLE, has_vehicle),
            "count": said.animal_count,
            "scientific_name": self._scientific_name_of("; ".join(said.names)),
            "observations": said.observations,
        }
        if not is_damaged:  # whose reason is the damage
            word["reason"] = "a person labelled its event" if source == "event" else ruling.reason
        return _placed(word)


def _placed(fields: Mapping[str, Any]) -> _Cells:
    return [(Result._fields.index(name), value) for name, value in fields.items()]


def results(catalog: Catalog, model: int) -> Iterator[Result]:
    """Every file in the folder, with the likeliest targets first, and otherwise by path."""
    query = f"{QUERY} ORDER BY target DESC, files.path"
    return map(Corrector(catalog), plain_rows(catalog, query, {"model": model}))


def of_events(
    catalog: Catalog, model: int, events: Collection[str], *, labelled: bool = True
) -> Iterator[Result]:
    """The results of some events. Unless `labelled`, they are the model's word alone."""
    query = f"""{QUERY} AND files.duplicate_of ISNULL
                AND files.event IN (SELECT value FROM json_each(:events))"""
    rows = plain_rows(catalog, query, {"model": model, "events": json.dumps(list(events))})
    return map(Corrector(catalog, events if labelled else ()), rows)


def content_hash(catalog: Catalog, frame: int) -> str | None:
    """That of a frame's file."""
    query = "SELECT content_hash FROM frames JOIN files ON files.id = file_id WHERE frames.id = ?"
    return catalog.execute(query, (frame,)).fetchone()[0]


def region(
    catalog: Catalog, model: int | None, frame: int
) -> tuple[float, float, float, float] | None:
    """A frame's changed region, as shares of its width and height."""
    row = catalog.execute(
        """SELECT x_min / width_px, y_min / height_px, x_max / width_px, y_max / height_px
           FROM boxes JOIN frames ON frames.id = frame_id JOIN files ON files.id = file_id
           WHERE model_id = ? AND frame_id = ? AND label = ?""",
        (model, frame, CHANGED_REGION),
    ).fetchone()
    return tuple(row) if row else None
