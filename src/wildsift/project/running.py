"""The main job: sift a folder of camera-trap files."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from wildsift.catalog import files
from wildsift.catalog.database import set_setting
from wildsift.catalog.results import Result
from wildsift.errors import ModelError, WildsiftError
from wildsift.media.stills import decode_still
from wildsift.models.saved import is_saved_model, load_model
from wildsift.progress import Progress, silent
from wildsift.project.ingest import ingested
from wildsift.project.results import REPORT_FILE, RESULTS_FILE, write_results
from wildsift.project.sifting import sift
from wildsift.records import Pixels, Skipped, Verdict
from wildsift.sift.judge import Judge
from wildsift.sift.naming import ImageNetJudge
from wildsift.sift.reading import Reader

MAX_FRAMES_PER_SECOND = 60
PARITY_FRAMES = 32
JUDGE_MODULES = {
    "ensemble": "wildsift.compare.judge",
    "probe": "wildsift.learn.probe.judge",
    "finetune": "wildsift.learn.finetune.judge",
    "patches": "wildsift.learn.patches.judge",
}


@dataclass(frozen=True)
class RunSummary:
    """What a run leaves. `top` has the best file of each of the leading events."""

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


def run(
    folder: Path | str,
    find: Sequence[str] | str = (),
    *,
    model: Path | str | None = None,
    project: Path | str = "wildsift-project",
    camera_level: int | None = None,
    event_gap_seconds: float | None = None,
    clock_shifts: Mapping[str, str] | None = None,
    frames_per_second: float = 2.0,
    progress: Progress = silent,
) -> RunSummary:
    """Judge every photo and video under `folder`, and rank them by the names in `find`.

    Only what is new or changed is computed, so the same call resumes or picks up added cards.
    `camera_level`, `event_gap_seconds` and `clock_shifts` (by camera, such as `+1y`) are
    remembered by the project. Raises a `WildsiftError` for anything that the caller can put right.
    """
    if not 0 < frames_per_second <= MAX_FRAMES_PER_SECOND:
        raise WildsiftError(
            f"Cannot sample {frames_per_second:g} frames a second; "
            f"give more than 0 and at most {MAX_FRAMES_PER_SECOND}."
        )
    folder, project = Path(folder), Path(project)
    names = [find] if isinstance(find, str) else list(find)
    sample: list[str] = []

    def real_frames() -> list[Pixels]:
        frames = []
        for path in sample:
            with suppress(OSError):
                frames.append(decode_still((folder / path).read_bytes(), judge.min_size_wh).pixels)
        return [pixels for pixels in frames if pixels is not None]

    judge = _judge(model, names, real_frames)
    with ingested(
        folder,
        project,
        progress,
        camera_level=camera_level,
        event_gap_seconds=event_gap_seconds,
        clock_shifts=clock_shifts,
    ) as catalog:
        sample += files.sample_of_stills(catalog, PARITY_FRAMES)
        reader = Reader(folder, judge.min_size_wh, frames_per_second)
        _, files_read = sift(catalog, reader, judge, real_frames, progress)
        with catalog:
            set_setting(catalog, "find", names)
        tally = write_results(catalog, project)
        cameras = files.deployments(catalog)
        return RunSummary(
            results_csv=project / RESULTS_FILE,
            report_html=project / REPORT_FILE,
            statuses=tally.statuses,
            verdicts=tally.verdicts,
            event_count=len(tally.events),
            events_to_review=sum(event.verdict != Verdict.EMPTY for event in tally.events),
            files_read=files_read,
            top=[event.best for event in tally.top_events(5)],
            skipped=files.skipped(catalog),
            clock_warnings={c["camera"]: c["clock_warning"] for c in cameras if c["clock_warning"]},
        )


def _judge(
    model: Path | str | None, find: list[str], real_frames: Callable[[], list[Pixels]]
) -> Judge:
    if model is None:
        return ImageNetJudge(find, real_frames)
    chosen = load_model(Path(model)) if is_saved_model(Path(model)) else str(model)
    kind = "ensemble" if isinstance(chosen, str) else chosen.kind
    if kind not in JUDGE_MODULES:
        raise ModelError(
            f"{model} is a model of the kind '{kind}', which `run` cannot apply; "
            "for aerial images use `wildsift survey detect`."
        )
    return import_module(JUDGE_MODULES[kind]).load_judge(chosen, find, real_frames)
