"""Queries on how far a project has got. Each is quick, as the app asks after every change."""

from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from wildsift.catalog import audits, changes, embeddings, settings
from wildsift.catalog.database import Catalog
from wildsift.records import EMPTY_LABEL
from wildsift.versions import version_key

# As `Evidence.is_settled`, over the files of one event, but blind to disputes.
_LABELS = "SELECT 1 FROM labels WHERE content_hash = file.content_hash AND retracted_at IS NULL"
_IS_SETTLED = f"max(EXISTS ({_LABELS} AND name != :empty)) OR min(EXISTS ({_LABELS}))"


class Milestone(StrEnum):
    STATIONS_SHEET = "stations sheet"
    STATIONS = "stations"
    SAMPLE = "sample"
    ANSWERS = "answers"
    EXPORT = "export"
    DETECTOR = "detector"
    MAP = "map"
    ESTIMATE = "estimate"


class Reached(NamedTuple):
    """`is_current`: nothing has changed since. `newest_file` is the id that was then the last."""

    is_current: bool
    newest_file: int
    path: Path | None


def note(catalog: Catalog, milestone: Milestone, path: Path | None = None) -> None:
    """Remember that this was done as the project now stands, with the file that it concerned."""
    if catalog.is_read_only:
        return
    noted = settings.MILESTONES.get(catalog)
    noted[milestone] = {
        "state": _state(catalog),
        "newest_file": newest_file(catalog),
        "path": str(path.absolute()) if path else None,
    }
    settings.MILESTONES.set(catalog, noted)


def forget(catalog: Catalog, *milestones: Milestone) -> None:
    noted = settings.MILESTONES.get(catalog)
    settings.MILESTONES.set(catalog, {k: v for k, v in noted.items() if k not in milestones})


def reached(catalog: Catalog) -> dict[str, Reached]:
    state = _state(catalog)
    return {
        milestone: Reached(
            noted["state"] == state,
            noted["newest_file"],
            Path(noted["path"]) if noted["path"] else None,
        )
        for milestone, noted in settings.MILESTONES.get(catalog).items()
    }


def _state(catalog: Catalog) -> str:
    """A key of what the answers, maps and exports are made from."""
    tables = {
        table: [tuple(row) for row in catalog.execute(f"SELECT * FROM {table}")]
        for table in ("placements", "stays")
    }
    return version_key(
        labels=changes.position(catalog),
        newest_file=newest_file(catalog),
        model=settings.RUN_MODEL.get(catalog),
        verdicts=embeddings.verdicts_version(catalog),
        layout=settings.LAYOUT.get(catalog),
        audit=audits.latest_of_species(catalog),
        detections=settings.SURVEY_OUTPUTS.get(catalog)["detections"],
        **tables,
    )


def newest_file(catalog: Catalog) -> int:
    return catalog.execute("SELECT coalesce(max(id), 0) FROM files").fetchone()[0]


def _any(catalog: Catalog, query: str, **values: object) -> bool:
    return bool(catalog.execute(f"SELECT EXISTS ({query})", values).fetchone()[0])


def is_unfinished(catalog: Catalog, model: int) -> bool:
    """Whether a run of that model was stopped, or is going on."""
    if _any(catalog, "SELECT 1 FROM sifts WHERE model_id = :model AND NOT finished", model=model):
        return True
    return _any(
        catalog,
        """SELECT 1 FROM (SELECT id FROM originals WHERE problem IS NULL ORDER BY id DESC LIMIT 1)
           AS newest WHERE NOT EXISTS (
               SELECT 1 FROM frames JOIN predictions ON frames.id = frame_id AND model_id = :model
               WHERE file_id = newest.id)""",
        model=model,
    )


def has_labels(catalog: Catalog, after_file: int = 0) -> bool:
    """Whether any file that came after that one has a label."""
    query = f"SELECT 1 FROM counted AS file WHERE id > :after AND EXISTS ({_LABELS})"
    return _any(catalog, "SELECT 1 FROM labels WHERE retracted_at IS NULL") and _any(
        catalog, query, after=after_file
    )


def has_unlabelled_events(catalog: Catalog, after_file: int = 0) -> bool:
    """Whether there is one that began after that file came."""
    return _any(
        catalog,
        f"""SELECT 1 FROM originals AS file WHERE event NOTNULL GROUP BY event
            HAVING min(id) > :after AND NOT ({_IS_SETTLED})""",
        after=after_file,
        empty=EMPTY_LABEL,
    )


def sample_is_waiting(catalog: Catalog, audit: int) -> bool:
    """Whether an event that this audit drew is still unlabelled."""
    return _any(
        catalog,
        f"""SELECT 1 FROM originals AS file WHERE event IN (
                SELECT event FROM audit_units, json_each(file_ids) AS drawn
                CROSS JOIN files ON files.id = drawn.value
                WHERE audit_id = :audit AND place NOTNULL)
            GROUP BY event HAVING NOT ({_IS_SETTLED})""",
        audit=audit,
        empty=EMPTY_LABEL,
    )


def has_stations(catalog: Catalog) -> bool:
    return _any(catalog, "SELECT 1 FROM placements")


def has_checked_chips(catalog: Catalog) -> bool:
    return _any(catalog, "SELECT 1 FROM checked_chips")


def marks_and_chips(catalog: Catalog) -> tuple[int, int]:
    """How many animals people have marked in aerial frames, and how many chips they checked."""
    return tuple(
        catalog.execute(
            """SELECT (SELECT count(*) FROM labels WHERE x_min NOTNULL AND retracted_at IS NULL),
                      (SELECT count(*) FROM checked_chips)"""
        ).fetchone()
    )


def is_searched(catalog: Catalog) -> bool:
    """Whether a survey has a detector, and no readable frame is waiting for it."""
    waiting = """SELECT 1 FROM originals AS photo WHERE problem IS NULL AND NOT is_video
        AND NOT EXISTS (
            SELECT 1 FROM frames JOIN predictions ON frames.id = frame_id AND model_id = :model
            WHERE file_id = photo.id)"""
    models = [model for model, _ in settings.SURVEY_MODELS.get(catalog)]
    return bool(models) and not any(_any(catalog, waiting, model=model) for model in models)


def has_chip_sample(catalog: Catalog) -> bool:
    """Whether enough chips were checked at random to correct the present detections."""
    detections, least = settings.SURVEY_SAMPLE_LEAST.get(catalog)
    query = "SELECT 1 FROM checked_chips WHERE content_hash = :picture AND chip = :chip"
    return detections == settings.SURVEY_OUTPUTS.get(catalog)["detections"] and all(
        _any(catalog, query, picture=picture, chip=chip) for picture, chip in least
    )


def has_positions(catalog: Catalog) -> bool:
    """Whether any aerial frame can be put on a map."""
    return _any(
        catalog,
        """SELECT 1 FROM poses WHERE coalesce(
               json_extract(logged, '$.latitude'), json_extract(recorded, '$.latitude')) NOTNULL
           UNION ALL SELECT 1 FROM mosaics WHERE georeference NOTNULL""",
    )
