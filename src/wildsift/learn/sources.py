"""Gather the labelled files of a project or a folder."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from wildsift.catalog import embeddings, files, identity, labels
from wildsift.catalog.database import CATALOG_FILE, Catalog, open_catalog
from wildsift.catalog.species import SpeciesList
from wildsift.errors import SourceError
from wildsift.formats.label_sources import read_labels
from wildsift.formats.labels import Matching, match_files
from wildsift.intake.ingest import hash_labelled, ingested, source_folder
from wildsift.intake.label_matching import match_labels
from wildsift.learn.dataset import Dataset, Example, TooFewLabelsError
from wildsift.models.cache import cache_folder
from wildsift.names import class_name
from wildsift.progress import Progress, silent
from wildsift.records import EMPTY_LABEL, Label
from wildsift.versions import version_key

NAMED_SHARE = 0.8  # of labelled files in a folder named like their label: the rest are corrections


class LabelledFiles(NamedTuple):
    """Labelled files, and the catalog that their `file_id`s belong to."""

    dataset: Dataset
    catalog: Catalog


@contextmanager
def labelled(
    source: Path,
    given: Path | Sequence[Label] | None = None,
    progress: Progress = silent,
    *,
    job: bool = True,
    check: bool = True,
) -> Iterator[LabelledFiles]:
    """The examples of a project, or of a folder of photos; with `check`, enough to train on.

    Labels are those `given`, as a sheet or a list, else the project's or the subfolders' names.
    A folder gets a catalog in the user's cache. So does a project whose folders are classes,
    because it takes them for cameras. As a `job`, it keeps other jobs out of the project.
    """
    if not source.is_dir():
        raise SourceError(f"{source} is not a folder; give a project or a folder of photos.")
    with ExitStack() as stack:
        pooled = False
        if (source / CATALOG_FILE).is_file():
            catalog = stack.enter_context(open_catalog(source, job=job))
        else:
            pooled, given = given is None, source if given is None else given
            if isinstance(given, Path):
                read_labels(given)  # a bad sheet is refused before any file is listed
            catalog = stack.enter_context(_cached(source, pooled, progress))
        matching = _matching(catalog, given, progress)
        if not pooled and folders_are_classes(catalog, matching.labels):
            pooled = True
            catalog = stack.enter_context(_cached(files.root(catalog) or source, True, progress))
        dataset = dataset_of(catalog, matching, pooled, progress)
        if check:
            dataset.check()
        yield LabelledFiles(dataset, catalog)


def _matching(
    catalog: Catalog, given: Path | Sequence[Label] | None, progress: Progress
) -> Matching:
    if isinstance(given, Path):
        return match_labels(catalog, given, progress)
    if given is not None:
        paths = (file.path for file in files.originals(catalog))
        return match_files(given, paths, copies=identity.copies(catalog))
    if stored := labels.current(catalog):
        return Matching(stored, [], {})
    raise TooFewLabelsError(
        "The project has no labels yet; add some with `wildsift review` or "
        "`wildsift import labels`, or give --labels."
    )


@contextmanager
def _cached(folder: Path, pooled: bool, progress: Progress) -> Iterator[Catalog]:
    name = version_key(folder=str(folder.resolve()), pooled=pooled)
    project = cache_folder() / "folders" / name
    if (project / CATALOG_FILE).exists():
        with open_catalog(project, job=True) as catalog, catalog:
            if not any(_as_it_was(folder / path, s) for path, s in files.stamps(catalog).items()):
                files.forget_all(catalog)  # a project would refuse such a folder
    with ingested(folder, project, progress, camera_level=0 if pooled else None) as catalog:
        yield catalog


def _as_it_was(path: Path, stamp: files.Stamp) -> bool:
    return stamp.size_bytes > 0 and path.is_file() and path.stat().st_mtime_ns == stamp.modified_ns


def folders_are_classes(catalog: Catalog, given: Sequence[Label]) -> bool:
    """Whether folders are named for their labels, or are wholly labelled with one class each."""
    named = sum(label.name in map(class_name, label.file.split("/")[:-1]) for label in given)
    if named >= NAMED_SHARE * len(given):
        return True
    kinds = {(label.file.rpartition("/")[0], label.name) for label in given}
    pure = len(kinds) == len(dict(kinds)) > 1
    return pure and len(given) >= NAMED_SHARE * files.count(catalog)


def dataset_of(
    catalog: Catalog, given: Matching, pooled: bool, progress: Progress = silent
) -> Dataset:
    """If `pooled`, only serial numbers tell cameras apart."""
    root, copies = source_folder(catalog), identity.copies(catalog)
    names: dict[str, set[str]] = {}
    species = SpeciesList(catalog)
    for label in given.labels:
        file = copies.get(label.file, label.file)
        names.setdefault(file, set()).add(species.spelling(label.name))
    hash_labelled(catalog, names, progress)
    examples = list(_examples(catalog, names, pooled))
    notes = given.problems()
    if len(examples) < len(names):
        notes.append(
            f"{len(names) - len(examples):,} labelled files are damaged, and are left out."
        )
    # In the order of their content, so that no result depends on what files are called.
    return Dataset(root, sorted(examples, key=lambda each: each.content_hash), notes)


def _examples(catalog: Catalog, names: Mapping[str, set[str]], pooled: bool) -> Iterator[Example]:
    for row in embeddings.sound_files(catalog, list(names)):
        yield Example(
            row["path"],
            tuple(sorted(names[row["path"]] - {EMPTY_LABEL})) or (EMPTY_LABEL,),
            (row["serial"] or "") if pooled else row["camera"],
            row["event"] if row["camera_time"] else None,
            row["content_hash"],
            bool(row["is_video"]),
            row["id"],
        )
