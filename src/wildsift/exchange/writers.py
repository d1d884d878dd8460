"""Every export format. A new one is a function, and one more row of `WRITERS`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from wildsift.catalog import absences, exports, imports, labels, results, settings
from wildsift.catalog.database import Catalog
from wildsift.ecology.answers import mismatches, require_decided
from wildsift.errors import WildsiftError
from wildsift.exchange.capture_histories import export_secr
from wildsift.exchange.destinations import remember_sheet
from wildsift.exchange.export_job import Description, ExportJob
from wildsift.formats.label_sheets import sheet_of
from wildsift.formats.labels import Matching
from wildsift.formats.tables import write_csv
from wildsift.formats.traps import (
    camtrap_dp_export,
    camtrapr,
    coco_ct,
    deployments,
    folder_manifest,
    folders,
    megadetector,
)
from wildsift.formats.traps.camtrap_dp_package import SAMPLING_DESIGNS, Package
from wildsift.progress import listed
from wildsift.results.answers import gather
from wildsift.results.table import COLUMNS, cells


@dataclass(frozen=True)
class Writer:
    """`suffixes` are those that the file it writes may have; a folder has none.

    Only a writer that `copies_media` takes `--link` and `--preview`.
    """

    write: Callable[[ExportJob], None]
    suffixes: tuple[str, ...]
    copies_media: bool = False


def _csv(job: ExportJob) -> None:
    write_csv(job.done.out, COLUMNS, _result_rows(job, job.public_files()))


def _xlsx(job: ExportJob) -> None:
    from wildsift.formats.workbook import write_xlsx

    write_xlsx(job.done.out, COLUMNS, _result_rows(job, job.public_files()))


def _result_rows(job: ExportJob, only: set[str] | None) -> Iterator[list[object]]:
    for result in results.results(job.catalog, job.model):
        if only is None or result.file in only:
            job.done.counts[result.verdict or result.status] += 1
            yield cells(result)


def _labels(job: ExportJob) -> None:
    only = job.public_files()
    said = [label for label in labels.every(job.catalog) if only is None or label.file in only]
    if not said and only is None:
        job.need(["labels (give some with `wildsift review` or `wildsift import labels`)"])
    _write_sheet(job, "labels", *sheet_of(said))
    if away := labels.count_away(job.catalog):
        job.done.notes.append(
            f"Warning: {away:,} labelled pictures are not in the folder now, and are left out. "
            "The project keeps their labels; put them back and `wildsift run` to export them."
        )
    job.done.counts.update(label.name for label in said)


def _deployments(job: ExportJob) -> None:
    """A hidden station's position is left blank, so that importing the sheet keeps the true one."""
    if job.publication.publish:
        raise WildsiftError("The deployments sheet is for your own use; leave out --publish.")
    shown = [
        replace(each, latitude=None, longitude=None, covariates={})
        if each.station in job.grids
        else each
        for each in job.stations.deployments
    ]
    _write_sheet(job, "deployments", *deployments.sheet_of(shown))
    job.done.counts.update(each.station for each in shown)
    if assumed := job.stations.assumed:
        job.done.notes.append(
            f"{len(assumed):,} rows have the times of their first and last file. Put in when the"
            " cameras were set and fetched."
        )
    job.done.notes += mismatches(job.catalog)


def _write_sheet(
    job: ExportJob, title: str, header: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    """A sheet that people may edit and import again.

    It is remembered before it appears, or a fault between the two would make it look edited.
    """
    out, remember = job.done.out, partial(remember_sheet, job.catalog)
    if out.suffix.lower() == ".xlsx":
        from wildsift.formats.workbook import write_xlsx

        write_xlsx(out, header, rows, title=title, on_written=remember)
    else:
        write_csv(out, header, rows, on_written=remember)


def _megadetector(job: ExportJob) -> None:
    megadetector.write(job.counted(job.with_records(job.entries())), job.done.out)


def _coco_camera_traps(job: ExportJob) -> None:
    coco_ct.write(job.counted(job.with_records(job.entries())), job.done.out)


def _camtrapr(job: ExportJob) -> None:
    require_decided(job.catalog)
    job.need(_lacking_times(job))
    only = job.public_files()
    found = gather(job.catalog, job.model, only=only)
    records = list(found.records())
    camtrapr.write(records, job.root.as_posix() if only is None else job.root.name, job.done.out)
    job.done.counts.update(record.species for record in records)
    job.done.notes += found.mismatches


def _camtrap_dp(job: ExportJob) -> None:
    catalog, done = job.catalog, job.done
    camtrap_dp_export.check_destination(done.out)
    require_decided(catalog)
    metadata = _metadata(catalog, job.root, job.description)
    package = Package(job.stations, metadata, job.taxa, job.grids, job.scientific_name)
    job.need(package.missing() + _lacking_times(job))
    entries = job.with_records(job.entries(with_private=True))
    counted = job.counted(filter(package.holds, entries))
    unnamed = sorted(camtrap_dp_export.write(counted, package, done.out))
    done.notes += mismatches(catalog)
    if package.parts.has_short_gaps:
        done.notes.append("Some outages last under a day; give camtrapR min_gap_hours = 0.01.")
    if not catalog.is_read_only:
        with catalog:
            settings.PACKAGE.set(catalog, package.metadata)
            imports.add_taxa(catalog, package.taxa)
    if unnamed:
        names = listed(unnamed, most=10)
        done.notes.append(f"These labels stand in for scientific names (see --taxa): {names}.")
    if assumed := package.stations.assumed:
        done.notes.append(
            f"{len(assumed):,} deployments have the dates of their first and last file."
        )


def _lacking_times(job: ExportJob) -> list[str]:
    """A damaged file's time is beyond repair, so it never holds an export up."""
    undated = exports.undated(job.catalog)
    if undated:
        job.done.notes.append(
            f"{len(undated):,} files with no capture time are left out, such as {undated[0][0]}."
        )
    whole = [path for path, damaged in undated if not damaged]
    if job.skip_undated or not whole:
        return []
    remedy = "(--skip-undated leaves them out)"
    return [f"a capture time for {len(whole):,} files such as {whole[0]} {remedy}"]


def _metadata(catalog: Catalog, root: Path, description: Description) -> dict[str, Any]:
    metadata = settings.PACKAGE.get(catalog)
    study = metadata.setdefault("project", {})
    study["title"] = description.title or study.get("title") or root.stem
    if design := description.sampling_design:
        known = {each.casefold(): each for each in SAMPLING_DESIGNS}
        study["samplingDesign"] = known.get(design.replace("-", "").casefold())
    if description.contributors:
        metadata["contributors"] = [{"title": name} for name in description.contributors]
    return metadata


def _folders(job: ExportJob) -> None:
    root, done = job.root, job.done
    if settings.LISTED_ONLY.get(job.catalog):
        job.need(["the media (make the project with `wildsift run`)"])
    _check_positions(job)
    if not root.is_dir():
        job.need([f"the media in {root} (plug in their drive)"])
    away = absences.away(job.catalog)
    plan = {e.file: folders.folder_of(e) for e in job.entries() if e.file not in away}
    done.counts.update(plan.values())
    waiting = folders.still_to_write(root, done.out, plan)
    if job.preview:
        done.notes += [f"{file} -> {plan[file]}/{file}" for file in waiting[:5]]
        done.notes.append(f"This is a preview: {len(waiting):,} files would be written.")
        return
    said = Matching(labels.every(job.catalog), [], {}).by_file()
    sorted_files = (
        folder_manifest.Sorted(file, folder, (root / file).stat().st_size, said.get(file, ()))
        for file, folder in plan.items()
    )
    folder_manifest.write(done.out, sorted_files)  # First, so that a stopped copy has it too.
    for count, file in enumerate(waiting, 1):
        folders.write(root / file, done.out / plan[file] / file, job.link)
        job.progress("Linking" if job.link else "Copying", count, len(waiting))


def _check_positions(job: ExportJob) -> None:
    """A copy of a photo keeps any position that is written in it."""
    if job.publication.publish or not job.grids:
        return
    if job.publication.sensitive or job.publication.grid_degrees:
        raise WildsiftError("Photos can hold their own position; add --publish to withhold those.")
    if any(entry.has_position and entry.camera in job.hidden_cameras for entry in job.entries()):
        raise WildsiftError(
            "Photos hold the position of a station that an earlier --sensitive hides; add"
            " --publish to withhold those, or --sensitive none to stop hiding it."
        )


def _patch_maps(job: ExportJob) -> None:
    from wildsift.exchange.patch_maps import export_patch_maps

    if job.publication.publish:
        raise WildsiftError("Patch maps show people as they are; leave out --publish.")
    job.done.counts["frames"] = export_patch_maps(job.done.out, job.catalog.project, job.progress)


WRITERS = {
    "csv": Writer(_csv, (".csv",)),
    "xlsx": Writer(_xlsx, (".xlsx",)),
    "labels": Writer(_labels, (".csv", ".xlsx")),
    "deployments": Writer(_deployments, (".csv", ".xlsx")),
    "megadetector": Writer(_megadetector, (".json",)),
    "camtrap-dp": Writer(_camtrap_dp, ()),
    "coco-ct": Writer(_coco_camera_traps, (".json",)),
    "camtrapr": Writer(_camtrapr, (".csv",)),
    "secr": Writer(export_secr, ()),
    "folders": Writer(_folders, (), copies_media=True),
    "patch-maps": Writer(_patch_maps, ()),
}
