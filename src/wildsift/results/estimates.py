"""Each species' estimated number of events, as a table."""

from pathlib import Path

from wildsift.catalog.database import Catalog
from wildsift.ecology.answers import Answers
from wildsift.ecology.estimates import Estimate, estimates
from wildsift.ecology.wanted import peoples_targets
from wildsift.formats.tables import write_csv

COLUMNS = "species", "checked_events", "estimated_events", "low", "high"


def estimates_of(catalog: Catalog, answers: Answers) -> list[Estimate]:
    """For what people have named, and for the targets even if nobody has."""
    return estimates(answers, peoples_targets(catalog))


def write_estimates(catalog: Catalog, answers: Answers, path: Path) -> None:
    rows = ([getattr(each, name) for name in COLUMNS] for each in estimates_of(catalog, answers))
    write_csv(path, COLUMNS, rows)
