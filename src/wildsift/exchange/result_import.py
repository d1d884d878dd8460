"""Make another model's results the project's, a part at a time."""

import math
import zlib
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wildsift.catalog import files, identity, imports, milestones, models, predictions, settings
from wildsift.catalog.database import Catalog, open_catalog
from wildsift.catalog.exports import IMPORTED_MODEL
from wildsift.catalog.milestones import Milestone
from wildsift.errors import FormatError
from wildsift.exchange.imports import Imported, add_taxa, finish_listing, list_file, listed_note
from wildsift.formats.labels import Matching, bare_name
from wildsift.formats.traps.collection import Collection, Medium
from wildsift.formats.traps.model_results import ModelResults, open_model_results
from wildsift.names import class_name
from wildsift.records import Prediction
from wildsift.results.table import write_results

FILES_MATCHED_AT_ONCE = 50_000  # Matching takes up to 4 KB for each.
_NO_FILE = 0  # Ids start from 1.
_SOME_PREDICTION = {0: Prediction()}


def import_results(
    source: Path | str, project: Path | str = "wildsift-project", find: Sequence[str] = ()
) -> Imported:
    """Make MegaDetector's, SpeciesNet's or DeepFaune's results the project's, until its next `run`.

    `find` names the classes that make up `target_score`. Files that no imported results cover are
    unsure. Results from several files add up, and the later wins.
    """
    source, project = Path(source), Path(project)
    results = open_model_results(source)
    wanted, parts = _classes_to_find(results, find, source), results.parts()
    with open_catalog(project, job=True) as catalog:
        with catalog:
            root = files.root(catalog)
            file_ids, notes = _match(catalog, results, root.name) if root else (None, [])
            total = len(results.files)
            model = models.model_id(catalog, IMPORTED_MODEL, "")
            format_name, own_notes = _store(catalog, model, parts, file_ids, wanted, source)
            del results, parts  # The files' names take much memory, which the rest needs.
            if root is None:
                finish_listing(catalog, source)
                notes.append(listed_note(project))
            settings.RUN_MODEL.set(catalog, model)
            settings.BOX_MODEL.set(catalog, model)
            settings.FIND.set(catalog, list(find))
            settings.LEARNT_HERE.set(catalog, False)
            milestones.forget(catalog, Milestone.ANSWERS, Milestone.EXPORT)
        tally = write_results(catalog, project)
        absent = imports.count_unjudged(catalog, model)
        matched = files.count(catalog) if file_ids is None else np.count_nonzero(file_ids)
    notes = [f"{matched:,} of {total:,} results matched a file.", *notes, *own_notes]
    if absent:
        notes.append(f"{absent:,} files have no imported result, and are unsure.")
    return Imported(format_name, Counter(tally.verdicts), notes)


def _classes_to_find(results: ModelResults, find: Sequence[str], source: Path) -> set[str]:
    if not find:
        return set()
    names, classes = set(map(class_name, find)), results.classes()
    if unknown := [name for name in names if not classes.can_find(name)]:
        raise FormatError(
            f"{source} has no class '{unknown.pop()}'; give --find one such as "
            f"{', '.join(classes.class_names()[:12])}."
        )
    return names | classes.classes_of(names)


def _match(
    catalog: Catalog, results: ModelResults, root_name: str
) -> tuple[NDArray[np.int64], list[str]]:
    """The id of each result's file, and a line for what matched none.

    Only files of one name can be taken for each other, so they are matched in batches, by name.
    """
    batch_count = math.ceil(max(len(results.files), files.count(catalog)) / FILES_MATCHED_AT_ONCE)

    def batch_of(path: str) -> int:
        return zlib.crc32(bare_name(path).encode()) % batch_count

    their_batches = np.fromiter(map(batch_of, results.files), np.int32)
    our_ids = [array("q") for _ in range(batch_count)]
    for file in files.originals(catalog):
        our_ids[batch_of(file.path)].append(file.id)
    copies: list[dict[str, str]] = [{} for _ in range(batch_count)]
    ids_of_copied = imports.ids_of_copied(catalog)
    for copy, original in identity.copies(catalog).items():
        copies[batch_of(copy)][copy] = original
    file_ids = np.full(len(results.files), _NO_FILE, np.int64)
    left_out, refusals = Matching([], [], {}), []
    for batch in np.unique(their_batches).tolist():
        rows = {results.files[row]: row for row in np.flatnonzero(their_batches == batch).tolist()}
        ours = imports.paths_and_times(catalog, our_ids[batch])
        ids = {path: file_id for file_id, path, _ in ours}
        media = [
            Medium(file, taken_at=results.times.get(file), predictions=_SOME_PREDICTION)
            for file in rows
        ]
        try:
            times = {path: time for _, path, time in ours}
            found, matching = Collection("", media).match(times, root_name, copies[batch])
        except FormatError as refusal:  # Nothing in this batch matched.
            refusals.append(str(refusal))
            found, matching = {}, Matching([], list(rows), {})
        for path, medium in found.items():
            file_ids[rows[medium.file]] = ids.get(path) or ids_of_copied[path]
        left_out.unmatched.extend(matching.unmatched)
        left_out.ambiguous.update(matching.ambiguous)
    if refusals and not file_ids.any():
        raise FormatError(refusals[0])
    return file_ids, left_out.problems()


def _store(
    catalog: Catalog,
    model: int,
    parts: Iterable[Collection],
    file_ids: NDArray[np.int64] | None,
    find: set[str],
    source: Path,
) -> tuple[str, list[str]]:
    """Returns the format's name and its reader's notes. With no `file_ids`, files are listed."""
    if file_ids is None:
        files.set_root(catalog, source.resolve())
    row = 0
    for part in parts:
        add_taxa(catalog, part)
        for medium in part.media:
            if file_ids is None:
                file_id = list_file(catalog, medium.file.replace("\\", "/"), medium)
                _store_medium(catalog, model, file_id, medium, find)
            elif (file_id := int(file_ids[row])) != _NO_FILE:
                imports.forget_predictions(catalog, model, file_id)
                _store_medium(catalog, model, file_id, medium, find)
            row += 1
    return part.format, part.notes


def _store_medium(
    catalog: Catalog, model: int, file_id: int, medium: Medium, find: set[str]
) -> None:
    if medium.frame_rate:
        imports.set_frame_rate(catalog, file_id, medium.frame_rate)
    for number, prediction in medium.predictions.items():
        if find and prediction.occupied_score is not None:
            prediction = replace(prediction, target_score=medium.score_of(find))
        offset_seconds = number / medium.frame_rate if medium.frame_rate else 0.0
        frame = predictions.frame_id(catalog, file_id, number, offset_seconds)
        predictions.add(catalog, model, frame, prediction)
