"""Queries on where and when cameras stood."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import astuple
from itertools import pairwise

from wildsift.catalog.database import Catalog
from wildsift.formats.traps.collection import Placement, overlap


def stored(catalog: Catalog) -> dict[str, list[Placement]]:
    """The placements that were imported, by camera and in time order."""
    cameras = defaultdict(list)
    for *plain, pauses, details in catalog.execute("SELECT * FROM placements ORDER BY starts_at"):
        fields = *plain, json.loads(pauses), json.loads(details)
        cameras[plain[1]].append(Placement(*fields))
    return dict(cameras)


def moves(catalog: Catalog) -> dict[str, list[str]]:
    """When each camera was set up somewhere other than where it had been."""
    return {
        camera: [
            new.starts_at
            for old, new in pairwise(stays)
            if new.starts_at and old.station != new.station
        ]
        for camera, stays in stored(catalog).items()
        if not overlap(stays)
    }


def replace(catalog: Catalog, placements: Iterable[Placement]) -> None:
    """Make these the only placements of their cameras."""
    rows = [(*astuple(p)[:8], json.dumps(p.pauses), json.dumps(p.details)) for p in placements]
    catalog.executemany("DELETE FROM placements WHERE camera = ?", {row[1:2] for row in rows})
    catalog.executemany("REPLACE INTO placements VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def observed(catalog: Catalog) -> list[Placement]:
    """Each camera as its own files show it: their first and last time, and any position."""
    rows = catalog.execute(
        """SELECT camera, camera, camera, min(captured_at), max(captured_at), NULL,
               CASE WHEN max(latitude) - min(latitude) < 0.01 THEN round(avg(latitude), 6) END,
               CASE WHEN max(longitude) - min(longitude) < 0.01 THEN round(avg(longitude), 6) END
           FROM originals JOIN deployments ON deployments.id = deployment_id GROUP BY camera"""
    )
    return [Placement(*row) for row in rows]
