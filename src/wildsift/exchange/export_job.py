"""An export in progress, as a format's writer is given it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from wildsift.catalog import exports, placements, results
from wildsift.catalog.database import Catalog
from wildsift.catalog.species import SpeciesList
from wildsift.ecology.answers import Answers
from wildsift.ecology.records import Standing, decide, evidence_of
from wildsift.errors import FormatError
from wildsift.exchange.publication import check_for_people, marked
from wildsift.exchange.sensitive import Sensitive
from wildsift.formats.tables import read_table
from wildsift.formats.traps.entry import Entry
from wildsift.formats.traps.stations import Stations
from wildsift.models.scientific_names import known_scientific_name
from wildsift.names import class_name
from wildsift.progress import Progress


@dataclass(frozen=True)
class Publication:
    """With `publish`, only files cleared of people are written or marked public.

    `sensitive` species have their stations' coordinates rounded to `grid_degrees`; a grid without
    species rounds every station's. The project remembers both, until a species is `none`.
    """

    publish: bool = False
    detector: str | None = None
    sensitive: Sequence[str] = ()
    grid_degrees: float | None = None


@dataclass(frozen=True)
class Description:
    """What Camtrap DP asks about a study, which the project remembers.

    `taxa` is a sheet of `label` and `scientific name`.
    """

    title: str | None = None
    contributors: Sequence[str] = ()
    sampling_design: str | None = None
    taxa: Path | None = None


@dataclass
class Exported:
    """`counts` has the files by verdict, or by folder; for tables, rows by species or station."""

    out: Path
    counts: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)


@dataclass
class ExportJob:
    """`model` gave the results of the media in `root`. A writer notes its work in `done`."""

    format: str
    catalog: Catalog
    root: Path
    model: int
    done: Exported
    publication: Publication
    description: Description
    skip_undated: bool
    link: bool
    preview: bool
    progress: Progress

    @cached_property
    def stations(self) -> Stations:
        return placements.stations(self.catalog)

    @cached_property
    def species(self) -> SpeciesList:
        return SpeciesList(self.catalog)

    @cached_property
    def taxa(self) -> dict[str, str]:
        """The scientific name of each label that has one."""
        return self.species.scientific_names | _read_taxa(self.description.taxa)

    @cached_property
    def sensitive(self) -> Sensitive:
        return Sensitive.of(self.catalog, self.publication.sensitive, self.publication.grid_degrees)

    @cached_property
    def hidden_cameras(self) -> set[str]:
        return {each.camera for each in self.stations.deployments if each.station in self.grids}

    @cached_property
    def grids(self) -> dict[str, float]:
        """The degrees to which each sensitive station's coordinates are rounded."""
        entries = exports.entries(self.catalog, self.model)
        return self.sensitive.grids(entries, self.stations, self.taxa, self.species)

    def scientific_name(self, label: str) -> str:
        return self.species.scientific_name(label) or known_scientific_name(label)

    def need(self, lacks: Sequence[str]) -> None:
        """Refuse the export if it lacks anything, naming all of it."""
        if lacks:
            raise FormatError(
                f"Nothing was written, because {self.format} needs {'; '.join(lacks)}."
            )

    def entries(self, *, with_private: bool = False) -> Iterable[Entry]:
        """The files to write. For publication, those are the public ones unless `with_private`."""
        entries = exports.entries(self.catalog, self.model)
        if not self.publication.publish:
            return entries
        check_for_people(self.catalog, self.model, self.publication.detector, self.progress)
        entries = marked(entries, exports.cleared(self.catalog), self.hidden_cameras)
        return self._published(entries, with_private)

    def with_records(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """Say in each which of the model's names are records."""
        found = Answers.of(self.catalog, self.model)
        evidence = {}
        if found.trust.believes_any:
            evidence = evidence_of(results.results(self.catalog, self.model), found.likenesses)
        for entry in entries:
            if entry.event in evidence:
                standing, records = decide(evidence[entry.event], found.trust)
                entry.model_records = records if standing is Standing.MODEL else {}
            yield entry

    def public_files(self) -> set[str] | None:
        """The paths that may be written, or None if all may."""
        return {entry.file for entry in self.entries()} if self.publication.publish else None

    def counted(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        for entry in entries:
            self.done.counts[entry.verdict] += 1
            yield entry

    def _published(self, entries: Iterable[Entry], with_private: bool) -> Iterator[Entry]:
        withheld = 0
        for entry in entries:
            if not entry.public:
                withheld += 1
            if entry.public or with_private:
                yield entry
        fate = "are not marked public" if with_private else "are left out"
        note = f"{withheld:,} files that are damaged or may reveal too much {fate}."
        self.done.notes.append(note)


def _read_taxa(path: Path | None) -> dict[str, str]:
    if path is None:
        return {}
    names = {"label": ("common name", "name"), "scientific name": ("latin name", "taxon")}
    pairs = zip(*read_table(path, names).columns.values(), strict=True)
    return {class_name(label): scientific for label, scientific in pairs if scientific}
