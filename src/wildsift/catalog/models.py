"""Queries on the versions of models that have results in a project."""

import json
from typing import Any

from wildsift.catalog import settings
from wildsift.catalog.database import Catalog

DEFAULT_MODEL = "default"
LIKENESS_MODEL = "label-free"
"""The default of 0.1.0, whose labels only say which of ImageNet's classes a frame resembles."""


def model_id(catalog: Catalog, name: str, version: str, card: dict[str, Any] | None = None) -> int:
    """The id of a model version, which is stored if it is new."""
    return catalog.execute(
        """INSERT INTO models (name, version, card) VALUES (?1, ?2, ?3)
           ON CONFLICT DO UPDATE SET card = ?3 RETURNING id""",
        (name, version, json.dumps(card or {})),
    ).fetchone()[0]


def set_choice(catalog: Catalog, model: int, choice: str) -> None:
    """Note what the user chose in a model, which makes it the successor of others like it."""
    catalog.execute("UPDATE models SET choice = ? WHERE id = ?", (choice, model))


def name_of(catalog: Catalog, model: int | None) -> str | None:
    row = catalog.execute("SELECT name FROM models WHERE id = ?", (model,)).fetchone()
    return row[0] if row else None


def prune_superseded(catalog: Catalog, model: int) -> None:
    """Delete the results of earlier versions of `model`, unless they are still on show.

    Flags of people and vehicles are kept, because they outlast a change of model. The default
    model's are not, since its successor makes its own.
    """
    shown = (settings.RUN_MODEL, settings.BOX_MODEL, settings.VETO_MODEL)
    on_show = {model, *(setting.get(catalog) for setting in shown)}
    rows = catalog.execute(
        """SELECT earlier.id FROM models AS earlier JOIN models AS later
               ON later.id = ? AND earlier.id < later.id
           WHERE earlier.name = later.name AND coalesce(earlier.choice, later.choice) = later.choice
               OR (earlier.name, later.name) = (?, ?)""",
        (model, LIKENESS_MODEL, DEFAULT_MODEL),
    )
    for earlier in {row[0] for row in rows} - on_show:
        flags = """SELECT 1 FROM models JOIN predictions ON models.id = model_id
                   WHERE model_id = ? AND has_person NOTNULL AND (name, choice) IS NOT (?, '')"""
        if catalog.execute(flags, (earlier, DEFAULT_MODEL)).fetchone():
            for table in ("vectors", "boxes", "sifts"):
                catalog.execute(f"DELETE FROM {table} WHERE model_id = ?", (earlier,))
            query = "UPDATE models SET name = 'flags of model ' || id WHERE id = ?"
            catalog.execute(query, (earlier,))
        else:
            catalog.execute("DELETE FROM models WHERE id = ?", (earlier,))


def head(catalog: Catalog, model: int | None) -> str | None:
    """The probe that scored a model's embeddings: "" for none, and None while scores change."""
    row = catalog.execute("SELECT head FROM models WHERE id = ?", (model,)).fetchone()
    return row[0] if row else ""


def set_head(catalog: Catalog, model: int, digest: str | None) -> None:
    catalog.execute("UPDATE models SET head = ? WHERE id = ?", (digest, model))


def targets(catalog: Catalog, model: int) -> list[int] | None:
    """The classes that a model's stored target scores sum, if they have been set."""
    (stored,) = catalog.execute("SELECT targets FROM models WHERE id = ?", (model,)).fetchone()
    return None if stored is None else json.loads(stored)


def set_targets(catalog: Catalog, model: int, classes: list[int]) -> None:
    catalog.execute("UPDATE models SET targets = ? WHERE id = ?", (json.dumps(classes), model))


def concluded(catalog: Catalog, model: int | None) -> str | None:
    """The key of the names that a model's stored labels are for; None while they are unfinished."""
    row = catalog.execute("SELECT concluded FROM models WHERE id = ?", (model,)).fetchone()
    return row[0] if row else None


def set_concluded(catalog: Catalog, model: int, key: str | None) -> None:
    catalog.execute("UPDATE models SET concluded = ? WHERE id = ?", (key, model))
