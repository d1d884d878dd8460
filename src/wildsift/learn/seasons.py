"""Add up the labelled files of several projects, such as the seasons of one study."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from wildsift.catalog import identity
from wildsift.catalog.database import Catalog
from wildsift.catalog.species import SpeciesList
from wildsift.errors import WildsiftError
from wildsift.learn.dataset import Dataset, Example, TooFewLabelsError
from wildsift.learn.sources import LabelledFiles, labelled
from wildsift.names import class_key, near_misses, species_key
from wildsift.progress import Progress, silent
from wildsift.records import EMPTY_LABEL, Label

Sources = Path | str | Sequence[Path | str]
"""A project or a folder of photos, or several."""


class Seasons(NamedTuple):
    """Labelled files. An example's `source` is the place of its catalog in `catalogs`."""

    dataset: Dataset
    catalogs: list[Catalog]


def listed_sources(sources: Sources) -> list[Path]:
    """Each once, however its path is written."""
    given = [sources] if isinstance(sources, Path | str) else sources
    if not given:
        raise WildsiftError("There is nothing to train on; give a project or a folder of photos.")
    return list({Path(each).resolve(): Path(each) for each in given}.values())


@contextmanager
def labelled_together(
    sources: Sequence[Path], given: Path | Sequence[Label] | None, progress: Progress = silent
) -> Iterator[Seasons]:
    """The examples of all `sources`, which need to be enough to train on only together."""
    if len(sources) == 1:
        with labelled(sources[0], given, progress) as (dataset, catalog):
            yield Seasons(dataset, [catalog])
        return
    if given is not None:
        raise WildsiftError(
            "--labels describes one source; leave it out, after `wildsift import labels` has put "
            "each sheet in its project."
        )
    with ExitStack() as stack:
        seasons = []
        for source in sources:
            try:
                seasons.append(stack.enter_context(labelled(source, None, progress, check=False)))
            except TooFewLabelsError as error:
                raise TooFewLabelsError(
                    f"{source} has no labels yet; add some, or leave it out."
                ) from error
        dataset = _added_up(seasons, [source.resolve().name for source in sources])
        dataset.check()
        yield Seasons(dataset, [season.catalog for season in seasons])


class _Groups:
    """Names that are joined pair by pair. The least of a group stands for it."""

    def __init__(self) -> None:
        self._lesser: dict[str, str] = {}

    def of(self, name: str) -> str:
        while name in self._lesser:
            name = self._lesser[name]
        return name

    def join(self, one: str, other: str) -> None:
        least, greater = sorted([self.of(one), self.of(other)])
        if least != greater:
            self._lesser[greater] = least


def _added_up(seasons: Sequence[LabelledFiles], titles: Sequence[str]) -> Dataset:
    """Paths become absolute, since the seasons may be on different drives."""
    spellings = _spellings(seasons)
    pictures = _pictures(seasons)
    copies: dict[str, list[Example]] = defaultdict(list)
    for place, (dataset, _) in enumerate(seasons):
        for each in dataset.examples:
            animals = {spellings[name] for name in each.labels} - {EMPTY_LABEL}
            example = replace(
                each,
                path=str(dataset.root / each.path),
                labels=tuple(sorted(animals)) or (EMPTY_LABEL,),
                camera=class_key(each.camera),
                source=place,
            )
            copies[pictures.of(each.content_hash)].append(example)
    agreed: list[Example] = []
    disputed: list[Example] = []
    for first, *others in copies.values():
        is_agreed = all(other.labels == first.labels for other in others)
        (agreed if is_agreed else disputed).append(first)

    notes = [
        f"{title}: {note}"
        for title, season in zip(titles, seasons, strict=True)
        for note in season.dataset.notes
    ]
    if repeated := sum(len(each) > 1 for each in copies.values()) - len(disputed):
        notes.append(f"{repeated:,} pictures are in more than one source, and count once.")
    if disputed:
        notes.append(
            f"{len(disputed):,} pictures have different labels in different sources, and are left "
            f"out, such as {Path(disputed[0].path).name} in {titles[disputed[0].source]}."
        )
    examples = sorted(_regrouped(agreed, copies.values()), key=lambda each: each.content_hash)
    return Dataset(Path(), examples, [*notes, *_notes_on_names(spellings)])


def _pictures(seasons: Sequence[LabelledFiles]) -> _Groups:
    """One picture has two keys if its metadata was edited before the second project read it."""
    pictures = _Groups()
    for dataset, catalog in seasons:
        keys = [each.content_hash for each in dataset.examples]
        for key, image_hash in identity.image_hashes(catalog, keys):
            pictures.join(key, f"image {image_hash}")
    return pictures


def _regrouped(examples: Iterable[Example], copies: Iterable[list[Example]]) -> Iterator[Example]:
    """Cameras that took the same picture are one, whatever they are called. So are events."""
    cameras, events = _Groups(), _Groups()
    for first, *others in copies:
        for other in others:
            if first.camera and other.camera:
                cameras.join(first.camera, other.camera)
            if first.event and other.event:
                events.join(first.event, other.event)
    for each in examples:
        event = events.of(each.event) if each.event else None
        yield replace(each, camera=cameras.of(each.camera), event=event)


def _spellings(seasons: Sequence[LabelledFiles]) -> dict[str, str]:
    """The class of each label: its first spelling that no species list has as a mere synonym."""
    lists = [SpeciesList(season.catalog) for season in seasons]
    species = _Groups()
    for listed in lists:
        for synonym, name in listed.synonyms.items():
            species.join(species_key(synonym), species_key(name))
        for name, scientific in listed.scientific_names.items():
            # Different animals share a higher rank, and dogs and wolves may share a species.
            if " " in scientific and listed.find(scientific) == name:
                species.join(species_key(scientific), species_key(name))
    labels = [name for season in seasons for name in season.dataset.classes]
    synonyms = {species_key(synonym) for listed in lists for synonym in listed.synonyms}
    chosen: dict[str, str] = {}
    for name in sorted(labels, key=lambda name: species_key(name) in synonyms):
        chosen.setdefault(species.of(species_key(name)), name)
    return {name: chosen[species.of(species_key(name))] for name in labels}


def _notes_on_names(spellings: dict[str, str]) -> list[str]:
    notes = []
    if respelt := [f"{name} as {now}" for name, now in spellings.items() if name != now]:
        notes.append(f"Some labels are learnt under another name: {', '.join(respelt)}.")
    if near := near_misses(tuple(sorted(set(spellings.values())))):
        pairs = "; ".join(" and ".join(pair) for pair in near)
        notes.append(
            f"These names are learnt as different species: {pairs}. "
            "If they are one, merge them with `wildsift labels rename`."
        )
    return notes
