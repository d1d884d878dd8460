"""Compare pretrained networks and their ensembles on labelled media."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np

from wildsift.catalog import comparisons, files, identity, predictions
from wildsift.catalog.database import Catalog
from wildsift.catalog.models import model_id
from wildsift.compare.judge import saved_ensemble
from wildsift.compare.page import write_comparison
from wildsift.compare.scoring import HitRule, Scored, read_frames, score_file
from wildsift.compare.summary import Comparison, Trial, summarise
from wildsift.errors import FormatError, ModelError, WildsiftError
from wildsift.evaluate.ensembles import MAX_MODELS
from wildsift.formats.label_sources import read_labels
from wildsift.formats.labels import positive_names
from wildsift.formats.traps.detections import Confidence
from wildsift.formats.traps.model_results import read_model_results
from wildsift.intake.ingest import ingested
from wildsift.intake.label_matching import match_labels
from wildsift.models import zoo
from wildsift.models.bundles import download_named
from wildsift.models.classifier import Classifier
from wildsift.models.engine import Parity
from wildsift.models.network import Network, Source
from wildsift.models.saved import check_destination, save_model
from wildsift.names import class_name
from wildsift.parallel import Workers, core_count
from wildsift.progress import Progress, silent
from wildsift.records import Label, Pixels
from wildsift.workers import workers_at

UNRANKED = 10**6

_Loaded = Mapping[int, tuple[Classifier, list[int]]]


def compare(
    folder: Path,
    truth: Path,
    find: Sequence[str],
    models: Sequence[str],
    project: Path,
    *,
    positive: Sequence[str] = (),
    top_k: int | None = None,
    threshold: float | None = None,
    save: Path | None = None,
    choose: str | None = None,
    full_precision: bool = False,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Comparison:
    """Score `models` and their ensembles on the files of `folder` that `truth` labels.

    `find` names the models' classes, and `positive` the labels that they should hit: by default
    those that `find` covers. Scores are kept in the project, so only what is new is computed.
    Leaves `comparison.html`, `.csv` and `.json` there, and at `save` the best ensemble, or the
    one that `choose` names.
    `full_precision` computes in 32 bits, even where 16 are faster and pass the parity check.
    `scheduler` is the address of a Dask cluster to work on.
    """
    if top_k is not None and threshold is not None:
        raise WildsiftError("A hit has one definition; give --top-k or --threshold, not both.")
    rule = HitRule(HitRule.top_k if top_k is None else top_k, threshold)
    if save:
        check_destination(save)
    elif choose:
        raise WildsiftError("--choose says which ensemble to save; give --save MODEL too.")
    download_named(models, progress)
    networks = _networks(models, find)
    if save and any(network.source is Source.RESULTS for network in networks):
        raise ModelError("Imported results cannot judge new photos; leave them or --save out.")
    given = read_labels(truth)
    wanted = positive_names(positive, given) or _covered(given, find, networks[0])
    with (
        workers_at(scheduler, folder) as workers,
        ingested(folder, project, progress, may_be_part=False) as catalog,
    ):
        matching = match_labels(catalog, truth, progress)
        by_file = matching.by_file()
        labelled = [file for file in files.originals(catalog) if file.path in by_file]
        is_positive = np.array(
            [any(label.name in wanted for label in by_file[file.path]) for file in labelled]
        )
        _need_both_kinds(is_positive, wanted)
        with catalog:
            ids = {_model_id(catalog, each, find, full_precision): each for each in networks}
        for model in [model for model in ids if ids[model].source is Source.RESULTS]:
            _take_results(catalog, folder, model, ids[model], find)
        runnable = {model: n for model, n in ids.items() if n.source is not Source.RESULTS}
        if runnable:
            _score(
                catalog,
                folder.resolve(),
                labelled,
                runnable,
                find,
                full_precision,
                workers,
                progress,
            )
        stored = [comparisons.file_scores(catalog, model) for model in ids]

        file_ids = np.array([file.id for file in labelled])
        usable = np.all([np.isin(file_ids, each["file_id"]) for each in stored], axis=0)
        _need_both_kinds(is_positive[usable], wanted)
        scores = np.stack([s[np.searchsorted(s["file_id"], file_ids[usable])] for s in stored], 1)
        trial = Trial(
            networks=networks,
            find=list(find),
            positive=sorted(wanted),
            rule=rule,
            truth=is_positive[usable],
            cameras=np.array([file.camera for file in labelled])[usable],
            events=np.array([file.event for file in labelled])[usable],
            probabilities=scores["probability"],
            ranks=scores["rank"],
            seconds=scores["seconds"],
        )
        lost = [labelled[row].path for row in np.flatnonzero(~usable)]
        notes = [f"{len(lost):,} files do not decode or have no result: {', '.join(lost[:5])}."]
        comparison = summarise(trial, matching, notes if lost else ())
        write_comparison(comparison, project)
    if save:
        save_model(saved_ensemble(trial, comparison, choose), save)
    return comparison


def _networks(models: Sequence[str], find: Sequence[str]) -> list[Network]:
    if not find or not 0 < len(models) <= MAX_MODELS:
        raise WildsiftError(f"Name at least one class in --find, and 1 to {MAX_MODELS} --models.")
    networks = [zoo.resolve(name) for name in models]
    for at, network in enumerate(networks):
        network.targets(find)
        for other in networks[:at]:
            if network.version == other.version or network.name == other.name:
                raise ModelError(f"{other.name} and {network.name} are one model; name it once.")
    return networks


def _covered(labels: Sequence[Label], find: Sequence[str], network: Network) -> set[str]:
    """The labels that are names to find, or other words for their classes."""
    names, targets = {label.name for label in labels}, set(network.targets(find))
    covered = names & set(map(class_name, find))
    for name in names:
        with suppress(ModelError):
            if targets.issuperset(network.targets([name])):
                covered.add(name)
    if not covered:
        raise FormatError(
            f"No label means {', '.join(find)}; say which of "
            f"{', '.join(sorted(names)[:40])} count as a hit with --positive."
        )
    return covered


def _need_both_kinds(is_positive: np.ndarray, wanted: set[str]) -> None:
    if is_positive.all() or not is_positive.any():
        raise FormatError(
            f"{is_positive.sum():,} of the {len(is_positive):,} usable labelled files are "
            f"{' or '.join(sorted(wanted))}; label some that are and some that are not, "
            "since an unlabelled file is not a negative."
        )


def _model_id(catalog: Catalog, network: Network, find: Sequence[str], full_precision: bool) -> int:
    version = f"{network.version} {network.targets(find)}"
    if full_precision:
        version += " full"
    name = f"compared {'file' if network.is_local else network.weights}"
    return model_id(catalog, name, version, asdict(network))


def _take_results(
    catalog: Catalog, folder: Path, model: int, network: Network, find: Sequence[str]
) -> None:
    """Store imported scores. A target that scores too little to count has no rank."""
    targets = {network.classes[index][0] for index in network.targets(find)}
    ids = {file.path: file.id for file in files.originals(catalog)}
    collection = read_model_results(Path(network.weights))
    times = files.camera_times(catalog)
    media, _ = collection.match(times, folder.resolve().name, identity.copies(catalog))
    with catalog:
        for path, medium in media.items():
            if any(each.occupied_score is not None for each in medium.predictions.values()):
                top = sorted(medium.class_scores.items(), key=lambda pair: -pair[1])
                hits = (name in targets and score >= Confidence.sure for name, score in top)
                rank = next((at for at, hit in enumerate(hits, 1) if hit), UNRANKED)
                ranked = comparisons.Ranked(medium.score_of(targets), rank, top[:5], 0.0)
                comparisons.add(catalog, model, predictions.frame_id(catalog, ids[path]), ranked)


def _score(
    catalog: Catalog,
    folder: Path,
    labelled: Sequence[files.File],
    networks: Mapping[int, Network],
    find: Sequence[str],
    full_precision: bool,
    workers: Workers,
    progress: Progress,
) -> None:
    """Store what each network, by id, has yet to say of each file."""
    file_ids = np.array([file.id for file in labelled])
    lacking = {
        model: ~np.isin(file_ids, comparisons.file_scores(catalog, model)["file_id"])
        for model in networks
    }
    rows = [
        row
        for row in np.flatnonzero(np.any(list(lacking.values()), axis=0)).tolist()
        # A file known to be beyond decoding is no reason to load every network again.
        if not labelled[row].problem or any(read_frames(folder, Scored(labelled[row])))
    ]

    sample = labelled[:: max(len(labelled) // (2 * Parity.min_frames), 1)]

    def real_frames() -> list[Pixels]:
        firsts = (next(read_frames(folder, Scored(file)), None) for file in sample)
        return [frames[0].pixels for frames in firsts if frames]

    needed = {model: network for model, network in networks.items() if lacking[model][rows].any()}
    if rows:  # before the networks load, which is slow the first time
        progress("Comparing", 0, len(rows))
    loaded = workers.each(partial(_load, needed, find, None if full_precision else real_frames))
    tasks = (
        partial(_score_file, loaded, folder, labelled[row], [m for m in needed if lacking[m][row]])
        for row in rows
    )
    for done, scored in enumerate(workers.run(tasks, core_count()), 1):
        with catalog:
            files.set_decoded(catalog, scored.file.id, scored.hashes, scored.problem)
            for number, offset_seconds, model, ranked in scored.ranked:
                frame = predictions.frame_id(catalog, scored.file.id, number, offset_seconds)
                comparisons.add(catalog, model, frame, ranked)
        progress("Comparing", done, len(rows))


def _load(
    networks: Mapping[int, Network],
    find: Sequence[str],
    real_frames: Callable[[], list[Pixels]] | None,
) -> _Loaded:
    return {
        model: (Classifier(network, real_frames), network.targets(find))
        for model, network in networks.items()
    }


def _score_file(
    loaded: Callable[[], _Loaded], folder: Path, file: files.File, models: Sequence[int]
) -> Scored:
    return score_file(folder, file, {model: loaded()[model] for model in models})
