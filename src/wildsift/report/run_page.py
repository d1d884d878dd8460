"""The page that a run leaves: what was found, what was set aside, and what went wrong."""

from collections import Counter
from pathlib import Path

from wildsift.catalog import files, results
from wildsift.catalog.database import Catalog, setting
from wildsift.catalog.results import Result
from wildsift.media.stills import decode_still
from wildsift.media.videos import sample_video
from wildsift.parallel import ordered_map
from wildsift.records import Verdict
from wildsift.report.answers import Answers
from wildsift.report.page import data_url, jpeg_bytes, write_page
from wildsift.report.tally import Tally

TOP_EVENTS = 36
DOUBTFUL_EMPTIES = 16
THUMBNAIL_PX = 400


def write_run_page(
    catalog: Catalog, model: int, root: Path, tally: Tally, answers: Answers, path: Path
) -> None:
    """Write the report. Pictures that cannot be read now are left out of it."""
    top, empties = tally.top_events(TOP_EVENTS), tally.doubtful_empties(DOUBTFUL_EMPTIES)
    shown = [event.best for event in top] + empties
    pictures = ordered_map(lambda result: _thumbnail(root, result), shown)
    occupied = (event for event in tally.events if event.verdict == Verdict.OCCUPIED)
    skipped = files.skipped(catalog)
    write_page(
        "run.html",
        path,
        folder=root.name,
        find=setting(catalog, "find", []),
        tally=tally,
        answers=answers,
        event_verdicts=Counter(event.verdict for event in tally.events),
        top=top,
        empties=empties,
        pictures={result.file: url for result, url in zip(shown, pictures, strict=True)},
        regions={
            result.file: result.frame_id and results.region(catalog, model, result.frame_id)
            for result in shown
        },
        likenesses=Counter(event.best.label for event in occupied if event.best.label),
        deployments=files.deployments(catalog),
        skipped=skipped,
        skipped_reasons=Counter(entry.reason for entry in skipped),
    )


def _thumbnail(root: Path, result: Result) -> str | None:
    path = root / result.file
    try:
        if result.is_video:
            start = result.offset_seconds or 0
            clip = sample_video(path, max_side_px=THUMBNAIL_PX, start_seconds=start, max_frames=1)
            pixels = clip.frames[0].pixels if clip.frames else None
        else:
            pixels = decode_still(path.read_bytes(), (THUMBNAIL_PX, 1)).pixels
    except OSError:
        return None
    return None if pixels is None else data_url(jpeg_bytes(pixels, THUMBNAIL_PX))
