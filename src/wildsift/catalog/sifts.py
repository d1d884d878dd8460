"""Queries on how far a model has got with each deployment."""

import json
from collections.abc import Iterable, Mapping, Sequence

from wildsift.catalog import verdicts
from wildsift.catalog.database import Catalog

_FRAMES_OF_DEPLOYMENT = """SELECT frames.id FROM frames JOIN files ON files.id = file_id
                           WHERE deployment_id = :deployment AND NOT away"""


def state(catalog: Catalog, model: int, deployment: int) -> tuple[str | None, bool]:
    """The fingerprint that the predictions came from, and whether they are complete."""
    row = catalog.execute(
        "SELECT fingerprint, finished FROM sifts WHERE model_id = ? AND deployment_id = ?",
        (model, deployment),
    ).fetchone()
    return (row[0], bool(row[1])) if row else (None, False)


def restart(
    catalog: Catalog,
    model: int,
    deployment: int,
    fingerprint: str,
    stretches: Mapping[str, Sequence[int]],
    background: Sequence[int],
) -> None:
    """Drop a model's outdated predictions for a deployment, but none that cannot be made again.

    `stretches` has the file ids of each by its fingerprint. Those that are as before keep theirs.
    """
    rows = catalog.execute(
        "SELECT value FROM sifts, json_each(stretches) WHERE model_id = ? AND deployment_id = ?",
        (model, deployment),
    )
    unchanged = json.dumps([file for (each,) in rows for file in stretches.get(each, ())])
    for table in ("predictions", "vectors", "boxes"):
        catalog.execute(
            f"""DELETE FROM {table} WHERE model_id = :model AND frame_id IN (
                    {_FRAMES_OF_DEPLOYMENT}
                    AND file_id NOT IN (SELECT value FROM json_each(:unchanged)))""",
            {"model": model, "deployment": deployment, "unchanged": unchanged},
        )
    catalog.execute(
        "REPLACE INTO sifts VALUES (?, ?, ?, ?, 0, ?)",
        (model, deployment, fingerprint, json.dumps(background), json.dumps(list(stretches))),
    )


def forget_absent(catalog: Catalog) -> None:
    """Forget deployments that have no files now, in case their files come back changed."""
    catalog.execute(
        "DELETE FROM sifts WHERE deployment_id NOT IN (SELECT deployment_id FROM originals)"
    )


def finish(catalog: Catalog, model: int, deployment: int) -> None:
    """Mark a deployment complete, and keep a frame of each period that would have none kept.

    An animal that never leaves is part of the background, and no comparison can find it. The
    period is a day unless its frames are `settled`, and a week in any case.
    """
    names = {"model": model, "deployment": deployment}
    catalog.execute(
        f"""UPDATE predictions SET kept_for = NULL WHERE model_id = :model AND kept_for NOTNULL
            AND frame_id IN ({_FRAMES_OF_DEPLOYMENT})""",
        names,
    )
    for period, pattern, exempt in (("day", "%Y-%j", "min(settled)"), ("week", "%Y-%W", "min(0)")):
        catalog.execute(
            f"""UPDATE predictions SET kept_for = '{period}'
               WHERE model_id = :model AND frame_id IN (
                   SELECT frame_id FROM (
                       SELECT frame_id, is_empty, {exempt} OVER period AS exempt,
                           row_number() OVER (
                               period ORDER BY is_empty, occupied_score DESC, path, number
                           ) AS place
                       FROM (
                           SELECT frame_id, settled, occupied_score, path, number, camera_time,
                               {verdicts.columns(recalls=False).verdict} = 'empty' AS is_empty
                           FROM originals JOIN frames ON originals.id = file_id
                           JOIN predictions ON frames.id = frame_id AND model_id = :model
                           WHERE deployment_id = :deployment AND camera_time IS NOT NULL
                               AND occupied_score IS NOT NULL)
                       WINDOW period AS (PARTITION BY strftime('{pattern}', camera_time)))
                   WHERE place = 1 AND is_empty AND NOT exempt)""",
            names,
        )
    catalog.execute(
        "UPDATE sifts SET finished = 1 WHERE model_id = :model AND deployment_id = :deployment",
        names,
    )


def set_target_scores(
    catalog: Catalog, model: int, scores: Iterable[tuple[int, float | None]]
) -> None:
    """Store the target score of each (frame id, score)."""
    catalog.executemany(
        "UPDATE predictions SET target_score = ? WHERE model_id = ? AND frame_id = ?",
        ((score, model, frame) for frame, score in scores),
    )
