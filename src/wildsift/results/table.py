"""Write a project's `results.csv` and `report.html` from its catalog."""

import functools
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from wildsift.catalog import changes, events, files, results, settings
from wildsift.catalog.database import Catalog, open_catalog
from wildsift.catalog.results import Result
from wildsift.ecology.analyses import Analyses
from wildsift.ecology.answers import Answers
from wildsift.errors import ProjectError
from wildsift.formats.tables import write_csv
from wildsift.models.scientific_names import known_scientific_name
from wildsift.records import Verdict
from wildsift.results.page import write_run_page
from wildsift.results.tally import Tally

RESULTS_FILE = "results.csv"
REPORT_FILE = "report.html"
LEADING_SPECIES = 3  # every import and run writes the report, so it must be quick

COLUMNS = Result._fields[: Result._fields.index("is_video")]
_SCORES = [COLUMNS.index(name) for name in ("occupied_score", "target_score", "label_score")]
_FLAGS = COLUMNS.index("has_person"), COLUMNS.index("has_vehicle")
_SCIENTIFIC_NAME = COLUMNS.index("scientific_name")


def read_results(project: Path | str = "wildsift-project") -> Iterator[Result]:
    """The results of a project's last run, in the order of `results.csv`."""
    with open_catalog(Path(project)) as catalog:
        for result in results.results(catalog, judged_root(catalog, Path(project))[1]):
            yield result._replace(scientific_name=_scientific_name(result))


def judged_root(catalog: Catalog, project: Path) -> tuple[Path, int]:
    """The source folder, and the model whose results stand."""
    root, model = files.root(catalog), settings.RUN_MODEL.get(catalog)
    if root is None or model is None:
        raise ProjectError(f"{project} has no results yet; make them with `wildsift run`.")
    return root, model


def write_results(catalog: Catalog, project: Path) -> Tally:
    """Write both files as the catalog now stands. Before any run there is nothing to write."""
    model = settings.RUN_MODEL.get(catalog)
    if model is None:
        return Tally()
    answers = Answers.of(catalog, model)
    tally = write_table(catalog, project, answers)
    write_report(catalog, project, tally, Analyses(answers, LEADING_SPECIES))
    return tally


def write_table(catalog: Catalog, project: Path, answers: Answers) -> Tally:
    """Write `results.csv`, and fill `answers` in the same pass."""
    model, tally = run_model(catalog), Tally()
    rows = map(cells, map(answers.add, map(tally.add, results.results(catalog, model))))
    write_csv(project / RESULTS_FILE, COLUMNS, rows)
    _note_kept_by_model(catalog, model, tally)
    return tally


def write_report(catalog: Catalog, project: Path, tally: Tally, analyses: Analyses) -> None:
    root, model = judged_root(catalog, project)
    write_run_page(catalog, model, root, tally, analyses, project / REPORT_FILE)


def _note_kept_by_model(catalog: Catalog, model: int, tally: Tally) -> None:
    emptied = tally.emptied_in_part()
    for frame in events.frames(catalog, model, list(emptied)):
        if frame["verdict"] != Verdict.EMPTY:
            emptied[frame["event"]].is_kept_by_model = True


def cells(result: Result) -> list[object]:
    """A result under `COLUMNS`."""
    row: list[object] = list(result[: len(COLUMNS)])
    for at in _SCORES:
        if row[at] is not None:
            row[at] = float(f"{row[at]:.6g}")
    for at in _FLAGS:
        if row[at] is not None:
            row[at] = "true" if row[at] else "false"
    row[_SCIENTIFIC_NAME] = _scientific_name(result)
    return row


def _scientific_name(result: Result) -> str | None:
    return _completed(result.label or "", result.scientific_name or "")


@functools.lru_cache(maxsize=4096)
def _completed(label: str, given: str) -> str | None:
    """For each name in a label, the project's scientific name, or else the known one."""
    pairs = zip_longest(label.split("; "), given.split("; "), fillvalue="")
    names = [scientific or known_scientific_name(name) for name, scientific in pairs]
    return "; ".join(names) if any(names) else None


def refresh_results(project: Path, always: bool = False) -> None:
    """Write `results.csv` and the report again if review has changed anything since."""
    with open_catalog(project) as catalog:
        change = changes.position(catalog).change
        if always or change > settings.RESULTS_WRITTEN.get(catalog):
            write_results(catalog, project)
            with catalog:
                settings.RESULTS_WRITTEN.set(catalog, change)


def shown_model(catalog: Catalog) -> int:
    """The model whose predictions a review shows, which it may do before a first run has ended."""
    return events.reviewed_model(catalog) or run_model(catalog)


def run_model(catalog: Catalog) -> int:
    """The model whose predictions are the project's results."""
    if (model := settings.RUN_MODEL.get(catalog)) is None:
        raise ProjectError("The project has no results yet; make them with `wildsift run`.")
    return model
