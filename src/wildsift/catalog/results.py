"""One result for each file, joining a model's predictions with people's labels."""

import functools
import json
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from wildsift.catalog import labels, verdicts
from wildsift.catalog.agreement import Agreement
from wildsift.catalog.database import Catalog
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

# A video takes the verdict and label of its most telling frame, and the highest of each score.
# Any model can flag a file, but only one that saw all its frames can clear it.
QUERY = f"""
WITH best AS (
    SELECT file_id, frame_id, offset_seconds, verdict, kept_for, reason,
        {_FRAME.label} AS label, {_FRAME.label_score} AS label_score,
        max(CASE WHEN is_video THEN
            CASE {_FRAME.verdict} WHEN 'occupied' THEN 4 WHEN 'unsure' THEN 2 ELSE 0 END
            + coalesce(target_score, label_score, 0) ELSE 0 END)
    FROM predictions JOIN frames ON frames.id = frame_id JOIN files ON files.id = file_id
    WHERE model_id = :model GROUP BY file_id
), highest AS (
    SELECT file_id, max(occupied_score) AS occupied, max(target_score) AS target
    FROM predictions JOIN frames ON frames.id = frame_id WHERE model_id = :model GROUP BY file_id
), flags AS (
    SELECT file_id, max(person) AS has_person, max(vehicle) AS has_vehicle FROM (
        SELECT file_id,
            CASE WHEN max(has_person) THEN 1 WHEN min(has_person NOTNULL) THEN 0 END AS person,
            CASE WHEN max(has_vehicle) THEN 1 WHEN min(has_vehicle NOTNULL) THEN 0 END AS vehicle
        FROM predictions JOIN frames ON frames.id = frame_id
        WHERE model_id IN (SELECT model_id FROM predictions WHERE has_person NOTNULL)
        GROUP BY file_id, model_id)
    GROUP BY file_id
)
SELECT files.path, camera, files.event, files.captured_at, files.status,
    CASE WHEN original.id IS NULL THEN {_FINAL.verdict} END,
    occupied, target, label, label_score, CASE WHEN label NOTNULL THEN 'model' END,
    has_person, has_vehicle, site,
    coalesce('a copy of ' || original.path, files.problem, {_FINAL.reason}, 'not judged yet'),
    files.camera_time, NULL, NULL,
    CASE WHEN frame_id NOTNULL THEN (SELECT name FROM models WHERE id = :model) END,
    files.is_video, frame_id, offset_seconds, files.stay_id, files.id
FROM files JOIN deployments ON deployments.id = files.deployment_id
LEFT JOIN files AS original ON original.id = files.duplicate_of
LEFT JOIN best ON best.file_id = files.id AND original.id IS NULL
LEFT JOIN highest ON highest.file_id = files.id AND original.id IS NULL
LEFT JOIN flags ON flags.file_id = files.id AND original.id IS NULL
WHERE NOT files.missing OR files.away
"""


def telling(prediction: Prediction) -> tuple[bool, bool, float]:
    """Of a video's frames, `QUERY` takes the one for which this is highest."""
    score = prediction.label_score if prediction.target_score is None else prediction.target_score
    return prediction.verdict is Verdict.OCCUPIED, prediction.verdict is Verdict.UNSURE, score or 0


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
        self._scientific_name = functools.cache(self._scientific_name_of)

    def __call__(self, row: Sequence[Any]) -> Result:
        result = Result(*row[:-1])
        if said := self._of_files.get(row[-1]):
            return self._labelled(result, said, "person")
        if result.verdict != Verdict.EMPTY and (names := self._of_events.get(result.event or "")):
            return self._labelled(result, Agreement(tuple(sorted(names)), ()), "event")
        name = self._guesses[result.label]
        if name is None and result.label is not None:
            return result._replace(label=None, label_score=None, label_source=None)
        scientific_name = self._scientific_name(name) if name else None
        if name != result.label or scientific_name:
            return result._replace(label=name, scientific_name=scientific_name)
        return result

    def _scientific_name_of(self, label: str) -> str | None:
        names = [self._species.scientific_name(name) for name in label.split("; ")]
        return "; ".join(names) if any(names) else None

    def _labelled(self, result: Result, said: Agreement, source: str) -> Result:
        facts = result.verdict, result.status, result.has_person, result.has_vehicle
        return result._replace(**self._word(said, source, *facts))

    def _word_for(
        self,
        said: Agreement,
        source: str,
        verdict: str | None,
        status: str,
        has_person: bool | None,
        has_vehicle: bool | None,
    ) -> dict[str, Any]:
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
            "scientific_name": self._scientific_name("; ".join(said.names)),
            "observations": said.observations,
        }
        if not is_damaged:  # whose reason is the damage
            word["reason"] = "a person labelled its event" if source == "event" else ruling.reason
        return word


def results(catalog: Catalog, model: int) -> Iterator[Result]:
    """Every file in the folder, with the likeliest targets first, and otherwise by path."""
    query = f"{QUERY} ORDER BY target DESC, files.path"
    return map(Corrector(catalog), catalog.execute(query, {"model": model}))


def of_events(
    catalog: Catalog, model: int, events: Collection[str], *, labelled: bool = True
) -> Iterator[Result]:
    """The results of some events. Unless `labelled`, they are the model's word alone."""
    # These two stand in for the tables, so that the query reads no more of them than it must.
    query = f"""
        WITH files AS (
            SELECT * FROM main.files
            WHERE event IN (SELECT value FROM json_each(:events)) AND duplicate_of IS NULL
        ), frames AS MATERIALIZED (
            SELECT * FROM main.frames WHERE file_id IN (SELECT id FROM files))
        SELECT * FROM ({QUERY})"""
    rows = catalog.execute(query, {"model": model, "events": json.dumps(list(events))})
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
