"""What a project remembers between commands."""

import json
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypedDict, TypeVar

from wildsift.catalog.database import Catalog
from wildsift.errors import ProjectError

Value = TypeVar("Value")


@dataclass(frozen=True)
class Setting(Generic[Value]):
    """A JSON value. A change to its shape takes a higher `version`, and a migration."""

    name: str
    default: Value
    version: int = 1

    def get(self, catalog: Catalog) -> Value:
        query = "SELECT value, version FROM settings WHERE name = ?"
        row = catalog.execute(query, (self.name,)).fetchone()
        if row is None:
            return deepcopy(self.default)
        if row["version"] != self.version:
            raise ProjectError(
                f"Another version of wildsift stored the project's setting '{self.name}'; "
                "upgrade to open it."
            )
        return json.loads(row["value"])

    def set(self, catalog: Catalog, value: Value) -> None:
        catalog.execute(
            "REPLACE INTO settings (name, value, version) VALUES (?, ?, ?)",
            (self.name, json.dumps(value), self.version),
        )


REMEMBERED_HASHES = 200


def remember_hash(catalog: Catalog, hashes: Setting[list[str]], new: str) -> None:
    """Put a file's hash last in a setting that lists the latest ones."""
    others = [each for each in hashes.get(catalog) if each != new]
    hashes.set(catalog, [*others, new][-REMEMBERED_HASHES:])


class StoredLayout(TypedDict, total=False):
    camera_level: int | None
    event_gap_seconds: float
    clock_shifts: dict[str, str]
    top: str
    renames: list[list[str]]


class Mismatches(TypedDict):
    undecided: list[str]
    warnings: list[str]


class StoredRules(TypedDict, total=False):
    gap_minutes: float
    since: str
    occasion_days: int
    occasions_from: str
    min_effort_days: float | None
    covariates: list[str]
    records: str | float


class StoredDetector(TypedDict):
    """`min_size_wh` is the size that the run decoded frames at."""

    name: str
    side_px: int | None
    min_size_wh: tuple[int, int]


class ChosenModel(TypedDict):
    """What `--model` stands for. Its `source` says what its `name` is.

    - "network": as `compare --models` takes it, with any path made absolute.
    - "file": the path of a saved model, from the project's folder if it is inside that.
    - "review": the file in the project that holds the probe which was used for verdicts.
    - "unknown": words for a model that an earlier wildsift applied without noting where it was.

    `digest` is that of a saved model.
    """

    source: Literal["network", "file", "review", "unknown"]
    name: str
    digest: str | None


class ChosenDetector(TypedDict):
    detector: str
    every_frame: bool
    side_px: int | None


class Choices(TypedDict):
    """The options of `run` that decide what it finds."""

    model: ChosenModel | None
    find: list[str]
    species: list[str]
    detection: ChosenDetector | None


NO_CHOICES = Choices(model=None, find=[], species=[], detection=None)


class StoredSensitive(TypedDict):
    species: list[str]
    grid_degrees: float | None


class NotedMilestone(TypedDict):
    state: str
    newest_file: int
    path: str | None


class WrittenSurvey(TypedDict):
    """Keys of the detections and of the corrections, and the notes that the search left."""

    detections: str
    corrections: str
    notes: list[str]


class SurveySearch(TypedDict):
    """The options of `survey detect`. A path is from the project's folder if it is inside that."""

    models: list[str]
    confidence: float | None
    chip_filter: bool | str | None


LAYOUT = Setting[StoredLayout]("layout", {})
"""The user's say in how files are grouped."""

GROUPED = Setting[bool]("grouped", False)
"""Whether every file has been given its camera and event since the folder last changed."""

TIMES_REVISION = Setting[int]("times_revision", 0)
"""Of the readers that have looked for a time in the undated files."""

LISTED_ONLY = Setting[bool]("listed_only", False)
"""Whether the project was made from records alone, without their media."""

RUN_MODEL = Setting[int | None]("run_model", None)
"""The model whose predictions are the project's results."""

COMING_MODEL = Setting[int | None]("coming_model", None)
"""The model of a first run that has not ended. Its results so far are for review alone."""

BOX_MODEL = Setting[int | None]("box_model", None)
"""The detector or import whose boxes come before those of the results' own model."""

VETO_MODEL = Setting[int | None]("veto_model", None)
"""The model that holds a detector's findings, which a rescoring probe may not call empty."""

NEXT_CHOICES = Setting[Choices]("next_choices", NO_CHOICES)
"""What a run takes for the options that it is not given. A run sets them as it starts."""

RESULTS_CHOICES = Setting[Choices]("results_choices", NO_CHOICES)
"""What made the results, unless those were imported. A run sets them as it ends."""

OWN_PROBES = Setting[list[str]]("own_probes", [])
"""The digest of each probe that was trained from this project's labels."""

FIND = Setting[list[str]]("find", [])
"""The names that the results are ranked by."""

LISTED_SCIENTIFIC_NAMES = Setting[dict[str, str]]("listed_scientific_names", {})
"""Those that the last file for `--species` had beside its names."""

FRAMES_PER_SECOND = Setting[float]("frames_per_second", 2.0)
"""How often the last run sampled videos."""

DETECTOR = Setting[StoredDetector | None]("detector", None, version=2)
"""The last run's detector, which also checks for people before publishing."""

LEARNT_HERE = Setting[bool]("learnt_here", False)
"""Whether the results' model took its classes from this project's labels."""

MATCHED_BY_NETWORK = Setting[list[str]]("matched_by_network", [])
"""The species whose coats were last compared by a network that the user named."""

OBSERVER = Setting[str]("observer", "")
"""Who labels in this copy of the project."""

SENSITIVE = Setting[StoredSensitive]("sensitive", {"species": [], "grid_degrees": None})
"""What every export coarsens, until told otherwise."""

LABEL_SHEETS = Setting[list[str]]("label_sheets", [])
"""The hashes of the latest sheets of labels as they were exported, to tell if one is edited."""

EVENT_TABLES = Setting[list[str]]("event_tables", [])
"""The hashes of the latest tables of events as they were written or imported."""

RESULTS_WRITTEN = Setting[int]("results written up to change", 0)
"""The last change in review that `results.csv` holds."""

EVENTS_CHECKSUM = Setting[int]("events_checksum", 0)
"""Of the events' names, which change with a camera's name or clock. An open review watches it."""

MISMATCHES = Setting[Mismatches]("mismatches", {"undecided": [], "warnings": []})
"""What the last grouping could not reconcile between the deployments sheet and the files."""

MILESTONES = Setting[dict[str, NotedMilestone]]("milestones", {})
"""How the project stood when each step of the work was last done."""

ANSWER_RULES = Setting[StoredRules]("answer_rules", {})

ANSWERS_SUMMARY = Setting[dict[str, Any] | None]("answers_summary", None)
"""The main figures of the last answers, as `results/summary.py` made them."""

PACKAGE = Setting[dict[str, Any]]("package", {})
"""The metadata of the Camtrap DP that was last imported or exported."""

SURVEY_MODELS = Setting[list[tuple[int, dict[str, Any]]]]("survey_models", [])
"""The id and card of each model whose boxes are the survey's detections."""

SURVEY_SAMPLE = Setting[tuple[str, list[int]]]("survey_sample", ("", []))
"""A key of the chips that a random sample was drawn from, and its places among them."""

SURVEY_SAMPLE_LEAST = Setting[tuple[str | None, list[tuple[str, int]]]](
    "survey_sample_least", (None, [])
)
"""The key of the sample's detections, and the pictures and chips that an estimate needs of it."""

SURVEY_OUTPUTS = Setting[WrittenSurvey](
    "survey_outputs", {"detections": "", "corrections": "", "notes": []}
)
"""What the survey's tables were last written from."""

SURVEY_STARTED = Setting[bool]("survey_started", False)
"""Whether the folder was opened as a survey, to be labelled before there is any detector."""

SURVEY_CLASSES = Setting[list[str]]("survey_classes", [])
"""The animals that were named when the survey was started."""

SURVEY_SEARCH = Setting[SurveySearch | None]("survey_search", None)
"""What the last search was given, so that it can go on over further frames."""

SURVEY_HEIGHTS = Setting[list[tuple[float, list[str]]]]("survey_heights", [])
"""Each flying height that a person gave, in metres, and the pictures that it is for."""

SURVEY_ANNOTATIONS = Setting[int | None]("survey_annotations", None)
"""The model that holds the annotations of the last label audit."""
