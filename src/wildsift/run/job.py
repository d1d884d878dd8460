"""The main job: sift a folder of camera-trap files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from wildsift.catalog import files, models, pictures, settings, sightings
from wildsift.catalog.database import Catalog
from wildsift.catalog.exports import IMPORTED_MODEL
from wildsift.catalog.results import Result
from wildsift.ecology.answers import mismatches
from wildsift.errors import WildsiftError
from wildsift.intake.ingest import ingested, source_folder
from wildsift.intake.undated import notes_on_undated
from wildsift.parallel import Workers, once
from wildsift.progress import Progress, silent
from wildsift.records import Skipped
from wildsift.results.provenance import made_with
from wildsift.results.table import REPORT_FILE, RESULTS_FILE, write_results
from wildsift.run.field_models import Detection
from wildsift.run.plan import Options, Plan, plan_run
from wildsift.sift.job import SIFTING, model_id, parity_frames, sift
from wildsift.sift.judge import Judge
from wildsift.sift.reading import Reader
from wildsift.workers import workers_at

MAX_FRAMES_PER_SECOND = 60
FIRST_FILES = 600  # about 100 events, which take a person as long as listing a season takes


@dataclass(frozen=True)
class RunSummary:
    """What a run leaves. `top` has the best file of each of the leading events to review.

    `made_with` names the model and options, given or remembered, under a heading for each. `notes`
    say what could not stay as the project had it.
    """

    results_csv: Path
    report_html: Path
    statuses: Mapping[str, int]
    verdicts: Mapping[str, int]
    event_count: int
    events_to_review: int
    files_read: int
    top: list[Result]
    skipped: list[Skipped]
    clock_warnings: dict[str, str]
    find: list[str]
    made_with: dict[str, str]
    notes: list[str]


def run(
    folder: Path | str,
    find: Sequence[str] | str | None = None,
    *,
    model: Path | str | None = None,
    project: Path | str = "wildsift-project",
    camera_level: int | None = None,
    event_gap_seconds: float | None = None,
    clock_shifts: Mapping[str, str] | None = None,
    forget: Sequence[str] = (),
    frames_per_second: float | None = None,
    detection: Detection | Literal["none"] | None = None,
    species: Sequence[str] | Path | str | None = None,
    quick: bool = False,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> RunSummary:
    """Judge every photo and video under `folder`, and rank them by the names in `find`.

    Only what is new or changed is computed, so the same call resumes or picks up added cards.
    Records stay when their folder is taken away, until `forget` names it.
    `detection` adds a detector as the second stage. `species`, names or a file of them, is the
    study's list. `quick` stops after the cheap pass, and a later call continues from it.
    `scheduler` is the address of a Dask cluster to work on.

    The project remembers the other options, and a probe that was used for verdicts counts as its
    `model`. To go back to the default, give "none" for `find`, `model`, `detection` or `species`.
    Raises a `WildsiftError` for anything that the caller can put right.
    """
    if frames_per_second is not None and not 0 < frames_per_second <= MAX_FRAMES_PER_SECOND:
        raise WildsiftError(
            f"Cannot sample {frames_per_second:g} frames a second; "
            f"give more than 0 and at most {MAX_FRAMES_PER_SECOND}."
        )
    folder, project = Path(folder), Path(project)
    options = Options(find=find, model=model, species=species, detection=detection, quick=quick)
    plan = plan_run(options, project, progress)

    def remember(catalog: Catalog) -> None:
        """Before the slow work, so that a run with no options resumes this one."""
        plan.remember(catalog)
        if frames_per_second is not None:
            with catalog:
                settings.FRAMES_PER_SECOND.set(catalog, frames_per_second)

    with (
        workers_at(scheduler, folder) as workers,
        ingested(
            folder,
            project,
            progress,
            camera_level=camera_level,
            event_gap_seconds=event_gap_seconds,
            clock_shifts=clock_shifts,
            forget=forget,
            on_accepting=remember,
            on_first_files=partial(_sift_first, plan=plan, workers=workers, progress=progress),
        ) as catalog,
    ):
        notes = [*plan.notes, *_notes_on_imports(catalog)]
        files_read = _apply(catalog, plan, workers, progress)
        notes += [*_notes_on_displaced(catalog), *_notes_on_awaiting(catalog)]
        notes += mismatches(catalog)
        tally = write_results(catalog, project)
        notes += notes_on_undated(catalog)
        cameras = files.deployments(catalog)
        return RunSummary(
            results_csv=project / RESULTS_FILE,
            report_html=project / REPORT_FILE,
            statuses=tally.statuses,
            verdicts=tally.verdicts,
            event_count=tally.event_counts.total,
            events_to_review=tally.event_counts.to_review,
            files_read=files_read,
            top=[event.best for event in tally.top_events(5)],
            skipped=files.skipped(catalog),
            clock_warnings={c["camera"]: c["clock_warning"] for c in cameras if c["clock_warning"]},
            find=plan.find,
            made_with=made_with(catalog),
            notes=notes,
        )


def _notes_on_imports(catalog: Catalog) -> list[str]:
    box_model = settings.BOX_MODEL.get(catalog)
    counted = box_model in (settings.RUN_MODEL.get(catalog), settings.VETO_MODEL.get(catalog))
    if counted and models.name_of(catalog, box_model) == IMPORTED_MODEL:
        return ["The imported results no longer decide any verdict; import them again if need be."]
    return []


def _notes_on_displaced(catalog: Catalog) -> list[str]:
    if not (paths := pictures.displaced(catalog)):
        return []
    return [
        f"{len(paths):,} labelled files, such as {paths[0]}, now hold other pictures. Their labels "
        "are kept, and count again if the pictures come back."
    ]


def _notes_on_awaiting(catalog: Catalog) -> list[str]:
    if not (count := sightings.awaiting_count(catalog, settings.RUN_MODEL.get(catalog))):
        return []
    return [f"{count:,} files await names and the check for people; run again without --quick."]


class _Sifted(NamedTuple):
    judge: Judge
    model: int
    files_read: int


def _apply(catalog: Catalog, plan: Plan, workers: Workers, progress: Progress) -> int:
    """Make the plan's results the project's. Returns how many files that took reading."""
    veto_model = None
    if plan.detects_apart:
        detector_alone = replace(plan, chosen=None, model=None, find=[])
        detected = _sift(catalog, detector_alone, workers, progress)
        veto_model = detected.model
        named = _sift(catalog, replace(plan, detection=None), workers, progress)
    else:
        detected = named = _sift(catalog, plan, workers, progress)
    with catalog:
        settings.VETO_MODEL.set(catalog, veto_model)
    named.judge.conclude(catalog, named.model)
    digest = plan.chosen["digest"] if plan.chosen else None
    with catalog:
        settings.RUN_MODEL.set(catalog, named.model)
        settings.COMING_MODEL.set(catalog, None)
        settings.FIND.set(catalog, plan.find)
        settings.RESULTS_CHOICES.set(catalog, plan.choices())
        settings.LEARNT_HERE.set(catalog, digest in settings.OWN_PROBES.get(catalog))
        if plan.detection:
            plan.detection.remember(catalog, detected.model, detected.judge.min_size_wh)
        for model in {detected.model, named.model}:
            models.prune_superseded(catalog, model)
    return max(detected.files_read, named.files_read)


def _sift_first(catalog: Catalog, plan: Plan, workers: Workers, progress: Progress) -> None:
    """Give a review something to start on, while the rest of a season is being listed."""
    first = [file.id for file in islice(files.originals(catalog), FIRST_FILES)]

    def staged(stage: str, done: int, total: int) -> None:
        progress(f"{stage} the first files" if stage == SIFTING else stage, done, total)

    _sift(catalog, plan, workers, staged, set(first))


def _sift(
    catalog: Catalog,
    plan: Plan,
    workers: Workers,
    progress: Progress,
    only: set[int] | None = None,
) -> _Sifted:
    # Other machines must not write to the project's store of detections.
    store = catalog.project if workers.are_local else None

    @once
    def load_judge() -> Judge:
        return plan.judge(lambda: frames(), store)

    judge = load_judge()
    frames = parity_frames(catalog, judge.min_size_wh)
    frames_per_second = settings.FRAMES_PER_SECOND.get(catalog)
    reader = Reader(source_folder(catalog), judge.min_size_wh, frames_per_second)
    if settings.RUN_MODEL.get(catalog) is None:
        with catalog:
            settings.COMING_MODEL.set(catalog, model_id(catalog, judge))
            settings.FIND.set(catalog, plan.find)
    model, files_read = sift(catalog, reader, load_judge, frames, progress, only, workers)
    return _Sifted(judge, model, files_read)
