"""The page that a run leaves: what was found, what was set aside, and what went wrong."""

from collections import Counter
from contextlib import closing
from pathlib import Path

from wildsift.catalog import boxes, files, people, placements, results, settings
from wildsift.catalog.database import Catalog
from wildsift.catalog.results import Result
from wildsift.catalog.thumbnails import POSTER, Thumbnails, frame_key
from wildsift.ecology.analyses import Analyses
from wildsift.ecology.estimates import most_of_unseen
from wildsift.guide.commands import page_step
from wildsift.media.stills import decode_still
from wildsift.media.thumbnail import REPORT_PX, thumbnail
from wildsift.media.videos import sample_frame
from wildsift.models.imagenet_people import LEAST_SIGNS, signs_of_people
from wildsift.parallel import ordered_map
from wildsift.report.page import data_url, write_page
from wildsift.results import plots
from wildsift.results.estimates import estimates_of
from wildsift.results.methods import methods_paragraph, r_lines
from wildsift.results.provenance import made_with
from wildsift.results.station_map import station_map
from wildsift.results.tally import Tally
from wildsift.results.timeline import timeline

TOP_EVENTS = 36
DOUBTFUL_EMPTIES = 16


def write_run_page(
    catalog: Catalog, model: int, root: Path, tally: Tally, analyses: Analyses, path: Path
) -> None:
    """Write the report. It leaves out pictures that may show people, or cannot be read now."""
    answers = analyses.answers
    top, empties = tally.top_events(TOP_EVENTS), tally.doubtful_empties(DOUBTFUL_EMPTIES)
    listed = [event.best for event in top] + empties
    withheld = _events_with_people(catalog, tally, listed)
    shown = [result for result in listed if result.event not in withheld]
    posters = _posters(catalog, [result for result in shown if result.is_video])
    jpegs = ordered_map(lambda each: posters.get(each.file) or _thumbnail(root, each), shown)
    pictures = (data_url(jpeg) if jpeg else None for jpeg in jpegs)
    event_counts = tally.event_counts
    skipped = files.skipped(catalog)
    write_page(
        "results/templates/run.html",
        path,
        next_step=page_step(path.parent),
        folder=root.name,
        find=settings.FIND.get(catalog),
        tally=tally,
        answers=answers,
        analyses=analyses,
        plots=plots,
        methods=methods_paragraph(catalog, analyses),
        r_lines=r_lines(analyses),
        estimates=estimates_of(catalog, answers),
        most_of_unseen=most_of_unseen(answers),
        timeline=timeline(answers.stations, placements.files_by_day(catalog)),
        map=station_map(answers.stations, {e.station: e.trap_days for e in answers.effort}),
        made_with=made_with(catalog),
        event_counts=event_counts,
        withheld=withheld,
        top=top,
        empties=empties,
        pictures={result.file: url for result, url in zip(shown, pictures, strict=True)},
        regions={result.file: _region(catalog, model, result.frame_id) for result in shown},
        guesses=event_counts.guesses,
        deployments=files.deployments(catalog),
        skipped=skipped,
        skipped_reasons=Counter(entry.reason for entry in skipped),
    )


def _region(catalog: Catalog, model: int, frame: int | None) -> tuple[float, ...] | None:
    """A frame's best box, or else the part that changed."""
    if frame is None:
        return None
    found = boxes.of_frame(catalog, model, frame)
    return found[0].xyxy if found else results.region(catalog, model, frame)


def _events_with_people(catalog: Catalog, tally: Tally, listed: list[Result]) -> set[str]:
    """Those events of the `listed` files in which any frame may show a person."""
    camera_of = {result.event: result.camera for result in listed if result.event}
    known = {
        event
        for event, camera in camera_of.items()
        if tally.cameras[camera].events[event].shows_people
    }
    return known | hinting_at_people(catalog, list(camera_of))


def hinting_at_people(catalog: Catalog, events: list[str]) -> set[str]:
    """Those of the events in which any network saw a hint of a person, however doubtful."""
    found = people.hinted(catalog, events)
    for event, probabilities in people.likenesses(catalog, events):
        if signs_of_people(probabilities) >= LEAST_SIGNS:
            found.add(event)
    return found


def _posters(catalog: Catalog, videos: list[Result]) -> dict[str, bytes | None]:
    """The pictures that were kept when these videos were judged."""
    if not videos:
        return {}
    with closing(Thumbnails(catalog.project)) as cache:
        return {
            each.file: cache.get(
                frame_key(results.content_hash(catalog, each.frame_id), each.offset_seconds or 0),
                POSTER,
            )
            for each in videos
            if each.frame_id
        }


def _thumbnail(root: Path, result: Result) -> bytes | None:
    path = root / result.file
    try:
        if result.is_video:
            clip = sample_frame(path, result.offset_seconds or 0, REPORT_PX)
            pixels = clip.frames[0].pixels if clip.frames else None
        else:
            pixels = decode_still(path.read_bytes(), (REPORT_PX, 1)).pixels
    except OSError:
        return None
    return None if pixels is None else thumbnail(pixels)
