"""Bring a model's predictions up to date with the catalog, committing as they come."""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, nullcontext, suppress
from functools import partial
from typing import NamedTuple

import numpy as np
import xxhash

from wildsift.catalog import embeddings, files, models, predictions, sifts
from wildsift.catalog.database import Catalog
from wildsift.media.stills import decode_still
from wildsift.media.watching import Watching
from wildsift.models.device import device
from wildsift.models.weights import fetch_missing
from wildsift.parallel import HERE, Workers, one_thread_each
from wildsift.progress import Progress
from wildsift.records import Pixels
from wildsift.sift.deployment import Pass, Task, tasks
from wildsift.sift.judge import Judge, target_scores
from wildsift.sift.reading import Reader
from wildsift.sift.regions import resized
from wildsift.sift.stretches import Stretch, stretches
from wildsift.sift.writing import Writer
from wildsift.versions import version_key
from wildsift.workers import in_processes, process_count

SIFTING = "Sifting"
PARITY_FRAMES = 32


class _Pending(NamedTuple):
    deployment: int
    file_count: int


def sift(
    catalog: Catalog,
    reader: Reader,
    load_judge: Callable[[], Judge],
    real_frames: Callable[[], list[Pixels]],
    progress: Progress,
    only: Collection[int] | None = None,
    workers: Workers = HERE,
) -> tuple[int, int]:
    """Judge what is new or outdated. Returns the model's id and how many files were read.

    With `only`, just the bursts of those files are judged, and a later call does the rest.
    `load_judge` is called here and by each process of `workers`.
    """
    judge = load_judge()
    with catalog:
        model = model_id(catalog, judge)
        models.prune_superseded(catalog, model)
        _retarget(catalog, model, judge.targets)
        judge.resume(catalog, model)
    pending = list(_plan(catalog, model, reader.frames_per_second, only))
    total = sum(each.file_count for each in pending)
    if pending:
        with catalog:
            models.set_concluded(catalog, model, None)
    writer = Writer(catalog, model, judge, finishes=only is None)
    if total:
        fetch_missing(judge.timm_weights(), progress)
        progress(SIFTING, 0, total)
        spread = in_processes(_process_count(judge, total)) if workers is HERE else None
        with spread or nullcontext(workers) as workers, one_thread_each(), closing(writer):
            work = workers.each(partial(_pass, reader, load_judge, real_frames))
            deployments: deque[int] = deque()  # of the tasks that are under way

            def bursts() -> Iterator[Task]:
                for deployment, _ in pending:
                    members = list(files.originals(catalog, deployment))
                    done = predictions.predicted_file_ids(catalog, model, deployment)
                    done |= _passed_over(members, only)
                    if judge.pools_undated:
                        members = list(map(_pooled_if_undated, members))
                    ahead = reader if workers.are_local else None
                    recall = partial(judge.recall, catalog, model)
                    for task in tasks(work, members, done, workers, recall, ahead):
                        deployments.append(deployment)
                        yield task

            for outcomes in workers.run(bursts()):
                writer.add(deployments.popleft(), outcomes)
                progress(SIFTING, writer.file_count, total)
    for deployment, _ in pending:
        writer.finish(deployment)
    return model, total


def _process_count(judge: Judge, file_count: int) -> int:
    """A GPU is fed by one process, in batches."""
    count = process_count(file_count) if judge.is_light else 1
    return count if count == 1 or device() == "cpu" else 1


def _pass(
    reader: Reader, load_judge: Callable[[], Judge], real_frames: Callable[[], list[Pixels]]
) -> Pass:
    judge = load_judge()
    network = judge.cheap_pass.network
    side = network.side_px
    engine = network.engine(lambda: np.array([resized(f, side) for f in real_frames()]))
    return Pass(reader, engine, judge)


def model_id(catalog: Catalog, judge: Judge) -> int:
    """The id under which a judge's predictions are stored."""
    version = version_key(cheap_pass=judge.cheap_pass, judge=judge.version)
    model = models.model_id(catalog, judge.name, version)
    models.set_choice(catalog, model, judge.choice)
    return model


def parity_frames(catalog: Catalog, min_size_wh: tuple[int, int]) -> Callable[[], list[Pixels]]:
    """A supplier, for any thread, of the project's frames for the check on lower precision."""
    root, sample = files.root(catalog), files.sample_of_stills(catalog, PARITY_FRAMES)
    assert root is not None

    def real_frames() -> list[Pixels]:
        frames = []
        for path in sample:
            with suppress(OSError):
                frames.append(decode_still((root / path).read_bytes(), min_size_wh).pixels)
        return [pixels for pixels in frames if pixels is not None]

    return real_frames


def _plan(
    catalog: Catalog, model: int, frames_per_second: float, only: Collection[int] | None
) -> Iterator[_Pending]:
    """The unfinished deployments, with outdated predictions dropped."""
    hidden = tuple(f"{entry.path}/" for entry in files.skipped(catalog) if entry.unreadable)
    with catalog:
        sifts.forget_absent(catalog)
    wanted = None if only is None else embeddings.deployments_of(catalog, only)
    for deployment in wanted or [row["id"] for row in files.deployments(catalog)]:
        members = list(files.originals(catalog, deployment))
        fingerprint = _fingerprint(members, frames_per_second)
        stored, finished = sifts.state(catalog, model, deployment)
        if stored == fingerprint and finished:
            continue
        if any(file.content_hash and f"{file.path}/".startswith(hidden) for file in members):
            continue  # redoing it now would trade good results for files that cannot be read
        if stored != fingerprint:
            parts = stretches(members)
            by_fingerprint = {
                _stretch_fingerprint(part, frames_per_second): [file.id for file in part.files]
                for part in parts
            }
            background = sorted({file.id for part in parts for file in part.references()})
            with catalog:
                sifts.restart(catalog, model, deployment, fingerprint, by_fingerprint, background)
        done = predictions.predicted_file_ids(catalog, model, deployment)
        done |= _passed_over(members, only)
        yield _Pending(deployment, sum(file.id not in done for file in members))


def _pooled_if_undated(file: files.File) -> files.File:
    """As one event, undated photos are not each other's background, which paths would choose."""
    return file if file.camera_time or file.is_video else file._replace(event="")


def _passed_over(members: Sequence[files.File], only: Collection[int] | None) -> set[int]:
    if only is None:
        return set()
    bursts = {file.burst for file in members if file.id in only}
    return {file.id for file in members if file.burst not in bursts}


def _retarget(catalog: Catalog, model: int, targets: Sequence[int] | None) -> None:
    """Answer a new search from the stored probabilities."""
    if targets is None or list(targets) == models.targets(catalog, model):
        return
    for frames, block in predictions.vectors(catalog, model, "probabilities"):
        scores = target_scores(block, targets) if targets else [None] * len(frames)
        sifts.set_target_scores(catalog, model, zip(frames, scores, strict=True))
    models.set_targets(catalog, model, list(targets))


def _fingerprint(members: Sequence[files.File], frames_per_second: float) -> str:
    """Changes when a deployment's files or grouping do. It is stored, so its form stays."""
    event_numbers = {name: n for n, name in enumerate(dict.fromkeys(f.event for f in members))}
    facts = [
        (file.id, file.burst, event_numbers[file.event], _sampling(file, frames_per_second))
        for file in members
    ]
    return xxhash.xxh3_128_hexdigest(repr(facts).encode())


def _stretch_fingerprint(stretch: Stretch, frames_per_second: float) -> str:
    """Bursts are numbered through the deployment, and an older card would shift them all."""
    bursts = dict.fromkeys(file.burst for file in stretch.surroundings)
    numbers = {burst: n for n, burst in enumerate(bursts)}
    renumbered = [file._replace(burst=numbers[file.burst]) for file in stretch.surroundings]
    return f"{len(stretch.files)} {_fingerprint(renumbered, frames_per_second)}"


def _sampling(file: files.File, frames_per_second: float) -> object:
    """What else a video's results depend on. One that is undated is never empty."""
    return (frames_per_second, file.camera_time is None, Watching()) if file.is_video else 0
